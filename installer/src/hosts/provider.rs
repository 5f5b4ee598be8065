//! The agents that a project can be set up for, and the instructions file that each reads.

use paqad_engine::project::Project;
use paqad_engine::util::text;
use strum::{Display, EnumString, VariantArray};

use super::Host;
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
pub(crate) struct EntryFile {
    pub(crate) path: &'static str,
    /// What a new file starts with, so that the agent always loads it.
    pub(crate) header: &'static str,
    pub(crate) block: &'static str,
}

impl Provider {
    /// What a project is set up for when nothing says otherwise.
    pub(crate) const DEFAULT: Self = Self::CodexCli;

    /// Reads a name as a person typed it.
    pub fn named(name: &str) -> anyhow::Result<Self> {
        text::choice(name, "provider").map_err(anyhow::Error::msg)
    }

    /// The same agent, if it has hooks.
    pub fn host(self) -> Option<Host> {
        Host::VARIANTS.iter().copied().find(|host| host.spec().provider() == self)
    }

    /// What the user must do before the agent follows Paqad.
    pub fn first_step(self) -> Option<&'static str> {
        match self {
            Self::Aider => Some("add `read: CONVENTIONS.md` to .aider.conf.yml"),
            _ => self.host().map(|host| host.spec().approval_step()),
        }
    }

    /// Whether the project has this agent's file, or its own folder.
    pub(crate) fn is_in_use(self, project: &Project) -> bool {
        let exists = |name: &str| project.root.join(name).exists();
        let path = self.entry_file().path;
        let own = match path.split_once('/') {
            // Many projects have `.github/` for other reasons.
            None | Some((".github", _)) => path,
            Some((folder, _)) => folder,
        };
        exists(own) || self.host().is_some_and(|host| exists(host.spec().folder()))
    }

    /// Its instructions file, from a project's root.
    pub fn entry_path(self) -> &'static str {
        self.entry_file().path
    }

    pub(crate) fn entry_file(self) -> EntryFile {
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
        let block = match self.host() {
            Some(host) => host.spec().entry_block(),
            None => template!("entry.md"),
        };
        EntryFile { path, header, block }
    }
}
