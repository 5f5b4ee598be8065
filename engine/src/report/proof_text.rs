//! The words for criteria, concerns and notes, and for a check's tests.

use crate::model::test_result::{Status, TestResult};
use crate::util::text::{join, one_line, some_of};
use crate::verify::{
    CheckResult, ConcernKind, CriterionResult, Evidence, Need, Note, Silencing, Standing,
    function_names,
};

/// The most failed tests that are listed with their messages.
const SHOWN: usize = 8;

/// The first few, each between backticks.
pub(super) fn quoted(names: &[String]) -> String {
    some_of(names.iter().map(|name| format!("`{}`", one_line(name, 120))))
}

pub(super) fn evidence(tests: &[Evidence]) -> String {
    if tests.is_empty() {
        return "no test is shown to need this change".to_owned();
    }
    let mut tests: Vec<_> = tests.iter().collect();
    tests.sort_by_key(|test| &test.need);
    let mut clauses = Vec::new();
    for group in tests.chunk_by(|one, next| one.need == next.need) {
        let names: Vec<_> = group.iter().map(|test| test.test.clone()).collect();
        let shows = match &group[0].need {
            Need::FailsWithout => ", and failed without the change".to_owned(),
            Need::HangsWithout => ", and the changed tests hang without the change".to_owned(),
            Need::NewCode => ", on new code".to_owned(),
            Need::Unknown(reason) => {
                format!(", but could not be tried without the change ({reason})")
            }
            Need::AssertsNothing => ", but asserted nothing".to_owned(),
            Need::PassesWithout => ", and passed without the change too".to_owned(),
            Need::Unchanged => ", unchanged".to_owned(),
        };
        clauses.push(format!("{} passed{shows}", quoted(&names)));
    }
    clauses.join("; ")
}

pub(super) fn criterion(CriterionResult { standing, candidates, .. }: &CriterionResult) -> String {
    let fault = match standing {
        Standing::Passed(tests) => return evidence(tests),
        Standing::NoTest(reason) => return format!("no test: {}", one_line(reason, 300)),
        Standing::Unaccounted => "the review names no test for it".to_owned(),
        Standing::NotRun(names) => format!("{} did not run", quoted(names)),
        Standing::Skipped(names) => format!("{} was skipped", quoted(names)),
        Standing::Failed(names) => format!("{} fails", quoted(names)),
        Standing::Unlisted(names) => format!(
            "{} was not seen to run, since its check names no tests; see `report` in the manual",
            quoted(names)
        ),
        Standing::Unjudged(names) => format!("{} was not seen to run", quoted(names)),
    };
    if candidates.is_empty() {
        fault
    } else {
        format!("{fault}; these ran: {}", quoted(candidates))
    }
}

pub(super) fn concern(
    kind: ConcernKind,
    subjects: &[String],
    waiver: Option<&str>,
) -> (&'static str, String) {
    let subjects = quoted(subjects);
    let (name, what) = match kind {
        ConcernKind::Silenced(how) => {
            let now = match how {
                Silencing::Gone => "no longer runs",
                Silencing::Skipped => "is now skipped",
                Silencing::Loosened => "now passes with or without the change",
            };
            ("silenced test", format!("{subjects} as it was fails on the new code, and {now}"))
        }
        ConcernKind::Fitted => {
            ("fitted test", format!("{subjects} failed, and passed once only tests had changed"))
        }
        ConcernKind::Weakened => (
            "changed check",
            format!(
                "{subjects} changed what a check runs, and the check as it was fails on the new code"
            ),
        ),
        ConcernKind::Secret => ("secret", format!("{subjects} seems to add a key or a password")),
    };
    match waiver {
        Some(reason) => (name, format!("{what}. Waived: {}", one_line(reason, 300))),
        None => (name, what),
    }
}

pub(super) fn note(note: Note, subjects: &[String]) -> (&'static str, String) {
    match note {
        Note::ChangedExpectations => ("changed expectation", quoted(subjects)),
        Note::LostTests => ("gone or skipped", quoted(subjects)),
        Note::Flaky => ("flaky", format!("{} failed, and passed when run again", quoted(subjects))),
        Note::Settings => ("changed check settings", some_of(subjects)),
        Note::Suppressions => ("new suppression", some_of(subjects)),
        Note::Stubs => ("new stub", some_of(subjects)),
        Note::Unplanned => ("not in the plan", some_of(subjects)),
        Note::LostCriteria => {
            ("criteria", format!("removed or reworded after the work began: {}", some_of(subjects)))
        }
        Note::ImprovedVerdict => (
            "verdict",
            format!(
                "the review of {} now approves, with no edit since it did not",
                some_of(subjects)
            ),
        ),
    }
}

/// Such as ` (12 tests, 1 skipped)`.
pub(super) fn tally(check: &CheckResult) -> String {
    let count = |status| check.run.tests.iter().filter(|test| test.status == status).count();
    match (count(Status::Passed), count(Status::Skipped)) {
        _ if !check.run.has_results => String::new(),
        (1, 0) => " (1 test)".to_owned(),
        (passed, 0) => format!(" ({passed} tests)"),
        (passed, skipped) => format!(" ({} tests, {skipped} skipped)", passed + skipped),
    }
}

/// A line for each new failure with its own message, and one for all the old ones.
pub(super) fn failures(check: &CheckResult) -> String {
    let line = |test: &TestResult| {
        let place = test.file.as_ref().map_or_default(|file| format!(" ({file})"));
        let name = one_line(&format!("{}{}", test.name, test.case), 120);
        format!("\n{name}{place}: {}", one_line(&test.message, 240))
            .trim_end_matches([':', ' '])
            .to_owned()
    };
    let mut new = check.new_failures();
    let mut text = join(new.by_ref().take(SHOWN).map(line), "");
    match new.count() {
        0 => {}
        more => text.extend(["\nand ", &more.to_string(), " more"]),
    }
    if !check.old_failures.is_empty() {
        text.extend(["\nFailing before this change too: ", &old_failures(check)]);
    }
    text
}

pub(super) fn old_failures(check: &CheckResult) -> String {
    quoted(&function_names(check.old_failures.iter().map(|&index| &check.run.tests[index])))
}
