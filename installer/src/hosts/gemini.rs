//! The Gemini CLI.

use std::path::{Path, PathBuf};

use paqad_engine::project::Project;
use paqad_engine::project::protection::Guarded;
use serde_json::Value;

use super::hook_file::{GroupedJson, HookFormat};
use super::rights::{AgentRights, RightsContext};
use super::{HelperFormat, Host, HostFile, HostSpec, Provider, guarded};
use crate::diagnosis::{Check, DoctorContext, Finding};
use crate::machine::Machine;
use crate::stack::Stack;
use crate::templates::template;

/// It names the folder that holds `.gemini`, not `.gemini` itself.
const HOME_VARIABLE: &str = "GEMINI_CLI_HOME";

static HOOKS: GroupedJson = GroupedJson {
    host: Host::GeminiCli,
    template: template!("gemini/hooks.json"),
    allows_comments: true,
    // Gemini takes a missing program for a refusal.
    command_suffix: "; exit 0",
    has_windows_command: false,
    approves_by_position: false,
    schema_error: |_| None,
    switches: |_, settings| switches(settings),
};

pub(super) struct Gemini;

impl HostSpec for Gemini {
    fn title(&self) -> &'static str {
        "Gemini CLI"
    }

    fn provider(&self) -> Provider {
        Provider::GeminiCli
    }

    fn approval_step(&self) -> &'static str {
        "start `gemini` in the project's root, and trust the folder"
    }

    fn home_variable(&self) -> &'static str {
        HOME_VARIABLE
    }

    fn agent_shell_variables(&self) -> &'static [&'static str] {
        &["GEMINI_CLI"]
    }

    fn folder(&self) -> &'static str {
        ".gemini"
    }

    fn gitignore(&self) -> &'static str {
        template!("gemini/gitignore")
    }

    fn entry_block(&self) -> &'static str {
        template!("entry.md")
    }

    fn hook_file_name(&self) -> &'static str {
        "settings.json"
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
        None
    }

    fn protected_files(&self, project: &Project, machine: &Machine) -> Vec<Guarded> {
        let root = project.root.clone();
        vec![
            guarded::hook_settings(user_settings(machine), &HOOKS),
            guarded::part(trust_file(machine), move |text| trust_fingerprint(text, &root)),
        ]
    }

    fn agent_rights(&self, _: RightsContext<'_>) -> AgentRights {
        // A payload does not tell whether the agent may run commands unasked.
        AgentRights::default()
    }

    fn credentials(&self, machine: &Machine) -> Vec<PathBuf> {
        let names = [
            ".env",
            "gemini-credentials.json",
            "mcp-oauth-tokens.json",
            "oauth_creds.json",
            "settings.json",
        ];
        names.map(|name| home(machine).join(name)).into()
    }

    fn check_approval(&self, context: &DoctorContext<'_>) -> anyhow::Result<Finding> {
        let DoctorContext { project, machine, .. } = context;
        for path in [Host::GeminiCli.hook_file(project), user_settings(machine)] {
            if let Some(switch) = switches(&HOOKS.load(&path)).last() {
                return Ok(Finding::fail(format!(
                    "`{switch}` in {} turns hooks off; remove it",
                    path.display()
                )));
            }
        }
        let settings = HOOKS.load(&user_settings(machine));
        let needs_trust = settings["security"]["folderTrust"]["enabled"] != false;
        let is_trusted = trusts(&HOOKS.load(&trust_file(machine)), &project.root) == Some(true);
        if needs_trust && !is_trusted {
            return Ok(Finding::warn(format!(
                "the folder is not trusted, so nothing is enforced; {}",
                self.approval_step()
            )));
        }
        Ok(Finding::pass("the folder is trusted"))
    }

    fn checks_when_in_use(&self, _: &DoctorContext<'_>) -> Vec<Check> {
        Vec::new()
    }

    fn checks_in_any_project(&self, _: &DoctorContext<'_>) -> Vec<Check> {
        Vec::new()
    }
}

/// The Gemini CLI's own folder.
fn home(machine: &Machine) -> PathBuf {
    match machine.host_homes.get(HOME_VARIABLE) {
        Some(parent) => parent.join(".gemini"),
        None => machine.home().join(".gemini"),
    }
}

fn user_settings(machine: &Machine) -> PathBuf {
    home(machine).join("settings.json")
}

fn trust_file(machine: &Machine) -> PathBuf {
    home(machine).join("trustedFolders.json")
}

/// What in these settings turns Paqad's hooks off.
fn switches(settings: &Value) -> Vec<String> {
    let config = &settings["hooksConfig"];
    let mut switches = Vec::new();
    if config["enabled"] == false {
        switches.push("hooksConfig.enabled".to_owned());
    }
    for name in config["disabled"].as_array().into_iter().flatten().filter_map(Value::as_str) {
        if name.contains("paqad") {
            switches.push(format!("hooksConfig.disabled has {name}"));
        }
    }
    switches
}

/// Whether the nearest entry of the trust file that covers `folder` trusts it, if there is one.
fn trusts(entries: &Value, folder: &Path) -> Option<bool> {
    let covers_folder = |path: &Path, level: &Value| match path.parent() {
        Some(parent) if level == "TRUST_PARENT" => folder.starts_with(parent),
        _ => folder.starts_with(path),
    };
    let (_, level) = entries
        .as_object()?
        .iter()
        .filter(|(path, level)| covers_folder(Path::new(path), level))
        .max_by_key(|(path, _)| path.len())?;
    Some(level != "DO_NOT_TRUST")
}

fn trust_fingerprint(text: &str, folder: &Path) -> String {
    match trusts(&HOOKS.parse(text).unwrap_or_default(), folder) {
        Some(is_trusted) => format!("Some({is_trusted})"),
        None => "None".to_owned(),
    }
}
