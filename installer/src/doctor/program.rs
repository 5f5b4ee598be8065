//! Checks of the program that hooks call, and of its updates.

use anyhow::Context;
use paqad_engine::project::settings::{Key, Settings};

use super::Finding;
use super::Status::{Pass, Warn};
use crate::machine::Machine;
use crate::program::{self, Origin};
use crate::update::History;

pub(super) fn hook_program(machine: &Machine) -> Finding {
    let path = machine.program();
    let version =
        program::version_of(&path).context("no hook can run until you run `paqad join`")?;
    Ok(if version == machine.version {
        (Pass, path.display().to_string())
    } else {
        let remedy = match Origin::of(machine, &path)? {
            Origin::Other if version < machine.version => {
                "`paqad update` makes the hooks use this one"
            }
            _ => "hooks use that one, so remove this copy or put the other first on PATH",
        };
        (
            Warn,
            format!(
                "{} is version {version}, and this is {}; {remedy}",
                path.display(),
                machine.version
            ),
        )
    })
}

pub(super) fn updates(machine: &Machine, settings: &Settings) -> Finding {
    let source = match Origin::of(machine, &machine.program())? {
        Origin::Installer(record) => format!("from {}", record.channel.url),
        Origin::Homebrew(keg) => format!("through `brew upgrade {}`", keg.formula()),
        Origin::Other => {
            return Ok((
                Pass,
                "none: a build from source has no update channel, and is never replaced".to_owned(),
            ));
        }
    };
    Ok(match History::read(machine)?.failure {
        Some(failure) => (
            Warn,
            format!("the last update failed: {}; `paqad self update` tries again", failure.message),
        ),
        None if settings.is_on(Key::AutoUpdate) => (Pass, format!("automatic, {source}")),
        None => (Pass, format!("auto_update is off; `paqad self update` updates {source}")),
    })
}
