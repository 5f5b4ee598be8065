//! Ties each criterion to the tests that its review names, and finds out whether any needs the change.

use std::collections::{BTreeMap, BTreeSet};

use super::bodies::Body;
use super::lab::Lab;
use super::names::Names;
use super::{Checked, need};
use crate::change::accounts::{self, Account};
use crate::change::{ChangeStatus, criteria};
use crate::model::artifact::Artifact;
use crate::model::test_result::{Status, TestResult};
use crate::verify::evidence::{CriterionResult, Evidence, Need, Standing};
use crate::verify::result::{ChangeFolder, Item};

/// The most changed tests that are looked at for work with no criteria, or offered to the agent.
const MAX_CHANGED: usize = 500;

/// The tests of all the checks that have run. A test is known by its index.
pub(super) struct Tests<'a> {
    checked: &'a [Checked<'a>],
    /// Each with the index of its check.
    all: Vec<(usize, &'a TestResult)>,
    names: Names<'a>,
}

impl<'a> Tests<'a> {
    pub(super) fn new(checked: &'a [Checked<'a>]) -> Self {
        let mut all = Vec::new();
        for (index, one) in checked.iter().enumerate().filter(|(_, one)| one.result.has_ended()) {
            all.extend(one.result.run.tests.iter().map(|test| (index, test)));
        }
        Self { checked, names: Names::new(all.iter().map(|(_, test)| *test).collect()), all }
    }

    /// Empty if the change has no criteria or no review. `is_required` says whether the team asks for those.
    pub(super) fn judge_criteria(
        &self,
        mut lab: Option<&mut Lab<'_>>,
        change: &ChangeStatus,
        is_required: bool,
    ) -> Vec<Item> {
        let (Some(spec), Some(review)) =
            (change.counted(Artifact::Spec), change.counted(Artifact::Review))
        else {
            return Vec::new();
        };
        let accounts = accounts::read(review);
        let ids: BTreeSet<_> = criteria::read(spec)
            .into_iter()
            .map(|criterion| (criterion.id.len(), criterion.id))
            .collect();
        let mut items = Vec::new();
        for (_, id) in ids {
            let standing =
                self.standing(lab.as_deref_mut(), &accounts.get(&id).cloned().unwrap_or_default());
            let lacks_evidence = matches!(standing, Standing::Unaccounted | Standing::NotRun(_));
            let candidates =
                if lacks_evidence { self.candidates(lab.as_deref()) } else { Vec::new() };
            items.push(Item::Criterion(CriterionResult {
                change: ChangeFolder::of(change),
                id,
                standing,
                candidates,
                is_required,
            }));
        }
        items
    }

    fn standing(&self, lab: Option<&mut Lab<'_>>, account: &Account) -> Standing {
        let find = |names: &[String]| -> BTreeSet<usize> {
            names.iter().flat_map(|name| self.names.find(name)).collect()
        };
        let mut found = find(&account.quoted);
        if found.is_empty() && account.reason_for_no_test.is_none() {
            found = find(&account.hints);
        }
        let with = |status: Status| -> Vec<usize> {
            found.iter().copied().filter(|&index| self.all[index].1.status == status).collect()
        };
        let names = |indices: Vec<usize>| {
            super::function_names(indices.into_iter().map(|index| self.all[index].1))
        };
        let (passed, skipped, failed) =
            (with(Status::Passed), with(Status::Skipped), with(Status::Failed));
        if !failed.is_empty() {
            Standing::Failed(names(failed))
        } else if !passed.is_empty() {
            // One case of a test may be for another system, but a whole test that is named must run.
            let ran = names(passed.clone());
            let idle: Vec<_> =
                names(skipped).into_iter().filter(|name| !ran.contains(name)).collect();
            if idle.is_empty() {
                Standing::Passed(self.evidence(lab, &passed))
            } else {
                Standing::Skipped(idle)
            }
        } else if let Some(reason) = &account.reason_for_no_test {
            Standing::NoTest(reason.clone())
        } else if !skipped.is_empty() {
            Standing::Skipped(names(skipped))
        } else if account.quoted.is_empty() {
            Standing::Unaccounted
        } else if lab.is_some_and(|lab| self.may_be_unlisted(lab, &account.quoted)) {
            Standing::Unlisted(account.quoted.clone())
        } else if self.checked.iter().all(|one| one.result.has_passed()) {
            Standing::NotRun(account.quoted.clone())
        } else {
            Standing::Unjudged(account.quoted.clone())
        }
    }

    /// Whether a suite that gives no results has a changed file with one of these names in it.
    fn may_be_unlisted(&self, lab: &Lab<'_>, names: &[String]) -> bool {
        let silent = self
            .checked
            .iter()
            .filter(|one| !one.result.run.has_results && super::lab::looks_like_a_suite(one.check));
        let own_names: Vec<_> = names
            .iter()
            .filter_map(|name| name.rsplit([':', '>', '#']).next())
            .map(str::trim)
            .collect();
        silent
            .flat_map(|one| lab.work.files_for(one.check))
            .any(|file| own_names.iter().any(|name| file.after.tests.contains(name)))
    }

    /// For each function among these passing tests, the best that one of its cases shows.
    fn evidence(&self, mut lab: Option<&mut Lab<'_>>, indices: &[usize]) -> Vec<Evidence> {
        let mut best: BTreeMap<&str, Need> = BTreeMap::new();
        for (position, one) in self.checked.iter().enumerate() {
            let own = indices
                .iter()
                .map(|&index| self.all[index])
                .filter(|(check, _)| *check == position);
            let tests: Vec<_> = own.map(|(_, test)| test).collect();
            let needs = match lab.as_deref_mut() {
                Some(lab) if !tests.is_empty() => {
                    lab.allow_for(one.result.duration);
                    need::of_tests(lab, one.check, &one.result.run, &tests)
                }
                _ => vec![Need::Unchanged; tests.len()],
            };
            for (test, mut need) in tests.into_iter().zip(needs) {
                if one.result.flaky.contains(&test.name) {
                    need = Need::Unknown("it is flaky".to_owned());
                }
                let so_far = best.entry(&test.name).or_insert_with(|| need.clone());
                *so_far = need.min(so_far.clone());
            }
        }
        best.into_iter().map(|(test, need)| Evidence { test: test.to_owned(), need }).collect()
    }

    /// The passing tests in the changed files. A suite that gives no results is one such test.
    fn changed(&self, lab: &Lab<'_>) -> Vec<usize> {
        let is_changed = |&(position, test): &(usize, &TestResult)| {
            let Checked { check, result } = &self.checked[position];
            if result.run.has_results {
                need::is_in_changed_file(lab.work, test)
            } else {
                super::lab::looks_like_a_suite(check) && lab.work.changes_tests(check)
            }
        };
        let indices = (0..self.all.len()).filter(|&index| {
            self.all[index].1.status == Status::Passed && is_changed(&self.all[index])
        });
        indices.take(MAX_CHANGED).collect()
    }

    /// What the agent could name: the new tests that ran, and the suites that give no results.
    fn candidates(&self, lab: Option<&Lab<'_>>) -> Vec<String> {
        let mut tests = Vec::new();
        if let Some(lab) = lab {
            tests.extend(self.changed(lab).into_iter().map(|index| self.all[index].1));
            tests.retain(|test| Body::if_changed(lab.work, test).is_some());
        }
        for Checked { check, result } in self.checked {
            if !result.run.has_results && super::lab::looks_like_a_suite(check) {
                tests.extend(&result.run.tests);
            }
        }
        super::function_names(tests)
    }

    /// For work with no criteria: the changed tests that need it, or else why one could not be tried.
    pub(super) fn judge_work(&self, lab: Option<&mut Lab<'_>>) -> Item {
        let changed = lab.as_deref().map_or_default(|lab| self.changed(lab));
        let mut evidence = self.evidence(lab, &changed);
        if evidence.iter().any(|one| one.need.is_proof()) {
            evidence.retain(|one| one.need.is_proof());
        } else {
            evidence.retain(|one| matches!(one.need, Need::Unknown(_)));
            evidence.truncate(1);
        }
        Item::Proof(evidence)
    }
}
