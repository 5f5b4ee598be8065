//! What Paqad writes for the Codex CLI, and what it reads of Codex's own settings.

pub mod config;
pub mod model_policy;
mod program;

use std::collections::BTreeMap;
use std::path::PathBuf;

use paqad_engine::model::stage::Stage;
use paqad_engine::project::Project;
pub use program::program;
use serde::Serialize;
use serde_json::Value;

use crate::hosts::hook_file;
use crate::machine::Machine;
use crate::managed::{Content, File, FileScope};
use crate::stack::Stack;
use crate::templates::{self, fill, template};

/// The files in `.codex/` besides the hook file and its ignore file.
pub(crate) fn project_files(project: &Project, stacks: &[Stack]) -> anyhow::Result<Vec<File>> {
    let file = |name: &str, scope, content| File {
        path: project.root.join(".codex").join(name),
        scope,
        content,
    };
    let names = [
        ".gitignore",
        "cache.json",
        "hooks.json",
        "mcp.json",
        "memory.json",
        "settings.hooks.json",
    ];
    let written: Vec<_> = ["AGENTS.md".to_owned()]
        .into_iter()
        .chain(names.map(|name| format!(".codex/{name}")))
        .collect();
    let stack_names: Vec<_> = stacks.iter().map(|stack| &stack.name).collect();
    Ok(vec![
        file(
            "settings.hooks.json",
            FileScope::Local,
            Content::Generated(template!("codex/settings.hooks.json").to_owned()),
        ),
        file(
            "mcp.json",
            FileScope::Shared,
            Content::Seed(fill(
                template!("codex/mcp.json"),
                &[("servers", &nested(&suggestions(stacks))?)],
            )),
        ),
        file(
            "cache.json",
            FileScope::Shared,
            Content::Generated(fill(
                template!("codex/cache.json"),
                &[("stack", &nested(&stack_names)?)],
            )),
        ),
        file(
            "memory.json",
            FileScope::Shared,
            Content::Generated(fill(
                template!("codex/memory.json"),
                &[("files", &nested(&written)?)],
            )),
        ),
    ])
}

/// JSON for a member of a template's top-level object.
fn nested(value: &impl Serialize) -> serde_json::Result<String> {
    Ok(serde_json::to_string_pretty(value)?.replace('\n', "\n  "))
}

#[derive(Serialize)]
struct Suggestion<'a> {
    enabled: bool,
    stack: &'a str,
    provides: [&'a str; 1],
}

fn suggestions(stacks: &[Stack]) -> BTreeMap<&str, Suggestion<'_>> {
    let general = stacks.first().map(|stack| (stack, "context7", "library documentation"));
    let own = stacks.iter().rev().flat_map(|stack| {
        stack.mcp.iter().map(move |(server, provides)| (stack, server.as_str(), provides.as_str()))
    });
    own.chain(general)
        .map(|(stack, server, provides)| {
            (server, Suggestion { enabled: false, stack: &stack.name, provides: [provides] })
        })
        .collect()
}

pub(crate) fn helper_path(machine: &Machine, stage: Stage) -> PathBuf {
    machine.environment.codex_home.join("agents").join(format!("{}.toml", stage.helper()))
}

/// Codex drops a helper that has any other key, so the stamp is in a comment.
pub(crate) fn helper(machine: &Machine, stage: Stage) -> anyhow::Result<File> {
    #[derive(Serialize)]
    struct Agent<'a> {
        name: &'a str,
        description: &'a str,
        developer_instructions: &'a str,
    }
    let helper = templates::helper(stage, &machine.program_for_shell());
    let fields = toml::to_string(&Agent {
        name: &helper.name,
        description: helper.description,
        developer_instructions: &helper.instructions,
    })?;
    Ok(File {
        path: helper_path(machine, stage),
        scope: FileScope::Home,
        content: Content::Generated(fill(template!("helpers/codex.toml"), &[("fields", &fields)])),
    })
}

/// Why Codex would drop this whole file, though it is JSON.
pub(crate) fn why_dropped(text: &str, file: &Value) -> Option<String> {
    if let Some(reason) = hook_file::why_unread(text) {
        return Some(reason);
    }
    if let Some(key) =
        file.as_object()?.keys().find(|key| !["description", "hooks"].contains(&key.as_str()))
    {
        return Some(format!("it has the top-level key `{key}`; remove that"));
    }
    let mut timeouts = hook_file::handlers(file).flatten().map(|handler| &handler["timeout"]);
    timeouts
        .find(|timeout| !timeout.is_null() && !timeout.is_u64())
        .map(|timeout| format!("the timeout {timeout} is not a whole number of seconds"))
}
