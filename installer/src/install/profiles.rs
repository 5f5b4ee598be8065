//! Paqad's folder on `PATH`, through a marked block in the shells' start-up files.

use std::path::{Path, PathBuf};

use anyhow::bail;
use paqad_engine::util::{files, paths};

use super::uninstall::remove_with_empty_folders;
use crate::machine::Machine;
use crate::managed::Markers;
use crate::sys::text_file::read_exactly;
use crate::templates::template;

/// Says in a block that Paqad made the whole file, which may then go with the block.
const CREATED: &str = "# Paqad created this file.\n";

struct Profile {
    path: PathBuf,
    lines: &'static str,
    /// Whether to make the file if it is not there.
    is_needed: bool,
}

fn profiles(machine: &Machine) -> Vec<Profile> {
    let uses = |shell: &str| {
        machine.login_shell.ends_with(shell)
            || std::env::split_paths(&machine.search_path)
                .any(|folder| folder.join(shell).is_file())
    };
    let posix = |path, is_needed| Profile { path, lines: template!("shell/path.posix"), is_needed };
    vec![
        posix(machine.home().join(".profile"), true),
        // A login bash reads only the first of these three that exists, so neither is ever made.
        posix(machine.home().join(".bash_profile"), false),
        posix(machine.home().join(".bash_login"), false),
        posix(machine.home().join(".bashrc"), uses("bash")),
        // `ZDOTDIR` is usually set in this very file, and then zsh reads no other `.zshenv`.
        posix(machine.home().join(".zshenv"), false),
        posix(machine.zsh_home.join(".zshenv"), uses("zsh")),
        Profile {
            path: machine.config_home.join("fish/conf.d/paqad.fish"),
            lines: template!("shell/path.fish"),
            is_needed: uses("fish"),
        },
    ]
}

/// Gives the name of each file that was changed, or the reason why it could not be.
pub(super) fn add(machine: &Machine) -> Vec<anyhow::Result<String>> {
    let mut results = Vec::new();
    for profile in profiles(machine) {
        results.extend(edit(machine, &profile.path, |before| with_block(&profile, before)));
    }
    results
}

/// Gives the name of each file that was changed, or the reason why it could not be.
pub(super) fn remove(machine: &Machine) -> Vec<anyhow::Result<String>> {
    let mut results = Vec::new();
    for Profile { path, .. } in profiles(machine) {
        // It is read leniently first, since one that was never Paqad's need not be UTF-8.
        if matches!(files::read_text(&path), Ok(Some(text)) if text.contains("paqad-ai")) {
            results.extend(edit(machine, &path, |before| Ok(before.and_then(without_block))));
        }
    }
    results
}

/// `None` stands for no file.
fn with_block(profile: &Profile, before: Option<&str>) -> anyhow::Result<Option<String>> {
    if before.is_none() && !profile.is_needed {
        return Ok(None);
    }
    let is_created = before.is_none_or(|text| text.contains(CREATED));
    let lines = format!("{}{}", if is_created { CREATED } else { "" }, profile.lines);
    Markers::PROFILE.place(&lines, before.unwrap_or_default()).map(Some)
}

/// `None` if Paqad created the file, and nothing else is in it.
fn without_block(text: &str) -> Option<String> {
    let rest = Markers::PROFILE.remove(text);
    if rest.is_empty() && text.contains(CREATED) { None } else { Some(rest) }
}

/// The file's name if it changed, the error if it could not, and `None` if there was nothing to do.
fn edit(
    machine: &Machine,
    path: &Path,
    change: impl FnOnce(Option<&str>) -> anyhow::Result<Option<String>>,
) -> Option<anyhow::Result<String>> {
    let name = machine.show(None, path);
    match rewrite(machine, path, change) {
        Ok(true) => Some(Ok(name)),
        Ok(false) => None,
        Err(error) => Some(Err(error.context(format!("{name} was left as it is")))),
    }
}

/// Changes a file through any symlink, and says whether it changed. `None` stands for no file.
fn rewrite(
    machine: &Machine,
    path: &Path,
    change: impl FnOnce(Option<&str>) -> anyhow::Result<Option<String>>,
) -> anyhow::Result<bool> {
    let real = paths::real(path);
    let before = read_exactly(&real)?;
    let after = change(before.as_deref())?;
    if after == before {
        return Ok(false);
    }
    if real.metadata().is_ok_and(|file| file.permissions().readonly()) {
        bail!("it is read-only; make it writable, and run this again");
    }
    match after {
        Some(text) => files::write(&real, text.as_bytes())?,
        None if path.is_symlink() => remove_with_empty_folders(&real, machine)?,
        None => remove_with_empty_folders(path, machine)?,
    }
    Ok(true)
}
