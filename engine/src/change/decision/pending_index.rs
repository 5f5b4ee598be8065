//! The decisions that have been seen pending, kept where an agent cannot reach them, so that
//! deleting a decision's file or forging its answer lifts nothing.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::state::{Document, Store};
use crate::util::digest::ShortHash;

const FILE: &str = "decisions.json";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct PendingIndex(pub(super) BTreeMap<String, SeenDecision>);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct SeenDecision {
    /// The pending file's content.
    pub(super) text: String,
    /// A person has had their say, so a new resolution counts.
    pub(super) may_resolve: bool,
    /// Its file went, or an answer came, while an agent was running commands.
    is_disputed: bool,
    /// Resolutions that came before a person had their say.
    forged: BTreeSet<ShortHash>,
}

/// What the project's folders hold for one decision.
#[derive(Debug)]
pub(super) struct OnDisk {
    pub(super) is_pending: bool,
    pub(super) resolutions: Vec<ShortHash>,
}

impl Document for PendingIndex {
    const FORMAT: u32 = 1;
}

impl PendingIndex {
    pub(super) fn read(store: &Store) -> Result<Self> {
        Ok(store.read(FILE)?.unwrap_or_default())
    }

    pub(super) fn update(store: &Store, change: impl FnOnce(&mut Self)) -> Result<Self> {
        store.update(FILE, |index: &mut Self| {
            change(index);
            index.clone()
        })
    }
}

impl SeenDecision {
    pub(super) fn new(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    fn is_answered(&self, disk: &OnDisk) -> bool {
        disk.resolutions.iter().any(|resolution| !self.forged.contains(resolution))
    }

    /// Whether it pauses the work.
    pub(super) fn is_open(&self, disk: &OnDisk) -> bool {
        (disk.is_pending || self.is_disputed) && !self.is_answered(disk)
    }

    /// Takes in what has happened on disk, which an agent may have done. Says whether it is still open.
    pub(super) fn review(&mut self, disk: &OnDisk, by_agent: bool) -> bool {
        if by_agent && !self.may_resolve {
            self.forged.extend(&disk.resolutions);
        }
        // Once the file is back, a person can withdraw the decision by deleting it.
        self.is_disputed = (by_agent || self.is_disputed) && !disk.is_pending;
        self.is_open(disk)
    }
}
