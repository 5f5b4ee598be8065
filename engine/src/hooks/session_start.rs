//! An agent starts, resumes, or has had its history compacted.

use super::Hook;
use crate::Result;
use crate::hooks::conversation::DeliveredContext;
use crate::model::event::{History, Reply, Verdict};

pub(super) fn start(hook: &Hook<'_>, history: History) -> Result<Verdict> {
    let mut conversation = hook.conversation()?;
    if history == History::Empty {
        *conversation.delivered() = DeliveredContext::default();
    }
    let mut context = vec![hook.deliver_framework(&mut conversation)];

    // Otherwise the prompt comes next, and says this.
    if history == History::Empty && conversation.turn.as_ref().is_some_and(|turn| !turn.ended) {
        context.extend(hook.bring_up_to_date(&mut conversation)?);
    }
    conversation.save()?;

    let running = hook.setup.version;
    let notice = hook.settings.unmet_minimum(running).filter(|_| hook.caller.subagent.is_none());
    let notice = notice.map(|minimum| {
        format!(
            "This project needs Paqad {minimum} or newer, and this is {running}. Run `paqad self update`."
        )
    });
    Ok(Verdict { reply: Reply::context(&context), notice })
}
