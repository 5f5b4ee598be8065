//! What all of a project's conversations share.

use std::collections::BTreeSet;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::Store;
use crate::Result;
use crate::change::ChangeId;
use crate::util::digest::ShortHash;
use crate::util::paths::RelPath;
use crate::verify::{PassCache, Receipt};

const POINTERS: &str = "project.json";
const VERIFICATION: &str = "receipt.json";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Pointers {
    /// The open change that was last written to.
    pub(crate) change: Option<ChangeId>,
    /// The subfolders where an agent has started, and so may have a `.paqad/` of its own.
    pub(crate) folders: BTreeSet<RelPath>,
    /// The conversation that last had a prompt.
    pub(crate) conversation: Option<ShortHash>,
    /// [`crate::git::Config::caches_folders`], as of that prompt.
    pub(crate) git_caches_folders: bool,
    /// How much of the journal of edits lies before its present file.
    pub(crate) journal_start: u64,
    /// When old state was last removed.
    pub(crate) pruned: Option<SystemTime>,
}

impl Pointers {
    pub(crate) fn read(store: &Store) -> Result<Self> {
        Ok(store.read(POINTERS)?.unwrap_or_default())
    }

    pub(crate) fn update<R>(store: &Store, change: impl FnOnce(&mut Self) -> R) -> Result<R> {
        store.update(POINTERS, change)
    }
}

/// The last verification.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Verified {
    pub(crate) receipt: Option<Receipt>,
    pub(crate) proof: Option<PassCache>,
}

impl Verified {
    pub(crate) fn read(store: &Store) -> Result<Self> {
        Ok(store.read(VERIFICATION)?.unwrap_or_default())
    }

    pub(crate) fn save(store: &Store, receipt: &Receipt, proof: PassCache) -> Result<()> {
        store.update(VERIFICATION, |last| {
            *last = Self { receipt: Some(receipt.clone()), proof: Some(proof) }
        })
    }
}
