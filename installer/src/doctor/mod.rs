//! Named checks of a project's setup, each with a remedy.

mod hosts;
mod program;
mod project;
mod state;

use paqad_engine::project::Project;
use paqad_engine::project::config::ProjectFile;
use paqad_engine::project::settings::Settings;
use serde::Serialize;
use strum::Display;

use crate::hosts::Provider;
use crate::machine::Machine;
use crate::managed;

/// How a check came out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    /// Nothing to do.
    Pass,
    /// A step is still to be taken, or something deserves a look.
    Warn,
    /// Something is broken.
    Fail,
}

/// One check's result.
#[derive(Debug, Serialize)]
pub struct Check {
    /// What was looked at.
    pub name: String,
    /// How it came out.
    pub status: Status,
    /// What was found and, unless it passed, what to do.
    pub detail: String,
}

/// A status and its detail. A check that cannot be carried out has failed.
type Finding = anyhow::Result<(Status, String)>;

fn check(name: impl Into<String>, finding: Finding) -> Check {
    let (status, detail) = finding.unwrap_or_else(|error| (Status::Fail, format!("{error:#}")));
    Check { name: name.into(), status, detail }
}

/// What is being examined.
struct DoctorContext<'a> {
    project: &'a Project,
    machine: &'a Machine,
    settings: Settings,
}

/// Runs every check. It changes nothing.
pub fn examine(project: Option<&Project>, machine: &Machine) -> Vec<Check> {
    let Some(project) = project else {
        let missing =
            "this folder is in no Paqad project; run `paqad onboard` at the project's root"
                .to_owned();
        return vec![
            check("Project", Ok((Status::Fail, missing))),
            check(
                "Updates",
                program::updates(machine, &Settings::load(None, &machine.environment)),
            ),
            check("Hook faults", Ok(state::faults(&[machine.store()]))),
        ];
    };
    let context = DoctorContext {
        project,
        machine,
        settings: Settings::load(Some(project), &machine.environment),
    };
    let mut checks = vec![
        check("Project", project::project_file(&context)),
        check("Checks", project::checks(&context)),
        check("Settings", Ok(project::settings(&context))),
        check("Team floor committed", Ok(project::floor(&context))),
        check("Minimum version", Ok(project::minimum_version(&context))),
        check("Rules", Ok(project::rules(&context))),
        check("Managed files", project::managed_files(&context)),
        check("Hook program", program::hook_program(machine)),
        check("Updates", program::updates(machine, &context.settings)),
    ];
    // With `project.toml` unreadable, the hooks are still worth a look.
    let providers = ProjectFile::load(project)
        .map_or(vec![Provider::CodexCli], |file| managed::providers(&file));
    for host in providers.into_iter().filter_map(Provider::host) {
        checks.extend(hosts::checks(&context, host));
    }
    checks.push(check("Codex model policy", project::pinned_model(&context)));
    checks.push(check("Skills that call Codex", Ok(project::skills(&context))));
    checks.push(check("State", state::health(&project.store())));
    checks.push(check("Hook faults", Ok(state::faults(&[project.store(), machine.store()]))));
    checks
}
