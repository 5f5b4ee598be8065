//! Whose a failure is: the change's, the old code's, or chance's (a flaky test).

use std::collections::BTreeSet;
use std::sync::Arc;

use super::lab::Lab;
use super::run::Run;
use super::selection::Selection;
use super::work::Version;
use crate::model::test_result::TestResult;
use crate::project::config::Check;
use crate::verify::result::{CheckOutcome, CheckResult};

/// Changes the outcome of a failed check, if the failure is not the change's.
pub(super) fn explain(lab: &mut Lab<'_>, check: &Check, result: &mut CheckResult) {
    let run = Arc::clone(&result.run);
    if run.failed_tests().next().is_none() {
        if has_failed_alike(lab, check, &run) {
            result.outcome = CheckOutcome::FailedBefore;
        }
        return;
    }
    let selection = Selection::of_tests(run.failed_tests());
    if !has_new_failures(lab, check, result, &selection) {
        // An old failure must not hide the tests that would have come after it.
        if run.has_stopped_early
            && let Ok(whole) = lab.run(check, Version::Control, &Selection::Whole)
            && whole.failed_tests().next().is_some()
        {
            result.run = whole;
            let selection = Selection::of_tests(result.run.failed_tests());
            if has_new_failures(lab, check, result, &selection) {
                return;
            }
        }
        result.outcome = CheckOutcome::FailedBefore;
        return;
    }
    let Ok(again) = lab.run_again(check, Version::Control, &selection) else { return };
    let results = again.by_id();
    let passes_now =
        |test: &TestResult| results.get(&test.id()).is_some_and(|test| !test.has_failed());
    if !result.new_failures().all(passes_now) {
        return;
    }
    // They may pass only on their own, or only in a copy, so the whole check has the last word.
    let mut second = lab.launcher.check(check);
    let failed: BTreeSet<_> = result.new_failures().map(TestResult::id).collect();
    if !second.run.has_results || second.run.failed_tests().any(|test| failed.contains(&test.id()))
    {
        if !has_new_failures(lab, check, result, &Selection::Whole) {
            result.outcome = CheckOutcome::FailedBefore;
        }
        return;
    }
    second.flaky = result.new_failures().map(|test| test.name.clone()).collect();
    if matches!(second.outcome, CheckOutcome::Failed(_)) {
        second.outcome = CheckOutcome::Inconclusive("it fails in another way each time".to_owned());
        let selection = Selection::of_tests(second.run.failed_tests());
        if second.run.failed_tests().next().is_some()
            && !has_new_failures(lab, check, &mut second, &selection)
        {
            second.outcome = CheckOutcome::FailedBefore;
        }
    }
    *result = second;
}

/// Notes which of the failed tests failed in the same way before the change.
fn has_new_failures(
    lab: &mut Lab<'_>,
    check: &Check,
    result: &mut CheckResult,
    selection: &Selection,
) -> bool {
    if !lab.work.has_true_base {
        return true;
    }
    let mut base = lab.run(check, Version::Base, selection);
    if base.as_ref().is_ok_and(|base| !base.has_results) {
        base = lab.run(check, Version::Base, &Selection::Whole);
    }
    let Ok(base) = base else { return true };
    let before = base.by_id();
    result.old_failures.clear();
    for (index, test) in result.run.tests.iter().enumerate().filter(|(_, test)| test.has_failed()) {
        // Without the message, a test that fails only in a copy would excuse a real failure.
        if before.get(&test.id()).is_some_and(|old| old.has_failed() && gist(old).eq(gist(test))) {
            result.old_failures.insert(index);
        }
    }
    result.new_failures().next().is_some()
}

/// The start of a message, less the words that differ from run to run: paths, addresses and times.
fn gist(test: &TestResult) -> impl Iterator<Item = &str> {
    let is_value =
        |word: &str| word.trim_matches(|c: char| !c.is_alphanumeric()).parse::<i16>().is_ok();
    let is_steady = move |word: &&str| {
        is_value(word) || !word.contains(|c: char| c.is_ascii_digit() || std::path::is_separator(c))
    };
    test.message.split_whitespace().filter(is_steady).take(20)
}

/// For a failure that names no test: whether the old code ends alike, and prints every word of it too.
fn has_failed_alike(lab: &mut Lab<'_>, check: &Check, run: &Run) -> bool {
    if !lab.work.has_true_base {
        return false;
    }
    let Ok(base) = lab.run(check, Version::Base, &Selection::Whole) else { return false };
    let (mut before, mut now) = (base.words.clone(), run.words.clone());
    before.sort_unstable();
    now.sort_unstable();
    let mut before = before.into_iter();
    base.failure == run.failure && now.into_iter().all(|word| before.any(|old| old == word))
}
