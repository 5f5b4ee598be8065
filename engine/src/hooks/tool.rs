//! Calls that are never refused, but that tell Paqad something and can carry rules to the agent.

use std::path::Path;

use super::Hook;
use crate::Result;
use crate::change::ChangeId;
use crate::event::{Reply, Verdict};
use crate::state::Doc;
use crate::state::conversation::Conversation;

/// The most changes that are watched at once. Each costs every later call of the turn a look.
const MAX_WATCHED: usize = 4;

/// A command that spells out a change's folder may be about to write there. If the artifacts have
/// changed by the next call, the change is this conversation's.
pub(super) fn shell(hook: &Hook<'_>, command: &str, folder: &Path) -> Result<Verdict> {
    let mut conversation = hook.conversation()?;
    hook.writing_turn(&mut conversation)?;
    let verdict = catch_up(hook, &mut conversation)?;
    for id in ChangeId::mentioned(command, folder, hook.project).take(MAX_WATCHED) {
        conversation.watched.retain(|watch| watch.id != id);
        let mut change = hook.open_change(id)?;
        change.progress.save()?;
        conversation.watched.push(change.watch(hook.caller));
    }
    let surplus = conversation.watched.len().saturating_sub(MAX_WATCHED);
    conversation.watched.drain(..surplus);
    conversation.save()?;
    Ok(verdict)
}

pub(super) fn opaque(hook: &Hook<'_>) -> Result<Verdict> {
    let mut conversation = hook.conversation()?;
    hook.writing_turn(&mut conversation)?;
    catch_up(hook, &mut conversation)
}

/// A helper may have written the plan. Its parent gets the plan's rules before it edits.
pub(super) fn after_wait(hook: &Hook<'_>) -> Result<Verdict> {
    catch_up(hook, &mut hook.conversation()?)
}

fn catch_up(hook: &Hook<'_>, conversation: &mut Doc<Conversation>) -> Result<Verdict> {
    let change = hook.change(conversation)?;
    let rules = hook.brief(conversation, change.as_ref().map(|change| &change.texts))?;
    conversation.save()?;
    Ok(Reply::context(rules.as_slice()).into())
}
