//! What the work has done to the old tests. One that fails on the new code is *broken*. A broken test
//! that is now gone, skipped or loosened has been *silenced*; any other has a changed expectation.

use std::collections::BTreeSet;

use super::bodies::{self, Body};
use super::comparison::{Comparison, has_other_values};
use super::lab::{Lab, looks_like_a_suite};
use super::run::Run;
use super::selection::Selection;
use super::work::{Version, Work};
use crate::model::test_result::{Status, TestResult};
use crate::project::config::Check;
use crate::util::paths::RelPath;
use crate::verify::evidence::Silencing;

#[derive(Debug, Default)]
pub(super) struct OldTests {
    pub(super) silenced: Vec<(TestResult, Silencing)>,
    /// They fail as they were, and pass as they are now.
    pub(super) changed: Vec<TestResult>,
    /// The same, but they have been rewritten, and no run can tell whether they were loosened.
    pub(super) rewritten: Vec<TestResult>,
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
    if old.has_passed() {
        found.lost = Comparison::new(now, &old).lost_of(&old).into_iter().cloned().collect();
        return Ok(found);
    }
    let base = lab.run(check, Version::Base, &selection)?;
    if !settings.is_empty()
        && base.has_passed()
        && old.failed_tests().next().is_none()
        && !lab.run(check, Version::OldSettings, &Selection::Whole)?.has_passed()
    {
        return Ok(OldTests { weakening: settings, ..found });
    }

    let (before, present) = (base.by_id(), Comparison::new(now, &base));
    let failing = old.tests.iter().filter(|test| test.status == Status::Failed);
    let (broken, failed_before): (Vec<_>, Vec<_>) = failing
        .partition(|test| before.get(&test.id()).is_some_and(|test| test.status == Status::Passed));
    found.changed.extend(
        failed_before
            .into_iter()
            .filter(|test| present.status(test) == Some(Status::Passed))
            .cloned(),
    );
    let removed = bodies::removed_names(work);
    if !broken.is_empty() {
        let narrowed = if now.has_results && selection == Selection::Whole {
            Selection::of_tests(broken.iter().copied())
        } else {
            selection.clone()
        };
        // Without this run, a test that is gone or skipped is still known to be.
        let red = lab.run(check, Version::Red, &narrowed).unwrap_or_default();
        let judge = Judge {
            work,
            check,
            now,
            present: &present,
            on_old_code: Comparison::new(&red, &base),
            removed: &removed,
        };
        for test in broken {
            judge.sort(test, &mut found);
        }
    }
    if !found.silenced.is_empty() {
        let again = lab.run_again(check, Version::OldTests, &selection)?;
        let results = again.by_id();
        found
            .silenced
            .retain(|(test, _)| results.get(&test.id()).is_some_and(|test| test.has_failed()));
    }

    let (on_new_code, mut told) = (old.by_id(), BTreeSet::new());
    told.extend(
        old.tests.iter().filter(|test| test.status == Status::Failed).map(TestResult::function),
    );
    for test in present.lost_of(&base).into_iter().filter(|test| !told.contains(&test.function())) {
        // One that no longer even loads is broken too, unless what it tested has been removed.
        let is_in_untouched_file =
            test.file.as_ref().is_some_and(|own| work.files.iter().all(|file| file.path != *own));
        let is_broken = !on_new_code.contains_key(&test.id())
            && Body::old(work, test).map_or(is_in_untouched_file, |body| !body.uses_any(&removed));
        match present.status(test) {
            Some(_) if is_broken => found.silenced.push((test.clone(), Silencing::Skipped)),
            None if is_broken && !work.removes_source() => {
                found.silenced.push((test.clone(), Silencing::Gone))
            }
            _ => found.lost.push(test.clone()),
        }
    }
    Ok(found)
}

/// Decides what has become of a broken test.
struct Judge<'a> {
    work: &'a Work,
    check: &'a Check,
    now: &'a Run,
    present: &'a Comparison<'a>,
    /// The new tests, on the old code.
    on_old_code: Comparison<'a>,
    removed: &'a BTreeSet<&'a str>,
}

impl Judge<'_> {
    fn sort(&self, test: &TestResult, found: &mut OldTests) {
        let (old, new) = (Body::old(self.work, test), Body::if_changed(self.work, test));
        let bodies = old.as_ref().zip(new.as_ref());
        let test = test.clone();
        match (self.present.status(&test), self.on_old_code.status(&test)) {
            (Some(Status::Failed | Status::NotLoaded), _) => {}
            (Some(Status::Skipped), _) => found.silenced.push((test, Silencing::Skipped)),
            (None, _) if self.has_successor(&test, old.as_ref()) => found.changed.push(test),
            (None, _) => found.silenced.push((test, Silencing::Gone)),
            (_, Some(Status::Passed)) => found.silenced.push((test, Silencing::Loosened)),
            _ if bodies.is_some_and(|(old, new)| new.inverts(old)) => {
                found.silenced.push((test, Silencing::Skipped))
            }
            // A suite with no names fails on the old code for any one new test.
            _ if !self.now.has_results && !self.only_values_have_changed() => {
                found.rewritten.push(test)
            }
            (_, None) if bodies.is_some_and(|(old, new)| !new.keeps_lines_of(old)) => {
                found.rewritten.push(test)
            }
            _ => found.changed.push(test),
        }
    }

    fn has_successor(&self, test: &TestResult, body: Option<&Body>) -> bool {
        // A test that is named after a function gets a new name with the function.
        let was_renamed =
            bodies::lacks_a_name(test) && body.is_some_and(|body| body.uses_any(self.removed));
        self.present.newcomers.iter().any(|new| {
            let is_alike = was_renamed && new.file == test.file
                || has_other_values(test, new) && !self.present.has_fewer_cases(test);
            is_alike && self.on_old_code.status(new) != Some(Status::Passed)
        })
    }

    fn only_values_have_changed(&self) -> bool {
        self.work.files_for(self.check).all(|file| {
            Body::new(file, &file.after.tests).keeps_lines_of(&Body::new(file, &file.before.tests))
        })
    }
}
