//! The Gemini CLI's hook payloads and replies.

use std::path::Path;

use paqad_engine::model::event::{Call, EventKind, Reply, Verdict};
use paqad_engine::model::tool::Dialect;
use paqad_installer::{HookEvent, Host};
use serde_json::{Value, json};

use super::payload::Payload;
use super::{Request, Wire};

pub struct Gemini;

/// Where the path names no file, Gemini searches the project for one whose path ends so.
fn replace(payload: &Payload) -> anyhow::Result<Call> {
    let path = Path::new(payload.argument("file_path")?);
    if path.is_relative()
        && payload.tool_input["old_string"] != ""
        && !payload.folder.join(path).exists()
    {
        return Ok(Call::Opaque);
    }
    payload.replacements(std::slice::from_ref(&payload.tool_input), "allow_multiple")
}

/// Gemini drops a leading `@`, unless something has that name.
fn without_mention<'a>(path: &'a str, folder: &Path) -> &'a str {
    let is_name = || folder.join(path.split(['/', '\\']).next().unwrap_or(path)).exists();
    match path.strip_prefix('@') {
        Some(rest) if !is_name() => rest.trim_start_matches(['/', '\\']),
        _ => path,
    }
}

/// The user's own words. Without a terminal, what SessionStart said comes before them; and the files
/// that they name with `@` come after.
fn own_words(prompt: &str) -> &str {
    let context =
        prompt.strip_prefix("<hook_context>").and_then(|rest| rest.split_once("</hook_context>"));
    let words = context.map_or(prompt, |(_, rest)| rest);
    words.split_once("--- Content from referenced files ---").map_or(words, |(own, _)| own)
}

fn call(payload: &Payload) -> anyhow::Result<Option<Call>> {
    Ok(match payload.tool()? {
        "write_file" => Some(payload.whole_file()?),
        "replace" => Some(replace(payload)?),
        "run_shell_command" => Some(payload.shell(
            payload.folder.join(payload.tool_input["dir_path"].as_str().unwrap_or_default()),
            Dialect::NATIVE,
        )?),
        tool => tool.starts_with("mcp_").then_some(Call::Opaque),
    })
}

impl Wire for Gemini {
    fn read(&self, event: HookEvent, payload: &str, workdir: &Path) -> anyhow::Result<Request> {
        let mut payload = Payload::parse(payload, workdir)?;
        payload.prompt = payload.prompt.map(|prompt| own_words(&prompt).to_owned());
        if let Some(path) = payload.tool_input["file_path"].as_str() {
            payload.tool_input["file_path"] = without_mention(path, &payload.folder).into();
        }
        let is_answer = || {
            payload.tool_name.as_deref() == Some("ask_user")
                && payload.tool_response["llmContent"]
                    .as_str()
                    .is_some_and(|text| text.starts_with("{\"answers\""))
        };
        let kind = match event {
            HookEvent::PostToolUse => Some(if is_answer() {
                EventKind::UserAnswered
            } else {
                EventKind::AfterTool(payload.call_info())
            }),
            HookEvent::SessionStart => Some(payload.start()),
            HookEvent::UserPromptSubmit => Some(payload.prompt()),
            HookEvent::PreToolUse => {
                call(&payload)?.map(|call| EventKind::BeforeTool(call, payload.call_info()))
            }
            // Its `stop_hook_active` is false again after a tool call. The engine keeps its own record.
            HookEvent::Stop => Some(payload.stop()),
            HookEvent::SubagentStart | HookEvent::SubagentStop => None,
        };
        payload.into_request(Host::GeminiCli, kind)
    }

    fn write(&self, event: HookEvent, _name: Option<&str>, verdict: Verdict) -> Value {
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
