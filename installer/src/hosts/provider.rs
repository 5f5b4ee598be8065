//! The agents that a project can be set up for, and the instructions file that each reads.

use paqad_engine::project::Project;
use paqad_engine::util::text;
use strum::{Display, EnumString, VariantArray};

use crate::hosts::Host;
use crate::templates::template;

/// A coding agent. Those that are no [`Host`] get only an entry file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display, EnumString, VariantArray)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[expect(missing_docs, reason = "each is a product's name")]
pub enum Provider {
    CodexCli,
    ClaudeCode,
    GeminiCli,
    Cursor,
    GithubCopilot,
    Windsurf,
    Continue,
    Junie,
    Aider,
    Aiassistant,
    Antigravity,
}

/// The instructions file that an agent reads by itself.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Entry {
    pub(crate) path: &'static str,
    /// What a new file starts with, so that the agent always loads it.
    pub(crate) header: &'static str,
    pub(crate) block: &'static str,
}

impl Provider {
    /// Reads a name as a person typed it.
    pub fn named(name: &str) -> anyhow::Result<Self> {
        text::choice(name, "provider").map_err(anyhow::Error::msg)
    }

    /// The same agent, if it has hooks.
    pub fn host(self) -> Option<Host> {
        match self {
            Self::CodexCli => Some(Host::CodexCli),
            Self::ClaudeCode => Some(Host::ClaudeCode),
            Self::GeminiCli => Some(Host::GeminiCli),
            _ => None,
        }
    }

    /// What the user must do before the agent follows Paqad.
    pub fn first_step(self) -> Option<&'static str> {
        let aider =
            (self == Self::Aider).then_some("add `read: CONVENTIONS.md` to .aider.conf.yml");
        self.host().map(|host| host.traits().approval).or(aider)
    }

    /// Whether the project has this agent's file, or its own folder.
    pub(crate) fn is_in_use(self, project: &Project) -> bool {
        let path = self.entry().path;
        let own = path.split('/').next().filter(|&folder| folder != ".github").unwrap_or(path);
        let hooks = self.host().map(|host| host.traits().folder);
        [own].into_iter().chain(hooks).any(|name| project.root.join(name).exists())
    }

    pub(crate) fn entry(self) -> Entry {
        const ALWAYS: &str =
            "---\ndescription: How work is done in this project\nalwaysApply: true\n---\n";
        let (path, header) = match self {
            Self::CodexCli => ("AGENTS.md", ""),
            Self::ClaudeCode => ("CLAUDE.md", ""),
            Self::GeminiCli => ("GEMINI.md", ""),
            Self::Cursor => (".cursor/rules/paqad.mdc", ALWAYS),
            Self::GithubCopilot => (".github/copilot-instructions.md", ""),
            Self::Windsurf => (".windsurfrules", ""),
            Self::Continue => (".continue/rules/paqad.md", ALWAYS),
            Self::Junie => (".junie/AGENTS.md", ""),
            Self::Aider => ("CONVENTIONS.md", ""),
            Self::Aiassistant => (".aiassistant/rules/guidelines.md", "---\napply: always\n---\n"),
            Self::Antigravity => ("ANTIGRAVITY.md", ""),
        };
        let block = if self == Self::ClaudeCode {
            concat!(template!("entry.md"), template!("claude/model-roles.md"))
        } else {
            template!("entry.md")
        };
        Entry { path, header, block }
    }
}
