//! What all of a project's conversations share.

use std::collections::BTreeSet;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{Document, Store};
use crate::Result;
use crate::model::change_id::ChangeId;
use crate::util::digest::ShortHash;
use crate::util::paths::RelPath;

const POINTERS: &str = "project.json";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Pointers {
    /// The open change that was last written to.
    pub(crate) change: Option<ChangeId>,
    /// The subfolders where an agent has started, and so may have a `.paqad/` of its own.
    pub(crate) folders: BTreeSet<RelPath>,
    /// The conversation that last had a prompt.
    pub(crate) conversation: Option<ShortHash>,
    /// Whether git had its untracked cache on at that prompt.
    pub(crate) git_caches_folders: bool,
    /// How much of Paqad 0.1.0's journal of edits lies before its present file.
    pub(crate) journal_start: u64,
    /// When old state was last removed.
    pub(crate) pruned: Option<SystemTime>,
}

impl Document for Pointers {
    const FORMAT: u32 = 1;
}

impl Pointers {
    pub(crate) fn read(store: &Store) -> Result<Self> {
        Ok(store.read(POINTERS)?.unwrap_or_default())
    }

    pub(crate) fn update<R>(store: &Store, change: impl FnOnce(&mut Self) -> R) -> Result<R> {
        store.update(POINTERS, change)
    }
}
