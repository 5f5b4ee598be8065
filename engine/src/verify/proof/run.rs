//! How one run of a check ended, in a form that can be compared with another.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::test_result::{Status, TestId, TestResult};
use crate::util::digest::ShortHash;
use crate::verify::runner::Findings;

/// Runs by a hash of the check and of the content that it ran on.
pub(crate) type Runs = BTreeMap<ShortHash, Arc<Run>>;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Run {
    /// How it ended, unless that was with status 0.
    pub(crate) failure: Option<String>,
    /// Where the runner gave none, the check itself is the one test.
    pub(crate) tests: Vec<TestResult>,
    pub(crate) has_results: bool,
    pub(super) has_stopped_early: bool,
    pub(super) words: Vec<ShortHash>,
}

impl Run {
    pub(crate) fn new(check: &str, failure: Option<String>, findings: Findings) -> Self {
        let Findings { mut tests, has_stopped_early, words } = findings;
        let has_results = !tests.is_empty();
        if !has_results {
            tests.push(TestResult::new(
                "",
                check,
                if failure.is_some() { Status::Failed } else { Status::Passed },
            ));
        }
        Self { failure, tests, has_results, has_stopped_early, words }
    }

    /// The tests that a runner has named as failed.
    pub(crate) fn failed_tests(&self) -> impl Iterator<Item = &TestResult> {
        self.tests.iter().filter(|test| self.has_results && test.has_failed())
    }

    /// A failed test is a failure, whatever the exit code.
    pub(crate) fn has_passed(&self) -> bool {
        self.failure.is_none() && self.failed_tests().next().is_none()
    }

    /// Among tests of one name, the worst counts.
    pub(super) fn by_id(&self) -> BTreeMap<TestId<'_>, &TestResult> {
        let mut found: BTreeMap<_, &TestResult> = BTreeMap::new();
        for test in &self.tests {
            let worst = found.entry(test.id()).or_insert(test);
            if test.status > worst.status {
                *worst = test;
            }
        }
        found
    }
}
