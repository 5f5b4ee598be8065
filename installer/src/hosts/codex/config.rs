//! The user's Codex settings, and the approvals in them.

use std::path::{Path, PathBuf};

use anyhow::Context;
use paqad_engine::project::Project;
use paqad_engine::util::digest::Digest;
use paqad_engine::util::files;
use serde_json::{Value, json};

use crate::hosts::hook_file::{Placed, Wanted};
use crate::hosts::{HookEvent, Host};
use crate::machine::Machine;

/// Codex's own defaults for a handler, in seconds and in tokens.
const DEFAULT_TIMEOUT: u64 = 600;
const DEFAULT_CONTEXT_LIMIT: u64 = 2500;

/// `$CODEX_HOME/config.toml`. An administrator's layers are not read.
#[derive(Debug, Default)]
pub struct Config(Value);

/// Whether Codex will run one handler.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Approval {
    Given,
    NotYet,
    /// It was given to another definition at this position.
    Lapsed,
    SwitchedOff,
}

impl Config {
    /// Reads it. A missing file is an empty one.
    pub fn load(machine: &Machine) -> anyhow::Result<Self> {
        let path = Self::path(machine);
        Self::parse(&files::read_text(&path)?.unwrap_or_default())
            .with_context(|| format!("{} is not valid TOML", path.display()))
    }

    pub(crate) fn path(machine: &Machine) -> PathBuf {
        machine.environment.codex_home.join("config.toml")
    }

    pub(crate) fn parse(text: &str) -> anyhow::Result<Self> {
        Ok(Self(serde_json::to_value(text.parse::<toml::Table>()?)?))
    }

    pub(crate) fn model(&self) -> Option<String> {
        self.0["model"].as_str().map(str::to_owned)
    }

    /// All in it that decides whether this project's hooks run.
    pub(crate) fn bearing_on(&self, project: &Project) -> String {
        let hook_file = Host::CodexCli.hook_file(project).display().to_string();
        let approvals: Vec<_> = self.0["hooks"]["state"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| key.starts_with(&hook_file))
            .collect();
        json!([self.hooks_are_off(), self.trusts(project), approvals]).to_string()
    }

    /// Whether the user has turned Codex's sandbox off for good.
    pub fn grants_full_access(&self) -> bool {
        self.0["sandbox_mode"] == "danger-full-access"
            || self.0["default_permissions"] == ":danger-full-access"
    }

    pub(crate) fn hooks_are_off(&self) -> bool {
        // Codex still honours the earlier name.
        ["hooks", "codex_hooks"].iter().any(|key| self.0["features"][key] == false)
    }

    pub(crate) fn trusts(&self, project: &Project) -> bool {
        let level = |folder: &Path| {
            let (_, entry) = self.0["projects"]
                .as_object()?
                .iter()
                .find(|(key, _)| same_path(key, &folder.to_string_lossy()))?;
            entry["trust_level"].as_str()
        };
        let repository = &project.repository;
        [&project.root, &repository.top, &repository.main_checkout()]
            .into_iter()
            .find_map(|folder| level(folder))
            == Some("trusted")
    }

    pub(crate) fn approval(
        &self,
        hook_file: &Path,
        wanted: &Wanted,
        placed: &Placed<'_>,
    ) -> anyhow::Result<Approval> {
        let event = wanted.event.to_string().replace('-', "_");
        let key = format!("{}:{event}:{}:{}", hook_file.display(), placed.group, placed.index);
        let states = self.0["hooks"]["state"].as_object().into_iter().flatten();
        let state = states
            .filter(|(other, _)| same_path(other, &key))
            .map(|(_, state)| state)
            .next()
            .unwrap_or(&Value::Null);
        Ok(match state["trusted_hash"].as_str() {
            _ if state["enabled"] == false => Approval::SwitchedOff,
            None => Approval::NotYet,
            Some(stored) if stored == hash(&event, wanted, placed.handler)? => Approval::Given,
            Some(_) => Approval::Lapsed,
        })
    }
}

fn same_path(a: &str, b: &str) -> bool {
    if cfg!(windows) { a.eq_ignore_ascii_case(b) } else { a == b }
}

/// Codex's hash of a handler: compact JSON with sorted keys, and its defaults filled in or left out.
fn hash(event: &str, wanted: &Wanted, handler: &Value) -> anyhow::Result<String> {
    let command =
        handler.get("commandWindows").filter(|_| cfg!(windows)).unwrap_or(&handler["command"]);
    let mut definition = json!({
        "async": handler["async"] == true,
        "command": command,
        "timeout": handler["timeout"].as_u64().unwrap_or(DEFAULT_TIMEOUT).max(1),
        "type": "command",
    });
    for key in ["statusMessage", "additionalContextLimit"] {
        if !handler[key].is_null() && handler[key] != DEFAULT_CONTEXT_LIMIT {
            definition[key] = handler[key].clone();
        }
    }
    let mut identity = json!({ "event_name": event, "hooks": [definition] });
    if let Some(matcher) = wanted.matcher.as_deref().filter(|_| wanted.event != HookEvent::Stop) {
        identity["matcher"] = matcher.into();
    }
    identity.sort_all_objects();
    Ok(format!("sha256:{}", Digest::of_json(&identity)?))
}
