//! A shell command: Paqad's own commands, the Codex policy, and the files that it visibly writes.

use std::path::Path;

use super::edit::{self, Source};
use super::{Hook, tool};
use crate::decision::Decision;
use crate::event::{Reply, Verdict};
use crate::gates::Gate;
use crate::protection::OwnCommand;
use crate::settings::Mode;
use crate::state::conversation::Conversation;
use crate::state::faults;
use crate::state::ledger::Entry;
use crate::{Result, codex_policy, messages, shell};

pub(super) fn command(
    hook: &Hook<'_>,
    line: &str,
    folder: &Path,
    is_posix: bool,
) -> Result<Verdict> {
    let read = if is_posix { shell::read } else { shell::read_powershell };
    let reading = match read(line, folder, &hook.setup.surroundings.home) {
        Ok(reading) => reading,
        Err(gave_up) => {
            faults::record(&hook.store, &gave_up.to_string())?;
            return tool::opaque(hook, Some((line, folder)));
        }
    };
    let mut conversation = hook.conversation()?;
    let turn = hook.turn(&mut conversation)?.clone();
    let own: Vec<_> = reading.invocations.iter().filter_map(OwnCommand::of).collect();
    let writes = reading.writes();
    // The edit gates look at the decisions themselves.
    let pending = if writes.is_empty() || !own.is_empty() {
        hook.pending(&mut conversation)?
    } else {
        Vec::new()
    };
    let overrides = if turn.modes.codex == Mode::Off {
        Vec::new()
    } else {
        codex_policy::overrides(&reading, &hook.setup.surroundings.codex_home)
    };
    let policy_objection = codex_policy::refusal(&overrides);

    let refusal =
        own_command_refusal(hook, &conversation, turn.directives.configure, &own, &pending)
            .map(|reason| (Gate::Protection, reason));
    let refusal = refusal.or_else(|| {
        Some((
            Gate::CodexPolicy,
            policy_objection.clone().filter(|_| turn.modes.codex == Mode::Strict)?,
        ))
    });
    if let Some((gate, reason)) = refusal.filter(|_| !conversation.lost) {
        hook.record(conversation.change.as_ref(), Entry::Refusal { gate })?;
        conversation.save()?;
        return Ok(Reply::Refuse(format!(
            "Paqad refused this command; none of it was run. {reason}\n"
        ))
        .into());
    }

    let mut verdict;
    if writes.is_empty() {
        verdict = tool::catch_up(hook, &mut conversation)?;
    } else {
        conversation.save()?;
        drop(conversation);
        verdict = edit::anywhere(hook, &writes, Source::Command)?;
        if let Reply::Refuse(reason) = &mut verdict.reply {
            if own.iter().any(|command| matches!(command, OwnCommand::Resolves(_))) {
                reason.push_str(
                    "If the user has answered, first run `decision resolve` by itself.\n",
                );
            }
            return Ok(verdict);
        }
        conversation = hook.conversation()?;
    }
    for found in overrides.into_iter().filter(|found| found.is_opted_out) {
        hook.record(
            conversation.change.as_ref(),
            Entry::CodexOverride { selector: found.selector },
        )?;
    }
    if let Some(reason) = policy_objection {
        verdict = verdict.and(messages::warning(&[Gate::CodexPolicy], &[reason]));
    }
    if !reading.only_reads(&hook.project.root) {
        tool::unseen(hook, &mut conversation, Some((line, folder)))?;
    }
    Ok(verdict)
}

fn own_command_refusal(
    hook: &Hook<'_>,
    conversation: &Conversation,
    may_configure: bool,
    own: &[OwnCommand],
    pending: &[Decision],
) -> Option<String> {
    own.iter().find_map(|command| match command {
        OwnCommand::Hook => Some("Only the host calls `paqad hook`.".to_owned()),
        OwnCommand::Reconfigures(name) => (!may_configure).then(|| messages::users_alone(&format!("`{name}` is the user's to run."))),
        OwnCommand::Raises => None,
        OwnCommand::Resolves(id) => {
            let is_meant = |decision: &&Decision| id.as_ref().is_none_or(|id| decision.id.eq_ignore_ascii_case(id));
            let unanswered: Vec<_> = pending.iter().filter(is_meant).filter(|decision| !conversation.answerable.contains(&decision.id)).cloned().collect();
            let is_its_own = id.is_none() && own.contains(&OwnCommand::Raises);
            (is_its_own || !unanswered.is_empty()).then(|| format!("Only the user can answer a decision, and they have not spoken since it was raised.\n{}", hook.voice().pending(&unanswered)))
        }
    })
}
