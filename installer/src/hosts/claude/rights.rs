//! What Claude Code's settings deny its agent, and the environment that its Bash tool has.

use std::path::{Path, PathBuf};

use jsonc_parser::{ParseOptions, parse_to_serde_value};
use paqad_engine::util::files;
use serde_json::Value;

use crate::hosts::rights::{AgentRights, Confinement, PathPattern, RightsContext, items, strings};

/// Where an administrator's settings lie.
const MANAGED_FOLDER: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else if cfg!(windows) {
    "C:/Program Files/ClaudeCode"
} else {
    "/etc/claude-code"
};

pub(super) fn read(context: RightsContext<'_>) -> AgentRights {
    let home = context.machine.home();
    let mut rights = AgentRights { start_files: start_files(context), ..AgentRights::default() };
    let (mut has_sandbox, mut has_shell) = (false, true);
    for (path, base) in settings_files(context) {
        let (settings, base) = (load(&path), base.as_deref());
        for rule in strings(&settings["permissions"]["deny"]).map(str::trim) {
            has_shell &= !matches!(rule, "Bash" | "Bash(*)" | "*");
            if let Some(pattern) =
                rule.strip_prefix("Read(").and_then(|rest| rest.strip_suffix(')'))
            {
                rights.denied.push(read_rule(pattern.trim(), base, home));
            }
        }
        let sandbox = &settings["sandbox"];
        has_sandbox = sandbox["enabled"].as_bool().unwrap_or(has_sandbox);
        let pattern = |text| PathPattern::new(text, base, home);
        let (filesystem, credentials) = (&sandbox["filesystem"], &sandbox["credentials"]);
        rights.denied.extend(strings(&filesystem["denyRead"]).map(pattern));
        rights.allowed.extend(strings(&filesystem["allowRead"]).map(pattern));
        let files = items(&credentials["files"]).filter_map(|file| file["path"].as_str());
        rights.denied.extend(files.map(pattern));
        let names = items(&credentials["envVars"]).filter_map(|variable| variable["name"].as_str());
        rights.variables.excluded.extend(names.map(str::to_owned));
    }
    let asks_nothing = context.session.permission_mode.as_deref() == Some("bypassPermissions");
    if asks_nothing && has_shell && !has_sandbox {
        rights.confinement = Confinement::Unconfined;
    }
    rights
}

/// Each file with the folder where its relative paths start, unless that is the project. Where they
/// disagree the later one wins, and their lists add up.
fn settings_files(context: RightsContext<'_>) -> Vec<(PathBuf, Option<PathBuf>)> {
    let own = super::home(context.machine);
    let mut found = vec![(own.join("settings.json"), Some(own))];
    let (project, main_checkout) = (context.project, context.project.repository.main_checkout());
    let mut folders =
        vec![&*main_checkout, &project.repository.top, &project.root, context.workdir];
    folders.dedup();
    for name in ["settings.json", "settings.local.json"] {
        found.extend(folders.iter().map(|folder| (folder.join(".claude").join(name), None)));
    }
    let managed = Path::new(MANAGED_FOLDER);
    found.push((managed.join("managed-settings.json"), None));
    let parts = managed.join("managed-settings.d");
    found.extend(
        files::names(&parts).unwrap_or_default().iter().map(|name| (parts.join(name), None)),
    );
    found
}

/// More lenient than Claude Code, since a denial that the user meant is better kept than lost.
fn load(path: &Path) -> Value {
    let text = files::read_text(path).ok().flatten().unwrap_or_default();
    parse_to_serde_value(&text, &ParseOptions::default()).unwrap_or_default()
}

/// In a `Read(…)` rule, `//x` is absolute, `/x` starts where the settings do, and a bare name matches at
/// any depth, as in `.gitignore`.
fn read_rule(pattern: &str, base: Option<&Path>, home: &Path) -> PathPattern {
    if let Some(rest) = pattern.strip_prefix('/') {
        return PathPattern::new(rest, base, home);
    }
    let name = pattern.trim_end_matches("/**").trim_end_matches('/');
    if name.contains('/') || matches!(name, "~" | ".") {
        return PathPattern::new(pattern, None, home);
    }
    PathPattern { base: None, glob: format!("**/{name}") }
}

/// The script that the user names in `CLAUDE_ENV_FILE`, and those that hooks were given under that name.
fn start_files(context: RightsContext<'_>) -> Vec<PathBuf> {
    let mut found: Vec<_> =
        std::env::var_os("CLAUDE_ENV_FILE").map(PathBuf::from).into_iter().collect();
    if let Some(id) = &context.session.id {
        let folder = super::home(context.machine).join("session-env").join(id);
        let mut names = files::names(&folder).unwrap_or_default();
        // They are named `EVENT-hook-N.sh`, and sourced in the order of these events.
        let events = ["setup", "sessionstart", "cwdchanged", "filechanged"];
        let order = |name: &String| events.iter().position(|event| name.starts_with(event));
        names.sort_by_key(|name| (order(name), name.len()));
        found.extend(names.iter().map(|name| folder.join(name)));
    }
    found.retain(|path| path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0));
    found
}
