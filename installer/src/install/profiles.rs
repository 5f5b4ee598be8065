//! Paqad's folder on `PATH`, through a marked block in the shells' start-up files.

use std::path::{Path, PathBuf};

use anyhow::Context;
use paqad_engine::util::{files, paths};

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

/// The files that were changed, and those that could not be.
pub(super) fn add(machine: &Machine) -> Vec<anyhow::Result<String>> {
    let add_to = |profile: &Profile| {
        edit(machine, &profile.path, |before| {
            let created = before.is_none_or(|text| text.contains(CREATED));
            let lines = format!("{}{}", if created { CREATED } else { "" }, profile.lines);
            (before.is_some() || profile.is_needed)
                .then(|| Markers::PROFILE.place(&lines, before.unwrap_or_default()))
                .transpose()
        })
    };
    profiles(machine).iter().filter_map(|profile| add_to(profile).transpose()).collect()
}

/// The files that were changed, and those that could not be.
pub(super) fn remove(machine: &Machine) -> Vec<anyhow::Result<String>> {
    let remove_from = |profile: &Profile| {
        edit(machine, &profile.path, |before| {
            Ok(before.and_then(|text| {
                Some(Markers::PROFILE.remove(text))
                    .filter(|rest| !rest.is_empty() || !text.contains(CREATED))
            }))
        })
    };
    // Each is read leniently first, since one that was never Paqad's need not be UTF-8.
    let is_marked = |profile: &&Profile| {
        files::read_text(&profile.path).ok().flatten().is_some_and(|text| text.contains("paqad-ai"))
    };
    profiles(machine)
        .iter()
        .filter(is_marked)
        .filter_map(|profile| remove_from(profile).transpose())
        .collect()
}

/// Changes a file where it really is. `None` stands for no file.
fn edit(
    machine: &Machine,
    path: &Path,
    change: impl FnOnce(Option<&str>) -> anyhow::Result<Option<String>>,
) -> anyhow::Result<Option<String>> {
    let real = paths::real(path);
    let name = machine.show(None, path);
    let attempt = || {
        let before = read_exactly(&real)?;
        match change(before.as_deref())? {
            after if after == before => return Ok(false),
            _ if real.metadata().is_ok_and(|file| file.permissions().readonly()) => {
                anyhow::bail!("it is read-only; make it writable, and run this again")
            }
            Some(text) => files::write(&real, text.as_bytes())?,
            None => super::uninstall::remove_with_empty_folders(
                if path.is_symlink() { &real } else { path },
                machine,
            )?,
        }
        anyhow::Ok(true)
    };
    Ok(attempt().with_context(|| format!("{name} was left as it is"))?.then_some(name))
}
