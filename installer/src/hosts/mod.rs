//! The agents that call Paqad through hooks, and the events at which they call it.
//!
//! All that the installer knows of a host is behind [`HostSpec`], in that host's own module. To add
//! one, add a variant to [`Host`] and implement the trait: the compiler names what is missing. Code
//! outside a host's module never compares a `Host` with a variant.

mod claude;
pub mod codex;
mod gemini;
pub mod guarded;
pub(crate) mod hook_file;
pub(crate) mod provider;
pub mod rights;

use std::path::PathBuf;

use hook_file::HookFormat;
use paqad_engine::model::stage::Stage;
use paqad_engine::project::Project;
use paqad_engine::project::protection::Guarded;
use paqad_engine::util::text;
pub use provider::Provider;
use rights::{AgentRights, RightsContext};
use strum::{Display, EnumString, VariantArray};

use crate::diagnosis::{Check, DoctorContext, Finding};
use crate::machine::Machine;
use crate::scope::FileScope;
use crate::stack::Stack;
use crate::templates::Helper;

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
///
/// No method has a default: a forgotten one would leave a gap in enforcement without any error.
pub(crate) trait HostSpec {
    /// What people call it.
    fn title(&self) -> &'static str;

    /// The provider that sets a project up for it.
    fn provider(&self) -> Provider;

    /// What the user must do before its hooks run.
    fn approval_step(&self) -> &'static str;

    /// The environment variable that moves its folder out of the user's home.
    fn home_variable(&self) -> &'static str;

    /// The environment variables that it sets in the agent's shell. With one missing, the agent
    /// would pass for the user.
    fn agent_shell_variables(&self) -> &'static [&'static str];

    /// Its folder in a project.
    fn folder(&self) -> &'static str;

    /// Paqad's lines for the `.gitignore` in that folder.
    fn gitignore(&self) -> &'static str;

    /// Paqad's block in its instructions file.
    fn entry_block(&self) -> &'static str;

    /// The name of the hook file in its folder.
    fn hook_file_name(&self) -> &'static str;

    /// The top of the checkout from which it loads this project's hook file. Every hook asks this.
    fn hook_checkout(&self, project: &Project) -> PathBuf;

    /// The format of the hook file, and the form of the commands in it.
    fn hook_format(&self) -> &'static dyn HookFormat;

    /// The name of the file in its folder where the npm Paqad put its hooks, if it had any.
    fn npm_hook_file_name(&self) -> Option<&'static str>;

    /// What the user must know if Paqad's handlers are removed from a hook file with this text.
    fn offboarding_note(&self, hook_file_text: &str) -> Option<String>;

    /// What it gets in a project besides the instructions file, the hook file and `.gitignore`.
    fn project_files(&self, project: &Project, stacks: &[Stack]) -> anyhow::Result<Vec<HostFile>>;

    /// How the six helpers (subagents) are written for it, if it gets them.
    fn helper_format(&self) -> Option<HelperFormat>;

    /// The files, besides the hook file and the helpers, in which an agent could turn its hooks off.
    fn protected_files(&self, project: &Project, machine: &Machine) -> Vec<Guarded>;

    /// What the user lets its agent do.
    fn agent_rights(&self, context: RightsContext<'_>) -> AgentRights;

    /// Its files that hold the user's sign-in, keys or conversations, which no check may read.
    fn credentials(&self, machine: &Machine) -> Vec<PathBuf>;

    /// For `doctor`: whether the hooks are approved, and not switched off.
    fn check_approval(&self, context: &DoctorContext<'_>) -> anyhow::Result<Finding>;

    /// For `doctor`: its other checks, in a project that is set up for it.
    fn checks_when_in_use(&self, context: &DoctorContext<'_>) -> Vec<Check>;

    /// For `doctor`: its checks in every project, since one agent can call another.
    fn checks_in_any_project(&self, context: &DoctorContext<'_>) -> Vec<Check>;
}

/// How a host's helpers are written.
pub(crate) struct HelperFormat {
    pub(crate) path: fn(&Machine, Stage) -> PathBuf,
    /// The file's text, with a `{{stamp}}` in it.
    pub(crate) render: fn(&Helper) -> anyhow::Result<String>,
    /// If not, they are written once a project is set up for the host.
    pub(crate) is_always_installed: bool,
}

/// A file in a project that only one host gets.
pub(crate) struct HostFile {
    pub(crate) path: PathBuf,
    pub(crate) scope: FileScope,
    pub(crate) content: HostContent,
}

/// The text of a [`HostFile`], and whose it is afterwards.
pub(crate) enum HostContent {
    /// Written if the file is missing, and never again.
    Seed(String),
    /// Kept up to date until someone edits it. The text has a `{{stamp}}`.
    Generated(String),
}

impl Host {
    /// Reads a name as a person typed it.
    pub fn named(name: &str) -> anyhow::Result<Self> {
        text::choice(name, "host").map_err(anyhow::Error::msg)
    }

    pub(crate) fn spec(self) -> &'static dyn HostSpec {
        match self {
            Self::CodexCli => &codex::Codex,
            Self::ClaudeCode => &claude::Claude,
            Self::GeminiCli => &gemini::Gemini,
        }
    }

    /// What people call it.
    pub fn title(self) -> &'static str {
        self.spec().title()
    }

    /// What the user lets its agent do.
    pub fn agent_rights(self, context: RightsContext<'_>) -> AgentRights {
        self.spec().agent_rights(context)
    }

    /// Its files that no check may read.
    pub fn credentials(self, machine: &Machine) -> Vec<PathBuf> {
        self.spec().credentials(machine)
    }

    /// Whether it gets the six helpers.
    pub fn has_helpers(self) -> bool {
        self.spec().helper_format().is_some()
    }

    /// The file from which the agent loads this project's hooks.
    pub fn hook_file(self, project: &Project) -> PathBuf {
        let spec = self.spec();
        let in_checkout = project.prefix().join(spec.folder()).join(spec.hook_file_name());
        let mut path = spec.hook_checkout(project);
        path.extend(in_checkout.as_str().split('/'));
        path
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_hosts_own_folder_is_feature_work() {
        for host in Host::VARIANTS {
            assert!(HOST_FOLDERS.contains(&host.spec().folder()), "{host}");
        }
    }

    #[test]
    fn each_host_has_a_provider_of_its_own() {
        for &host in Host::VARIANTS {
            assert_eq!(host.spec().provider().host(), Some(host));
        }
    }
}
