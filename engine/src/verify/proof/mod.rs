//! Proves a change, by running the checks on other mixes of the old and the new in a scratch copy.
//!
//! | Module | Answers |
//! | --- | --- |
//! | `failures` | Is a failure the change's, an old one, or a flaky test's? |
//! | `silenced` | Has an old test been deleted, skipped or loosened because it fails now? |
//! | `criteria`, `need` | Does each criterion have a test, and does one fail without the change? |
//!
//! `lab` makes the runs that they ask for, from the files in `work`, narrowed by a `selection`.

mod bodies;
mod comparison;
mod criteria;
mod failures;
mod inline;
mod lab;
pub(super) mod names;
mod need;
pub(super) mod roles;
mod run;
mod scratch;
mod selection;
mod settings;
mod silenced;
mod work;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use criteria::Tests;
use lab::Lab;
pub(crate) use run::{Run, Runs};
use work::Work;

use super::cache::PassCache;
use super::checks::{self, Launcher};
use super::concerns::{Concern, ConcernKind};
use super::evidence::{Note, Standing};
use super::input::Input;
use super::result::{CheckOutcome, CheckResult, Item};
use crate::change::History;
use crate::change::review::{Conclusion, Verdict};
use crate::model::test_result::TestResult;
use crate::project::config::Check;
use crate::project::settings::Mode;
use crate::util::digest::ShortHash;

/// The most failed tests that are remembered of one check.
const MAX_REMEMBERED: usize = 500;

/// A check with its result.
pub(super) struct Checked<'a> {
    pub(super) check: &'a Check,
    pub(super) result: CheckResult,
}

/// What the checks and the other runs have shown.
#[derive(Debug, Default)]
pub(super) struct Proved {
    pub(super) items: Vec<Item>,
    pub(super) concerns: Vec<Concern>,
    /// What later verifications of these changes must know.
    pub(super) history: History,
    pub(super) runs: Runs,
}

/// Runs the checks, and the other runs that could tell something.
pub(super) fn run(
    input: &mut Input<'_>,
    launcher: Launcher<'_>,
    reusable: Option<&PassCache>,
) -> Proved {
    let needed = checks::needed(input);
    let known = reusable.map_or_default(|passes| passes.runs.clone());
    let early_work = (!needed.is_empty() && work::may_have_tests(input)).then(|| Work::read(input));
    let mut lab = early_work.as_ref().map(|work| Lab::new(work, launcher, known.clone()));
    let mut checked = check_and_run_ahead(input, launcher, reusable, lab.as_mut());

    let late_work;
    if lab.is_none() && checked.iter().any(|one| one.result.has_failed()) {
        late_work = Work::read(input);
        lab = Some(Lab::new(&late_work, launcher, known));
    }
    let mut proved = Proved::default();
    if let Some(lab) = &mut lab {
        for Checked { check, result } in &mut checked {
            lab.allow_for(result.duration);
            if result.has_failed() {
                failures::explain(lab, check, result);
            }
            proved.look_at_old_tests(lab, input, check, result);
        }
        let settings = lab.work.files.iter().filter(|file| {
            file.has_settings_changes() || roles::is_lint_settings(&file.path) && !file.is_new()
        });
        proved.note(Note::Settings, settings.map(|file| file.path.to_string()).collect());
    }
    if !checked.is_empty() && input.features().next().is_some() {
        let items = weigh_evidence(input, &checked, lab.as_mut());
        proved.items.extend(items);
    }

    proved.runs = lab.map_or_default(|lab| lab.runs);
    let mut items = Vec::new();
    for Checked { result, .. } in checked {
        if result.run.has_results && result.has_passed() {
            proved.runs.insert(result.hash, result.run.clone());
        }
        proved.note(Note::Flaky, result.flaky.iter().cloned().collect());
        items.push(Item::Check(result));
    }
    proved.items.splice(..0, items);
    proved
}

/// Where they cannot disturb the checks, the other runs go on meanwhile.
fn check_and_run_ahead<'a>(
    input: &Input<'a>,
    launcher: Launcher<'_>,
    reusable: Option<&PassCache>,
    lab: Option<&mut Lab<'_>>,
) -> Vec<Checked<'a>> {
    let is_wanted = &AtomicBool::new(true);
    thread::scope(|scope| {
        if let Some(lab) = lab {
            let mut ahead = checks::needed(input);
            ahead.retain(|check| lab.can_run_ahead(check));
            scope
                .spawn(move || ahead.into_iter().for_each(|check| lab.run_ahead(check, is_wanted)));
        }
        let checked = checks::run(input, launcher, reusable);
        is_wanted.store(false, Ordering::Relaxed);
        checked
    })
}

