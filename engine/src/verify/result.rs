//! What a verification found. Only `report` turns this into text.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::Display;

use super::concerns::ConcernKind;
use super::evidence::{CriterionResult, Evidence, Note, Standing};
use super::proof::{Run, Runs};
use crate::change::review::{Conclusion, Verdict};
use crate::change::{ChangeStatus, History};
use crate::model::artifact::Artifact;
use crate::model::change_id::ChangeId;
use crate::model::outcome::Outcome;
use crate::model::test_result::TestResult;
use crate::project::rules::Finding;
use crate::project::settings::Mode;
use crate::util::digest::ShortHash;
use crate::util::paths::RelPath;

/// How one item stands, from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Grade {
    /// It is in order.
    Pass,
    /// It deserves a look, and does not change the headline.
    Warn,
    /// Nothing is wrong, but nothing shows that it is right.
    Unproven,
    /// It could not be judged.
    Inconclusive,
    /// The review, or a concern, asks for a person's look.
    Attention,
    /// A hard failure.
    Fail,
}

impl Grade {
    /// What a gate's objection counts as in this mode, if anything.
    pub(super) fn under(mode: Mode) -> Option<Self> {
        match mode {
            Mode::Off => None,
            Mode::Warn => Some(Self::Warn),
            Mode::Strict => Some(Self::Fail),
        }
    }

    /// The headline of a receipt whose worst item has this grade.
    pub(crate) fn outcome(self) -> Outcome {
        match self {
            Self::Pass | Self::Warn => Outcome::SafeToMerge,
            Self::Unproven => Outcome::NotProven,
            Self::Inconclusive => Outcome::Inconclusive,
            Self::Attention | Self::Fail => Outcome::NeedsAttention,
        }
    }
}

/// Where a change lies. Work in a worktree may be under a plan in the main checkout.
#[derive(Debug, Clone)]
pub(crate) struct ChangeFolder {
    pub(crate) root: PathBuf,
    pub(crate) id: ChangeId,
}

impl ChangeFolder {
    pub(super) fn of(change: &ChangeStatus) -> Self {
        Self { root: change.root.clone(), id: change.id.clone() }
    }
}

/// What a change lacks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Missing {
    Artifact(Artifact),
    /// There is a review, but it is of earlier work.
    NewReview,
    Docs,
}

#[derive(Debug, Clone)]
pub(crate) struct ReviewResult {
    pub(crate) change: ChangeFolder,
    pub(crate) conclusion: Conclusion,
    /// The change's files that are not as the review saw them.
    pub(crate) stale: Vec<RelPath>,
    /// Whether the team requires a review.
    pub(crate) is_required: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct CheckResult {
    pub(crate) name: String,
    pub(crate) command: String,
    /// Of all that defines the check.
    pub(crate) hash: ShortHash,
    pub(crate) outcome: CheckOutcome,
    pub(crate) run: Arc<Run>,
    /// The indices of those of its tests that failed in the same way before the change.
    pub(crate) old_failures: BTreeSet<usize>,
    /// The tests that failed, and passed when they were run again.
    pub(crate) flaky: BTreeSet<String>,
    /// The part of its output that most likely explains a failure.
    pub(crate) output: String,
    /// What the user could grant, if a sandbox may have caused the failure.
    pub(crate) advice: Option<String>,
    /// The source files that a sandbox hid from it.
    pub(crate) hidden_sources: Vec<RelPath>,
    pub(crate) duration: Duration,
}

impl CheckResult {
    pub(crate) fn has_passed(&self) -> bool {
        matches!(self.outcome, CheckOutcome::Passed | CheckOutcome::Reused)
    }

    /// Whether it failed, and nothing excuses that.
    pub(crate) fn has_failed(&self) -> bool {
        matches!(self.outcome, CheckOutcome::Failed(_))
    }

    pub(super) fn has_ended(&self) -> bool {
        !matches!(self.outcome, CheckOutcome::Inconclusive(_))
    }

