//! Each host's wire format. Nothing outside this module knows one.

mod claude;
mod codex;
mod gemini;
mod payload;

use std::path::{Path, PathBuf};

use paqad_engine::model::event::{Event, Reply, Verdict};
use paqad_installer::rights::Session;
use paqad_installer::{HookEvent, Host};
use serde_json::{Value, json};

use crate::output;

/// A hook's payload, understood.
#[derive(Default)]
pub struct Request {
    /// `None` if it is of no interest, such as a tool that only reads.
    pub event: Option<Event>,
    /// The folder that the payload names.
    pub folder: PathBuf,
    /// The host's own name for the event, which a reply with context must repeat.
    pub event_name: Option<String>,
    /// What tells how the agent is confined.
    pub session: Session,
}

pub trait Wire {
    /// Reads a payload. Relative paths in it start from `workdir`, unless it names a folder.
    fn read(&self, event: HookEvent, payload: &str, workdir: &Path) -> anyhow::Result<Request>;

    /// What to print. It is null when there is nothing to say.
    ///
    /// Codex and Claude Code share this form. Codex discards a whole reply for one field that the
    /// event does not have.
    fn write(&self, event: HookEvent, name: Option<&str>, verdict: Verdict) -> Value {
        let name = match event {
            HookEvent::SessionStart => "SessionStart",
            HookEvent::UserPromptSubmit => "UserPromptSubmit",
            HookEvent::PreToolUse => "PreToolUse",
            // Claude Code has a second event for a call that failed.
            HookEvent::PostToolUse if name == Some("PostToolUseFailure") => "PostToolUseFailure",
            HookEvent::PostToolUse => "PostToolUse",
            HookEvent::SubagentStart => "SubagentStart",
            HookEvent::SubagentStop => "SubagentStop",
            HookEvent::Stop => "Stop",
        };
        let reply = match verdict.reply {
            Reply::Refuse(reason) if event == HookEvent::PreToolUse => json!({
                "hookSpecificOutput": { "hookEventName": name, "permissionDecision": "deny", "permissionDecisionReason": reason }
            }),
            Reply::Refuse(reason) => json!({ "decision": "block", "reason": reason }),
            Reply::Context(text) => context(name, &text),
            Reply::Silence => Value::Null,
        };
        with_notice(reply, verdict.notice)
    }

    /// Where the agent started, if the hook's own folder may be another.
    fn start_folder(&self) -> Option<PathBuf> {
        None
    }

    /// The most bytes of rules that reach the model whole as context.
    fn context_limit(&self) -> usize {
        usize::MAX
    }

    fn takes_context_before_call(&self) -> bool {
        true
    }
}

pub fn of(host: Host) -> &'static dyn Wire {
    match host {
        Host::CodexCli => &codex::Codex,
        Host::ClaudeCode => &claude::Claude,
        Host::GeminiCli => &gemini::Gemini,
    }
}

fn context(event: &str, text: &str) -> Value {
    json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": text } })
}

fn with_notice(mut reply: Value, notice: Option<String>) -> Value {
    if let Some(notice) = notice {
        reply["systemMessage"] = output::harmless(&notice).into();
    }
    reply
}
