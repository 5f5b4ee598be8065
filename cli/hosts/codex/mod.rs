//! The Codex CLI's hook payloads and replies.

mod patch;
mod sandbox;

use std::path::{Path, PathBuf};

use anyhow::Context as _;
use paqad_engine::event::{Call, Caller, Event, EventKind, History, Reply, Subagent, Verdict};
use paqad_engine::project::Project;
use paqad_engine::verify::Runner;
use paqad_installer::{HookEvent, Provider};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Host, Request};
use crate::context::Context;
use crate::output;

pub struct Codex;

#[derive(Deserialize)]
struct Payload {
    session_id: Option<String>,
    cwd: Option<PathBuf>,
    agent_id: Option<String>,
    agent_type: Option<String>,
    source: Option<String>,
    prompt: Option<String>,
    tool_name: Option<String>,
    #[serde(default)]
    tool_input: Value,
    #[serde(default)]
    tool_target_is_remote: bool,
    stop_hook_active: Option<bool>,
    last_assistant_message: Option<String>,
}

impl Payload {
    fn call(&self, folder: &Path) -> anyhow::Result<Option<Call>> {
        let command = || {
            self.tool_input["command"].as_str().context("the payload has no `tool_input.command`")
        };
        Ok(match self.tool_name.as_deref().context("the payload has no `tool_name`")? {
            // Its paths are another machine's.
            _ if self.tool_target_is_remote => None,
            "apply_patch" => Some(Call::Edit(patch::read(command()?, folder)?)),
            "Bash" => {
                Some(Call::Shell { command: command()?.to_owned(), folder: folder.to_owned() })
            }
            tool if tool.starts_with("mcp__") => Some(Call::Opaque),
            _ => None,
        })
    }
}

impl Host for Codex {
    fn read(&self, event: HookEvent, payload: &str, workdir: &Path) -> anyhow::Result<Request> {
        let mut payload: Payload =
            serde_json::from_str(payload).context("the input is not a hook's JSON")?;
        let folder = workdir.join(payload.cwd.take().unwrap_or_default());
        let message = payload.last_assistant_message.take().unwrap_or_default();
        let kind = match event {
            HookEvent::SessionStart if payload.source.as_deref() == Some("resume") => {
                Some(EventKind::Start(History::Kept))
            }
            HookEvent::SessionStart | HookEvent::SubagentStart => {
                Some(EventKind::Start(History::Empty))
            }
            HookEvent::UserPromptSubmit => {
                Some(EventKind::Prompt(payload.prompt.take().unwrap_or_default()))
            }
            HookEvent::PreToolUse => payload.call(&folder)?.map(EventKind::BeforeTool),
            HookEvent::PostToolUse => payload
                .tool_name
                .as_ref()
                .filter(|tool| tool.ends_with("wait_agent"))
                .map(|_| EventKind::AfterWait),
            HookEvent::Stop => {
                Some(EventKind::Stop { continued: payload.stop_hook_active == Some(true), message })
            }
            HookEvent::SubagentStop => Some(EventKind::SubagentStop(message)),
        };
        let caller = Caller {
            host: Provider::CodexCli.to_string(),
            session: payload
                .session_id
                .filter(|id| !id.is_empty())
                .context("the payload has no `session_id`")?,
            subagent: payload
                .agent_id
                .filter(|id| !id.is_empty())
                .map(|id| Subagent { id, name: payload.agent_type.unwrap_or_default() }),
        };
        Ok(Request { event: kind.map(|kind| Event { caller, kind }), folder })
    }

    /// Codex discards a whole reply for one field that the event does not have.
    fn write(&self, event: HookEvent, verdict: Verdict) -> anyhow::Result<String> {
        let name = event.wire_name();
        let mut reply = match (verdict.reply, event) {
            (Reply::Refuse(reason), HookEvent::PreToolUse) => json!({
                "hookSpecificOutput": { "hookEventName": name, "permissionDecision": "deny", "permissionDecisionReason": reason }
            }),
            (Reply::Refuse(reason), _) => json!({ "decision": "block", "reason": reason }),
            (Reply::Silence, _)
            | (Reply::Context(_), HookEvent::Stop | HookEvent::SubagentStop) => Value::Null,
            (Reply::Context(text), _) => {
                json!({ "hookSpecificOutput": { "hookEventName": name, "additionalContext": text } })
            }
        };
        if let Some(notice) = verdict.notice {
            reply["systemMessage"] = output::harmless(&notice).into();
        }
        Ok(if reply.is_null() {
            String::new()
        } else {
            format!("{}\n", serde_json::to_string(&reply)?)
        })
    }

    fn runner<'a>(&self, context: &'a Context, project: &'a Project) -> Box<dyn Runner + 'a> {
        Box::new(sandbox::Sandbox { context, project })
    }
}
