//! Answers one event: gathers the facts, asks the gates, and keeps the record.
//!
//! There is a module for each event. `docs/architecture.md` follows a turn through them.

mod case;
mod context;
mod conversation;
mod decisions;
mod delivery;
mod edited_change;
mod filing;
mod notes;
mod places;
mod post_tool;
mod pre_edit;
mod pre_shell;
mod pre_tool;
mod prompt;
mod prune;
mod session_start;
mod settling;
mod stop;
mod tampering;
mod turn;
mod upgrade;
mod verdict;
mod worktree;

use context::Hook;
pub use context::Setup;
use conversation::Record;

use crate::Result;
use crate::model::event::{Event, EventKind, Verdict};
use crate::project::Project;
use crate::report::{KEEP_WORKING, LastReceipt};
use crate::state::pointers::Pointers;

/// The verdict on an event in `project`. On an error the caller must let the work go on.
pub fn answer(project: &Project, event: Event, setup: Setup<'_>) -> Result<Verdict> {
    let Event { caller, folder, kind } = event;
    let hook = &Hook::new(project, &caller, setup);
    // Switching Paqad off takes effect at once only if the agent cannot have done it.
    let is_users_prompt = caller.subagent.is_none()
        && matches!(&kind, EventKind::Prompt(text) if !text.contains(KEEP_WORKING));
    if !hook.is_enabled() && (is_users_prompt || !hook.was_switched_off_unseen()) {
        log::debug!("Paqad is off in {}", project.root.display());
        let is_stop = matches!(kind, EventKind::Stop(_));
        if is_stop || is_users_prompt {
            stop::while_disabled(hook, is_stop)?;
        }
        return Ok(Verdict::default());
    }
    match kind {
        EventKind::Start(history) => session_start::start(hook, history),
        EventKind::Prompt(_) if caller.subagent.is_some() => prompt::subagent_task(hook),
        EventKind::Prompt(text) => prompt::prompt(hook, &text, &folder),
        EventKind::BeforeTool(call, info) => Ok(pre_tool::before_tool(hook, call, info, &folder)),
        EventKind::AfterTool(info) => post_tool::after_tool(hook, info),
        EventKind::Notification => post_tool::notification(hook),
        EventKind::UserAnswered => post_tool::user_answered(hook),
        EventKind::Stop(end) if end.is_waiting => stop::pause(hook, &end.message),
        EventKind::Stop(end) => stop::stop(hook, &end),
        EventKind::SubagentStop(message) => stop::subagent_stop(hook, &message),
    }
}

/// Notes for `paqad status` that a fault has kept a turn from being verified, if that can be written.
pub fn note_unverified(project: &Project, reason: &str) {
    _ = LastReceipt::note_unverified(&project.store(), reason);
}

/// Whether the conversation that last had a prompt may have written since, and has not ended its turn.
pub fn has_unfinished_turn(project: &Project) -> bool {
    let store = project.store();
    let latest = Pointers::read(&store).unwrap_or_default().conversation;
    let turn = latest.and_then(|conversation| Record::read(&store, conversation)?.turn);
    turn.is_some_and(|turn| turn.could_write() && !turn.has_ended())
}
