//! Passes that a later end of the same turn may reuse.

use std::collections::BTreeSet;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::proof::Runs;
use super::result::Verification;
use crate::Result;
use crate::state::{Document, Store};
use crate::util::digest::ShortHash;
use crate::work::Timeline;

/// Which checks passed in a hook's run. It lives in the turn, because between turns anything can
/// happen to what git does not see: installed packages, ignored files, a database.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct PassCache {
    /// Of the work tree when the run began, and when that was.
    tree: ShortHash,
    began: SystemTime,
    checks: BTreeSet<ShortHash>,
    /// Each test's result, and the other runs. They are large, so they have a file of their own.
    #[serde(skip)]
    pub(super) runs: Runs,
    #[serde(default)]
    has_runs: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredRuns {
    /// That of the cache that they belong to.
    began: Option<SystemTime>,
    runs: Runs,
}

impl Document for StoredRuns {
    const FORMAT: u32 = 1;
}

impl PassCache {
    pub(crate) fn new(tree: ShortHash, began: SystemTime, verification: &Verification) -> Self {
        let passed = verification
            .checks()
            .filter(|check| check.has_passed() && check.flaky.is_empty())
            .filter(|check| check.hidden_sources.is_empty());
        let (checks, runs) = (passed.map(|check| check.hash).collect(), verification.runs.clone());
        Self { tree, began, checks, has_runs: !runs.is_empty(), runs }
    }

    pub(crate) fn save_runs(&self, store: &Store, file: &str) -> Result<()> {
        if !self.has_runs {
            return Ok(());
        }
        store.remove(file)?;
        store.update(file, |stored| {
            *stored = StoredRuns { began: Some(self.began), runs: self.runs.clone() }
        })
    }

    /// `None` if they are lost, since a pass is no use without its tests.
    pub(crate) fn with_runs(mut self, store: &Store, file: &str) -> Option<Self> {
        if self.has_runs {
            let stored: StoredRuns = store.read(file).ok()??;
            if stored.began != Some(self.began) {
                return None;
            }
            self.runs = stored.runs;
        }
        Some(self)
    }

    /// Whether the tree is the same, and no agent could have written anything since the run began.
    pub(crate) fn still_holds(&self, tree: ShortHash, timeline: &Timeline) -> bool {
        self.tree == tree && timeline.is_quiet_since(self.began)
    }

    pub(super) fn has(&self, check: ShortHash) -> bool {
        self.checks.contains(&check)
    }
}
