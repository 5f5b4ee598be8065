//! Files a turn's work under the change that it belongs to.

use super::Hook;
use crate::change::{Change, ChangeId, ChangedFiles};
use crate::hooks::conversation::Conversation;
use crate::project::classify::{Classifier, Kind};
use crate::state::Doc;
use crate::work::{ChangeSet, Tree};
use crate::{Result, work};

/// Adds the work to the conversation's change. A change that a command made unseen becomes that.
pub(super) fn attribute(
    hook: &Hook<'_>,
    conversation: &mut Conversation,
    classifier: Classifier<'_>,
    work: &ChangeSet,
    now: &Tree,
) -> Result<()> {
    let change = match hook.change(conversation)? {
        Some(change) => Some(change),
        None => adopt(hook, work)?,
    };
    let Some(change) = change.filter(|_| !work.is_empty()) else { return Ok(()) };
    conversation.change = Some(change.id.clone());
    let mut footprint: Doc<ChangedFiles> = hook.store.open(&ChangedFiles::file_name(&change.id))?;
    conversation.lost |= footprint.was_lost();
    let mut features = work.clone();
    features.retain(|path, trace| !trace.is_chore && classifier.kind(path) == Kind::Feature);
    if let Some(trace) = features.values().next().filter(|_| !footprint.developed) {
        (footprint.developed, footprint.base) = (true, trace.base.clone());
    }
    if !features.is_empty() {
        footprint.is_quick = conversation.turn.as_ref().is_some_and(|turn| turn.directives.quick);
    }
    work::carry_over(&footprint.features, &mut features, hook.project, now);
    footprint.features = features;
    footprint.docs |= work.keys().any(|path| classifier.kind(path) == Kind::Docs);
    footprint.save()
}

/// A change in the turn's work that no conversation has claimed or mentioned.
fn adopt<'a>(hook: &'a Hook<'_>, work: &ChangeSet) -> Result<Option<Change<'a>>> {
    let written: Vec<_> = work.keys().filter_map(ChangeId::of).collect();
    for (id, _) in &written {
        let mut change = hook.open_change(id.clone())?;
        if change.progress.is_new() {
            change.claim(
                hook.caller,
                written
                    .iter()
                    .filter(|(other, _)| other == id)
                    .filter_map(|(_, artifact)| *artifact),
            )?;
            change.observe(hook.caller)?;
            return Ok(Some(change));
        }
    }
    Ok(None)
}
