//! Takes out of the home what Paqad put there, file by file, so that nothing else goes with it.

use std::path::{Path, PathBuf};

use paqad_engine::util::files;
use strum::VariantArray;

use super::{aliases, search_path};
use crate::hosts::Provider;
use crate::machine::Machine;
use crate::program::{self, InstallRecord, Origin, Owner};
use crate::sys::lock::Lock;
use crate::templates::stamp;
use crate::{managed, migration, release};

/// What an uninstall did.
#[derive(Debug)]
pub struct Removal {
    /// How the running program had arrived. Unless by an install script, it is still there.
    pub origin: Origin,
    /// Files that the user wrote or edited.
    pub kept: Vec<PathBuf>,
    /// The places where `PATH` was restored, and those where that failed.
    pub search_path: Vec<anyhow::Result<String>>,
}

/// Removes Paqad from the home.
pub fn uninstall(machine: &Machine) -> anyhow::Result<Removal> {
    let lock = Lock::wait(&machine.program_lock())?;
    let (home, stable) = (machine.paqad_home(), machine.program());
    // A damaged record must not stand in the way of removing it.
    let origin_of = |path: &Path| Origin::of(machine, path).unwrap_or(Origin::Other);
    let origin = origin_of(&program::running()?);
    let is_msi = matches!(
        origin_of(&stable),
        Origin::Installer(InstallRecord { owner: Owner::WindowsInstaller, .. })
    );

    let current = machine.framework_folder();
    let mut kept = Vec::new();
    for file in managed::home_files(machine, Provider::VARIANTS)? {
        // A symlink there leads into the npm Paqad's package.
        if current.is_symlink() && file.path.starts_with(&current) {
            continue;
        }
        match files::read_text(&file.path)? {
            Some(text) if stamp::is_intact(&text) => {
                remove_with_empty_folders(&file.path, machine)?
            }
            Some(_) => kept.push(file.path.clone()),
            None => {}
        }
        migration::home::restore(&file.path)?;
    }
    migration::home::restore(&current)?;
    let settings = machine.environment.home_settings();
    if settings.exists() {
        kept.push(settings);
    }

    program::sweep(&stable);
    let mut ours: Vec<_> = release::shared_files().map(|name| home.join(name)).collect();
    ours.push(program::previous_program(machine));
    let mut restored = Vec::new();
    if !is_msi {
        restored = search_path::remove(machine);
        ours.extend(aliases(machine).chain([stable]));
    }
    ours.push(InstallRecord::path(machine));
    for path in ours {
        remove_with_empty_folders(&path, machine)?;
    }

    drop(lock);
    files::optional(fs_err::remove_dir_all(machine.store().folder()))?;
    _ = std::fs::remove_dir(home);
    Ok(Removal { origin, kept, search_path: restored })
}

/// Removes a file, if it is there, and the folders in the home that this leaves empty.
pub(super) fn remove_with_empty_folders(path: &Path, machine: &Machine) -> anyhow::Result<()> {
    #[cfg(windows)]
    move_out_if_running(path, machine)?;
    files::optional(fs_err::remove_file(path))?;
    for folder in path.ancestors().skip(1) {
        let is_below_home = folder.starts_with(machine.home()) && folder != machine.home();
        // `remove_dir` fails on a folder that is not empty.
        if !is_below_home || std::fs::remove_dir(folder).is_err() {
            break;
        }
    }
    Ok(())
}

/// Windows deletes no running program, but lets it move. This one deletes itself when it ends; any
/// other, such as the alias that started it, is left in the temporary folder.
#[cfg(windows)]
fn move_out_if_running(path: &Path, machine: &Machine) -> anyhow::Result<()> {
    if let Ok(real) = dunce::canonicalize(path)
        && program::running().is_ok_and(|running| running == real)
    {
        self_replace::self_delete_outside_path(dunce::canonicalize(machine.paqad_home())?)?;
    } else if path.extension().is_some_and(|extension| extension == "exe")
        && files::optional(std::fs::remove_file(path)).is_err()
    {
        let name = format!(
            "paqad-{}-{}",
            std::process::id(),
            path.file_name().unwrap_or_default().display()
        );
        fs_err::rename(path, std::env::temp_dir().join(name))?;
    }
    Ok(())
}
