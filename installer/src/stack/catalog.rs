//! The shape of `templates/stacks.toml`, which explains its fields.

use std::collections::BTreeMap;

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
    pub(super) covers: Vec<String>,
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
}

impl Stack {
    pub(crate) fn all() -> anyhow::Result<Vec<Self>> {
        #[derive(Deserialize)]
        struct Catalog {
            stack: Vec<Stack>,
        }
        Ok(toml::from_str::<Catalog>(template!("stacks.toml"))?.stack)
    }

    pub(crate) fn starter_rule(&self) -> String {
        format!("# {}\n\n- {}\n", self.title, self.rules.join("\n- "))
    }
}
