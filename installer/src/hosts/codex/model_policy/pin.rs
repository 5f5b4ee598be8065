//! The model that a team has pinned.

use std::path::Path;

use anyhow::Context;
use paqad_engine::util::files;

use crate::hosts::codex::config::Config;
use crate::machine::Machine;

/// Where a team pins the model.
const PIN_FILE: &str = "docs/infrastructure/codex-config-policy.toml";

/// How the user's Codex model compares with the team's. Reasoning effort is not audited.
#[derive(Debug, PartialEq, Eq)]
pub enum Audit {
    /// The team has chosen none.
    NothingPinned,
    /// Both are this.
    Agrees(String),
    /// They differ.
    Drift {
        /// The team's.
        pinned: String,
        /// The user's, if they have set one.
        actual: Option<String>,
    },
}

impl std::fmt::Display for Audit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::NothingPinned => write!(f, "nothing is pinned: no `model` in {PIN_FILE}"),
            Self::Agrees(model) => write!(f, "Codex uses the pinned model, {model}"),
            Self::Drift { pinned, actual } => {
                write!(
                    f,
                    "{PIN_FILE} pins {pinned}, but Codex's config.toml has {}; set `model` there",
                    actual.as_deref().unwrap_or("no model")
                )
            }
        }
    }
}

/// Compares the model pinned under `root` with the one in Codex's settings.
pub fn audit(root: &Path, machine: &Machine) -> anyhow::Result<Audit> {
    let policy: toml::Table = files::read_text(&root.join(PIN_FILE))?
        .unwrap_or_default()
        .parse()
        .with_context(|| format!("{PIN_FILE} is not valid TOML"))?;
    let Some(pinned) =
        policy.get("model").or_else(|| policy.values().find_map(|table| table.get("model")))
    else {
        return Ok(Audit::NothingPinned);
    };
    let pinned = pinned
        .as_str()
        .with_context(|| format!("`model` in {PIN_FILE} must be a string"))?
        .to_owned();
    let actual = Config::load(machine)?.model();
    Ok(if actual.as_ref() == Some(&pinned) {
        Audit::Agrees(pinned)
    } else {
        Audit::Drift { pinned, actual }
    })
}
