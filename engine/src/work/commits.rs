//! The files of commits that were made during a turn.

use std::collections::BTreeSet;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

use crate::git::{self, Commit};
use crate::paths::RelPath;
use crate::project::Project;
use crate::{Result, files, text};

fn reflog(project: &Project) -> PathBuf {
    project.repository.git_dir.join("logs/HEAD")
}

pub(super) fn reflog_end(project: &Project) -> u64 {
    std::fs::metadata(reflog(project)).map_or(0, |metadata| metadata.len())
}

/// What differs between two heads because of `git commit`, not a pull, a rebase or a switch. The
/// reflog from `offset` on tells them apart; where there is none, all of it counts.
pub(super) fn files(
    project: &Project,
    before: Option<&Commit>,
    now: Option<&Commit>,
    offset: u64,
) -> Result<BTreeSet<RelPath>> {
    let Some(now) = now.filter(|&now| Some(now) != before) else { return Ok(BTreeSet::new()) };
    let mut changed = between(project, before, now)?;
    let mut moves = Vec::new();
    if let Some(mut log) = files::optional(fs_err::File::open(reflog(project)))? {
        log.seek(SeekFrom::Start(offset))?;
        log.read_to_end(&mut moves)?;
    }
    if !moves.is_empty() {
        let mut made = BTreeSet::new();
        for (old, new) in text::decode(&moves).lines().filter_map(commit_made) {
            made.append(&mut between(project, old.as_ref(), &new)?);
        }
        changed.retain(|path| made.contains(path));
    }
    Ok(changed)
}

/// Reads `<old> <new> <who and when>\t<message>`.
fn commit_made(line: &str) -> Option<(Option<Commit>, Commit)> {
    let (header, message) = line.split_once('\t')?;
    let mut names = header.split(' ').map(Commit::parse);
    let made = ["commit:", "commit (amend):", "commit (initial):"]
        .iter()
        .any(|action| message.starts_with(action));
    Some((names.next()?, names.next()??)).filter(|_| made)
}

fn between(project: &Project, old: Option<&Commit>, new: &Commit) -> Result<BTreeSet<RelPath>> {
    let arguments: &[&str] = match old {
        Some(old) => &[
            "diff-tree",
            "-r",
            "-z",
            "--name-only",
            "--relative",
            "--ignore-submodules",
            old.as_str(),
            new.as_str(),
        ],
        None => &["ls-tree", "-r", "-z", "--name-only", new.as_str()],
    };
    Ok(git::run(&project.root, arguments)?.split_terminator('\0').map(RelPath::new).collect())
}
