//! The last receipt, kept for `paqad status`.

use std::collections::BTreeMap;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::receipt::Receipt;
use crate::Result;
use crate::git::diff;
use crate::model::commit::Commit;
use crate::project::Project;
use crate::project::classify::{Classifier, Kind, Origin};
use crate::state::{Document, Store};
use crate::util::digest::ShortHash;
use crate::util::files;
use crate::util::paths::RelPath;
use crate::verify::Grade;
use crate::work::Snapshot;

const FILE: &str = "receipt.json";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct LastReceipt {
    /// With only the headlines and grades that format 1 has, for Paqad 0.1.0 after a rollback.
    receipt: Option<Receipt>,
    /// The true one, where that differs.
    exact: Option<Receipt>,
    /// The tree that it is about.
    head: Option<Commit>,
    dirty: Option<BTreeMap<RelPath, ShortHash>>,
    finished: Option<SystemTime>,
    pub(super) checks_passed: bool,
    /// Why a later turn's work was not verified.
    pub(super) unverified: Option<String>,
}

impl Document for LastReceipt {
    const FORMAT: u32 = 1;
}

impl LastReceipt {
    /// One that cannot be read is none, and the next replaces it.
    pub(super) fn read(store: &Store) -> Self {
        store.read(FILE).ok().flatten().unwrap_or_default()
    }

    pub(crate) fn save(
        store: &Store,
        receipt: &Receipt,
        snapshot: &Snapshot,
        checks_passed: bool,
    ) -> Result<()> {
        let mut stored = receipt.clone();
        stored.outcome = stored.outcome.in_format_1();
        let mut exact = None;
        for line in stored.items.iter_mut().filter(|line| line.grade == Grade::Unproven) {
            line.grade = Grade::Inconclusive;
            exact = Some(receipt.clone());
        }
        let content = |path: &RelPath| Some((path.clone(), snapshot.content(path)?));
        let last = Self {
            receipt: Some(stored),
            exact,
            head: snapshot.head.clone(),
            dirty: Some(snapshot.dirty().filter_map(content).collect()),
            finished: Some(SystemTime::now()),
            checks_passed,
            unverified: None,
        };
        store.update(FILE, |stored| *stored = last)
    }

    /// Notes that a turn has left work of the agent's without a receipt.
    pub(crate) fn note_unverified(store: &Store, reason: &str) -> Result<()> {
        store.update(FILE, |last: &mut Self| last.unverified = Some(reason.to_owned()))
    }

    pub(super) fn receipt(&self) -> Option<&Receipt> {
        self.exact.as_ref().or(self.receipt.as_ref())
    }

    /// Whether the work tree still has the content that the receipt is about, committed since or not.
    pub(super) fn is_current(
        &self,
        project: &Project,
        now: &Snapshot,
        classifier: Classifier<'_>,
    ) -> bool {
        let Some(dirty) = &self.dirty else { return false };
        let mut moved = BTreeMap::new();
        if now.head != self.head {
            let Some(head) = &now.head else { return false };
            let Ok(between) = diff::between(&project.root, self.head.as_ref(), head) else {
                return false;
            };
            moved = between;
        }
        let is_as_verified = |path: &RelPath| {
            let origin = if now.is_untracked(path) { Origin::ByProduct } else { Origin::Tracked };
            let kind = classifier.kind(path, origin);
            // The checks themselves may have written it.
            let is_from_the_run = || {
                (kind != Kind::Feature || dirty.contains_key(path))
                    && files::changed(&project.root.join(path))
                        .is_some_and(|time| Some(time) <= self.finished)
            };
            kind == Kind::Free
                || dirty.get(path) == Some(&now.content_now(&project.root, path))
                || is_from_the_run()
        };
        now.dirty().chain(dirty.keys()).chain(moved.keys()).all(is_as_verified)
    }
}
