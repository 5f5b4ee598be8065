//! What the tests have shown of a change.

use super::result::{ChangeFolder, Grade};

/// What a passing test shows of the change, from most to least.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Need {
    FailsWithout,
    /// It is new or changed, and the changed tests never end on the old code.
    HangsWithout,
    /// It asserts something of new code, and cannot load without that.
    NewCode,
    /// It could not be tried on the old code, for this reason.
    Unknown(String),
    /// It fails without the change only because it names new code.
    AssertsNothing,
    PassesWithout,
    /// The work has not touched it, so it was not tried.
    Unchanged,
}

impl Need {
    pub(crate) fn is_proof(&self) -> bool {
        matches!(self, Self::FailsWithout | Self::HangsWithout | Self::NewCode)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Evidence {
    pub(crate) test: String,
    pub(crate) need: Need,
}

/// How a criterion stands. The texts are the names of tests, unless it says otherwise.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Standing {
    Passed(Vec<Evidence>),
    /// With the review's reason.
    NoTest(String),
    /// The review has no line for it.
    Unaccounted,
    NotRun(Vec<String>),
    Skipped(Vec<String>),
    Failed(Vec<String>),
    /// Some check did not come to its end, so it is not known whether they exist.
    Unjudged(Vec<String>),
    /// They are in the changed tests, but the suite gives no results.
    Unlisted(Vec<String>),
}

#[derive(Debug, Clone)]
pub(crate) struct CriterionResult {
    pub(crate) change: ChangeFolder,
    pub(crate) id: String,
    pub(crate) standing: Standing,
    /// Where it lacks a test, those that the review could name.
    pub(crate) candidates: Vec<String>,
    /// Whether the agent must account for it.
    pub(crate) is_required: bool,
}

impl CriterionResult {
    pub(super) fn grade(&self) -> Grade {
        if matches!(self.standing, Standing::Passed(_)) { Grade::Pass } else { Grade::Unproven }
    }

    pub(super) fn is_for_the_agent(&self) -> bool {
        self.is_required
            && !matches!(
                self.standing,
                Standing::Passed(_)
                    | Standing::NoTest(_)
                    | Standing::Unjudged(_)
                    | Standing::Unlisted(_)
            )
    }
}

/// How a test that fails on the new code was kept from saying so.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Silencing {
    Gone,
    Skipped,
    /// It now passes on both the old code and the new.
    Loosened,
}

/// Something that is shown, and does not change the headline.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Note {
    ChangedExpectations,
    LostTests,
    Flaky,
    Settings,
    Suppressions,
    Stubs,
    Unplanned,
    LostCriteria,
    ImprovedVerdict,
}
