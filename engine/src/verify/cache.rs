//! Passes that a later end of the same turn may reuse.

use std::collections::BTreeSet;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::result::{CheckOutcome, Verification};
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
}

impl PassCache {
    pub(crate) fn new(tree: ShortHash, began: SystemTime, verification: &Verification) -> Self {
        let passed = verification
            .checks()
            .filter(|check| matches!(check.outcome, CheckOutcome::Passed | CheckOutcome::Reused))
            .filter(|check| check.hidden_sources.is_empty());
        Self { tree, began, checks: passed.map(|check| check.hash).collect() }
    }

    /// Whether the tree is the same, and no agent could have written anything since the run began.
    pub(crate) fn still_holds(&self, tree: ShortHash, timeline: &Timeline) -> bool {
        self.tree == tree && timeline.is_quiet_since(self.began)
    }

    pub(super) fn has(&self, check: ShortHash) -> bool {
        self.checks.contains(&check)
    }
}
