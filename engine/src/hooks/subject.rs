//! Which change an edit is part of, and what that change's record learns from it.

use super::Hook;
use super::pre_edit::Target;
use crate::Result;
use crate::change::artifact::Artifact;
use crate::change::{Change, ChangeId, Texts};
use crate::hooks::conversation::Conversation;
use crate::model::edit::Operation;
use crate::util::paths::RelPath;

/// The change that the edit belongs to: the last one that it writes in, or else the conversation's.
pub(super) struct Subject<'a> {
    pub(super) change: Option<Change<'a>>,
    /// Its artifacts as the edit would leave them.
    pub(super) texts: Texts,
    /// The artifacts that the edit writes, if it writes in the change's folder at all.
    written: Option<Vec<Artifact>>,
}

impl<'a> Subject<'a> {
    pub(super) fn find(
        hook: &'a Hook<'_>,
        conversation: &mut Conversation,
        targets: &[Target<'_>],
    ) -> Result<Self> {
        let in_changes: Vec<_> = targets
            .iter()
            .filter_map(|target| Some((ChangeId::of(&target.path)?, target.edit)))
            .collect();
        let written_to = in_changes
            .iter()
            .rfind(|(_, edit)| edit.operation != Operation::Delete)
            .map(|((id, _), _)| id);
        let mut change = hook.change(conversation)?;
        if let Some(id) = written_to.filter(|&id| Some(id) != conversation.change.as_ref()) {
            // Two locks of this kind at once could deadlock with another conversation.
            drop(change);
            change = Some(hook.open_change(id.clone())?);
        }
        let mut texts = change.as_ref().map(|change| change.texts.clone()).unwrap_or_default();
        let mut written = Vec::new();
        for ((id, artifact), edit) in &in_changes {
            if let Some(artifact) =
                artifact.filter(|_| change.as_ref().is_some_and(|change| change.id == *id))
            {
                texts.anticipate(artifact, edit);
                written.push(artifact);
            }
        }
        Ok(Self { change, texts, written: written_to.map(|_| written) })
    }

    /// Remembers an edit that goes ahead.
    pub(super) fn note(
        &mut self,
        hook: &Hook<'_>,
        conversation: &mut Conversation,
        targets: &[Target<'_>],
        features: &[&RelPath],
    ) -> Result<()> {
        for target in targets {
            conversation.edits.add(&target.path);
        }
        let Some(change) = &mut self.change else { return Ok(()) };
        if let Some(written) = &self.written {
            change.claim(hook.caller, written.iter().copied())?;
            conversation.change = Some(change.id.clone());
        }
        if !features.is_empty() {
            change.note_edit(
                features,
                self.written.iter().flatten().any(|&artifact| artifact == Artifact::Review),
            );
        }
        change.progress.save()
    }
}
