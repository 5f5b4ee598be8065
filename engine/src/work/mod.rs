//! The turn's work: how the tree differs from when the prompt arrived, and whose doing that is.

pub(crate) mod chores;
mod commits;
mod provenance;
mod reflog;
mod shape;
mod tree;

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use commits::History;
pub(crate) use commits::between;
use serde::{Deserialize, Serialize};
pub(crate) use tree::Tree;

use crate::Result;
use crate::git::Commit;
use crate::hooks::conversation;
use crate::model::event::Caller;
use crate::project::Project;
use crate::project::protection::Fingerprints;
use crate::state::pointers::Pointers;
use crate::state::{Doc, Store, journal};
use crate::util::digest::ShortHash;
use crate::util::files;
use crate::util::paths::RelPath;

/// What some work did to one file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct FileChange {
    /// `HEAD` when the work began.
    pub(crate) base: Option<Commit>,
    /// The file's content then, if it already held changes that were not committed.
    pub(crate) dirty_before: Option<ShortHash>,
    /// Its content as the work left it.
    pub(crate) content: ShortHash,
    /// It only formatted the file, or resolved a merge in it.
    pub(crate) is_chore: bool,
}

impl FileChange {
    pub(crate) fn new(
        base: Option<Commit>,
        dirty_before: Option<ShortHash>,
        content: ShortHash,
    ) -> Self {
        Self { base, dirty_before, content, is_chore: false }
    }
}

pub(crate) type ChangeSet = BTreeMap<RelPath, FileChange>;

/// All that is not committed, as if it were one piece of work.
pub(crate) fn uncommitted(project: &Project, tree: &Tree) -> ChangeSet {
    let trace = |path| FileChange {
        is_chore: tree.unmerged.contains(path),
        ..FileChange::new(tree.head.clone(), None, tree.content_now(project, path))
    };
    tree.dirty().map(|path| (path.clone(), trace(path))).collect()
}

/// Adds to `work` what is left of the `earlier` work that it continues.
pub(crate) fn carry_over(earlier: &ChangeSet, work: &mut ChangeSet, project: &Project, now: &Tree) {
    for (path, old) in earlier {
        if let Some(new) = work.get_mut(path) {
            if new.dirty_before.is_none_or(|found| found == old.content) {
                *new = FileChange {
                    content: new.content,
                    is_chore: old.is_chore && new.is_chore,
                    ..old.clone()
                };
            }
            continue;
        }
        let content = now.content_now(project, path);
        if content == old.content {
            work.insert(path.clone(), old.clone());
        } else if now.is_dirty(path) && old.dirty_before != Some(content) {
            // Someone else has had a hand in it since.
            work.insert(
                path.clone(),
                FileChange { dirty_before: Some(old.content), content, ..old.clone() },
            );
        }
    }
}

/// Where a conversation's turn started from.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Baseline {
    pub(crate) tree: Tree,
    /// Work that has not been shown to be sound, committed or not.
    pub(crate) owed: ChangeSet,
    /// Owed files that were not committed when the user was told that they fail. A user who then
    /// commits one has accepted it.
    pub(crate) reported: BTreeSet<RelPath>,
    /// The protected files that git may not show.
    pub(crate) guarded: Fingerprints,
    /// The last entry of the reflog, and where the journal of edits ended.
    reflog: Option<reflog::Mark>,
    journal: u64,
    stashes: Vec<Commit>,
    time: Option<SystemTime>,
}

/// What has changed since a baseline.
#[derive(Debug, Default)]
pub(crate) struct Difference {
    /// The conversation's own, with what it still owes.
    pub(crate) work: ChangeSet,
    /// What changed while the conversation could not have written.
    pub(crate) by_user: Vec<RelPath>,
    /// What it edited and committed on a branch that it has since left.
    pub(crate) elsewhere: Vec<RelPath>,
    /// What other conversations have edited.
    pub(crate) by_others: BTreeSet<RelPath>,
}

impl Baseline {
    /// `None` inside means that no prompt has been seen.
    pub(crate) fn open(store: &Store, caller: &Caller) -> Result<Doc<Option<Self>>> {
        store.open(&Self::file_name(caller.conversation()))
    }

    fn file_name(conversation: ShortHash) -> String {
        conversation::file_name(conversation, "baseline.json")
    }

    /// The tree at the project's last prompt, which saves reading files that are untouched since. The
    /// caller must hold no baseline's lock.
    pub(crate) fn latest_tree(store: &Store) -> Option<Tree> {
        let name = Self::file_name(Pointers::read(store).ok()?.conversation?);
        Some(store.read::<Option<Self>>(&name).ok()???.tree)
    }

