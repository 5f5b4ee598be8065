//! The Codex CLI: what Paqad writes for it, and what it reads of Codex's own settings.

mod checks;
pub mod config;
mod hooks;
pub mod model_policy;
mod program;
mod project_files;
mod rights;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use config::Config;
use paqad_engine::model::stage::Stage;
use paqad_engine::project::Project;
use paqad_engine::project::protection::Guarded;
pub use program::program;
use serde::Serialize;

use super::hook_file::HookFormat;
use super::rights::{AgentRights, RightsContext};
use super::{HelperFormat, HostFile, HostSpec, Provider, guarded};
use crate::diagnosis::{Check, DoctorContext, Finding};
use crate::machine::Machine;
use crate::stack::Stack;
use crate::templates::{Helper, fill, template};

const HOME_VARIABLE: &str = "CODEX_HOME";

pub(super) struct Codex;

impl HostSpec for Codex {
    fn title(&self) -> &'static str {
        "Codex"
    }

    fn provider(&self) -> Provider {
        Provider::CodexCli
    }

    fn approval_step(&self) -> &'static str {
        "start `codex` here, trust the folder, and approve Paqad's hooks in /hooks"
    }

    fn home_variable(&self) -> &'static str {
        HOME_VARIABLE
    }

    fn agent_shell_variables(&self) -> &'static [&'static str] {
        &["CODEX_THREAD_ID"]
    }

    fn folder(&self) -> &'static str {
        ".codex"
    }

    /// This committed file also gives every work tree a `.codex/`, without which Codex loads no
    /// hooks there.
    fn gitignore(&self) -> &'static str {
        template!("codex/gitignore")
    }

    fn entry_block(&self) -> &'static str {
        template!("entry.md")
    }

    fn hook_file_name(&self) -> &'static str {
        "hooks.json"
    }

    /// In a linked work tree Codex reads the main checkout's file, and ignores the work tree's own.
    fn hook_checkout(&self, project: &Project) -> PathBuf {
        project.repository.main_checkout()
    }

    fn hook_format(&self) -> &'static dyn HookFormat {
        &hooks::HOOKS
    }

    fn npm_hook_file_name(&self) -> Option<&'static str> {
        Some("hooks.json")
    }

    fn offboarding_note(&self, hook_file_text: &str) -> Option<String> {
        if !hooks::has_other_handler_after_paqads(hook_file_text) {
            return None;
        }
        let note = "Other hooks in .codex/hooks.json have moved up, so approve them again in \
            Codex's /hooks.";
        Some(note.to_owned())
    }

    fn project_files(&self, project: &Project, stacks: &[Stack]) -> anyhow::Result<Vec<HostFile>> {
        project_files::all(project, stacks)
    }

    fn helper_format(&self) -> Option<HelperFormat> {
        Some(HelperFormat { path: helper_path, render: render_helper, is_always_installed: true })
    }

    fn protected_files(&self, project: &Project, machine: &Machine) -> Vec<Guarded> {
        let mut files = Vec::new();
        for path in [Config::path(machine), project.root.join(".codex").join("config.toml")] {
            let project = project.clone();
            files.push(guarded::part(path, move |text| {
                Config::parse(text).unwrap_or_default().fingerprint(&project)
            }));
        }
        files
    }

    fn agent_rights(&self, context: RightsContext<'_>) -> AgentRights {
        rights::read(context)
    }

    fn credentials(&self, machine: &Machine) -> Vec<PathBuf> {
        let names = [
            "auth.json",
            ".credentials.json",
            ".env",
            "config.toml",
            "history.jsonl",
            "sessions",
            "shell_snapshots",
        ];
        names.map(|name| machine.environment.codex_home.join(name)).into()
    }

    fn check_approval(&self, context: &DoctorContext<'_>) -> anyhow::Result<Finding> {
        checks::approval(context)
    }

    fn checks_when_in_use(&self, context: &DoctorContext<'_>) -> Vec<Check> {
        vec![Check::new("Codex entry file", Ok(checks::entry_file(context)))]
    }

    fn checks_in_any_project(&self, context: &DoctorContext<'_>) -> Vec<Check> {
        vec![
            Check::new("Codex model policy", checks::pinned_model(context)),
            Check::new("Skills that call Codex", Ok(checks::skills(context))),
        ]
    }
}

/// Codex's own folder. The engine needs it too, so it is found before there is a [`Machine`].
pub(crate) fn home(host_homes: &BTreeMap<&str, PathBuf>, user_home: &Path) -> PathBuf {
    match host_homes.get(HOME_VARIABLE) {
        Some(folder) => folder.clone(),
        None => user_home.join(".codex"),
    }
}

fn helper_path(machine: &Machine, stage: Stage) -> PathBuf {
    machine.environment.codex_home.join("agents").join(format!("{}.toml", stage.helper()))
}

/// Codex drops a helper that has any other key, so the stamp is in a comment.
fn render_helper(helper: &Helper) -> anyhow::Result<String> {
    #[derive(Serialize)]
    struct Agent<'a> {
        name: &'a str,
        description: &'a str,
        developer_instructions: &'a str,
    }
    let fields = toml::to_string(&Agent {
        name: &helper.name,
        description: helper.description,
        developer_instructions: &helper.instructions,
    })?;
    Ok(fill(template!("helpers/codex.toml"), &[("fields", &fields)]))
}
