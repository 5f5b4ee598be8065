//! Where a reference has been. The log is read in-process, unless git keeps it in a reftable.

use std::io::{Read, Seek, SeekFrom};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::Repository;
use crate::Result;
use crate::model::commit::Commit;
use crate::util::digest::ShortHash;
use crate::util::{files, text};

/// Enough of the file's end for its last entry.
const TAIL: u64 = 16 << 10;

/// Names an entry. Its place in the log could not, since git drops old ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Mark {
    tag: ShortHash,
    /// In seconds since 1970.
    time: u64,
}

/// Why `HEAD` moved.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    /// A commit was made from the work tree.
    Commit,
    /// So was one that concludes a merge, a cherry-pick or a step of a rebase.
    Resolution,
    /// It went to commits that were there already, or that git made of those.
    Brought,
    /// Another tool moved it.
    Unknown,
}

/// One entry.
pub(super) struct Move {
    pub(super) mark: Mark,
    pub(super) old: Option<Commit>,
    pub(super) new: Commit,
    message: String,
}

impl Move {
    /// From `<old> <new> <who and when>\t<message>`.
    fn parse(line: &str) -> Option<Self> {
        let (header, message) = line.split_once('\t').unwrap_or((line, ""));
        let (old, rest) = header.split_once(' ')?;
        let new = Commit::parse(rest.split(' ').next()?)?;
        let mut words = rest.rsplit([' ', '{', '}']).filter(|word| !word.starts_with('+'));
        let mark = Mark {
            tag: ShortHash::of(&line[old.len()..]),
            time: words.find_map(|word| word.parse().ok())?,
        };
        Some(Self { mark, old: Commit::parse(old), new, message: message.to_owned() })
    }

    pub(super) fn cause(&self) -> Cause {
        let action = self.message.split(':').next().unwrap_or_default();
        match action.split(' ').next().unwrap_or_default() {
            "commit" if action.ends_with("(merge)") || action.ends_with("(cherry-pick)") => {
                Cause::Resolution
            }
            _ if action.ends_with("(continue)") => Cause::Resolution,
            "commit" | "am" => Cause::Commit,
            "checkout" | "cherry-pick" | "clone" | "merge" | "pull" | "rebase" | "reset"
            | "revert" => Cause::Brought,
            // The first entry of a new worktree has no message.
            _ if self.old.is_none() => Cause::Brought,
            _ => Cause::Unknown,
        }
    }

    pub(super) fn is_switch(&self) -> bool {
        self.message.starts_with("checkout:")
    }

    /// A stash's message starts with `WIP on BRANCH:` or `On BRANCH:`.
    pub(super) fn is_stash_on(&self, branch: &str) -> bool {
        self.message
            .split_once(':')
            .is_some_and(|(start, _)| start.rsplit(' ').next() == Some(branch))
    }

    /// Whether it was made in an earlier second than `time`.
    pub(super) fn is_before(&self, time: SystemTime) -> bool {
        self.mark.time < time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Portion {
    /// At least the last entry.
    End,
    Whole,
}

/// The entries, oldest first.
fn read(repository: &Repository, reference: &str, portion: Portion) -> Result<Vec<Move>> {
    let folder =
        if reference == "HEAD" { repository.git_dir.clone() } else { repository.common_dir() };
    if folder.join("reftable").exists() {
        return Ok(ask_git(repository, reference, portion));
    }
    let mut bytes = Vec::new();
    if let Some(mut log) = files::optional(fs_err::File::open(folder.join("logs").join(reference)))?
    {
        if portion == Portion::End {
            log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(TAIL)))?;
        }
        log.read_to_end(&mut bytes)?;
    }
    let log = text::decode(&bytes);
    let mut moves = log.lines().filter_map(Move::parse);
    Ok(if portion == Portion::End {
        moves.next_back().into_iter().collect()
    } else {
        moves.collect()
    })
}

/// Git fails for a reference that is not there, which has no entries.
fn ask_git(repository: &Repository, reference: &str, portion: Portion) -> Vec<Move> {
    let count = if portion == Portion::End { "--max-count=1" } else { "--max-count=-1" };
    let format = ["--no-show-signature", "--date=unix", "--format=%H %gd%x09%gs"];
    let arguments = [&["log", "--walk-reflogs", count], &format[..], &[reference, "--"]].concat();
    let (log, mut old) = (super::run(&repository.top, &arguments).unwrap_or_default(), "0");
    let with_old = |line| {
        let entry = Move::parse(&format!("{old} {line}"));
        old = str::split(line, ' ').next()?;
        entry
    };
    log.lines().rev().filter_map(with_old).collect()
}

/// Names the last move of `HEAD`.
pub(super) fn last(repository: &Repository) -> Option<Mark> {
    Some(read(repository, "HEAD", Portion::End).ok()?.pop()?.mark)
}

/// The moves of `HEAD` after the one named. If git has dropped that, the times tell.
pub(super) fn since(repository: &Repository, seen: Option<Mark>) -> Result<Vec<Move>> {
    let mut moves = read(repository, "HEAD", Portion::Whole)?;
    let last_where =
        |is_old: &dyn Fn(Mark) -> bool| moves.iter().rposition(|entry| is_old(entry.mark));
    let start = seen.and_then(|seen| {
        last_where(&|id| id == seen).or_else(|| last_where(&|id| id.time <= seen.time))
    });
    Ok(moves.split_off(start.map_or(0, |at| at + 1)))
}

/// The stashes that there are now.
pub(super) fn stashes(repository: &Repository) -> Vec<Move> {
    read(repository, "refs/stash", Portion::Whole).unwrap_or_default()
}
