//! Which conversation asked to edit which file, so that none is blamed for another's work.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Store;
use super::pointers::Pointers;
use crate::Result;
use crate::util::digest::ShortHash;
use crate::util::paths::RelPath;

const FILE: &str = "edits.jsonl";
/// The part before, which a turn that is under way may still need.
const OLD_FILE: &str = "edits.old.jsonl";
const SIZE_LIMIT: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
struct Edit {
    conversation: ShortHash,
    path: RelPath,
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

/// One conversation's rows, gathered so that they take one write.
#[derive(Debug)]
pub(crate) struct Edits {
    store: Store,
    conversation: ShortHash,
    paths: Vec<RelPath>,
}

impl Edits {
    pub(crate) fn new(store: &Store, conversation: ShortHash) -> Self {
        Self { store: store.clone(), conversation, paths: Vec::new() }
    }

    pub(crate) fn add(&mut self, path: &RelPath) {
        self.paths.push(path.clone());
    }

    /// Notes that a conversation with a change of its own may write any file.
    pub(crate) fn add_unseen(&mut self) {
        self.paths.push(RelPath::default());
    }

    pub(crate) fn save(&mut self) -> Result<()> {
        let conversation = self.conversation;
        self.store.append(FILE, self.paths.drain(..).map(|path| Edit { conversation, path }))
    }
}

fn start(store: &Store) -> u64 {
    Pointers::read(store).unwrap_or_default().journal_start
}

/// The point from which later edits can be read.
pub(crate) fn end(store: &Store) -> u64 {
    start(store) + store.size(FILE)
}

pub(crate) fn since(store: &Store, point: u64, me: ShortHash) -> Result<Named> {
    let (start, mut named) = (start(store), Named::default());
    let old =
        start.checked_sub(point).map(|back| (OLD_FILE, store.size(OLD_FILE).saturating_sub(back)));
    for (file, offset) in old.into_iter().chain([(FILE, point.saturating_sub(start))]) {
        for edit in store.rows::<Edit>(file, offset)?.flatten() {
            let author =
                if edit.conversation == me { &mut named.by_me } else { &mut named.by_others };
            author.insert(edit.path);
        }
    }
    Ok(named)
}

/// Starts a new file if the present one is long, and drops the one before it.
pub(crate) fn shorten(store: &Store) -> Result<()> {
    Pointers::update(store, |pointers| {
        let size = store.size(FILE);
        if size > SIZE_LIMIT {
            fs_err::rename(store.folder().join(FILE), store.folder().join(OLD_FILE))?;
            pointers.journal_start += size;
        }
        Ok(())
    })?
}
