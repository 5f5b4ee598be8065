//! Puts Paqad in the user's home, and takes it out again.

#[cfg_attr(unix, path = "profiles.rs")]
#[cfg_attr(windows, path = "registry.rs")]
mod search_path;
mod uninstall;

use std::path::{Path, PathBuf};

use paqad_engine::util::files;
pub use uninstall::{Removal, uninstall};

use crate::machine::Machine;
use crate::managed::{self, Plan, PlanMode};
use crate::program;
pub use crate::program::{InstallRecord, InstallRecord as Record, Keg, Origin, Owner};
use crate::release::Channel;
use crate::sys::lock::Lock;
use crate::update::History;

/// What an install did.
#[derive(Debug)]
pub struct Installation {
    /// The program and the home's files.
    pub plan: Plan,
    /// Where updates will come from, if anywhere.
    pub origin: Origin,
    /// The places where `PATH` was extended, and those where that failed.
    pub search_path: Vec<anyhow::Result<String>>,
}

/// Installs the running program. If it lies in an unpacked release, its channel is recorded.
pub fn install(machine: &Machine, owner: Owner, modify_path: bool) -> anyhow::Result<Installation> {
    let _lock = Lock::wait(&machine.program_lock())?;
    let running = program::running()?;
    let unpacked = running.parent().unwrap_or(&running);
    let channel = program::channel_in(unpacked)?;
    let is_in_place = dunce::canonicalize(machine.program()).is_ok_and(|stable| stable == running)
        && !machine.program().is_symlink();

    let plan = managed::plan(None, machine, PlanMode::Install)?;
    plan.apply()?;
    if channel.is_none() && !is_in_place {
        files::optional(fs_err::remove_file(InstallRecord::path(machine)))?;
    }
    if owner == Owner::Paqad {
        provide_alias(unpacked, machine)?;
        program::install_shared(machine, |name| fs_err::read(unpacked.join(name)).ok())?;
    }
    // Installing the installed copy again must not bring back keys that have since been retired.
    if let Some(channel) = channel.filter(|_| !is_in_place || owner == Owner::WindowsInstaller) {
        // Nor must an MSI that is older than the last update.
        let later = match Origin::of(machine, &machine.program()) {
            Ok(Origin::Installer(record))
                if is_in_place && record.channel.as_of > channel.as_of =>
            {
                Some(record.channel)
            }
            _ => None,
        };
        InstallRecord::new(
            owner,
            Channel { target: channel.target.clone(), ..later.unwrap_or(channel) },
        )
        .save(machine)?;
    }
    History::update(machine, |history| history.begin_with(&machine.version))?;

    let origin = Origin::of(machine, &machine.program())?;
    let modify_path = modify_path && owner == Owner::Paqad && !machine.program().is_symlink();
    Ok(Installation {
        plan,
        origin,
        search_path: if modify_path { search_path::add(machine) } else { Vec::new() },
    })
}

/// The names that `paqad-ai` can have beside the program.
fn aliases(machine: &Machine) -> impl Iterator<Item = PathBuf> {
    let names: &[&str] =
        if cfg!(windows) { &["paqad-ai.exe", "paqad-ai.cmd"] } else { &["paqad-ai"] };
    names.iter().map(|name| machine.program().with_file_name(name))
}

#[cfg(unix)]
fn provide_alias(_unpacked: &Path, machine: &Machine) -> anyhow::Result<()> {
    Ok(aliases(machine)
        .try_for_each(|alias| files::Staged::link(&alias, Path::new("paqad"))?.commit())?)
}

/// Few Windows users may make links, so there the release brings a small program that forwards.
#[cfg(windows)]
fn provide_alias(unpacked: &Path, machine: &Machine) -> anyhow::Result<()> {
    for alias in aliases(machine) {
        if let Some(bytes) =
            files::optional(fs_err::read(unpacked.join(alias.file_name().unwrap_or_default())))?
        {
            program::swap(
                files::Staged::new(&alias, &bytes, files::Access::Executable)?.path(),
                &alias,
            )?;
        }
    }
    Ok(())
}
