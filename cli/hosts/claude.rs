//! Claude Code's hook payloads.

use std::path::{Path, PathBuf};

use paqad_engine::model::edit::Operation;
use paqad_engine::model::event::{Call, EventKind};
use paqad_engine::model::tool::Dialect;
use paqad_installer::{HookEvent, Host};

use super::payload::Payload;
use super::{Request, Wire};

pub struct Claude;

fn call(payload: &Payload) -> anyhow::Result<Option<Call>> {
    let input = &payload.tool_input;
    Ok(Some(match payload.tool()? {
        "Write" => payload.whole_file()?,
        "Edit" => payload.replacements(std::slice::from_ref(input), "replace_all")?,
        "MultiEdit" => payload
            .replacements(input["edits"].as_array().map_or(&[], Vec::as_slice), "replace_all")?,
        "NotebookEdit" => Call::Edit(vec![payload.edit(
            "notebook_path",
            Operation::Unseen,
            input["new_source"].as_str().unwrap_or_default(),
        )?]),
        "Monitor" if input["command"].is_null() => return Ok(None),
        "Bash" | "Monitor" => payload.shell(payload.folder.clone(), Dialect::Bash)?,
        "PowerShell" => payload.shell(payload.folder.clone(), Dialect::PowerShell)?,
        tool if tool.starts_with("mcp__") => Call::Opaque,
        _ => return Ok(None),
    }))
}

impl Wire for Claude {
    fn read(&self, event: HookEvent, payload: &str, workdir: &Path) -> anyhow::Result<Request> {
        let mut payload = Payload::parse(payload, workdir)?;
        // Cursor runs these hooks too, but with other tools and replies, so it could be refused and
        // never learn why.
        if payload.conversation_id.is_some() {
            return Ok(Request { folder: payload.folder, ..Request::default() });
        }
        let is_answer = || {
            payload.tool_name.as_deref() == Some("AskUserQuestion")
                && payload.tool_response["answers"]
                    .as_object()
                    .is_none_or(|answers| !answers.is_empty())
        };
        let kind = match event {
            HookEvent::PostToolUse => Some(if is_answer() {
                EventKind::UserAnswered
            } else {
                EventKind::AfterTool(payload.call_info())
            }),
            HookEvent::SessionStart | HookEvent::SubagentStart => Some(payload.start()),
            HookEvent::UserPromptSubmit => Some(payload.prompt()),
            HookEvent::PreToolUse => {
                call(&payload)?.map(|call| EventKind::BeforeTool(call, payload.call_info()))
            }
            HookEvent::Stop => Some(payload.stop()),
            HookEvent::SubagentStop => Some(EventKind::SubagentStop(payload.message())),
        };
        payload.into_request(Host::ClaudeCode, kind)
    }

    /// The hook's own folder follows the agent's `cd`.
    fn start_folder(&self) -> Option<PathBuf> {
        std::env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from).filter(|folder| folder.is_dir())
    }

    /// Context over 10,000 characters is cut to 2,000. This leaves room for the framework.
    fn context_limit(&self) -> usize {
        6500
    }
}
