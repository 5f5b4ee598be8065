//! The stable path that hooks call, however the running binary arrived.

use std::path::{Path, PathBuf};

use paqad_engine::files::{self, Access};

use super::plan::Effect;
use super::{Action, Plan, Reach, Step};
use crate::Machine;

pub(super) fn plan(machine: &Machine, plan: &mut Plan) -> anyhow::Result<()> {
    // The npm Paqad made this a link into its package, which must not be written through.
    let current = machine.paqad_home().join("current");
    if current.is_symlink() {
        let effect = Effect::SetAside(current.with_extension("npm"));
        plan.steps.push(Step { path: current, reach: Reach::Home, action: Action::Update, effect });
    }

    let running = dunce::canonicalize(std::env::current_exe()?)?;
    let stable = machine.program();
    let existing = dunce::canonicalize(&stable).ok();
    if existing.as_ref() == Some(&running) {
        return Ok(());
    }
    let effect = if let Some(original) = kept_current_at(&running).filter(|_| cfg!(unix)) {
        Effect::Link(original)
    } else {
        // Anywhere else it may be deleted or rebuilt, perhaps by the very agent that it checks.
        let bytes = fs_err::read(&running)?;
        if !stable.is_symlink() && files::optional(fs_err::read(&stable))?.as_ref() == Some(&bytes)
        {
            return Ok(());
        }
        Effect::Write { target: stable.clone(), bytes, access: Access::Executable }
    };
    let action = if existing.is_some() { Action::Update } else { Action::Create };
    plan.steps.push(Step { path: stable, reach: Reach::Home, action, effect });
    Ok(())
}

/// The path at which a package manager will keep this program through its upgrades.
fn kept_current_at(running: &Path) -> Option<PathBuf> {
    let installed_by_cargo = running.parent()?.parent()?.join(".crates.toml").exists();
    installed_by_cargo.then(|| running.to_owned())
}
