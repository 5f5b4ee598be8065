//! Finds an old test again in a run of the new ones, though it may have moved or been renamed.

use std::collections::BTreeMap;

use super::run::Run;
use crate::model::test_result::{Status, TestId, TestResult};
use crate::util::text::words_of_name;

pub(super) struct Comparison<'a> {
    by_id: BTreeMap<TestId<'a>, &'a TestResult>,
    /// The tests that the old run does not have, and the same by their name and case.
    pub(super) newcomers: Vec<&'a TestResult>,
    by_name: BTreeMap<(&'a str, &'a str), Vec<&'a TestResult>>,
    /// How many more cases each function has than in the old run.
    growth: BTreeMap<TestId<'a>, isize>,
}

impl<'a> Comparison<'a> {
    pub(super) fn new(run: &'a Run, old: &'a Run) -> Self {
        let (by_id, old_ids) = (run.by_id(), old.by_id());
        let newcomers: Vec<_> =
            by_id.values().copied().filter(|test| !old_ids.contains_key(&test.id())).collect();
        let (mut by_name, mut growth) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
        for test in &newcomers {
            by_name.entry((test.name.as_str(), test.case.as_str())).or_default().push(*test);
        }
        for (tests, step) in [(&by_id, 1), (&old_ids, -1)] {
            for test in tests.values().filter(|test| !test.case.is_empty()) {
                *growth.entry(test.function()).or_default() += step;
            }
        }
        Self { by_id, newcomers, by_name, growth }
    }

    /// A test may have moved to another file or group.
    pub(super) fn status(&self, test: &TestResult) -> Option<Status> {
        if let Some(same) = self.by_id.get(&test.id()) {
            return Some(same.status);
        }
        match self.by_name.get(&(test.name.as_str(), test.case.as_str()))?[..] {
            [moved] => Some(moved.status),
            _ => None,
        }
    }

    pub(super) fn has_fewer_cases(&self, test: &TestResult) -> bool {
        self.growth.get(&test.function()).is_some_and(|growth| *growth < 0)
    }

    /// The tests that passed in `old`, and are gone or skipped.
    pub(super) fn lost_of<'o>(&self, old: &'o Run) -> Vec<&'o TestResult> {
        let is_lost = |test: &&TestResult| match self.status(test) {
            Some(status) => status == Status::Skipped,
            None => test.case.is_empty() || self.has_fewer_cases(test),
        };
        old.tests
            .iter()
            .filter(|test| old.has_results && test.status == Status::Passed)
            .filter(is_lost)
            .collect()
    }
}

/// A test that is named after its values gets a new name with a new expectation: `price[1-250]` becomes
/// `price[1-300]`, and `one costs 250` becomes `one costs 300`.
pub(super) fn has_other_values(old: &TestResult, new: &TestResult) -> bool {
    if old.function() == new.function() {
        let values = words_of_name(&new.case);
        return words_of_name(&old.case).iter().zip(values).any(|(old, new)| *old == new);
    }
    let (before, now) = (words_of_name(&old.name), words_of_name(&new.name));
    let differing: Vec<_> = before.iter().zip(&now).filter(|(old, new)| old != new).collect();
    let is_number = |word: &str| word.parse::<u64>().is_ok();
    (&old.file, &old.group, before.len()) == (&new.file, &new.group, now.len())
        && matches!(differing[..], [(old, new)] if is_number(old) && is_number(new))
}
