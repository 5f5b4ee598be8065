//! Which conversation asked to edit which file, so that none is blamed for another's work.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Store;
use crate::Result;
use crate::digest::Tag;
use crate::paths::RelPath;

const FILE: &str = "edits.jsonl";

#[derive(Serialize, Deserialize)]
struct Edit<P> {
    conversation: Tag,
    path: P,
}

/// The files named by edits since some point.
#[derive(Debug, Default)]
pub(crate) struct Named {
    pub(crate) by_me: BTreeSet<RelPath>,
    pub(crate) by_others: BTreeSet<RelPath>,
}

impl Named {
    /// Whether another conversation is the likely author of what nobody named. That one answers for it.
    pub(crate) fn points_to_another(&self) -> bool {
        self.by_me.is_empty() && self.by_others.contains(&RelPath::default())
    }
}

pub(crate) fn record<'a>(
    store: &Store,
    conversation: Tag,
    paths: impl Iterator<Item = &'a RelPath>,
) -> Result<()> {
    store.append(FILE, paths.map(|path| Edit { conversation, path }))
}

/// Notes that a conversation with a change of its own may write any file.
pub(crate) fn record_unseen(store: &Store, conversation: Tag) -> Result<()> {
    record(store, conversation, [&RelPath::default()].into_iter())
}

/// The point from which later edits can be read.
pub(crate) fn end(store: &Store) -> u64 {
    store.size(FILE)
}

pub(crate) fn since(store: &Store, offset: u64, me: Tag) -> Result<Named> {
    let mut named = Named::default();
    for edit in store.rows::<Edit<RelPath>>(FILE, offset)?.into_iter().flatten() {
        if edit.conversation == me { &mut named.by_me } else { &mut named.by_others }
            .insert(edit.path);
    }
    Ok(named)
}
