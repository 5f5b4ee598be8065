//! Calls that are never refused, but that tell Paqad something and can carry rules to the agent.

use std::path::Path;

use super::{Hook, prompt};
use crate::Result;
use crate::change::ChangeId;
use crate::hooks::conversation::{Conversation, Opening};
use crate::model::event::{Reply, Verdict};

/// The most changes that are watched at once. Each costs every later call of the turn a look.
const MAX_WATCHED: usize = 4;

/// A call whose effects cannot be seen, with its command line if it has one.
pub(super) fn opaque(hook: &Hook<'_>, command: Option<(&str, &Path)>) -> Result<Verdict> {
    let mut conversation = hook.conversation()?;
    hook.turn(&mut conversation)?;
    hook.pending(&mut conversation)?;
    let verdict = catch_up(hook, &mut conversation)?;
    unseen(hook, &mut conversation, command)?;
    conversation.save()?;
    Ok(verdict)
}

/// Notes that anything may be written from here on.
///
/// A command that spells out a change's folder may be about to write there. If the artifacts have
/// changed by the next call, the change is this conversation's.
pub(super) fn unseen(
    hook: &Hook<'_>,
    conversation: &mut Conversation,
    command: Option<(&str, &Path)>,
) -> Result<()> {
    let turn = hook.turn(conversation)?;
    (turn.could_write, turn.ran_unseen, turn.ended) = (true, true, false);
    if conversation.change.is_some() {
        conversation.edits.add_unseen();
    }
    for id in command
        .into_iter()
        .flat_map(|(line, folder)| ChangeId::mentioned(line, folder, hook.project))
        .take(MAX_WATCHED)
    {
        conversation.watched.retain(|watch| watch.id != id);
        let mut change = hook.open_change(id)?;
        change.progress.save()?;
        conversation.watched.push(change.watch(hook.caller));
    }
    let surplus = conversation.watched.len().saturating_sub(MAX_WATCHED);
    conversation.watched.drain(..surplus);
    Ok(())
}

/// After a call, or when the turn goes on without a word from the user. A helper may have written the
/// plan meanwhile, and its parent gets the plan's rules before it edits.
pub(super) fn afterwards(hook: &Hook<'_>) -> Result<Verdict> {
    let mut conversation = hook.conversation()?;
    if conversation.turn.as_ref().is_some_and(|turn| turn.ended && turn.opening == Opening::Prompt)
    {
        prompt::resume(hook, &mut conversation)?;
    }
    let mut context = std::mem::take(&mut conversation.delivered().undelivered);
    context.extend(catch_up(hook, &mut conversation)?.reply.into_context());
    conversation.save()?;
    Ok(Reply::context(&context).into())
}

/// The user has answered through the host's question tool.
pub(super) fn user_answered(hook: &Hook<'_>) -> Result<Verdict> {
    let mut conversation = hook.conversation()?;
    hook.turn(&mut conversation)?;
    hook.show_pending(&mut conversation)?;
    hook.mark_decisions_answerable(&mut conversation, "")?;
    let verdict = catch_up(hook, &mut conversation)?;
    conversation.save()?;
    Ok(verdict)
}

/// Records what has been written since the last call, and gives the rules that are now due.
pub(super) fn catch_up(hook: &Hook<'_>, conversation: &mut Conversation) -> Result<Verdict> {
    let change = hook.change(conversation)?;
    let rules =
        hook.deliver_plan_rules(conversation, change.as_ref().map(|change| &change.texts))?;
    Ok(Reply::context(rules.as_slice()).into())
}
