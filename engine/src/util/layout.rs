//! The names of Paqad's files in a project, each spelled once. All are relative to the project's root.

/// The folder that holds all the others but the rules.
pub const PAQAD: &str = ".paqad";
/// The file that marks a project's root.
pub const MARKER: &str = ".paqad/framework-path.txt";
/// The providers, exempt paths and checks.
pub const PROJECT_FILE: &str = ".paqad/project.toml";
/// This developer's settings.
pub const LOCAL_SETTINGS: &str = ".paqad/.config";
/// The folder of the team's settings.
pub const TEAM_SETTINGS: &str = ".paqad/configs";
/// The folder of the rule scripts that came from the npm Paqad.
pub const SCRIPTS: &str = ".paqad/scripts";
/// The folder of the changes. A subfolder where an agent started may have one of its own.
pub const CHANGES: &str = ".paqad/changes";
/// The folder of the decisions. A subfolder may have one too.
pub const DECISIONS: &str = ".paqad/decisions";
/// The folder of the team's rules.
pub const RULES: &str = "docs/instructions/rules";
/// The script through which Claude Code's plugin calls Codex.
pub const CODEX_COMPANION: &str = "codex-companion.mjs";

/// What follows `folder/` in `path`, where that folder may lie at any depth.
pub fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    path.match_indices(folder).find_map(|(start, _)| {
        if start > 0 && !path[..start].ends_with('/') {
            return None;
        }
        path[start + folder.len()..].strip_prefix('/')
    })
}

/// Whether `path` is a plan, spec, review or decision: a record of the process, which no check reads.
pub fn is_process_record(path: &str) -> bool {
    below(CHANGES, path).is_some() || below(DECISIONS, path).is_some()
}
