//! What a change's earlier verifications saw, where only the order of events shows a shortcut.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::criteria;
use crate::util::digest::ShortHash;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct History {
    /// Each criterion as it first stood once the work had begun, by its id.
    criteria: BTreeMap<String, String>,
    /// The tests that have failed, each with a hash of the source code that it last failed on.
    pub(crate) failures: BTreeMap<ShortHash, ShortHash>,
    /// Those that then passed with no change to the source code.
    pub(crate) fitted: BTreeSet<ShortHash>,
    /// A hash of the work that its review last did not approve.
    pub(crate) unapproved: Option<ShortHash>,
}

impl History {
    pub(crate) fn note_criteria(&mut self, spec: &str) {
        for criterion in criteria::read(spec) {
            self.criteria.entry(criterion.id).or_insert(criterion.text);
        }
    }

    /// The earlier criteria that `spec` no longer has in the same words, under whichever id.
    pub(crate) fn lost_criteria(&self, spec: &str) -> Vec<(&str, &str)> {
        let words = |text: &str| crate::util::text::words_of_name(text);
        let now: BTreeSet<_> =
            criteria::read(spec).iter().map(|criterion| words(&criterion.text)).collect();
        let lost = self.criteria.iter().filter(|(_, text)| !now.contains(&words(text)));
        lost.map(|(id, text)| (id.as_str(), text.as_str())).collect()
    }
}
