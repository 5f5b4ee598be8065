//! Named checks of a project's setup, each with a remedy.

mod hosts;
mod program;
mod project;
mod state;

use paqad_engine::project::Project;
use paqad_engine::project::config::{self, ProjectFile};
use paqad_engine::project::settings::Settings;
use strum::VariantArray;

use crate::diagnosis::DoctorContext;
pub use crate::diagnosis::{Check, Finding, Status};
use crate::hosts::{Host, Provider};
use crate::machine::Machine;
use crate::managed;

/// What came of really starting commands as the end of a turn would.
pub struct Trial {
    /// Whether a sandbox starts.
    pub sandbox: Finding,
    /// For each of the project's checks that could not start, why.
    pub obstacles: Vec<String>,
}

/// Runs every check. It changes nothing. `try_out` is given the project's hosts and its checks.
pub fn examine(
    project: Option<&Project>,
    machine: &Machine,
    try_out: impl FnOnce(&Project, &[Host], &[config::Check]) -> Trial,
) -> Vec<Check> {
    let settings = Settings::load(project, &machine.environment);
    let Some(project) = project else {
        let missing =
            "this folder is in no Paqad project; run `paqad onboard` at the project's root";
        return vec![
            Check::new("Project", Ok(Finding::fail(missing))),
            Check::new("Updates", program::updates(machine, &settings)),
            Check::new("Hook faults", Ok(state::faults(&[machine.store()]))),
        ];
    };
    let context = DoctorContext { project, machine, settings };
    let (providers, commands) = match ProjectFile::load(project) {
        Ok(file) => (managed::providers(&file), file.checks),
        // With `project.toml` unreadable, the hooks are still worth checking.
        Err(_) => (vec![Provider::DEFAULT], Vec::new()),
    };
    let hosts: Vec<_> = providers.into_iter().filter_map(Provider::host).collect();
    let trial = try_out(project, &hosts, &commands);
    let mut checks = vec![
        Check::new("Project", project::project_file(&context)),
        Check::new("Checks", project::checks(&context, &trial.obstacles)),
        Check::new("Sandbox", Ok(trial.sandbox)),
        Check::new("Settings", Ok(project::settings(&context))),
        Check::new("Team floor committed", Ok(project::team_floor(&context))),
        Check::new("Minimum version", Ok(project::minimum_version(&context))),
        Check::new("Rules", Ok(project::rules(&context))),
        Check::new("Managed files", project::managed_files(&context)),
        Check::new("Hook program", program::hook_program(machine)),
        Check::new("Updates", program::updates(machine, &context.settings)),
    ];
    for host in hosts {
        checks.extend(hosts::checks(&context, host));
    }
    for host in Host::VARIANTS {
        checks.extend(host.spec().checks_in_any_project(&context));
    }
    checks.push(Check::new("State", state::health(&project.store())));
    checks.push(Check::new("Hook faults", Ok(state::faults(&[project.store(), machine.store()]))));
    checks
}
