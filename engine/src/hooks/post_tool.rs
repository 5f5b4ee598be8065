//! After a call, and when the turn goes on without a new prompt. Nothing is refused here.

use super::context::Hook;
use super::conversation::Conversation;
use super::turn::{Opening, Turn};
use super::{decisions, delivery, settling, upgrade};
use crate::Result;
use crate::model::event::{CallInfo, Reply, Verdict};
use crate::state::activity::Action;

/// Closes the call's window: what changes from here on is not its doing.
pub(super) fn after_tool(
    hook: &Hook<'_>,
    CallInfo { id, is_in_background }: CallInfo,
) -> Result<Verdict> {
    let mut conversation = upgrade::open_conversation(hook)?;
    if conversation.turn.as_ref().is_some_and(Turn::has_run_commands) {
        settling::record(hook, &conversation, &Action::End { id, is_in_background })?;
    }
    deliver(hook, &mut conversation)
}

pub(super) fn notification(hook: &Hook<'_>) -> Result<Verdict> {
    let mut conversation = upgrade::open_conversation(hook)?;
    if let Some(turn) = &mut conversation.turn
        && turn.has_ended()
        && turn.opening == Opening::Prompt
    {
        turn.resume(hook.journal().now()?);
    }
    deliver(hook, &mut conversation)
}

/// The user has answered through the host's question tool.
pub(super) fn user_answered(hook: &Hook<'_>) -> Result<Verdict> {
    let mut conversation = upgrade::open_conversation(hook)?;
    hook.open_turn(&mut conversation)?;
    decisions::show_pending(hook, &mut conversation);
    decisions::mark_answerable(hook, &mut conversation, "");
    deliver(hook, &mut conversation)
}

/// A helper may have written the plan meanwhile, and its parent gets the plan's rules before it edits.
fn deliver(hook: &Hook<'_>, conversation: &mut Conversation) -> Result<Verdict> {
    let mut context = std::mem::take(&mut conversation.delivered().undelivered);
    context.extend(delivery::catch_up(hook, conversation));
    conversation.save()?;
    Ok(Reply::context(&context).into())
}
