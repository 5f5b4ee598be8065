//! The shape of `templates/stacks.toml`, which explains its fields.

use std::collections::BTreeMap;

use paqad_engine::util::glob::Glob;
use serde::Deserialize;

use crate::templates::template;

/// A language, or one of its frameworks.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Stack {
    pub(crate) name: String,
    title: String,
    rules: Vec<String>,
    /// MCP servers worth a look, and what each gives an agent.
    pub(crate) mcp: BTreeMap<String, String>,
    pub(super) when: Vec<String>,
    pub(super) manifests: Vec<String>,
    pub(super) sources: Vec<Glob>,
    pub(super) workspace: Vec<String>,
    pub(super) tools: Vec<Command>,
    pub(super) checks: Vec<Command>,
    pub(super) frameworks: Vec<Stack>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Command {
    pub(super) name: String,
    pub(super) run: String,
    pub(super) when: Vec<String>,
    pub(super) scripts: Vec<String>,
    pub(super) ci: Vec<String>,
    pub(super) ci_only: bool,
    pub(super) arguments: String,
    pub(super) package: Option<String>,
    pub(super) serial: bool,
}

/// The name of the check that runs a package's tests.
pub(super) const TEST: &str = "test";

/// All of the file.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Catalog {
    #[serde(rename = "stack")]
    pub(super) stacks: Vec<Stack>,
    /// For each check's name, the task runners' targets that stand for it.
    pub(super) targets: BTreeMap<String, Vec<String>>,
}

impl Catalog {
    pub(crate) fn load() -> anyhow::Result<Self> {
        Ok(toml::from_str(template!("stacks.toml"))?)
    }
}

impl Stack {
    pub(crate) fn starter_rule(&self) -> String {
        format!("# {}\n\n- {}\n", self.title, self.rules.join("\n- "))
    }
}
