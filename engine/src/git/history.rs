//! What happened to a work tree's `HEAD` and stashes between two looks at it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::Repository;
use super::diff::{self, Entry};
use super::reflog::{self, Cause, Mark, Move};
use crate::Result;
use crate::model::commit::Commit;
use crate::util::paths::RelPath;

/// Where a repository stood at one look.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Position {
    pub(crate) head: Option<Commit>,
    /// The last entry of the reflog.
    pub(crate) reflog: Option<Mark>,
    pub(crate) stashes: Vec<Commit>,
}

impl Position {
    pub(crate) fn read(repository: &Repository, head: Option<Commit>) -> Self {
        let stashes = reflog::stashes(repository).into_iter().map(|entry| entry.new).collect();
        Self { head, reflog: reflog::last(repository), stashes }
    }

    /// Where it stood at `time`, as far as its logs tell. They count in whole seconds, so this may be
    /// a little earlier.
    pub(crate) fn at(repository: &Repository, time: SystemTime, now: &Self) -> Result<Self> {
        let moves = reflog::since(repository, None)?;
        let earlier = moves.iter().rposition(|entry| entry.is_before(time));
        let head = match moves.get(earlier.map_or(0, |index| index + 1)) {
            None => now.head.clone(),
            Some(first) if first.old.is_some() || first.cause() == Cause::Commit => {
                first.old.clone()
            }
            // A new clone or worktree began at the commit that it was made from.
            Some(first) => Some(first.new.clone()),
        };
        let stashes = reflog::stashes(repository).into_iter().filter(|entry| entry.is_before(time));
        Ok(Self {
            head,
            reflog: earlier.map(|index| moves[index].mark),
            stashes: stashes.map(|entry| entry.new).collect(),
        })
    }
}

#[derive(Debug, Default)]
pub(crate) struct History {
    /// The files that differ between the two `HEAD`s.
    pub(crate) moved: BTreeMap<RelPath, Entry>,
    /// The files of the commits that were made here, whether or not `HEAD` still has them.
    pub(crate) committed: BTreeSet<RelPath>,
    /// What the first of those was made on.
    pub(crate) before_commits: Option<Commit>,
    /// The files of the commits that concluded a merge, a cherry-pick or a step of a rebase.
    pub(crate) resolved: BTreeSet<RelPath>,
    /// The files of the stashes that are new, and of the commits that were left on another branch.
    pub(crate) put_aside: BTreeSet<RelPath>,
    pub(crate) stashes_differ: bool,
    /// Whether a pull, a switch or the like moved `HEAD`.
    pub(crate) has_brought_content: bool,
    /// Whether `HEAD` moved in a way that the reflog does not explain.
    pub(crate) has_unknown_moves: bool,
}

impl History {
    /// Paths are taken from `folder`. While nothing has moved, this starts no process.
    pub(crate) fn read(
        repository: &Repository,
        folder: &Path,
        before: &Position,
        now: &Position,
    ) -> Result<Self> {
        let mut history = Self { stashes_differ: before.stashes != now.stashes, ..Self::default() };
        if history.stashes_differ {
            let mut new = reflog::stashes(repository);
            new.retain(|stash| !before.stashes.contains(&stash.new));
            // All worktrees share one list of stashes.
            let others = repository.branches_of_other_worktrees();
            new.retain(|stash| !others.iter().any(|branch| stash.is_stash_on(branch)));
            history.put_aside = stashed_files(folder, &new)?;
        }
        let has_moved = before.head != now.head;
        if has_moved && let Some(head) = &now.head {
            history.moved = diff::between(folder, before.head.as_ref(), head)?;
        }
        let mut moves = Vec::new();
        if before.reflog != now.reflog {
            moves = reflog::since(repository, before.reflog)?;
            moves.retain(|entry| entry.old.as_ref() != Some(&entry.new));
        }
        let caused_by = |cause| moves.iter().filter(move |entry: &&Move| entry.cause() == cause);
        history.has_brought_content = caused_by(Cause::Brought).any(|entry| entry.old.is_some());
        history.has_unknown_moves =
            caused_by(Cause::Unknown).next().is_some() || (has_moved && moves.is_empty());
        history.before_commits =
            caused_by(Cause::Commit).next().and_then(|first| first.old.clone());

        let commits = caused_by(Cause::Commit).map(|entry| (&entry.new, entry.old.as_ref()));
        history.committed = diff::changed_by(folder, commits)?;
        if !history.committed.is_empty() && moves.iter().any(Move::is_switch) {
            let made: Vec<_> = caused_by(Cause::Commit).collect();
            history.put_aside.extend(files_left_behind(folder, &made)?);
        }
        let resolutions = caused_by(Cause::Resolution).map(|entry| (&entry.new, None));
        history.resolved = diff::changed_by(folder, resolutions)?;
        Ok(history)
    }

    /// Whether `path` went into a commit that was made here.
    pub(crate) fn was_committed(&self, path: &RelPath) -> bool {
        self.committed.contains(path) || self.resolved.contains(path)
    }
}

/// The files of those among the commits that `HEAD` does not have.
fn files_left_behind(folder: &Path, commits: &[&Move]) -> Result<BTreeSet<RelPath>> {
    let names: Vec<_> = commits.iter().map(|entry| entry.new.as_str()).collect();
    let listing =
        super::run(folder, &[&["rev-list"], &names[..], &["--not", "HEAD", "--"]].concat())?;
    let left: BTreeSet<_> = listing.lines().collect();
    let commits = commits.iter().filter(|entry| left.contains(entry.new.as_str()));
    diff::changed_by(folder, commits.map(|entry| (&entry.new, entry.old.as_ref())))
}

/// A stash is a merge of `HEAD`, the index and, with `--include-untracked`, a commit of those files.
fn stashed_files(folder: &Path, stashes: &[Move]) -> Result<BTreeSet<RelPath>> {
    if stashes.is_empty() {
        return Ok(BTreeSet::new());
    }
    let names: Vec<_> = stashes.iter().map(|stash| stash.new.as_str()).collect();
    let listing =
        super::run(folder, &[&["rev-list", "--no-walk", "--parents"], &names[..]].concat())?;
    let lines: Vec<Vec<_>> =
        listing.lines().map(|line| line.split(' ').filter_map(Commit::parse).collect()).collect();
    let mut commits = Vec::new();
    for line in &lines {
        if let [stash, head, rest @ ..] = &line[..] {
            commits.push((stash, Some(head)));
            commits.extend(rest.get(1).map(|untracked| (untracked, None)));
        }
    }
    diff::changed_by(folder, commits)
}
