//! The Gemini CLI's hook payloads and replies.

use std::path::Path;

use paqad_engine::event::{Call, EventKind, Reply, Verdict};
use paqad_engine::shell::Dialect;
use paqad_installer::{HookEvent, Host};
use serde_json::{Value, json};

use super::payload::Payload;
use super::{Request, Wire};

pub struct Gemini;

fn call(payload: &Payload) -> anyhow::Result<Option<Call>> {
    Ok(match payload.tool()? {
        "write_file" => Some(payload.whole_file()?),
        "replace" => Some(
            payload.replacements(std::slice::from_ref(&payload.tool_input), "allow_multiple")?,
        ),
        "run_shell_command" => Some(payload.shell(
            payload.folder.join(payload.argument("dir_path").unwrap_or_default()),
            Dialect::NATIVE,
        )?),
        tool => tool.starts_with("mcp_").then_some(Call::Opaque),
    })
}

impl Wire for Gemini {
    fn read(&self, event: HookEvent, payload: &str, workdir: &Path) -> anyhow::Result<Request> {
        let mut payload = Payload::parse(payload, workdir)?;
        // Without a terminal, what SessionStart said comes in front of the user's own words.
        if let Some((_, own)) = payload
            .prompt
            .as_deref()
            .filter(|text| text.starts_with("<hook_context>"))
            .and_then(|text| text.split_once("</hook_context>"))
        {
            payload.prompt = Some(own.to_owned());
        }
        let is_answer = || {
            payload.tool_name.as_deref() == Some("ask_user")
                && payload.tool_response["llmContent"]
                    .as_str()
                    .is_some_and(|text| text.starts_with("{\"answers\""))
        };
        let kind = match event {
            HookEvent::PostToolUse => {
                Some(if is_answer() { EventKind::UserAnswered } else { EventKind::Afterwards })
            }
            HookEvent::SessionStart => Some(payload.start()),
            HookEvent::UserPromptSubmit => Some(payload.prompt()),
            HookEvent::PreToolUse => call(&payload)?.map(EventKind::BeforeTool),
            // Its `stop_hook_active` is false again after a tool call. The engine keeps its own record.
            HookEvent::Stop => Some(payload.stop()),
            HookEvent::SubagentStart | HookEvent::SubagentStop => None,
        };
        payload.into_request(Host::GeminiCli, kind)
    }

    fn write(&self, event: HookEvent, verdict: Verdict) -> Value {
        let name = match event {
            HookEvent::UserPromptSubmit => "BeforeAgent",
            HookEvent::PostToolUse => "AfterTool",
            _ => "SessionStart",
        };
        let reply = match verdict.reply {
            Reply::Refuse(reason) => {
                json!({ "decision": if event == HookEvent::Stop { "block" } else { "deny" }, "reason": reason })
            }
            Reply::Context(text) => super::context(name, &text),
            Reply::Silence => Value::Null,
        };
        super::with_notice(reply, verdict.notice)
    }

    fn takes_context_before_call(&self) -> bool {
        false
    }
}
