//! The decisions, as one conversation sees them.

use std::collections::BTreeSet;

use super::Hook;
use crate::Result;
use crate::change::decision::{Decision, Decisions};
use crate::hooks::conversation::{Conversation, Record};
use crate::state::pointers::Pointers;
use crate::util::paths::RelPath;

impl Hook<'_> {
    /// Makes this conversation's folder known to the others, and gives all such folders.
    pub(super) fn share_folders(&self) -> Result<BTreeSet<RelPath>> {
        Pointers::update(&self.store, |pointers| {
            pointers.folders.extend(self.workdir().descent());
            pointers.folders.clone()
        })
    }

    fn decisions(&self, conversation: &Conversation) -> Result<Decisions<'_>> {
        let folders = conversation
            .turn
            .as_ref()
            .map_or_else(|| self.share_folders(), |turn| Ok(turn.folders.clone()))?;
        Ok(Decisions::among(self.project, self.setup.workdir, folders))
    }

    /// The pending decisions. It must be asked before a call is noted, which has not run yet.
    pub(super) fn pending(&self, conversation: &mut Conversation) -> Result<Vec<Decision>> {
        let pending = self.decisions(conversation)?.review(
            conversation.turn.as_ref().is_some_and(|turn| turn.ran_unseen && !turn.ended),
        )?;
        let Record { shown, answerable, .. } = &mut **conversation;
        for ids in [shown, answerable] {
            ids.retain(|id| pending.iter().any(|decision| decision.id == *id));
        }
        Ok(pending)
    }

    /// The same, for the user or the agent to see.
    pub(super) fn show_pending(&self, conversation: &mut Conversation) -> Result<Vec<Decision>> {
        let pending = self.pending(conversation)?;
        conversation.shown.extend(pending.iter().map(|decision| decision.id.clone()));
        Ok(pending)
    }

    /// The user has spoken, so the agent may pass on their answer to what was shown here, or what they name.
    pub(super) fn mark_decisions_answerable(
        &self,
        conversation: &mut Conversation,
        words: &str,
    ) -> Result<()> {
        let named = self
            .pending(conversation)?
            .into_iter()
            .map(|decision| decision.id)
            .filter(|id| words.contains(id));
        let shown = conversation.shown.clone();
        conversation.answerable.extend(named.chain(shown));
        if conversation.answerable.is_empty() {
            Ok(())
        } else {
            self.decisions(conversation)?.allow_resolving(&conversation.answerable)
        }
    }
}
