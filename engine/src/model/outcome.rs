//! A receipt's headline.

use serde::{Deserialize, Serialize};
use strum::Display;

/// The headlines, from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// The checks passed on this content, and a current review approves.
    #[strum(to_string = "Safe to merge")]
    SafeToMerge,
    /// Nothing is wrong, but no check covers some of the work.
    #[strum(to_string = "Checks pass, not proven")]
    NotProven,
    /// A check could not run or finish, or a review is stale or unreadable.
    Inconclusive,
    /// A hard failure remains, or a review does not approve.
    #[strum(to_string = "Needs your attention")]
    NeedsAttention,
}

impl Outcome {
    /// The nearest headline that format 1 of the state has. Paqad 0.1.0 takes any other for
    /// corruption, and `self rollback` may bring it back.
    pub(crate) fn in_format_1(self) -> Self {
        if self == Self::NotProven { Self::Inconclusive } else { self }
    }
}
