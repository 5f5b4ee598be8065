//! The agents that call Paqad through hooks, and the events at which they call it.

pub(crate) mod claude;
pub mod codex;
pub(crate) mod gemini;
pub mod guarded;
pub(crate) mod hook_file;
pub(crate) mod provider;

use std::path::PathBuf;

use paqad_engine::project::Project;
use paqad_engine::util::text;
pub use provider::Provider;
use strum::{Display, EnumString, VariantArray};

use crate::templates::template;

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

/// A coding agent with hooks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display, EnumString, VariantArray)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Host {
    /// The Codex CLI.
    CodexCli,
    /// Claude Code.
    ClaudeCode,
    /// The Gemini CLI.
    GeminiCli,
}

/// What differs between hosts, apart from their wire formats.
#[derive(Debug)]
pub struct Traits {
    /// What people call it.
    pub title: &'static str,
    /// What the user must do before its hooks run.
    pub approval: &'static str,
    /// Whether it gets the six helpers.
    pub has_helpers: bool,
    /// Its folder in a project.
    pub(crate) folder: &'static str,
    /// The name of the hook file in that.
    pub(crate) hook_file: &'static str,
    pub(crate) wiring: &'static str,
    pub(crate) ignored: &'static str,
}

impl Host {
    /// Reads a name as a person typed it.
    pub fn named(name: &str) -> anyhow::Result<Self> {
        text::choice(name, "host").map_err(anyhow::Error::msg)
    }

    /// Its row of data.
    pub fn traits(self) -> Traits {
        match self {
            Self::CodexCli => Traits {
                title: "Codex",
                approval: "start `codex` here, trust the folder, and approve Paqad's hooks in /hooks",
                has_helpers: true,
                folder: ".codex",
                hook_file: "hooks.json",
                wiring: template!("codex/hooks.json"),
                ignored: template!("codex/gitignore"),
            },
            Self::ClaudeCode => Traits {
                title: "Claude Code",
                approval: "start `claude` here, and trust the folder",
                has_helpers: true,
                folder: ".claude",
                hook_file: "settings.local.json",
                wiring: template!("claude/hooks.json"),
                ignored: template!("claude/gitignore"),
            },
            Self::GeminiCli => Traits {
                title: "Gemini CLI",
                approval: "start `gemini` in the project's root, and trust the folder",
                has_helpers: false,
                folder: ".gemini",
                hook_file: "settings.json",
                wiring: template!("gemini/hooks.json"),
                ignored: template!("gemini/gitignore"),
            },
        }
    }

    /// The file from which the agent loads this project's hooks.
    pub fn hook_file(self, project: &Project) -> PathBuf {
        // In a linked work tree Codex reads the main checkout's file, and ignores the work tree's own.
        let mut path = if self == Self::CodexCli {
            project.repository.main_checkout()
        } else {
            project.repository.top.clone()
        };
        let Traits { folder, hook_file: name, .. } = self.traits();
        path.extend(project.prefix().join(folder).join(name).as_str().split('/'));
        path
    }

    /// What in one of its settings files keeps the hooks from running as they should.
    pub(crate) fn switches(self, text: &str, file: &serde_json::Value) -> Vec<String> {
        match self {
            Self::CodexCli => codex::why_dropped(text, file).into_iter().collect(),
            Self::ClaudeCode => claude::switches(file),
            Self::GeminiCli => gemini::switches(file),
        }
    }
}

/// The `EVENT` of `paqad hook EVENT HOST`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display, EnumString)]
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
