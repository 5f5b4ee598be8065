//! A tool is about to run: ask the gates of each project that it touches, and note that it begins.

use std::path::{Path, PathBuf};

use super::context::Hook;
use super::conversation::{Conversation, Record};
use super::places::{self, Located};
use super::pre_edit::{self, Source};
use super::pre_shell::{self, CommandLine};
use super::{decisions, delivery, edited_change, settling, upgrade};
use crate::Result;
use crate::model::edit::{FileEdit, Operation};
use crate::model::event::{Call, CallInfo, Reply, Verdict};
use crate::model::tool::Effect;
use crate::project::policy::Policy;
use crate::shell::Effects;
use crate::state::activity::{self, Action};
use crate::util::paths;

/// All that can be seen of a call before it runs.
struct ToolCall {
    info: CallInfo,
    source: Source,
    edits: Vec<FileEdit>,
    effects: Effects,
    /// Where it works.
    folders: Vec<PathBuf>,
    line: Option<CommandLine>,
}

impl ToolCall {
    fn read(hook: &Hook<'_>, call: Call, info: CallInfo, folder: &Path) -> Self {
        let unseen = Effects { effect: Effect::Script, moves_content: false };
        let (source, edits, folders) = (Source::Command, Vec::new(), vec![folder.to_owned()]);
        let mut read = Self { info, source, edits, effects: unseen, folders, line: None };
        match call {
            Call::Opaque => {}
            Call::Edit(edits) => {
                read = Self {
                    source: Source::Tool,
                    edits,
                    effects: Effects::default(),
                    folders: Vec::new(),
                    ..read
                };
            }
            Call::Shell { command, folder, dialect } => {
                read.folders = vec![folder.clone()];
                let line = CommandLine::read(hook, command, folder, dialect);
                if let Some(reading) = &line.reading {
                    read.edits = reading.writes();
                    read.effects = reading.effects(&hook.project.root);
                    read.folders.extend(reading.folders());
                    read.info.is_in_background |= reading.is_in_background;
                }
                read.line = Some(line);
            }
        }
        read
    }

    fn can_write(&self) -> bool {
        self.effects.effect != Effect::Nothing || !self.edits.is_empty()
    }
}

pub(super) fn before_tool(home: &Hook<'_>, call: Call, info: CallInfo, folder: &Path) -> Verdict {
    let call = ToolCall::read(home, call, info, folder);
    let files = places::locate(&home.project, &call.edits);
    let others = places::others(home, &files, &call.folders);
    log::debug!(
        "{:?}, visibly writing {:?}",
        call.effects,
        files.iter().map(|file| &file.real).collect::<Vec<_>>()
    );
    with_state(home, &others, &call, &files).unwrap_or_else(|error| {
        home.log_fault(&error.to_string());
        without_state(home, &others, &call, &files)
    })
}

