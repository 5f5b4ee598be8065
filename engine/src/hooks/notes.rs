//! What the user is told of changed files that no receipt is about.

use std::collections::BTreeMap;

use super::context::Hook;
use super::conversation::Conversation;
use super::settling::Settled;
use crate::project::classify::Origin;
use crate::report::{self, LastReceipt};
use crate::util::text;
use crate::verify::Scope;
use crate::work::Remark;

/// What the user is told besides any receipt.
#[derive(Debug, Default)]
pub(super) struct Notes {
    /// Why work that is or may be the agent's was not verified.
    pub(super) unverified: Vec<String>,
    /// What changed meanwhile that is not the agent's.
    others: Vec<String>,
}

impl Notes {
    pub(super) fn add_remarks(&mut self, place: &mut Settled<'_>, scope: Scope<'_>) {
        let tracker = &mut *place.tracker;
        let classifier = scope.policy.classifier(scope.host_folders);
        tracker.remarks.retain(|path, _| {
            let origin = if tracker.snapshot.is_untracked(path) {
                Origin::ByProduct
            } else {
                Origin::Authored
            };
            scope.is_work(path, classifier.kind(path, origin))
        });
        let (others, own): (BTreeMap<_, _>, _) = tracker
            .remarks
            .clone()
            .into_iter()
            .partition(|(_, remark)| *remark == Remark::NotByAgent);
        self.unverified.extend(report::remarks(&own, place.hook.messages()));
        self.others.extend(report::remarks(&others, place.hook.messages()));
    }

    /// With a record lost, that no work was found does not show that there is none.
    pub(super) fn add_lost_turn(
        &mut self,
        place: &Settled<'_>,
        conversation: &Conversation,
        scope: Scope<'_>,
    ) {
        if !conversation.lost {
            return;
        }
        let mut dirty = place.tracker.snapshot.uncommitted(&scope.project.root);
        dirty.retain(|path, file| scope.is_work(path, scope.kind(path, file)));
        if !dirty.is_empty() {
            self.unverified.push(format!(
                "Paqad: this turn is not verified, because Paqad has no sound record of it. `paqad verify` checks {}.",
                text::some_of(dirty.keys())
            ));
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.unverified.is_empty() && self.others.is_empty()
    }

    /// The lines for the user. `paqad status` learns of those about unverified work.
    pub(super) fn publish(self, home: &Hook<'_>) -> Vec<String> {
        if let Some(reason) = self.unverified.first() {
            home.or_log(LastReceipt::note_unverified(
                &home.store,
                reason.trim_start_matches("Paqad: "),
            ));
        }
        [self.unverified, self.others].concat()
    }
}