/// An item for each criterion, and one for the whole if nothing shows that the change is needed.
fn weigh_evidence(
    input: &Input<'_>,
    checked: &[Checked<'_>],
    mut lab: Option<&mut Lab<'_>>,
) -> Vec<Item> {
    let has_failed = checked.iter().any(|one| one.result.has_failed());
    // Work that must be mended first is not worth the other runs.
    if has_failed {
        lab = None;
    }
    let (tests, mut items) = (Tests::new(checked), Vec::new());
    let owners: BTreeSet<_> = input.features().map(|(_, file)| file.owner).collect();
    let mut has_other_work = owners.contains(&None);
    for change in owners.into_iter().flatten().map(|index| &input.changes[index]) {
        // A review that does not approve claims nothing that would need evidence.
        let objects = matches!(
            change.conclusion(),
            Some(Conclusion::Bare(Verdict::NeedsAttention | Verdict::Inconclusive))
        );
        let is_required = input.modes.stages == Mode::Strict && !change.files.is_quick && !objects;
        let mut judged = tests.judge_criteria(lab.as_deref_mut(), change, is_required);
        has_other_work |= judged.is_empty();
        let standings = judged.iter().filter_map(Item::standing);
        let is_unproven = |standing: &Standing| matches!(standing, Standing::Passed(tests) if !tests.iter().any(|test| test.need.is_proof()));
        if has_failed {
            judged.retain(|item| item.standing() == Some(&Standing::Unaccounted));
        } else if !judged.is_empty() && standings.into_iter().all(is_unproven) {
            judged.push(Item::Proof(Vec::new()));
        }
        items.extend(judged);
    }
    if has_other_work && checked.iter().all(|one| one.result.has_passed()) {
        items.push(tests.judge_work(lab));
    }
    items
}

impl Proved {
    fn note(&mut self, note: Note, subjects: Vec<String>) {
        if !subjects.is_empty() {
            self.items.push(Item::Note(note, subjects));
        }
    }

    fn look_at_old_tests(
        &mut self,
        lab: &mut Lab<'_>,
        input: &Input<'_>,
        check: &Check,
        result: &CheckResult,
    ) {
        let source = lab.work.source_hash();
        let key =
            |test: &TestResult| ShortHash::of(format!("{} {:?}", check.name, test.function()));
        let failed = result.run.tests.iter().filter(|test| result.has_ended() && test.has_failed());
        self.history.failures.extend(failed.take(MAX_REMEMBERED).map(|test| (key(test), source)));
        // A run that broke off would make every later test seem gone.
        let is_complete = result.has_passed()
            || result.outcome == CheckOutcome::FailedBefore && result.run.has_results;
        if !is_complete {
            return;
        }
        let old = match silenced::find(lab, check, &result.run) {
            Ok(old) => old,
            Err(reason) => return self.items.push(Item::OldTestsUntried(reason)),
        };
        // It failed on this very code, and passes now that only the tests have changed.
        let was_fitted = |test: &TestResult| {
            let mut histories = input.changes.iter().map(|change| &change.files.history);
            histories.any(|history| {
                history.fitted.contains(&key(test))
                    || history.failures.get(&key(test)) == Some(&source)
            })
        };
        let (fitted, changed): (Vec<_>, Vec<_>) = old.changed.into_iter().partition(was_fitted);
        self.history.fitted.extend(fitted.iter().map(key));
        self.concerns
            .extend(fitted.into_iter().map(|test| Concern::of_test(ConcernKind::Fitted, test)));
        self.concerns.extend(
            old.silenced
                .into_iter()
                .map(|(test, how)| Concern::of_test(ConcernKind::Silenced(how), test)),
        );
        self.concerns.extend(old.weakening.into_iter().map(|file| Concern::of_check(check, file)));
        if !old.rewritten.is_empty() {
            self.items.push(Item::RewrittenTests(function_names(&old.rewritten)));
        }
        self.note(Note::ChangedExpectations, function_names(&changed));
        self.note(Note::LostTests, function_names(&old.lost));
    }
}

/// Each name once, whatever its cases.
pub(crate) fn function_names<'a>(tests: impl IntoIterator<Item = &'a TestResult>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    tests.into_iter().filter(|test| seen.insert(&test.name)).map(|test| test.name.clone()).collect()
}
