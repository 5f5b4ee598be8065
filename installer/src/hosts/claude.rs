//! What Paqad writes for Claude Code, and what it reads of its settings.

use std::path::PathBuf;

use paqad_engine::model::stage::Stage;
use paqad_engine::project::Project;
use serde_json::Value;

use crate::machine::Machine;
use crate::managed::{Content, File, FileScope};
use crate::templates::{self, fill, template};

pub(crate) fn helper_path(machine: &Machine, stage: Stage) -> PathBuf {
    machine.claude_home.join("agents").join(format!("{}.md", stage.helper()))
}

pub(crate) fn helper(machine: &Machine, stage: Stage) -> File {
    let helper = templates::helper(stage, &machine.program_for_shell());
    // A JSON string is a YAML string too.
    let description = Value::from(helper.description).to_string();
    let values = [
        ("name", helper.name.as_str()),
        ("description", &description),
        ("instructions", &helper.instructions),
    ];
    File {
        path: helper_path(machine, stage),
        scope: FileScope::Home,
        content: Content::Generated(fill(template!("helpers/claude.md"), &values)),
    }
}

/// The files, besides the hook file, in which Paqad can be switched off.
pub(crate) fn other_settings(project: &Project, machine: &Machine) -> [PathBuf; 2] {
    [project.root.join(".claude").join("settings.json"), machine.claude_home.join("settings.json")]
}

/// What in these settings turns the hooks off, or changes what they see.
pub(crate) fn switches(settings: &Value) -> Vec<String> {
    let variables = settings["env"]
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(name, _)| name.starts_with("PAQAD_"));
    let off = (settings["disableAllHooks"] == true).then(|| ALL_OFF.to_owned());
    off.into_iter().chain(variables.map(|(name, value)| format!("env.{name}={value}"))).collect()
}

pub(crate) const ALL_OFF: &str = "disableAllHooks";
