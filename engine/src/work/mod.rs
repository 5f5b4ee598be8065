//! The turn's work: how the tree differs from when the prompt arrived, and whose doing that is.

mod commits;
mod tree;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
pub(crate) use tree::Tree;

use crate::Result;
use crate::digest::Tag;
use crate::event::Caller;
use crate::paths::RelPath;
use crate::project::Project;
use crate::state::{Doc, Store, journal};

/// What a changed file was before the work began.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Origin {
    /// As in `HEAD`, or not there.
    Committed,
    /// It already had changes that were not committed.
    Dirty(Tag),
}

pub(crate) type Work = BTreeMap<RelPath, Origin>;

/// Where a conversation's turn started from.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Baseline {
    pub(crate) tree: Tree,
    /// Work of earlier turns that has not been verified.
    pub(crate) owed: Work,
    /// Where the reflog and the journal of edits ended.
    reflog: u64,
    journal: u64,
}

/// What has changed since a baseline.
#[derive(Debug, Default)]
pub(crate) struct Difference {
    /// The conversation's own.
    pub(crate) work: Work,
    /// What changed while the conversation could not have written.
    pub(crate) by_user: Vec<RelPath>,
}

impl Baseline {
    /// `None` inside means that no prompt has been seen.
    pub(crate) fn open(store: &Store, caller: &Caller) -> Result<Doc<Option<Self>>> {
        store.open(&format!("conversations/{}.baseline.json", caller.conversation()))
    }

    /// Starts from `tree`. Owed work that has since been committed or undone is let go.
    pub(crate) fn new(project: &Project, store: &Store, tree: Tree, mut owed: Work) -> Self {
        owed.retain(|path, _| tree.is_dirty(path));
        Self { tree, owed, reflog: commits::reflog_end(project), journal: journal::end(store) }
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

        let mut difference = Difference::default();
        for path in candidates {
            let owed = self.owed.get(path).copied();
            let origin =
                owed.or(self.tree.content(path).map(Origin::Dirty)).unwrap_or(Origin::Committed);
            let theirs =
                owed.is_none() && named.by_others.contains(path) && !named.by_me.contains(path);
            if theirs || origin == Origin::Dirty(now.content_now(project, path)) {
                continue;
            }
            if could_write || owed.is_some() {
                difference.work.insert(path.clone(), origin);
            } else if now.is_dirty(path) {
                difference.by_user.push(path.clone());
            }
        }
        Ok(difference)
    }
}
