//! The files in `.codex/` besides the hook file and `.gitignore`.

use std::collections::BTreeMap;

use paqad_engine::project::Project;
use serde::Serialize;

use crate::hosts::HostContent::{Generated, Seed};
use crate::hosts::HostFile;
use crate::scope::FileScope;
use crate::stack::Stack;
use crate::templates::{fill, template};

/// All that Paqad writes for Codex, as `memory.json` lists it.
const WRITTEN: [&str; 7] = [
    "AGENTS.md",
    ".codex/.gitignore",
    ".codex/cache.json",
    ".codex/hooks.json",
    ".codex/mcp.json",
    ".codex/memory.json",
    ".codex/settings.hooks.json",
];

pub(super) fn all(project: &Project, stacks: &[Stack]) -> anyhow::Result<Vec<HostFile>> {
    let stack_names: Vec<_> = stacks.iter().map(|stack| &stack.name).collect();
    let settings = template!("codex/settings.hooks.json").to_owned();
    let mcp = fill(template!("codex/mcp.json"), &[("servers", &indented(&mcp_servers(stacks))?)]);
    let cache = fill(template!("codex/cache.json"), &[("stack", &indented(&stack_names)?)]);
    let memory = fill(template!("codex/memory.json"), &[("files", &indented(&WRITTEN)?)]);

    let folder = project.root.join(".codex");
    let file = |name: &str, scope, content| HostFile { path: folder.join(name), scope, content };
    Ok(vec![
        file("settings.hooks.json", FileScope::Local, Generated(settings)),
        file("mcp.json", FileScope::Shared, Seed(mcp)),
        file("cache.json", FileScope::Shared, Generated(cache)),
        file("memory.json", FileScope::Shared, Generated(memory)),
    ])
}

/// JSON, indented to be a member of a template's top-level object.
fn indented(value: &impl Serialize) -> serde_json::Result<String> {
    Ok(serde_json::to_string_pretty(value)?.replace('\n', "\n  "))
}

#[derive(Serialize)]
struct McpServer<'a> {
    enabled: bool,
    stack: &'a str,
    provides: [&'a str; 1],
}

impl<'a> McpServer<'a> {
    fn suggested(stack: &'a Stack, provides: &'a str) -> Self {
        Self { enabled: false, stack: &stack.name, provides: [provides] }
    }
}

/// The MCP servers to suggest, by name. Of two stacks that name one, the first counts.
fn mcp_servers(stacks: &[Stack]) -> BTreeMap<&str, McpServer<'_>> {
    let mut servers = BTreeMap::new();
    if let Some(first) = stacks.first() {
        servers.insert("context7", McpServer::suggested(first, "library documentation"));
    }
    for stack in stacks {
        for (name, provides) in &stack.mcp {
            servers.entry(name).or_insert_with(|| McpServer::suggested(stack, provides));
        }
    }
    servers
}
