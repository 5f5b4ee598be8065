//! Checks of the program that hooks call, and of its updates.

use anyhow::Context;
use paqad_engine::project::settings::{Key, Settings};

use crate::diagnosis::Finding;
use crate::machine::Machine;
use crate::program::{self, Origin};
use crate::update::UpdateHistory;

pub(super) fn hook_program(machine: &Machine) -> anyhow::Result<Finding> {
    let path = machine.program();
    let version =
        program::version_of(&path).context("no hook can run until you run `paqad join`")?;
    if version == machine.version {
        return Ok(Finding::pass(path.display().to_string()));
    }
    let remedy = match Origin::of(machine, &path)? {
        Origin::Other if version < machine.version => "`paqad update` makes the hooks use this one",
        _ => "hooks use that one, so remove this copy or put the other first on PATH",
    };
    Ok(Finding::warn(format!(
        "{} is version {version}, and this is {}; {remedy}",
        path.display(),
        machine.version
    )))
}

pub(super) fn updates(machine: &Machine, settings: &Settings) -> anyhow::Result<Finding> {
    let source = match Origin::of(machine, &machine.program())? {
        Origin::Installer(record) => format!("from {}", record.channel.url),
        Origin::Homebrew(keg) => format!("through `brew upgrade {}`", keg.formula()),
        Origin::Other => {
            return Ok(Finding::pass(
                "none: a build from source has no update channel, and is never replaced",
            ));
        }
    };
    if let Some(failure) = UpdateHistory::read(machine)?.failure {
        return Ok(Finding::warn(format!(
            "the last update failed: {}; `paqad self update` tries again",
            failure.message
        )));
    }
    if settings.is_on(Key::AutoUpdate) {
        return Ok(Finding::pass(format!("automatic, {source}")));
    }
    Ok(Finding::pass(format!("auto_update is off; `paqad self update` updates {source}")))
}
