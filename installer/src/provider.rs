//! The agents that Paqad can be set up for, and the events at which they call it.

use std::path::PathBuf;

use anyhow::Context;
use paqad_engine::project::Project;
use paqad_engine::text;
use strum::{Display, EnumString, VariantArray};

use crate::codex;

/// The folders where agents keep their own settings. What is in them is not feature work.
pub const HOST_FOLDERS: &[&str] = &[
    ".agents",
    ".aiassistant",
    ".claude",
    ".codex",
    ".continue",
    ".cursor",
    ".gemini",
    ".junie",
    ".windsurf",
];

/// A coding agent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display, EnumString, VariantArray)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Provider {
    /// The Codex CLI.
    CodexCli,
}

impl Provider {
    /// Reads a name as a person typed it.
    pub fn named(name: &str) -> anyhow::Result<Self> {
        let known = || {
            format!(
                "`{name}` is not a provider that this Paqad knows; it knows {}",
                text::join(Self::VARIANTS, ", ")
            )
        };
        name.trim().parse().ok().with_context(known)
    }

    /// The instructions file that the agent reads by itself.
    pub(crate) fn entry_file(self) -> &'static str {
        match self {
            Self::CodexCli => "AGENTS.md",
        }
    }

    /// The file from which the agent loads this project's hooks.
    pub fn hook_file(self, project: &Project) -> PathBuf {
        match self {
            Self::CodexCli => codex::hook_file(project),
        }
    }
}

/// The `EVENT` of `paqad hook EVENT HOST`. Hosts spell it as the variant is spelled.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Display,
    EnumString,
    serde::Serialize,
    serde::Deserialize,
)]
#[strum(serialize_all = "kebab-case")]
pub enum HookEvent {
    /// A conversation starts, resumes or has been compacted.
    SessionStart,
    /// A prompt has arrived.
    UserPromptSubmit,
    /// A tool is about to run.
    PreToolUse,
    /// A tool has run.
    PostToolUse,
    /// A subagent starts.
    SubagentStart,
    /// A subagent has ended.
    SubagentStop,
    /// The agent wants to end its turn.
    Stop,
}

impl HookEvent {
    /// The name in hook files and replies, such as `PreToolUse`.
    pub fn wire_name(self) -> String {
        format!("{self:?}")
    }
}
