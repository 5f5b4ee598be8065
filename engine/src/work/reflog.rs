//! Where a reference has been. The log is read in-process, unless git keeps it in a reftable.

use std::io::{Read, Seek, SeekFrom};

use serde::{Deserialize, Serialize};

use crate::git::Commit;
use crate::project::Project;
use crate::util::digest::ShortHash;
use crate::util::{files, text};
use crate::{Result, git};

/// Enough of the file's end for its last entry.
const TAIL: u64 = 16 << 10;

/// Names an entry. Its place in the log could not, since git drops old ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Mark {
    tag: ShortHash,
    /// In seconds since 1970.
    time: u64,
}

/// One entry.
pub(super) struct Move {
    id: Mark,
    pub(super) old: Option<Commit>,
    pub(super) new: Commit,
    message: String,
}

impl Move {
    /// From `<old> <new> <who and when>\t<message>`.
    fn of_line(line: &str) -> Option<Self> {
        let (header, message) = line.split_once('\t').unwrap_or((line, ""));
        let (old, rest) = header.split_once(' ')?;
        let new = Commit::parse(rest.split(' ').next()?)?;
        let mut words = rest.rsplit([' ', '{', '}']).filter(|word| !word.starts_with('+'));
        let id = Mark {
            tag: ShortHash::of(&line[old.len()..]),
            time: words.find_map(|word| word.parse().ok())?,
        };
        Some(Self { id, old: Commit::parse(old), new, message: message.to_owned() })
    }

    pub(super) fn is(&self, actions: &[&str]) -> bool {
        actions.iter().any(|action| self.message.starts_with(action))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    /// At least the last entry.
    End,
    Whole,
}

/// The entries, oldest first.
fn read(project: &Project, reference: &str, extent: Extent) -> Result<Vec<Move>> {
    let repository = &project.repository;
    let folder =
        if reference == "HEAD" { repository.git_dir.clone() } else { repository.common_dir() };
    if folder.join("reftable").exists() {
        return Ok(ask_git(project, reference, extent));
    }
    let mut bytes = Vec::new();
    if let Some(mut log) = files::optional(fs_err::File::open(folder.join("logs").join(reference)))?
    {
        if extent == Extent::End {
            log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(TAIL)))?;
        }
        log.read_to_end(&mut bytes)?;
    }
    let log = text::decode(&bytes);
    let mut moves = log.lines().filter_map(Move::of_line);
    Ok(if extent == Extent::End {
        moves.next_back().into_iter().collect()
    } else {
        moves.collect()
    })
}

/// Git fails for a reference that is not there, which has no entries.
fn ask_git(project: &Project, reference: &str, extent: Extent) -> Vec<Move> {
    let count = if extent == Extent::End { "--max-count=1" } else { "--max-count=-1" };
    let format = ["--no-show-signature", "--date=unix", "--format=%H %gd%x09%gs"];
    let arguments = [&["log", "--walk-reflogs", count], &format[..], &[reference, "--"]].concat();
    let (log, mut old) = (git::run(&project.root, &arguments).unwrap_or_default(), "0");
    let with_old = |line| {
        let entry = Move::of_line(&format!("{old} {line}"));
        old = str::split(line, ' ').next()?;
        entry
    };
    log.lines().rev().filter_map(with_old).collect()
}

/// Names the last move of `HEAD`.
pub(super) fn last(project: &Project) -> Option<Mark> {
    Some(read(project, "HEAD", Extent::End).ok()?.pop()?.id)
}

/// The moves of `HEAD` after the one named. If git has dropped that, the times tell.
pub(super) fn since(project: &Project, seen: Option<Mark>) -> Result<Vec<Move>> {
    if last(project) == seen {
        return Ok(Vec::new());
    }
    let mut moves = read(project, "HEAD", Extent::Whole)?;
    let last_where =
        |is_old: &dyn Fn(Mark) -> bool| moves.iter().rposition(|entry| is_old(entry.id));
    let start = seen.and_then(|seen| {
        last_where(&|id| id == seen).or_else(|| last_where(&|id| id.time <= seen.time))
    });
    Ok(moves.split_off(start.map_or(0, |at| at + 1)))
}

/// The stashes that there are now.
pub(super) fn stashes(project: &Project) -> Vec<Commit> {
    let moves = read(project, "refs/stash", Extent::Whole).unwrap_or_default();
    moves.into_iter().map(|entry| entry.new).collect()
}
