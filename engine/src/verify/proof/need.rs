//! Whether a passing test needs the change: it fails on the old code (red), and passes in the same copy
//! with the new (green).

use super::bodies::{self, Body};
use super::lab::Lab;
use super::roles::Role;
use super::run::Run;
use super::selection::Selection;
use super::work::{Version, Work};
use crate::model::test_result::{Status, TestResult};
use crate::project::config::Check;
use crate::verify::evidence::Need;

/// For each of the tests, which have passed in `run`.
pub(super) fn of_tests(
    lab: &mut Lab<'_>,
    check: &Check,
    run: &Run,
    tests: &[&TestResult],
) -> Vec<Need> {
    let work = lab.work;
    if !work.changes_tests(check) {
        return vec![Need::Unchanged; tests.len()];
    }
    if !work.changes_source() {
        return vec![Need::PassesWithout; tests.len()];
    }
    // A new snapshot or fixture can make a new test of an old one.
    let has_new_data = work.files_for(check).any(|file| file.role == Role::Support);
    let is_elsewhere = |test: &&TestResult| !is_in_changed_file(work, test);
    let selection = if !run.has_results {
        Selection::Whole
    } else if has_new_data && tests.iter().any(is_elsewhere) {
        Selection::of_tests(tests.iter().copied())
    } else {
        Selection::changed(work, check)
    };
    let mut needs = attempt(lab, check, tests, &selection);
    // A command that names its test files fails where some are left out.
    if selection != Selection::Whole && needs.as_ref().is_ok_and(Option::is_none) {
        needs = attempt(lab, check, tests, &Selection::Whole);
    }
    match needs {
        Ok(Some(needs)) => needs,
        Ok(None) => {
            vec![Need::Unknown("it does not pass in a copy of the project".to_owned()); tests.len()]
        }
        Err(reason) => {
            // A fix for an endless loop or a deadlock leaves no results on the old code.
            let control = lab.ends_only_on_new_code(check, &selection);
            let results = control.as_deref().map_or_default(Run::by_id);
            let need = |test: &&TestResult| {
                let has_passed =
                    results.get(&test.id()).is_some_and(|test| test.status == Status::Passed);
                if has_passed && Body::if_changed(work, test).is_some() {
                    Need::HangsWithout
                } else {
                    Need::Unknown(reason.clone())
                }
            };
            tests.iter().map(need).collect()
        }
    }
}

pub(super) fn is_in_changed_file(work: &Work, test: &TestResult) -> bool {
    let mut changed = work.files.iter().filter(|file| file.has_test_changes());
    match &test.file {
        Some(own) => changed.any(|file| file.path == *own),
        None => changed.any(|file| file.after.tests.contains(&test.name)),
    }
}

/// `None` if the copy does not work.
fn attempt(
    lab: &mut Lab<'_>,
    check: &Check,
    tests: &[&TestResult],
    selection: &Selection,
) -> Result<Option<Vec<Need>>, String> {
    let work = lab.work;
    let red = lab.run(check, Version::Red, selection)?;
    let (on_old_code, added) = (red.by_id(), bodies::added_names(work));
    let mut needs = Vec::new();
    for test in tests {
        let body = Body::if_changed(work, test);
        let asserts = body.as_ref().is_none_or(|body| body.asserts(&test.name));
        let old = on_old_code.get(&test.id());
        needs.push(match (old.map(|old| old.status), body) {
            (Some(Status::Passed), _) => Need::PassesWithout,
            (Some(Status::Failed), _)
                if asserts || old.is_some_and(|old| !bodies::lacks_a_name(old)) =>
            {
                Need::FailsWithout
            }
            _ if !asserts => Need::AssertsNothing,
            (_, Some(body)) if body.uses_any(&added) => Need::NewCode,
            (_, None) if !is_in_changed_file(work, test) || bodies::existed(work, test) => {
                Need::Unchanged
            }
            _ => Need::Unknown("it does not run on the old code".to_owned()),
        });
    }
    let has_not_started = !red.has_results && !red.has_passed();
    if !has_not_started && !needs.iter().any(Need::is_proof) {
        return Ok(Some(needs));
    }
    let control = lab.run(check, Version::Control, selection)?;
    if !control.has_results && !control.has_passed() {
        return Ok(None);
    }
    // With other packages installed than the old code had, it may fail for that alone.
    let base =
        if work.has_true_base { None } else { Some(lab.run(check, Version::Base, selection)?) };
    let (on_new_code, before) = (control.by_id(), base.as_deref().map_or_default(Run::by_id));
    for (need, test) in needs.iter_mut().zip(tests).filter(|(need, _)| need.is_proof()) {
        if on_new_code.get(&test.id()).is_none_or(|test| test.status != Status::Passed) {
            *need = Need::Unknown("it does not pass in a copy of the project".to_owned());
        } else if before.get(&test.id()).is_some_and(|test| test.has_failed()) {
            *need = Need::Unknown(
                "the old code does not pass it with the packages that are installed now".to_owned(),
            );
        }
    }
    Ok(Some(needs))
}
