//! A shell command: Paqad's own commands, the Codex policy, and the files that it visibly writes.

use std::path::Path;

use super::pre_edit::{self, Source};
use super::{Hook, places, post_tool};
use crate::change::decision::Decision;
use crate::gates::edit::Gate;
use crate::gates::paqad_command::PaqadCommand;
use crate::gates::{codex_flags, messages};
use crate::hooks::conversation::Conversation;
use crate::model::event::{Reply, Verdict};
use crate::project::settings::Mode;
use crate::shell::Dialect;
use crate::state::faults;
use crate::state::ledger::Entry;
use crate::{Result, shell};

const ONLY_THE_USER: &str =
    "Only the user can answer a decision, and they have not spoken since it was raised.";

pub(super) fn command(
    hook: &Hook<'_>,
    line: &str,
    folder: &Path,
    dialect: Dialect,
) -> Result<Verdict> {
    let environment = hook.setup.environment;
    let read = match dialect {
        Dialect::Bash => shell::read,
        Dialect::PowerShell => shell::read_powershell,
    };
    let reading = match read(line, folder, &environment.home) {
        Ok(reading) => reading,
        Err(gave_up) => {
            faults::record(&hook.store, &gave_up.to_string())?;
            return post_tool::opaque(hook, Some((line, folder)));
        }
    };
    let writes = reading.writes();
    let files = places::locate(hook.project, &writes);
    let elsewhere = places::elsewhere(hook, &files, Source::Command)?;
    if elsewhere.refuses() {
        return Ok(elsewhere);
    }

    let mut conversation = hook.conversation()?;
    let mode = hook.turn(&mut conversation)?.modes.codex;
    let pending = hook.pending(&mut conversation)?;
    let own: Vec<_> = reading.invocations.iter().filter_map(PaqadCommand::of).collect();
    let overrides = match mode {
        Mode::Off => Vec::new(),
        Mode::Warn | Mode::Strict => codex_flags::overrides(&reading, &environment.codex_home),
    };
    let objection = codex_flags::refusal(&overrides);
    let refusal = own_command_refusal(hook, &conversation, &own, &pending)
        .map(|reason| (Gate::Protection, reason))
        .or_else(|| Some((Gate::CodexPolicy, objection.clone().filter(|_| mode == Mode::Strict)?)));
    if let Some((gate, reason)) = refusal.filter(|_| !conversation.lost) {
        hook.record(conversation.change.as_ref(), Entry::Refusal { gate })?;
        conversation.save()?;
        return Ok(Reply::Refuse(format!("{}. {reason}\n", Source::Command.refused())).into());
    }

    let mut verdict = if files.is_empty() {
        post_tool::catch_up(hook, &mut conversation)?
    } else {
        pre_edit::judge(hook, &mut conversation, &files, pending, Source::Command)?.and(elsewhere)
    };
    if let Reply::Refuse(reason) = &mut verdict.reply {
        if own.iter().any(|command| matches!(command, PaqadCommand::Resolves(_))) {
            reason.push_str("If the user has answered, first run `decision resolve` by itself.\n");
        }
    } else {
        for found in overrides.into_iter().filter(|found| found.is_opted_out) {
            let entry = Entry::CodexOverride { selector: found.selector };
            hook.record(conversation.change.as_ref(), entry)?;
        }
        if let Some(reason) = objection {
            verdict = verdict.and(messages::warning(&[Gate::CodexPolicy], &[reason]));
        }
        if !reading.only_reads(hook.project) {
            post_tool::unseen(hook, &mut conversation, Some((line, folder)))?;
        }
    }
    conversation.save()?;
    Ok(verdict)
}

fn own_command_refusal(
    hook: &Hook<'_>,
    conversation: &Conversation,
    own: &[PaqadCommand],
    pending: &[Decision],
) -> Option<String> {
    let may_configure = conversation.turn.as_ref().is_some_and(|turn| turn.directives.configure);
    own.iter().find_map(|command| match command {
        PaqadCommand::Hook => {
            Some("Only the host calls `paqad hook`. Go on without it.".to_owned())
        }
        PaqadCommand::Reconfigures(name) if !may_configure => {
            Some(messages::users_alone(&format!("`{name}` is the user's to run.")))
        }
        PaqadCommand::Reconfigures(_) | PaqadCommand::Raises => None,
        PaqadCommand::Resolves(id) => {
            let mut unanswered = pending.to_vec();
            unanswered.retain(|decision| {
                id.as_ref().is_none_or(|id| decision.id.eq_ignore_ascii_case(id))
                    && !conversation.answerable.contains(&decision.id)
            });
            let is_its_own = id.is_none() && own.contains(&PaqadCommand::Raises);
            (is_its_own || !unanswered.is_empty())
                .then(|| format!("{ONLY_THE_USER}\n{}", hook.messages().pending(&unanswered)))
        }
    })
}
