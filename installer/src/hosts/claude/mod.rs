//! Claude Code.

mod rights;

use std::path::PathBuf;

use paqad_engine::model::stage::Stage;
use paqad_engine::project::Project;
use paqad_engine::project::protection::Guarded;
use serde_json::Value;

use super::hook_file::{GroupedJson, HookFormat};
use super::rights::{AgentRights, RightsContext};
use super::{HelperFormat, Host, HostFile, HostSpec, Provider, guarded};
use crate::diagnosis::{Check, DoctorContext, Finding};
use crate::machine::Machine;
use crate::stack::Stack;
use crate::templates::{Helper, fill, template};

const HOME_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
const DISABLE_ALL_HOOKS: &str = "disableAllHooks";

static HOOKS: GroupedJson = GroupedJson {
    host: Host::ClaudeCode,
    template: template!("claude/hooks.json"),
    allows_comments: false,
    // Other tools that read Claude's settings take a missing program for a refusal.
    command_suffix: "; exit 0",
    has_windows_command: false,
    approves_by_position: false,
    schema_error: |_| None,
    switches: |_, settings| switches(settings),
};

pub(super) struct Claude;

impl HostSpec for Claude {
    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn provider(&self) -> Provider {
        Provider::ClaudeCode
    }

    fn approval_step(&self) -> &'static str {
        "start `claude` here, and trust the folder"
    }

    fn home_variable(&self) -> &'static str {
        HOME_VARIABLE
    }

    fn agent_shell_variables(&self) -> &'static [&'static str] {
        &["CLAUDECODE"]
    }

    fn folder(&self) -> &'static str {
        ".claude"
    }

    fn gitignore(&self) -> &'static str {
        template!("claude/gitignore")
    }

    fn entry_block(&self) -> &'static str {
        concat!(template!("entry.md"), template!("claude/model-roles.md"))
    }

    fn hook_file_name(&self) -> &'static str {
        "settings.local.json"
    }

    fn hook_checkout(&self, project: &Project) -> PathBuf {
        project.repository.top.clone()
    }

    fn hook_format(&self) -> &'static dyn HookFormat {
        &HOOKS
    }

    fn npm_hook_file_name(&self) -> Option<&'static str> {
        Some("settings.json")
    }

    fn offboarding_note(&self, _hook_file_text: &str) -> Option<String> {
        None
    }

    fn project_files(&self, _: &Project, _: &[Stack]) -> anyhow::Result<Vec<HostFile>> {
        Ok(Vec::new())
    }

    fn helper_format(&self) -> Option<HelperFormat> {
        Some(HelperFormat {
            path: helper_path,
            render: |helper| Ok(render_helper(helper)),
            is_always_installed: false,
        })
    }

    fn protected_files(&self, project: &Project, machine: &Machine) -> Vec<Guarded> {
        other_settings(project, machine).map(|path| guarded::hook_settings(path, &HOOKS)).into()
    }

    fn agent_rights(&self, context: RightsContext<'_>) -> AgentRights {
        rights::read(context)
    }

    fn credentials(&self, machine: &Machine) -> Vec<PathBuf> {
        let names = [
            ".credentials.json",
            ".claude.json",
            "backups",
            "history.jsonl",
            "projects",
            "settings.json",
        ];
        let mut paths = Vec::from(names.map(|name| home(machine).join(name)));
        paths.extend([".claude.json", ".claude.json.backup"].map(|name| machine.home().join(name)));
        paths
    }

    fn check_approval(&self, context: &DoctorContext<'_>) -> anyhow::Result<Finding> {
        let mut paths = vec![Host::ClaudeCode.hook_file(context.project)];
        paths.extend(other_settings(context.project, context.machine));
        for path in paths {
            if HOOKS.load(&path)[DISABLE_ALL_HOOKS] == true {
                return Ok(Finding::fail(format!(
                    "`{DISABLE_ALL_HOOKS}` in {} turns all hooks off; remove it",
                    path.display()
                )));
            }
        }
        Ok(Finding::pass("they need no approval, and are not switched off"))
    }

    fn checks_when_in_use(&self, _: &DoctorContext<'_>) -> Vec<Check> {
        Vec::new()
    }

    fn checks_in_any_project(&self, _: &DoctorContext<'_>) -> Vec<Check> {
        Vec::new()
    }
}

/// Claude Code's own folder.
pub(super) fn home(machine: &Machine) -> PathBuf {
    match machine.host_homes.get(HOME_VARIABLE) {
        Some(folder) => folder.clone(),
        None => machine.home().join(".claude"),
    }
}

fn helper_path(machine: &Machine, stage: Stage) -> PathBuf {
    home(machine).join("agents").join(format!("{}.md", stage.helper()))
}

fn render_helper(helper: &Helper) -> String {
    // A JSON string is a YAML string too.
    let description = Value::from(helper.description).to_string();
    let values = [
        ("name", helper.name.as_str()),
        ("description", &description),
        ("instructions", &helper.instructions),
    ];
    fill(template!("helpers/claude.md"), &values)
}

/// The files, besides the hook file, in which Paqad can be switched off.
fn other_settings(project: &Project, machine: &Machine) -> [PathBuf; 2] {
    [project.root.join(".claude").join("settings.json"), home(machine).join("settings.json")]
}

/// What in these settings turns the hooks off, or changes what they see.
fn switches(settings: &Value) -> Vec<String> {
    let mut switches = Vec::new();
    if settings[DISABLE_ALL_HOOKS] == true {
        switches.push(DISABLE_ALL_HOOKS.to_owned());
    }
    for (name, value) in settings["env"].as_object().into_iter().flatten() {
        if name.starts_with("PAQAD_") {
            switches.push(format!("env.{name}={value}"));
        }
    }
    switches
}
