//! Answers one event: gather the facts, ask the gates, keep the record.

mod attribution;
mod context;
pub(crate) mod conversation;
mod decisions;
mod delivery;
mod places;
mod post_tool;
mod pre_edit;
mod pre_shell;
mod prompt;
mod prune;
mod session_start;
mod stop;
mod subject;
mod tampering;
mod worktree;

use std::path::Path;

use context::Hook;
use semver::Version;

use crate::Result;
use crate::model::event::{Call, Event, EventKind, Reply, Verdict};
use crate::project::Project;
use crate::project::protection::Guarded;
use crate::project::settings::Environment;
use crate::verify::{KEEP_WORKING, Runner};

/// What the engine is handed by the program around it.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    /// The folder where the agent started, with links resolved. It can write there.
    pub workdir: &'a Path,
    /// The worktree of the same repository that the host has since moved it into.
    pub worktree: Option<&'a Project>,
    /// Variables and files outside the project.
    pub environment: &'a Environment,
    /// The running Paqad's version.
    pub version: &'a Version,
    /// Paqad's absolute path, quoted for the agent's shell.
    pub program: &'a str,
    /// The framework text, given the folder for new changes.
    pub framework: &'a dyn Fn(&str) -> String,
    /// The names of the hosts' own folders, which hold no feature work.
    pub host_folders: &'a [&'a str],
    /// The hosts' files that hold a project's hooks, approvals and helpers.
    pub guarded: &'a dyn Fn(&Project) -> Vec<Guarded>,
    /// The most bytes of rules that the host passes on whole as context.
    pub context_limit: usize,
    /// Whether the host takes context before a call. If not, it comes after.
    pub takes_context_before_call: bool,
    /// Runs checks and rule programs.
    pub runner: &'a dyn Runner,
}

/// The verdict on an event in `project`. On an error the caller must let the work go on.
pub fn answer(project: &Project, event: Event, setup: Setup<'_>) -> Result<Verdict> {
    let Event { caller, kind } = event;
    let hook = Hook::new(project, &caller, setup);
    let may_have_moved = setup.worktree.is_some() || !matches!(kind, EventKind::BeforeTool(_));
    let echo =
        if may_have_moved && hook.is_enabled() { worktree::follow(&hook, &kind)? } else { None };
    let verdict = answer_in(&hook, kind)?;
    match echo {
        Some(echo) => echo.tell(&hook, verdict),
        None => Ok(verdict),
    }
}

fn answer_in(hook: &Hook<'_>, kind: EventKind) -> Result<Verdict> {
    let caller = hook.caller;
    // Switching Paqad off takes effect at once only if the agent cannot have done it.
    let is_users_prompt = caller.subagent.is_none()
        && matches!(&kind, EventKind::Prompt(text) if !text.contains(KEEP_WORKING));
    if !hook.is_enabled() && (is_users_prompt || !hook.was_switched_off_unseen()) {
        let is_stop = matches!(kind, EventKind::Stop(_));
        return if is_stop || is_users_prompt {
            stop::disabled(hook, is_stop)
        } else {
            Ok(Verdict::default())
        };
    }
    match kind {
        EventKind::Start(history) => session_start::start(hook, history),
        EventKind::Prompt(_) if caller.subagent.is_some() => prompt::subagent_task(hook),
        EventKind::Prompt(text) => prompt::prompt(hook, &text),
        EventKind::BeforeTool(call) => before_tool(hook, call),
        EventKind::AfterTool => post_tool::afterwards(hook),
        EventKind::UserAnswered => post_tool::user_answered(hook),
        EventKind::Stop(end) if end.is_waiting => stop::pause(hook, &end.message),
        EventKind::Stop(end) => stop::stop(hook, &end),
        EventKind::SubagentStop(message) => stop::subagent_stop(hook, &message),
    }
}

fn before_tool(hook: &Hook<'_>, call: Call) -> Result<Verdict> {
    let mut verdict = match call {
        Call::Edit(edits) => pre_edit::tool(hook, &edits),
        Call::Shell { command, folder, dialect } => {
            pre_shell::command(hook, &command, &folder, dialect)
        }
        Call::Opaque => post_tool::opaque(hook, None),
    }?;
    if !hook.setup.takes_context_before_call && matches!(verdict.reply, Reply::Context(_)) {
        let mut conversation = hook.conversation()?;
        conversation
            .delivered()
            .undelivered
            .extend(std::mem::take(&mut verdict.reply).into_context());
        conversation.save()?;
    }
    Ok(verdict)
}
