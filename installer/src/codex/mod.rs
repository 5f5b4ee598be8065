//! What Paqad writes for the Codex CLI, and what it reads of Codex's own settings.

pub mod config;
pub(crate) mod wiring;

use std::collections::BTreeMap;
use std::path::PathBuf;

use paqad_engine::git;
use paqad_engine::project::Project;
use paqad_engine::stage::Stage;
use serde::Serialize;
use strum::VariantArray;
use wiring::Wiring;

use crate::Machine;
use crate::managed::{Content, File, Markers, Reach};
use crate::stack::Stack;
use crate::templates::{self, fill, template};

const HOOKS: &str = ".codex/hooks.json";

/// In a linked work tree Codex reads the main checkout's file, and ignores the work tree's own.
pub(crate) fn hook_file(project: &Project) -> PathBuf {
    let mut file = project.repository.main_checkout();
    file.extend(project.prefix().join(HOOKS).as_str().split('/'));
    file
}

/// The hooks for this project, and whom their file is for.
pub(crate) fn wiring(project: &Project, machine: &Machine) -> anyhow::Result<(Wiring, Reach)> {
    let tracked = !git::run(&project.root, &["ls-files", "--", HOOKS])?.is_empty();
    Ok(if tracked {
        (Wiring::for_any_machine(), Reach::Shared)
    } else {
        (Wiring::for_machine(machine), Reach::Local)
    })
}

pub(crate) fn project_files(
    project: &Project,
    machine: &Machine,
    stacks: &[Stack],
) -> anyhow::Result<Vec<File>> {
    let file = |name: &str, reach, content| File {
        path: project.root.join(".codex").join(name),
        reach,
        content,
    };
    let (wiring, reach) = wiring(project, machine)?;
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
    let stack_names: Vec<_> = stacks.iter().map(Stack::to_string).collect();
    Ok(vec![
        // It also gives every work tree a `.codex/`, without which Codex loads no hooks there.
        file(
            ".gitignore",
            Reach::Shared,
            Content::Block(Markers::IGNORE, template!("codex/gitignore")),
        ),
        File { path: hook_file(project), reach, content: Content::CodexHooks(wiring) },
        file(
            "settings.hooks.json",
            Reach::Local,
            Content::Generated(template!("codex/settings.hooks.json").to_owned()),
        ),
        file(
            "mcp.json",
            Reach::Shared,
            Content::Seed(fill(
                template!("codex/mcp.json"),
                &[("servers", &nested(&suggestions(stacks))?)],
            )),
        ),
        file(
            "cache.json",
            Reach::Shared,
            Content::Generated(fill(
                template!("codex/cache.json"),
                &[("stack", &nested(&stack_names)?)],
            )),
        ),
        file(
            "memory.json",
            Reach::Shared,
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
struct Suggestion {
    enabled: bool,
    stack: String,
    provides: [&'static str; 1],
}

fn suggestions(stacks: &[Stack]) -> BTreeMap<&'static str, Suggestion> {
    let suggest = |stack: &Stack| {
        let (server, provides) = stack.mcp_suggestion();
        (server, Suggestion { enabled: false, stack: stack.to_string(), provides: [provides] })
    };
    stacks.iter().rev().map(suggest).collect()
}

/// The six stage helpers. Codex drops one that has any other key, so the stamp is in a comment.
pub(crate) fn helpers(machine: &Machine) -> anyhow::Result<Vec<File>> {
    #[derive(Serialize)]
    struct Agent<'a> {
        name: &'a str,
        description: &'a str,
        developer_instructions: &'a str,
    }
    let program = machine.program_for_shell();
    let file = |&stage: &Stage| {
        let helper = templates::helper(stage, &program);
        let fields = toml::to_string(&Agent {
            name: &helper.name,
            description: helper.description,
            developer_instructions: &helper.instructions,
        })?;
        Ok(File {
            path: machine.codex_home.join("agents").join(format!("{}.toml", helper.name)),
            reach: Reach::Home,
            content: Content::Generated(fill(
                template!("helpers/codex.toml"),
                &[("fields", &fields)],
            )),
        })
    };
    Stage::VARIANTS.iter().map(file).collect()
}