fn with_state(
    home: &Hook<'_>,
    others: &[Hook<'_>],
    call: &ToolCall,
    files: &[Located<'_>],
) -> Result<Verdict> {
    let mut conversation = upgrade::open_conversation(home)?;
    // Git's status runs while the gates judge.
    let (mut visited, mut before_git) = (Vec::new(), Vec::new());
    if call.effects.moves_content {
        visited.extend(places::visited(home, &conversation));
        visited.retain(|hook| others.iter().all(|other| other.project.root != hook.project.root));
        let (all, roots) =
            (visited.iter().chain(others).chain([home]), places::roots(home, &call.folders));
        before_git = settling::start_before_git(all, &conversation, &roots, call.effects.effect);
    }
    let mut verdict = judge(home, others, &mut conversation, call, files)?;
    if !verdict.refuses() {
        for place in before_git {
            home.or_log(settling::finish_before_git(place, &mut conversation));
        }
        begin(home, others, &mut conversation, call, files)?;
    }
    if !home.setup.takes_context_before_call && matches!(verdict.reply, Reply::Context(_)) {
        conversation
            .delivered()
            .undelivered
            .extend(std::mem::take(&mut verdict.reply).into_context());
    }
    conversation.save()?;
    Ok(verdict)
}

/// With no state that can be written, a gate that waits for a plan or a rule would never open again.
/// Protection needs none.
fn without_state(
    home: &Hook<'_>,
    others: &[Hook<'_>],
    call: &ToolCall,
    files: &[Located<'_>],
) -> Verdict {
    let record = Record::read(&home.store, home.caller.conversation()).unwrap_or_default();
    if let Some((_, reason)) =
        call.line.as_ref().and_then(|line| line.refusal(home, &record, &[], home.settings.modes()))
    {
        return Reply::Refuse(reason).into();
    }
    if record.may_configure() {
        return Verdict::default();
    }
    for hook in others.iter().chain([home]) {
        let breaches = pre_edit::breaches(hook, files, &Policy::read(&hook.project).0.scripts);
        if !breaches.is_empty() {
            return pre_edit::refuse_breaches(call.source, &breaches);
        }
    }
    Verdict::default()
}

fn judge(
    home: &Hook<'_>,
    others: &[Hook<'_>],
    conversation: &mut Conversation,
    call: &ToolCall,
    files: &[Located<'_>],
) -> Result<Verdict> {
    home.open_place(conversation)?;
    let pending = decisions::pending_here(home, conversation);
    let mut verdict = Verdict::default();
    if let Some(line) = &call.line {
        verdict = pre_shell::judge(home, conversation, line, &pending)?;
    }
    for hook in others.iter().chain([home]) {
        if verdict.refuses() {
            break;
        }
        // Merely reading in another project does not make it a place of this conversation's.
        if !call.can_write() && hook.place(conversation).is_none() {
            continue;
        }
        hook.open_place(conversation)?;
        let here = if files.is_empty() {
            Reply::context(delivery::catch_up(hook, conversation).as_slice()).into()
        } else {
            pre_edit::judge(hook, conversation, files, &pending, call.source)?
        };
        verdict = verdict.and(here);
    }
    Ok(match &call.line {
        Some(line) => pre_shell::conclude(home, conversation, line, verdict),
        None => verdict,
    })
}

/// Notes a call that goes ahead, so that the end of the turn can tell who wrote what.
fn begin(
    home: &Hook<'_>,
    others: &[Hook<'_>],
    conversation: &mut Conversation,
    call: &ToolCall,
    files: &[Located<'_>],
) -> Result<()> {
    let (turn, mut effect) = (home.open_turn(conversation)?, call.effects.effect);
    // What a command writes without showing the text may be mere output, so its time must tell.
    let is_named = |file: &&Located<'_>| {
        call.source == Source::Tool || file.edit.operation != Operation::Unseen
    };
    let named: Vec<_> = files
        .iter()
        .filter(is_named)
        .map(|file| file.real.to_string_lossy().into_owned())
        .collect();
    if effect == Effect::Nothing
        && call.source == Source::Command
        && files.iter().any(|file| file.root.is_some())
    {
        effect = Effect::Script;
    }
    if effect != Effect::Nothing {
        turn.note_command();
    } else if !named.is_empty() {
        turn.note_edit();
    } else if !turn.has_run_commands() {
        // It writes nothing, and there is no earlier command whose window it would close.
        return Ok(());
    }
    let CallInfo { id, is_in_background } = call.info;
    let change = conversation.link.change.clone();
    let mut places = Vec::new();
    if effect.includes_script() {
        places =
            places::roots(home, &call.folders).into_iter().map(|root| paths::hash(&root)).collect();
    }
    let row =
        activity::Call { id: Some(id), effect, is_in_background, files: named, places, change };
    settling::record(home, conversation, &Action::Begin(row))?;
    if effect.includes_script()
        && let Some(line) = &call.line
    {
        for hook in others.iter().chain([home]) {
            hook.or_log(edited_change::watch_mentioned(
                hook,
                conversation,
                &line.text,
                &line.folder,
            ));
        }
    }
    Ok(())
}
