//! Concerns: signs of a shortcut, which send the agent back once and then need the user's attention.
//! A review may waive one. That lifts the block, and never the headline.

use std::collections::BTreeMap;

use super::evidence::Silencing;
use super::input::Input;
use super::proof::names::Names;
use super::result::Item;
use crate::change::accounts::{self, Waiver};
use crate::model::artifact::Artifact;
use crate::model::test_result::{Status, TestResult};
use crate::project::config::Check;
use crate::util::paths::RelPath;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ConcernKind {
    /// An old test fails on the new code, and no longer can.
    Silenced(Silencing),
    /// An old test failed, and passed once only tests had changed.
    Fitted,
    /// What a check runs has changed, and the check as it was fails.
    Weakened,
    Secret,
}

#[derive(Debug)]
pub(super) struct Concern {
    kind: ConcernKind,
    /// What the receipt calls it.
    label: String,
    /// A waiver names this, or its file.
    subject: TestResult,
}

impl Concern {
    pub(super) fn of_test(kind: ConcernKind, test: TestResult) -> Self {
        Self { kind, label: test.name.clone(), subject: test }
    }

    pub(super) fn of_check(check: &Check, file: RelPath) -> Self {
        Self::of_file(ConcernKind::Weakened, file.to_string(), &check.name, file)
    }

    pub(super) fn of_secret(file: &RelPath, line: usize) -> Self {
        let label = format!("{file}:{line}");
        Self::of_file(ConcernKind::Secret, label.clone(), &label, file.clone())
    }

    fn of_file(kind: ConcernKind, label: String, name: &str, file: RelPath) -> Self {
        Self {
            kind,
            label,
            subject: TestResult { file: Some(file), ..TestResult::new("", name, Status::Failed) },
        }
    }
}

/// One item for all the concerns of a kind that have the same waiver, or none.
pub(super) fn items(input: &Input<'_>, concerns: &[Concern]) -> Vec<Item> {
    if concerns.is_empty() {
        return Vec::new();
    }
    let reviews = input.changes.iter().filter_map(|change| change.counted(Artifact::Review));
    let names = Names::new(concerns.iter().map(|concern| &concern.subject).collect());
    let mut reasons = BTreeMap::new();
    for Waiver { subjects, reason } in reviews.flat_map(accounts::waivers) {
        for subject in &subjects {
            let file = Some(RelPath::new(subject.trim_start_matches("./")));
            let in_file = (0..concerns.len()).filter(|&index| concerns[index].subject.file == file);
            reasons.extend(in_file.chain(names.find(subject)).map(|index| (index, reason.clone())));
        }
    }
    let mut groups: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for (index, concern) in concerns.iter().enumerate() {
        groups
            .entry((reasons.remove(&index), concern.kind))
            .or_default()
            .push(concern.label.clone());
    }
    let item = |((waiver, kind), mut subjects): (_, Vec<String>)| {
        subjects.sort();
        subjects.dedup();
        Item::Concern { kind, subjects, waiver }
    };
    groups.into_iter().map(item).collect()
}