    pub(crate) fn new_failures(&self) -> impl Iterator<Item = &TestResult> {
        let tests = self
            .run
            .tests
            .iter()
            .enumerate()
            .filter(|(index, _)| !self.old_failures.contains(index));
        tests.map(|(_, test)| test).filter(|test| self.run.has_results && test.has_failed())
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum CheckOutcome {
    Passed,
    /// It passed earlier in this turn, and nothing could have written since.
    Reused,
    /// With a description of how it ended.
    Failed(String),
    /// It fails just as it did before the change.
    FailedBefore,
    /// For this reason, it says nothing about the code.
    Inconclusive(String),
}

/// One thing that was looked at.
#[derive(Debug, Clone)]
pub(crate) enum Item {
    /// A change has all that its lane asks for.
    Stages {
        change: ChangeFolder,
        is_quick: bool,
    },
    /// With no change, the work has none at all.
    MissingStage {
        change: Option<ChangeFolder>,
        missing: Missing,
        grade: Grade,
    },
    Review(ReviewResult),
    /// A change that has neither work nor a review yet.
    UnfinishedChange(ChangeId),
    /// Files with no change, of which it is not known whether the agent wrote them.
    UnclearAuthor(Vec<RelPath>),
    /// Each file with the line of its first marker.
    ConflictMarkers(Vec<(RelPath, usize)>),
    Check(CheckResult),
    Criterion(CriterionResult),
    /// Whether any test needs the change, where no criterion says so. Empty if none does.
    Proof(Vec<Evidence>),
    /// The old tests were changed and could not be run on the new code, for this reason.
    OldTestsUntried(String),
    /// Old tests that fail on the new code, and may have been loosened.
    RewrittenTests(Vec<String>),
    /// With the names of the tests or files, and the review's reason for it.
    Concern {
        kind: ConcernKind,
        subjects: Vec<String>,
        waiver: Option<String>,
    },
    /// With what it is about.
    Note(Note, Vec<String>),
    /// The project has no check at all.
    NoChecks,
    /// Changed files that no check is for.
    Uncovered(Vec<RelPath>),
    /// Files of the work that are not as the checks found them.
    ChangedDuringChecks(Vec<RelPath>),
    RuleFindings {
        findings: Vec<Finding>,
        grade: Grade,
    },
    /// A rule could not be tried, for this reason.
    RuleProblem(String),
    /// Protected files that changed while the agent's commands ran.
    ProtectedFiles(Vec<String>),
    /// A branch changes these policy files. It is judged by those of `base`, if that has any.
    PolicyChanged {
        files: Vec<RelPath>,
        base: String,
        is_judged_by_base: bool,
    },
    /// `project.toml` cannot be read. That is a failure if it is the work that broke it.
    BrokenProjectFile {
        error: String,
        grade: Grade,
    },
    /// `project.toml` has a key that this version does not know.
    IgnoredKey(String),
    /// The checks could reach code that is not committed.
    UncommittedCodeInReach,
    /// A record of the turn is lost, so the stages or some of the work may have gone unseen.
    StateLost,
    /// A step of the verification failed.
    Fault {
        step: &'static str,
        error: String,
    },
}

impl Item {
    pub(crate) fn fault(step: &'static str, error: &crate::Error) -> Self {
        Self::Fault { step, error: error.to_string() }
    }

    pub(crate) fn grade(&self) -> Grade {
        match self {
            Self::MissingStage { grade, .. }
            | Self::RuleFindings { grade, .. }
            | Self::BrokenProjectFile { grade, .. } => *grade,
            Self::Review(review) => match review.conclusion {
                Conclusion::Bare(Verdict::SafeToMerge) if review.stale.is_empty() => Grade::Pass,
                Conclusion::Bare(Verdict::NeedsAttention)
                | Conclusion::Unreadable { objects: true, .. } => Grade::Attention,
                Conclusion::Bare(_) | Conclusion::Unreadable { .. } => Grade::Inconclusive,
            },
            Self::Check(check) => match check.outcome {
                CheckOutcome::Passed if !check.hidden_sources.is_empty() => Grade::Unproven,
                CheckOutcome::Passed | CheckOutcome::Reused => Grade::Pass,
                CheckOutcome::Inconclusive(_) | CheckOutcome::FailedBefore => Grade::Inconclusive,
                CheckOutcome::Failed(_) => Grade::Fail,
            },
            Self::Criterion(criterion) => criterion.grade(),
            Self::Proof(tests) if tests.iter().any(|test| test.need.is_proof()) => Grade::Pass,
            Self::Concern { .. } => Grade::Attention,
            Self::Stages { .. } => Grade::Pass,
            Self::Note(..)
            | Self::UnfinishedChange(_)
            | Self::PolicyChanged { .. }
            | Self::IgnoredKey(_) => Grade::Warn,
            Self::Uncovered(_)
            | Self::Proof(_)
            | Self::OldTestsUntried(_)
            | Self::RewrittenTests(_) => Grade::Unproven,
            Self::UnclearAuthor(_)
            | Self::NoChecks
            | Self::ChangedDuringChecks(_)
            | Self::RuleProblem(_)
            | Self::UncommittedCodeInReach
            | Self::StateLost
            | Self::Fault { .. } => Grade::Inconclusive,
            Self::ConflictMarkers(_) | Self::ProtectedFiles(_) => Grade::Fail,
        }
    }

    pub(super) fn standing(&self) -> Option<&Standing> {
        if let Self::Criterion(criterion) = self { Some(&criterion.standing) } else { None }
    }

    /// Whether the agent can and should do something about it.
    pub(crate) fn is_for_the_agent(&self) -> bool {
        match self {
            Self::Review(review) => {
                let is_unreadable = matches!(review.conclusion, Conclusion::Unreadable { .. });
                review.is_required && (is_unreadable || !review.stale.is_empty())
            }
            Self::Criterion(criterion) => criterion.is_for_the_agent(),
            Self::Concern { waiver, .. } => waiver.is_none(),
            Self::UnclearAuthor(_) => true,
            other => other.grade() == Grade::Fail,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Verification {
    /// Empty if there was nothing to verify.
    pub(crate) items: Vec<Item>,
    pub(crate) changes: Vec<ChangeStatus>,
    /// Every changed path.
    pub(crate) files: BTreeSet<RelPath>,
    /// Those that were taken for the agent's work without being known to be.
    pub(crate) unclear: Vec<RelPath>,
    /// Each change's history, where there is something new in it.
    pub(crate) histories: BTreeMap<ChangeId, History>,
    /// What a later end of this turn need not run again.
    pub(super) runs: Runs,
}

impl Verification {
    pub(crate) fn checks(&self) -> impl Iterator<Item = &CheckResult> {
        self.items.iter().filter_map(|item| match item {
            Item::Check(check) => Some(check),
            _ => None,
        })
    }

    /// Whether there were checks, and all of them passed.
    pub(crate) fn checks_passed(&self) -> bool {
        self.checks().next().is_some() && self.checks().all(CheckResult::has_passed)
    }

    pub(crate) fn has_hard_failure(&self) -> bool {
        self.items.iter().any(|item| item.grade() == Grade::Fail)
    }
}
