//! The stable path that hooks call, however the running binary arrived.

use std::path::Path;

use paqad_engine::util::files;

use super::plan::Effect;
use super::{Action, FileScope, Plan, PlanMode, Step};
use crate::machine::Machine;
use crate::program::{self, InstallRecord};

pub(super) fn plan(machine: &Machine, mode: PlanMode<'_>, plan: &mut Plan) -> anyhow::Result<()> {
    // The npm Paqad made this a link into its package, which must not be written through.
    let current = machine.framework_folder();
    if current.is_symlink() {
        plan.set_aside(current);
        plan.notes.push(
            "The npm Paqad's projects share ~/.paqad-ai/current, which is now this Paqad's. Run \
             `paqad onboard` in each."
                .to_owned(),
        );
    }

    let running = program::running()?;
    let stable = machine.program();
    let existing = dunce::canonicalize(&stable).ok();
    // An installer's copy keeps itself current, and some other copy must not displace it in passing.
    let is_installed =
        existing.is_some() && InstallRecord::path(machine).exists() && mode != PlanMode::Install;
    if existing.as_ref() == Some(&running) || is_installed {
        return Ok(());
    }
    if let Some(effect) = link_or_copy(&running, &stable)? {
        let action = if existing.is_some() { Action::Update } else { Action::Create };
        plan.steps.push(Step { path: stable, scope: FileScope::Home, action, effect });
    }
    Ok(())
}

/// A symlink where a package manager keeps the program current. From anywhere else it is copied,
/// since there it may be deleted or rebuilt, perhaps by the very agent that it checks. `None` if the
/// copy is there already.
fn link_or_copy(running: &Path, stable: &Path) -> anyhow::Result<Option<Effect>> {
    #[cfg(unix)]
    if let Some(keg) = program::Keg::holding(running) {
        return Ok(Some(Effect::Link(keg.stable_path(running))));
    } else if is_from_cargo_install(running) {
        return Ok(Some(Effect::Link(running.to_owned())));
    }
    let bytes = fs_err::read(running)?;
    if !stable.is_symlink() && files::optional(fs_err::read(stable))?.as_ref() == Some(&bytes) {
        return Ok(None);
    }
    Ok(Some(Effect::Program(bytes)))
}

/// `cargo install` puts programs in `ROOT/bin`, and lists them in `ROOT/.crates.toml`.
#[cfg(unix)]
fn is_from_cargo_install(program: &Path) -> bool {
    program.ancestors().nth(2).is_some_and(|root| root.join(".crates.toml").exists())
}
