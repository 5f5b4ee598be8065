//! The shell scripts in a project's CI configuration that a push or a pull request runs.

use paqad_engine::project::Project;
use paqad_engine::util::paths::RelPath;
use paqad_engine::util::text;
use yaml_rust2::{Yaml, YamlLoader};

const GITHUB: &str = ".github/workflows";
const OTHER_FILES: [&str; 7] = [
    ".circleci/config.yml",
    ".drone.yml",
    ".gitlab-ci.yml",
    ".travis.yml",
    ".woodpecker.yml",
    "azure-pipelines.yml",
    "bitbucket-pipelines.yml",
];
/// The keys whose value is a script, or a list of them, in one CI system or another.
const SCRIPT_KEYS: [&str; 5] = ["run", "script", "command", "commands", "bash"];
const GITHUB_EVENTS: [&str; 4] = ["push", "pull_request", "merge_group", "workflow_call"];
const MAX_DEPTH: usize = 16;

#[derive(Debug, Default)]
pub(super) struct Workflows {
    /// Each with the folder where it runs. An action counts as a command of its own name.
    pub(super) scripts: Vec<(RelPath, String)>,
    /// Some of CI is defined elsewhere, so it may run more than can be seen.
    pub(super) is_partial: bool,
}

impl Workflows {
    pub(super) fn read(project: &Project) -> Self {
        let mut found = Self::default();
        let names = project.names(GITHUB).unwrap_or_default();
        let github = names.iter().filter(|name| fast_glob::glob_match("*.{yml,yaml}", name));
        for path in
            github.map(|name| format!("{GITHUB}/{name}")).chain(OTHER_FILES.map(str::to_owned))
        {
            let Ok(Some(text)) = project.read_text(&path) else { continue };
            let Ok(documents) = YamlLoader::load_from_str(&text) else {
                found.is_partial = true;
                continue;
            };
            for document in documents
                .iter()
                .filter(|document| !path.starts_with(GITHUB) || checks_changes(document))
            {
                found.is_partial |= ["include", "import", "extends"]
                    .iter()
                    .any(|key| !document[*key].is_badvalue());
                found.visit(document, "", 0);
            }
        }
        found
    }

    fn visit(&mut self, node: &Yaml, folder: &str, depth: usize) {
        let may_fail = ["continue-on-error", "allow_failure"]
            .iter()
            .any(|key| node[*key].as_bool() == Some(true));
        let is_off = node["if"].as_bool() == Some(false)
            || node["if"]
                .as_str()
                .is_some_and(|when| when.trim_matches(['$', '{', '}', ' ']) == "false")
            || matches!(node["when"].as_str(), Some("manual" | "never"));
        if depth > MAX_DEPTH || may_fail || is_off {
            return;
        }
        let named = [
            &node["working-directory"],
            &node["working_directory"],
            &node["defaults"]["run"]["working-directory"],
        ];
        let folder = named.into_iter().find_map(Yaml::as_str).unwrap_or(folder);
        if let Some(action) = node["uses"].as_str() {
            self.add_action(action, &node["with"], folder);
        }
        for item in node.as_vec().into_iter().flatten() {
            self.visit(item, folder, depth + 1);
        }
        for (key, value) in node.as_hash().into_iter().flatten() {
            let key = key.as_str().unwrap_or_default();
            if key == "with" || depth == 0 && is_unused_template(node, key) {
                continue;
            }
            if SCRIPT_KEYS.contains(&key) {
                // The lines of a list share one shell, and so its `cd`.
                let lines = strings(&node["before_script"]).chain(strings(value));
                self.add(folder, &text::join(lines, "\n"));
            }
            self.visit(value, folder, depth + 1);
        }
    }

    fn add_action(&mut self, action: &str, with: &Yaml, folder: &str) {
        let name = action.split('@').next().unwrap_or_default();
        let is_read_anyway = name.starts_with("./.github/workflows/");
        self.is_partial |=
            !is_read_anyway && (name.starts_with("./") || name.contains("/.github/workflows/"));
        let folder = with["working-directory"].as_str().unwrap_or(folder);
        // These two inputs hold the command of actions such as `actions-rs/cargo`.
        let inputs = ["command", "args"].map(|key| with[key].as_str().unwrap_or_default());
        let program = if name == "pre-commit/action" {
            "pre-commit"
        } else {
            name.rsplit('/').next().unwrap_or_default()
        };
        if !inputs[0].is_empty() || !name.contains("setup") && !name.contains("install") {
            self.add(
                folder,
                &format!(
                    "{program} {} {}",
                    inputs[0],
                    if inputs[0].is_empty() { "$ARGUMENTS" } else { inputs[1] }
                ),
            );
        }
    }

    fn add(&mut self, folder: &str, script: &str) {
        let folder = without_templates(folder);
        let parts: Vec<_> =
            folder.split('/').filter(|part| !matches!(*part, "" | "." | "~")).collect();
        if !script.is_empty() {
            self.scripts.push((RelPath::new(parts.join("/")), without_templates(script)));
        }
    }
}

/// A string, or the strings of a list.
fn strings(node: &Yaml) -> impl Iterator<Item = &str> {
    node.as_vec().map_or(std::slice::from_ref(node), Vec::as_slice).iter().filter_map(Yaml::as_str)
}

/// GitLab runs a job whose name starts with a dot only through another that `extends` it.
fn is_unused_template(document: &Yaml, name: &str) -> bool {
    let mut jobs = document.as_hash().into_iter().flat_map(|jobs| jobs.values());
    name.starts_with('.') && !jobs.any(|job| strings(&job["extends"]).any(|base| base == name))
}

/// Whether a GitHub workflow runs for a push or a pull request, rather than for a release or at night.
fn checks_changes(workflow: &Yaml) -> bool {
    let on = &workflow["on"];
    let is_for_tags = !on["push"]["tags"].is_badvalue() && on["push"]["branches"].is_badvalue();
    let listed = on
        .as_vec()
        .into_iter()
        .flatten()
        .chain(on.as_hash().into_iter().flat_map(|events| events.keys()));
    let mut events = listed.chain([on]).filter_map(Yaml::as_str);
    events.any(|event| GITHUB_EVENTS.contains(&event) && !(event == "push" && is_for_tags))
}

/// Puts a shell variable, whose value is unknown, in place of each `${{ … }}` and `{{ … }}`.
pub(super) fn without_templates(text: &str) -> String {
    let mut pieces = text.split("{{");
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        plain.truncate(plain.trim_end_matches('$').len());
        plain.extend(["${UNKNOWN}", piece.split_once("}}").map_or(piece, |(_, rest)| rest)]);
    }
    plain
}
