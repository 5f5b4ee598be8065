//! Paqad's handlers in a host's hook file. A handler is one command that the host runs at an event.

pub(super) mod grouped;
mod merge;
pub(crate) mod npm;
mod remove;

pub(super) use grouped::GroupedJson;
use paqad_engine::git;
use paqad_engine::project::Project;

use super::{HookEvent, Host};
use crate::machine::Machine;
use crate::scope::FileScope;
use crate::sys::quote::{posix_word, powershell_program};

/// Reads and edits a host's hook file. An edit leaves every byte that is not Paqad's.
pub(crate) trait HookFormat {
    /// `text` with all of Paqad's handlers in it, and none of the npm Paqad's.
    fn with_handlers(&self, text: &str, program: &HookProgram) -> anyhow::Result<String>;

    /// `text` without either Paqad's handlers, or `None` if they were all of it.
    fn without_handlers(&self, text: &str) -> anyhow::Result<Option<String>>;

    /// `text` without the npm Paqad's handlers.
    fn without_npm_handlers(&self, text: &str) -> anyhow::Result<String>;

    /// Why the host would ignore this whole file. Text that does not parse is an error.
    fn why_rejected(&self, text: &str) -> anyhow::Result<Option<String>>;

    /// The handlers that are absent, or that start another program.
    fn missing_handlers(
        &self,
        text: &str,
        program: &HookProgram,
    ) -> anyhow::Result<Vec<MissingHandler>>;

    /// The protected part: Paqad's handlers, and the switches that would turn them off. It must be
    /// the same in every version; see [`super::guarded`].
    fn fingerprint(&self, text: &str) -> String;
}

/// A handler that a hook file should have.
pub(crate) struct MissingHandler {
    pub(crate) event: HookEvent,
    /// What the host's user knows it by.
    pub(crate) label: String,
}

/// How the handlers in one hook file start Paqad.
#[derive(Debug)]
pub(crate) struct HookProgram {
    /// The program, quoted for the shell that runs hooks.
    pub(super) shell: String,
    /// The same for a host that takes a separate command for Windows.
    pub(super) powershell: String,
    /// Whom the hook file is for.
    pub(crate) scope: FileScope,
}

impl HookProgram {
    /// A hook file that the team has committed gets no path of this machine.
    pub(crate) fn new(host: Host, project: &Project, machine: &Machine) -> anyhow::Result<Self> {
        // Bash and PowerShell both read this, and on Windows either may run the hook.
        const FROM_HOME: &str = "~/.paqad-ai/bin/paqad";

        let name = format!("{}/{}", host.spec().folder(), host.spec().hook_file_name());
        if git::is_tracked(&project.root, &name)? {
            return Ok(Self {
                shell: FROM_HOME.to_owned(),
                powershell: FROM_HOME.to_owned(),
                scope: FileScope::Shared,
            });
        }
        let path = machine.program().to_string_lossy().into_owned();
        Ok(Self {
            shell: if cfg!(windows) { FROM_HOME.to_owned() } else { posix_word(&path) },
            powershell: powershell_program(&path),
            scope: FileScope::Local,
        })
    }
}

/// Whether a handler's command is `paqad hook …`, from whichever path.
pub(super) fn calls_paqad(command: &str) -> bool {
    let Some((program, _)) = command.rsplit_once(" hook ") else { return false };
    let unquoted = program.trim_end().trim_end_matches(['"', '\'']);
    let name = unquoted.rsplit(['/', '\\', ' ', '"', '\'']).next().unwrap_or_default();
    matches!(name.trim_end_matches(".exe"), "paqad" | "paqad-ai")
}
