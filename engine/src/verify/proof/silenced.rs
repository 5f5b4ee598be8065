//! What the work has done to the old tests. One that fails on the new code is *broken*. A broken test
//! that is now gone, skipped or loosened has been *silenced*; any other has a changed expectation.

use std::collections::{BTreeMap, BTreeSet};

use super::bodies;
use super::lab::{Lab, looks_like_a_suite};
use super::run::Run;
use super::selection::Selection;
use super::work::Version;
use crate::model::test_result::{Status, TestId, TestResult};
use crate::project::config::Check;
use crate::util::paths::RelPath;
use crate::verify::evidence::Silencing;

#[derive(Debug, Default)]
pub(super) struct OldTests {
    pub(super) silenced: Vec<(TestResult, Silencing)>,
    /// They fail as they were, and pass as they are now.
    pub(super) changed: Vec<TestResult>,
    /// They are gone or skipped, though nothing shows that they would fail.
    pub(super) lost: Vec<TestResult>,
    /// The files that changed what the check runs, if it fails as it was.
    pub(super) weakening: Vec<RelPath>,
}

/// `now` is the check's own run, which has come to its end. An error says why they could not be tried.
pub(super) fn find(lab: &mut Lab<'_>, check: &Check, now: &Run) -> Result<OldTests, String> {
    let (work, mut found) = (lab.work, OldTests::default());
    let is_suite = now.has_results || looks_like_a_suite(check);
    let settings = work.changed_settings(check, is_suite);
    if settings.is_empty() && !(is_suite && work.changes_old_tests(check)) {
        return Ok(found);
    }
    let mut selection = if now.has_results { lab.old_tests(check) } else { Selection::Whole };
    let mut old = lab.run(check, Version::OldTests, &selection)?;
    if !old.has_results && !lab.run(check, Version::Base, &selection)?.has_results {
        selection = Selection::Whole;
        old = lab.run(check, Version::OldTests, &selection)?;
    }
    let present = Present::new(now, &old);
    if old.has_passed() {
        found.lost = present.lost_of(&old);
        return Ok(found);
    }

    let base = lab.run(check, Version::Base, &selection)?;
    let before = base.by_id();
    let failing: Vec<_> = old.tests.iter().filter(|test| test.status == Status::Failed).collect();
    let (broken, failed_before): (Vec<_>, Vec<_>) = failing
        .into_iter()
        .partition(|test| before.get(&test.id()).is_some_and(|test| test.status == Status::Passed));
    found.changed.extend(
        failed_before
            .into_iter()
            .filter(|test| present.status(test) == Some(Status::Passed))
            .cloned(),
    );
    if !settings.is_empty()
        && base.has_passed()
        && old.failed_tests().next().is_none()
        && !lab.run(check, Version::OldSettings, &Selection::Whole)?.has_passed()
    {
        found.weakening = settings;
        return Ok(found);
    }
    if !broken.is_empty() {
        let narrowed = if now.has_results && selection == Selection::Whole {
            Selection::of_tests(broken.iter().copied())
        } else {
            selection.clone()
        };
        let red = lab.run(check, Version::Red, &narrowed)?;
        let on_old_code = Present::new(&red, &old);
        for test in broken {
            match silencing(test, &present, &on_old_code) {
                Some(how) => found.silenced.push((test.clone(), how)),
                None if present.status(test) == Some(Status::Failed) => {}
                None => found.changed.push(test.clone()),
            }
        }
    }
    if !found.silenced.is_empty() {
        let again = lab.run_again(check, Version::OldTests, &selection)?;
        let results = again.by_id();
        found
            .silenced
            .retain(|(test, _)| results.get(&test.id()).is_some_and(|test| test.has_failed()));
    }
    let told: BTreeSet<_> = found
        .silenced
        .iter()
        .map(|(test, _)| test)
        .chain(&found.changed)
        .map(TestResult::function)
        .collect();
    let lost = present
        .lost_of(&base)
        .into_iter()
        .filter(|test| !told.contains(&test.function()))
        .collect();
    Ok(OldTests { lost, ..found })
}

fn silencing(
    test: &TestResult,
    present: &Present<'_>,
    on_old_code: &Present<'_>,
) -> Option<Silencing> {
    match present.status(test) {
        Some(Status::Skipped) => Some(Silencing::Skipped),
        Some(Status::Passed) => {
            (on_old_code.status(test) == Some(Status::Passed)).then_some(Silencing::Loosened)
        }
        Some(Status::Failed | Status::NotLoaded) => None,
        None => {
            // A case that is named after its values gets a new name with a new expectation, and a test
            // that is named after a function gets one with the function.
            let is_successor = |new: &&TestResult| {
                let is_alike = new.function() == test.function()
                    || bodies::lacks_a_name(test) && new.file == test.file;
                is_alike && on_old_code.status(new) != Some(Status::Passed)
            };
            let has_successor = present.newcomers.iter().any(is_successor);
            (!has_successor || present.has_fewer_cases(test)).then_some(Silencing::Gone)
        }
    }
}

/// A run of the new tests, in which old ones are looked up.
struct Present<'a> {
    by_id: BTreeMap<TestId<'a>, &'a TestResult>,
    /// The tests that the old run does not have, and the same by their name and case.
    newcomers: Vec<&'a TestResult>,
    by_name: BTreeMap<(&'a str, &'a str), Vec<&'a TestResult>>,
    /// How many more cases each function has than in the old run.
    growth: BTreeMap<TestId<'a>, isize>,
}

impl<'a> Present<'a> {
    fn new(run: &'a Run, old: &'a Run) -> Self {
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
    fn status(&self, test: &TestResult) -> Option<Status> {
        if let Some(same) = self.by_id.get(&test.id()) {
            return Some(same.status);
        }
        match self.by_name.get(&(test.name.as_str(), test.case.as_str()))?[..] {
            [moved] => Some(moved.status),
            _ => None,
        }
    }

    fn has_fewer_cases(&self, test: &TestResult) -> bool {
        !bodies::lacks_a_name(test)
            && self.growth.get(&test.function()).is_some_and(|growth| *growth < 0)
    }

    fn lost_of(&self, old: &Run) -> Vec<TestResult> {
        let is_lost = |test: &&TestResult| match self.status(test) {
            Some(status) => status == Status::Skipped,
            None => test.case.is_empty() || self.has_fewer_cases(test),
        };
        old.tests
            .iter()
            .filter(|test| old.has_results && test.status == Status::Passed)
            .filter(is_lost)
            .cloned()
            .collect()
    }
}
