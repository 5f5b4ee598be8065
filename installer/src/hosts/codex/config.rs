//! The user's Codex settings, and the approvals in them.

use std::path::{Path, PathBuf};

use anyhow::Context;
use paqad_engine::project::Project;
use paqad_engine::util::digest::Digest;
use paqad_engine::util::files;
use serde_json::{Value, json};

use crate::hosts::hook_file::grouped::{ExpectedHandler, FoundHandler};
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
    Pending,
    /// It was given to another definition at this position.
    Outdated,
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

    /// The protected part: all that decides whether this project's hooks run.
    pub(super) fn fingerprint(&self, project: &Project) -> String {
        let hook_file = Host::CodexCli.hook_file(project).display().to_string();
        let approvals: Vec<_> =
            self.hook_states().filter(|(key, _)| key.starts_with(&hook_file)).collect();
        json!([self.hooks_are_off(), self.trusts(project), approvals]).to_string()
    }

    /// Codex's record of each handler, under the key `FILE:EVENT:GROUP:INDEX`.
    fn hook_states(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.0["hooks"]["state"].as_object().into_iter().flatten()
    }

    pub(super) fn settings(&self) -> &Value {
        &self.0
    }

    pub(crate) fn hooks_are_off(&self) -> bool {
        // Codex still honours the earlier name.
        ["hooks", "codex_hooks"].iter().any(|key| self.0["features"][key] == false)
    }

    /// The nearest folder that has a trust level decides.
    pub(super) fn trusts(&self, project: &Project) -> bool {
        let repository = &project.repository;
        for folder in [&project.root, &repository.top, &repository.main_checkout()] {
            if let Some(level) = self.trust_level(folder) {
                return level == "trusted";
            }
        }
        false
    }

    fn trust_level(&self, folder: &Path) -> Option<&str> {
        let projects = self.0["projects"].as_object()?;
        let (_, entry) =
            projects.iter().find(|(key, _)| same_path(key, &folder.to_string_lossy()))?;
        entry["trust_level"].as_str()
    }

    pub(super) fn approval(
        &self,
        hook_file: &Path,
        expected: &ExpectedHandler,
        found: &FoundHandler<'_>,
    ) -> anyhow::Result<Approval> {
        let event = expected.event.to_string().replace('-', "_");
        let key = format!("{}:{event}:{}:{}", hook_file.display(), found.group, found.index);
        let Some((_, state)) = self.hook_states().find(|(other, _)| same_path(other, &key)) else {
            return Ok(Approval::Pending);
        };
        if state["enabled"] == false {
            return Ok(Approval::SwitchedOff);
        }
        let Some(trusted_hash) = state["trusted_hash"].as_str() else {
            return Ok(Approval::Pending);
        };
        let is_current = trusted_hash == hash(&event, expected, found.handler)?;
        Ok(if is_current { Approval::Given } else { Approval::Outdated })
    }
}

fn same_path(a: &str, b: &str) -> bool {
    if cfg!(windows) { a.eq_ignore_ascii_case(b) } else { a == b }
}

/// Codex's hash of a handler: compact JSON with sorted keys, and its defaults filled in or left out.
fn hash(event: &str, expected: &ExpectedHandler, handler: &Value) -> anyhow::Result<String> {
    let command = match handler.get("commandWindows") {
        Some(command) if cfg!(windows) => command,
        _ => &handler["command"],
    };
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
    if expected.event != HookEvent::Stop
        && let Some(matcher) = expected.matcher.as_deref()
    {
        identity["matcher"] = matcher.into();
    }
    identity.sort_all_objects();
    Ok(format!("sha256:{}", Digest::of_json(&identity)?))
}
