//! An agent starts, resumes, or has had its history compacted.

use super::context::Hook;
use super::conversation::DeliveredContext;
use super::{delivery, upgrade};
use crate::Result;
use crate::model::event::{History, Reply, Verdict};

pub(super) fn start(hook: &Hook<'_>, history: History) -> Result<Verdict> {
    let mut conversation = upgrade::open_conversation(hook)?;
    if history == History::Empty {
        *conversation.delivered() = DeliveredContext::default();
    }
    let mut context = vec![delivery::framework(hook, &mut conversation)];

    // Otherwise the prompt comes next, and says this.
    if history == History::Empty && conversation.turn.as_ref().is_some_and(|turn| !turn.has_ended())
    {
        context.extend(delivery::bring_up_to_date(hook, &mut conversation));
    }
    conversation.save()?;

    let running = hook.setup.version;
    let mut notice = None;
    if hook.caller.subagent.is_none()
        && let Some(minimum) = hook.settings.unmet_minimum(running)
    {
        notice = Some(format!(
            "This project needs Paqad {minimum} or newer, and this is {running}. Run `paqad self update`."
        ));
    }
    Ok(Verdict { reply: Reply::context(&context), notice })
}