    /// The present tree, for a command.
    pub(crate) fn tree_now(project: &Project) -> Result<Tree> {
        Tree::survey(project)?.finish(Self::latest_tree(&project.store()).as_ref())
    }

    /// The baseline of the turn after this one.
    pub(crate) fn next(
        mut self,
        project: &Project,
        store: &Store,
        tree: Tree,
        guarded: Fingerprints,
    ) -> Self {
        self.owed.retain(|path, _| tree.is_dirty(path) || !self.reported.contains(path));
        Self {
            tree,
            owed: self.owed,
            reported: BTreeSet::new(),
            guarded,
            reflog: reflog::last(project),
            stashes: reflog::stashes(project),
            journal: journal::end(store),
            time: Some(SystemTime::now()),
        }
    }

    /// Starts from `HEAD`, so that all that is not committed is work.
    pub(crate) fn at_head(project: &Project, now: &Tree) -> Self {
        Self { tree: now.without_changes(), reflog: reflog::last(project), ..Self::default() }
    }

    fn is_older(&self, project: &Project, path: &RelPath) -> bool {
        let written = files::modified(&project.root.join(path));
        written.zip(self.time).is_some_and(|(written, start)| written + tree::CLOCK_GRAIN < start)
    }

    pub(crate) fn difference(
        &self,
        project: &Project,
        caller: &Caller,
        now: &Tree,
        could_write: bool,
        resolving: &BTreeSet<RelPath>,
    ) -> Result<Difference> {
        let named = journal::since(&project.store(), self.journal, caller.conversation())?;
        let history =
            History::read(project, self.tree.head.as_ref(), now.head.as_ref(), self.reflog)?;
        let is_conflict = |path: &RelPath| {
            [resolving, &history.resolved, &self.tree.unmerged, &now.unmerged]
                .iter()
                .any(|paths| paths.contains(path))
        };
        // A dirty file that is clean again was restored by git, unless an edit of ours named it.
        let undone = named.by_me.iter().filter(|path| self.tree.is_dirty(path));
        let resolved = history.moved.iter().filter(|path| is_conflict(path));
        let mut candidates: BTreeSet<_> =
            now.dirty().chain(&history.committed).chain(undone).chain(resolved).collect();
        candidates.retain(|path| {
            let is_theirs = named.by_others.contains(path) && !named.by_me.contains(path);
            !is_theirs && self.tree.content(path) != Some(now.content_now(project, path))
        });
        let unseen: Vec<_> = candidates
            .iter()
            .copied()
            .filter(|path| !named.by_me.contains(path) && !is_conflict(path))
            .collect();
        let start = provenance::Start { head: self.tree.head.as_ref(), stashes: &self.stashes };
        let brought = provenance::brought(project, &start, &history, &unseen)?;
        let has_other_ignores = history
            .moved
            .iter()
            .any(|path| path.name() == ".gitignore" && !history.committed.contains(path));
        for path in unseen {
            // Another commit's ignore rules can bring an old file to light.
            let was_hidden = has_other_ignores && self.is_older(project, path);
            // A pull with `--autostash` merges into what was dirty.
            let was_merged_into = self.tree.is_dirty(path)
                && history.moved.contains(path)
                && !history.committed.contains(path);
            if was_hidden || was_merged_into || brought.contains(path) {
                candidates.remove(path);
            }
        }

        let (mut work, mut by_user) = (ChangeSet::new(), Vec::new());
        for path in candidates {
            if could_write && !named.points_to_another() {
                let trace = FileChange::new(
                    self.tree.head.clone(),
                    self.tree.content(path),
                    now.content_now(project, path),
                );
                work.insert(path.clone(), FileChange { is_chore: is_conflict(path), ..trace });
            } else if now.is_dirty(path) {
                by_user.push(path.clone());
            }
        }
        carry_over(&self.owed, &mut work, project, now);
        work.retain(|path, trace| {
            let is_as_before = trace
                .dirty_before
                .map_or(!now.is_dirty(path) && now.head == trace.base, |before| {
                    before == trace.content
                });
            !is_as_before
        });
        let has_left = !history.own.is_empty() && history.committed.is_empty();
        let elsewhere = named
            .by_me
            .into_iter()
            .filter(|path| has_left && !path.is_root() && !work.contains_key(path))
            .collect();
        Ok(Difference { work, by_user, elsewhere, by_others: named.by_others })
    }
}
