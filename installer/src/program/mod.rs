//! The Paqad program on disk: finding it, test-running it and replacing it.

mod origin;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Context;
pub use origin::{InstallRecord, Keg, Origin, Owner};
use paqad_engine::util::{files, text};
use semver::Version;

use crate::machine::{Machine, PROGRAM};
use crate::release::{self, Channel};
use crate::sys::group;

/// Long enough for a virus scanner's first scan of a new program.
const START_TIMEOUT: Duration = Duration::from_secs(15);
/// What [`swap`] and an interrupted write leave beside the program.
const LEFTOVER_PREFIX: &str = ".paqad-";

/// The running program's real path. Once another updater has replaced it, that is the new one's.
pub(crate) fn running() -> anyhow::Result<PathBuf> {
    let path = std::env::current_exe()?;
    // Linux marks the path of a program whose file is gone.
    let replaced =
        path.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map(PathBuf::from);
    dunce::canonicalize(replaced.unwrap_or(path)).context("the running program's file is gone")
}

/// Starts the program, which proves that it can run here.
pub(crate) fn version_of(program: &Path) -> anyhow::Result<Version> {
    let mut command = Command::new(program);
    command.arg("--version");
    let output = group::output_of(command, START_TIMEOUT)?;
    let version = output.lines().find_map(|line| line.strip_prefix("paqad ")?.trim().parse().ok());
    version.with_context(|| {
        format!(
            "{} did not print a version, but `{}`",
            program.display(),
            text::one_line(&output, 80)
        )
    })
}

/// Moves `new` to `target`, which may be running.
///
/// On Unix that is one rename. Windows lets a running program be renamed but not replaced, so there
/// the old one is renamed first, and restored if the second rename fails.
pub(crate) fn swap(new: &Path, target: &Path) -> anyhow::Result<()> {
    let mut step = self_update::Move::from_source(new);
    let aside = target.with_file_name(format!(
        "{LEFTOVER_PREFIX}old-{:x}",
        std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos()
    ));
    if cfg!(windows) {
        step.replace_using_temp(&aside);
    }
    step.to_dest(target).with_context(|| format!("{} could not be replaced", target.display()))?;
    // While it still runs it stays, for a later sweep.
    _ = std::fs::remove_file(aside);
    Ok(())
}

/// Removes what earlier updates left in the program's folder, as far as it is no longer in use.
pub(crate) fn sweep(program: &Path) {
    let folder = program.parent().unwrap_or(program);
    for name in files::names(folder).unwrap_or_default() {
        let path = folder.join(&name);
        if name.starts_with(LEFTOVER_PREFIX) && std::fs::remove_file(&path).is_err() {
            _ = std::fs::remove_dir_all(&path);
        }
    }
}

/// Where a new program is test-run: beside the old one, so that moving it in is a rename.
pub(crate) fn staging_path(program: &Path) -> PathBuf {
    program.with_file_name(format!("{LEFTOVER_PREFIX}stage")).join(PROGRAM)
}

/// Where the program from before the last update is kept.
pub(crate) fn previous_program(machine: &Machine) -> PathBuf {
    machine.paqad_home().join("previous").join(PROGRAM)
}

/// The update channel of the release that is unpacked in `folder`, if one is.
pub(crate) fn channel_in(folder: &Path) -> anyhow::Result<Option<Channel>> {
    let path = folder.join(release::CHANNEL_FILE);
    let Some(text) = files::read_text(&path)? else { return Ok(None) };
    let channel = serde_json::from_str(&text)
        .with_context(|| format!("{} is damaged; download Paqad again", path.display()))?;
    Ok(Some(channel))
}

/// Installs the man page and the completions, where `man` and the shells look beside `bin/`.
pub(crate) fn install_shared_files(
    machine: &Machine,
    content: impl Fn(&str) -> Option<Vec<u8>>,
) -> anyhow::Result<()> {
    for name in release::shared_files() {
        let Some(bytes) = content(name) else { continue };
        let path = machine.paqad_home().join(name);
        if fs_err::read(&path).ok().as_ref() != Some(&bytes) {
            files::write(&path, &bytes)?;
        }
    }
    Ok(())
}
