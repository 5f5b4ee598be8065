//! What a command line runs: Paqad's own commands, calls of Codex, and sweeps of ignored files.

use std::path::PathBuf;

use super::context::Hook;
use super::conversation::{Conversation, Record};
use super::pre_edit::Source;
use crate::Result;
use crate::change::decision::Decision;
use crate::gates::codex_flags::{self, Override};
use crate::gates::command::{self, Facts, PaqadCommand};
use crate::gates::messages;
use crate::model::event::{Reply, Verdict};
use crate::model::tool::{Dialect, Gate};
use crate::project::protection;
use crate::project::settings::{Mode, Modes};
use crate::shell::{self, Reading};
use crate::state::ledger::Entry;

pub(super) struct CommandLine {
    pub(super) text: String,
    pub(super) folder: PathBuf,
    /// `None` if it is past the reader's limits.
    pub(super) reading: Option<Reading>,
    commands: Vec<PaqadCommand>,
    overrides: Vec<Override>,
}

impl CommandLine {
    pub(super) fn read(hook: &Hook<'_>, text: String, folder: PathBuf, dialect: Dialect) -> Self {
        let environment = hook.setup.environment;
        let reading = shell::read_as(dialect, &text, &folder, &environment.home);
        let mut line =
            Self { text, folder, reading: None, commands: Vec::new(), overrides: Vec::new() };
        match reading {
            Ok(reading) => {
                line.commands =
                    reading.invocations.iter().filter_map(PaqadCommand::recognise).collect();
                line.overrides = codex_flags::overrides(&reading, &environment.codex_home);
                line.reading = Some(reading);
            }
            Err(gave_up) => hook.log_fault(&gave_up.to_string()),
        }
        line
    }

    /// The gate that refuses it and the whole refusal, if there is one.
    pub(super) fn refusal(
        &self,
        hook: &Hook<'_>,
        record: &Record,
        pending: &[Decision],
        modes: Modes,
    ) -> Option<(Gate, String)> {
        let facts = Facts {
            commands: &self.commands,
            overrides: &self.overrides,
            codex_mode: modes.codex,
            may_configure: record.may_configure(),
            pending,
            answerable: &record.answerable,
        };
        let (gate, reason) = command::judge(&facts, hook.messages()).or_else(|| {
            let sweeps = self.reading.as_ref()?.sweeps();
            if sweeps.is_empty() || facts.may_configure {
                return None;
            }
            let swept = protection::swept(&sweeps, &hook.project, &hook.guarded());
            (!swept.is_empty()).then(|| (Gate::Protection, messages::breaches(&swept)))
        })?;
        Some((gate, format!("{}. {reason}\n", Source::Command.refused())))
    }
}

pub(super) fn judge(
    hook: &Hook<'_>,
    conversation: &mut Conversation,
    line: &CommandLine,
    pending: &[Decision],
) -> Result<Verdict> {
    let modes = hook.open_place(conversation)?.modes;
    let Some((gate, reason)) = line.refusal(hook, conversation, pending, modes) else {
        return Ok(Verdict::default());
    };
    hook.record(conversation.link.change.as_ref(), Entry::Refusal { gate });
    Ok(Reply::Refuse(reason).into())
}

/// Completes the verdict, once the gates have also judged what the line writes.
pub(super) fn conclude(
    hook: &Hook<'_>,
    conversation: &Conversation,
    line: &CommandLine,
    mut verdict: Verdict,
) -> Verdict {
    if let Reply::Refuse(reason) = &mut verdict.reply {
        let resolves =
            line.commands.iter().any(|command| matches!(command, PaqadCommand::Resolves(_)));
        if resolves && line.reading.as_ref().is_some_and(|reading| !reading.writes().is_empty()) {
            reason.push_str("If the user has answered, first run `decision resolve` by itself.\n");
        }
        return verdict;
    }
    if hook.place(conversation).is_none_or(|place| place.modes.codex == Mode::Off) {
        return verdict;
    }
    for found in line.overrides.iter().filter(|found| found.is_opted_out) {
        let entry = Entry::CodexOverride { selector: found.selector.clone() };
        hook.record(conversation.link.change.as_ref(), entry);
    }
    match codex_flags::refusal(&line.overrides) {
        Some(reason) => verdict.and(messages::warning(&[Gate::CodexPolicy], &[reason])),
        None => verdict,
    }
}
