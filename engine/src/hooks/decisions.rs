//! The decisions, as one conversation sees them.

use super::context::Hook;
use super::conversation::Conversation;
use super::places;
use crate::change::decision::{Decision, Decisions};
use crate::state::pointers::Pointers;

fn decisions<'a>(hook: &'a Hook<'_>, conversation: &Conversation) -> Decisions<'a> {
    let folders = match hook.place(conversation) {
        Some(place) => place.folders.clone(),
        None => Pointers::read(&hook.store).unwrap_or_default().folders,
    };
    Decisions::among(&hook.project, hook.setup.workdir, folders)
}

/// This project's pending decisions. It must be asked before a call is noted, which has not run yet.
pub(super) fn pending_here(hook: &Hook<'_>, conversation: &Conversation) -> Vec<Decision> {
    let by_agent =
        conversation.turn.as_ref().is_some_and(|turn| turn.has_run_commands() && !turn.has_ended());
    hook.or_log(decisions(hook, conversation).review(by_agent))
}

/// Those of all the places where the conversation works.
pub(super) fn pending(home: &Hook<'_>, conversation: &mut Conversation) -> Vec<Decision> {
    let mut pending = pending_here(home, conversation);
    for hook in places::visited(home, conversation) {
        pending.extend(pending_here(&hook, conversation));
    }
    let is_pending = |id: &String| pending.iter().any(|decision| decision.id == *id);
    conversation.shown.retain(is_pending);
    conversation.answerable.retain(is_pending);
    pending
}

/// The same, for the user or the agent to see.
pub(super) fn show_pending(home: &Hook<'_>, conversation: &mut Conversation) -> Vec<Decision> {
    let pending = pending(home, conversation);
    conversation.shown.extend(pending.iter().map(|decision| decision.id.clone()));
    pending
}

/// The user has spoken, so the agent may pass on their answer to what was shown here, or what they name.
pub(super) fn mark_answerable(home: &Hook<'_>, conversation: &mut Conversation, words: &str) {
    let mut ids = conversation.shown.clone();
    ids.extend(
        pending(home, conversation)
            .into_iter()
            .map(|decision| decision.id)
            .filter(|id| words.contains(id)),
    );
    conversation.answerable.extend(ids);
    if conversation.answerable.is_empty() {
        return;
    }
    for hook in places::visited(home, conversation).iter().chain([home]) {
        hook.or_log(decisions(hook, conversation).allow_resolving(&conversation.answerable));
    }
}
