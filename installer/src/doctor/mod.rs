//! Named checks of a project's setup, each with a remedy.

mod hosts;
mod program;
mod project;
mod state;

use paqad_engine::project::Project;
use paqad_engine::project::config::ProjectFile;
use paqad_engine::project::settings::Settings;
use strum::VariantArray;

pub use crate::diagnosis::{Check, Status};
use crate::diagnosis::{DoctorContext, Finding};
use crate::hosts::{Host, Provider};
use crate::machine::Machine;
use crate::managed;

/// Runs every check. It changes nothing.
pub fn examine(project: Option<&Project>, machine: &Machine) -> Vec<Check> {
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
    let mut checks = vec![
        Check::new("Project", project::project_file(&context)),
        Check::new("Checks", project::checks(&context)),
        Check::new("Settings", Ok(project::settings(&context))),
        Check::new("Team floor committed", Ok(project::team_floor(&context))),
        Check::new("Minimum version", Ok(project::minimum_version(&context))),
        Check::new("Rules", Ok(project::rules(&context))),
        Check::new("Managed files", project::managed_files(&context)),
        Check::new("Hook program", program::hook_program(machine)),
        Check::new("Updates", program::updates(machine, &context.settings)),
    ];
    let providers = match ProjectFile::load(project) {
        Ok(file) => managed::providers(&file),
        // With `project.toml` unreadable, the hooks are still worth checking.
        Err(_) => vec![Provider::DEFAULT],
    };
    for host in providers.into_iter().filter_map(Provider::host) {
        checks.extend(hosts::checks(&context, host));
    }
    for host in Host::VARIANTS {
        checks.extend(host.spec().checks_in_any_project(&context));
    }
    checks.push(Check::new("State", state::health(&project.store())));
    checks.push(Check::new("Hook faults", Ok(state::faults(&[project.store(), machine.store()]))));
    checks
}
