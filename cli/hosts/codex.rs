//! The Codex CLI's hook payloads.

use std::path::Path;

use anyhow::Context as _;
use paqad_engine::model::event::{Call, EventKind};
use paqad_engine::model::patch;
use paqad_engine::model::tool::Dialect;
use paqad_installer::{HookEvent, Host};

use super::payload::Payload;
use super::{Request, Wire};

pub struct Codex;

fn call(payload: &Payload) -> anyhow::Result<Option<Call>> {
    Ok(match payload.tool()? {
        // Its paths are another machine's.
        _ if payload.tool_target_is_remote => None,
        "apply_patch" => Some(Call::Edit(
            patch::read(payload.argument("command")?, &payload.folder)
                .context("the patch names no file after `*** Begin Patch`")?,
        )),
        // On Windows the tool has this name, but the shell is PowerShell.
        "Bash" => Some(payload.shell(payload.folder.clone(), Dialect::NATIVE)?),
        tool => tool.starts_with("mcp__").then_some(Call::Opaque),
    })
}

impl Wire for Codex {
    fn read(&self, event: HookEvent, payload: &str, workdir: &Path) -> anyhow::Result<Request> {
        let mut payload = Payload::parse(payload, workdir)?;
        let kind = match event {
            HookEvent::SessionStart | HookEvent::SubagentStart => Some(payload.start()),
            HookEvent::UserPromptSubmit => Some(payload.prompt()),
            HookEvent::PreToolUse => {
                call(&payload)?.map(|call| EventKind::BeforeTool(call, payload.call_info()))
            }
            HookEvent::PostToolUse => Some(EventKind::AfterTool(payload.call_info())),
            HookEvent::Stop => Some(payload.stop()),
            HookEvent::SubagentStop => Some(EventKind::SubagentStop(payload.message())),
        };
        payload.into_request(Host::CodexCli, kind)
    }
}
