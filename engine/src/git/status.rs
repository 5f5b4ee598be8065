//! `git status`, and what it lists.

use std::path::{Path, PathBuf};

use super::Running;
use crate::Result;
use crate::model::commit::Commit;
use crate::util::paths::RelPath;

const STATUS: [&str; 6] =
    ["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"];
const EACH_FILE: &str = "--untracked-files=all";
/// The most folders that are named on a command line. Past it, git searches them all.
const MAX_NAMED: usize = 100;

/// How a listed path differs from `HEAD`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    Modified,
    Untracked,
    /// A merge has left a conflict in it.
    Unmerged,
    /// It is a submodule, which may also be at another commit than the recorded one.
    Submodule {
        has_moved: bool,
    },
    /// It is an untracked repository of its own.
    Repository,
}

#[derive(Debug)]
pub(crate) struct Status {
    /// `None` before the first commit.
    pub(crate) head: Option<Commit>,
    /// Tracked files come first.
    pub(crate) entries: Vec<(RelPath, State)>,
}

/// A `git status` under way.
#[derive(Debug)]
pub(crate) struct PendingStatus {
    git: Running,
    folder: PathBuf,
    prefix: RelPath,
    /// Whether it names a new folder in place of the files in it.
    names_folders: bool,
}

/// Starts on `folder`, which lies at `prefix` in its work tree.
pub(crate) fn start(
    folder: &Path,
    prefix: RelPath,
    has_untracked_cache: bool,
) -> Result<PendingStatus> {
    // Both a pathspec and listing each file disable the untracked cache.
    let options: &[&str] = if !prefix.is_root() {
        &[EACH_FILE, "."]
    } else if has_untracked_cache {
        &["--untracked-files=normal"]
    } else {
        &[EACH_FILE]
    };
    Ok(PendingStatus {
        git: super::start(folder, &[&STATUS, options].concat())?,
        folder: folder.to_owned(),
        prefix,
        names_folders: !options.contains(&EACH_FILE),
    })
}

impl PendingStatus {
    pub(crate) fn finish(self) -> Result<Status> {
        let listing = self.git.finish()?;
        let mut status = Status { head: None, entries: Vec::new() };
        let mut new_folders = Vec::new();
        for record in listing.split('\0') {
            if let Some(name) = record.strip_prefix("# branch.oid ") {
                status.head = Commit::parse(name);
            }
            let Some((name, state)) = parse(record) else { continue };
            if self.names_folders && state == State::Repository {
                new_folders.push(name);
                continue;
            }
            // Git does not name a folder that has taken the place of a tracked file.
            let is_deleted = state == State::Modified && record.get(3..4) == Some("D");
            if self.names_folders && is_deleted && self.folder.join(name).is_dir() {
                new_folders.push(name);
            }
            if let Some(path) = RelPath::new(name).below(&self.prefix) {
                status.entries.push((path, state));
            }
        }
        if !new_folders.is_empty() {
            let named = if new_folders.len() <= MAX_NAMED { &new_folders[..] } else { &[] };
            let arguments = [&["ls-files", "-z", "--others", "--exclude-standard", "--"], named];
            for name in super::run(&self.folder, &arguments.concat())?.split_terminator('\0') {
                let (name, state) = untracked(name);
                status.entries.push((RelPath::new(name), state));
            }
        }
        Ok(status)
    }
}

fn parse(record: &str) -> Option<(&str, State)> {
    let (fields_before_path, state) = match record.as_bytes().first()? {
        b'?' => return Some(untracked(record.get(2..)?)),
        b'1' => (8, State::Modified),
        b'u' => (10, State::Unmerged),
        _ => return None,
    };
    let name = record.splitn(fields_before_path + 1, ' ').last()?;
    // After `1 XY ` comes `N...`, or for a submodule `S` and whether its commit, files and untracked
    // files differ. X is `.` unless a change is staged.
    match record.as_bytes().get(2..7)? {
        &[staged, _, _, b'S', commit] => {
            Some((name, State::Submodule { has_moved: staged != b'.' || commit == b'C' }))
        }
        _ => Some((name, state)),
    }
}

/// Where git lists each file, a name that ends in `/` is a repository.
fn untracked(name: &str) -> (&str, State) {
    name.strip_suffix('/').map_or((name, State::Untracked), |name| (name, State::Repository))
}
