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
pub use crate::program::{InstallRecord, Keg, Origin, Owner};
use crate::release::Channel;
use crate::sys::lock::Lock;
use crate::update::UpdateHistory;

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
        install_alias(unpacked, machine)?;
        program::install_shared_files(machine, |name| fs_err::read(unpacked.join(name)).ok())?;
    }
    // Installing the installed copy again must not bring back keys that have since been retired.
    if let Some(channel) = channel {
        if !is_in_place {
            InstallRecord::new(owner, channel).save(machine)?;
        } else if owner == Owner::WindowsInstaller {
            InstallRecord::new(owner, newer_channel(machine, channel)).save(machine)?;
        }
    }
    UpdateHistory::update(machine, |history| history.reset_after_install(&machine.version))?;

    let origin = Origin::of(machine, &machine.program())?;
    let mut search_path = Vec::new();
    if modify_path && owner == Owner::Paqad && !machine.program().is_symlink() {
        search_path = search_path::add(machine);
    }
    Ok(Installation { plan, origin, search_path })
}

/// An MSI's channel, or the recorded one if an update has moved past it, whose keys are then newer.
fn newer_channel(machine: &Machine, from_msi: Channel) -> Channel {
    match Origin::of(machine, &machine.program()) {
        Ok(Origin::Installer(record)) if record.channel.as_of > from_msi.as_of => {
            Channel { target: from_msi.target, ..record.channel }
        }
        _ => from_msi,
    }
}

/// The names that `paqad-ai` can have beside the program.
fn aliases(machine: &Machine) -> impl Iterator<Item = PathBuf> {
    let names: &[&str] =
        if cfg!(windows) { &["paqad-ai.exe", "paqad-ai.cmd"] } else { &["paqad-ai"] };
    names.iter().map(|name| machine.program().with_file_name(name))
}

#[cfg(unix)]
fn install_alias(_unpacked: &Path, machine: &Machine) -> anyhow::Result<()> {
    for alias in aliases(machine) {
        files::Staged::link(&alias, Path::new("paqad"))?.commit()?;
    }
    Ok(())
}

/// Few Windows users may make links, so there the release brings a small program that forwards.
#[cfg(windows)]
fn install_alias(unpacked: &Path, machine: &Machine) -> anyhow::Result<()> {
    for alias in aliases(machine) {
        let source = unpacked.join(alias.file_name().unwrap_or_default());
        if let Some(bytes) = files::optional(fs_err::read(source))? {
            let staged = files::Staged::new(&alias, &bytes, files::Access::Executable)?;
            program::swap(staged.path(), &alias)?;
        }
    }
    Ok(())
}
