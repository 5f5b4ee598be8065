//! The turn's work: how the tree differs from when the prompt arrived, and whose doing that is.

mod commits;
mod tree;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
pub(crate) use tree::Tree;

use crate::Result;
use crate::digest::Tag;
use crate::event::Caller;
use crate::git::Commit;
use crate::paths::RelPath;
use crate::project::Project;
use crate::protection::Fingerprints;
use crate::state::{Doc, Store, journal};

/// What some work did to one file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Trace {
    /// `HEAD` when the work began.
    pub(crate) base: Option<Commit>,
    /// The file's content then, if it already held changes that were not committed.
    pub(crate) dirty_before: Option<Tag>,
    /// Its content as the work left it.
    pub(crate) content: Tag,
}

pub(crate) type Work = BTreeMap<RelPath, Trace>;

/// All that is not committed, as if it were one piece of work.
pub(crate) fn uncommitted(project: &Project, tree: &Tree) -> Work {
    let trace = |path| Trace {
        base: tree.head.clone(),
        dirty_before: None,
        content: tree.content_now(project, path),
    };
    tree.dirty().map(|path| (path.clone(), trace(path))).collect()
}

/// Adds to `work` what is left of the `earlier` work that it continues.
pub(crate) fn carry_over(earlier: &Work, work: &mut Work, project: &Project, now: &Tree) {
    for (path, old) in earlier {
        if let Some(new) = work.get_mut(path) {
            if new.dirty_before.is_none_or(|found| found == old.content) {
                *new = Trace { content: new.content, ..old.clone() };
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
                Trace { dirty_before: Some(old.content), content, ..old.clone() },
            );
        }
    }
}

/// Where a conversation's turn started from.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Baseline {
    pub(crate) tree: Tree,
    /// Work that has not been shown to be sound, committed or not.
    pub(crate) owed: Work,
    /// Owed files that were not committed when the user was told that they fail. A user who then
    /// commits one has accepted it.
    pub(crate) reported: BTreeSet<RelPath>,
    /// The protected files that git may not show.
    pub(crate) guarded: Fingerprints,
    /// Where the reflog and the journal of edits ended.
    reflog: u64,
    journal: u64,
}

/// What has changed since a baseline.
#[derive(Debug, Default)]
pub(crate) struct Difference {
    /// The conversation's own, with what it still owes.
    pub(crate) work: Work,
    /// What changed while the conversation could not have written.
    pub(crate) by_user: Vec<RelPath>,
    /// What other conversations have edited.
    pub(crate) by_others: BTreeSet<RelPath>,
}

impl Baseline {
    /// `None` inside means that no prompt has been seen.
    pub(crate) fn open(store: &Store, caller: &Caller) -> Result<Doc<Option<Self>>> {
        store.open(&format!("conversations/{}.baseline.json", caller.conversation()))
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
            reflog: commits::reflog_end(project),
            journal: journal::end(store),
        }
    }

    /// Starts from `HEAD`, so that all that is not committed is work.
    pub(crate) fn at_head(now: &Tree) -> Self {
        Self { tree: now.without_changes(), ..Self::default() }
    }

    pub(crate) fn difference(
        &self,
        project: &Project,
        caller: &Caller,
        now: &Tree,
        could_write: bool,
    ) -> Result<Difference> {
        let named = journal::since(&project.store(), self.journal, caller.conversation())?;
        let committed =
            commits::files(project, self.tree.head.as_ref(), now.head.as_ref(), self.reflog)?;
        // A dirty file that is clean again was restored by git, unless an edit of ours named it.
        let undone = named.by_me.iter().filter(|path| self.tree.is_dirty(path));
        let candidates: BTreeSet<_> = now.dirty().chain(&committed).chain(undone).collect();

        let (mut work, mut by_user) = (Work::new(), Vec::new());
        for path in candidates {
            let (dirty_before, content) = (self.tree.content(path), now.content_now(project, path));
            let theirs = named.by_others.contains(path) && !named.by_me.contains(path);
            if theirs || dirty_before == Some(content) {
                continue;
            }
            if could_write {
                work.insert(
                    path.clone(),
                    Trace { base: self.tree.head.clone(), dirty_before, content },
                );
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
        Ok(Difference { work, by_user, by_others: named.by_others })
    }
}
