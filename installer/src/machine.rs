//! This machine and process, read once and passed in as a value.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use paqad_engine::project::Project;
use paqad_engine::project::settings::Environment;
use paqad_engine::state::{Store, user_writes};
use paqad_engine::util::paths::RelPath;
use semver::Version;

use crate::sys::quote::{posix_word, powershell_program};

/// The program's file name on this system.
pub(crate) const PROGRAM: &str = if cfg!(windows) { "paqad.exe" } else { "paqad" };

/// Where things are for the user who runs Paqad.
#[derive(Debug, Clone)]
pub struct Machine {
    /// The folders that hosts' variables name, such as `CODEX_HOME`, by variable. Only those set.
    pub(crate) host_homes: BTreeMap<&'static str, PathBuf>,
    /// Where programs that follow the XDG rules keep their settings.
    pub config_home: PathBuf,
    /// Where zsh keeps its start-up files.
    pub zsh_home: PathBuf,
    /// The user's shell.
    pub login_shell: PathBuf,
    /// Whether this process was started from an agent's shell.
    pub is_agent_shell: bool,
    /// The `PATH` variable.
    pub search_path: OsString,
    /// The running Paqad's version.
    pub version: Version,
    /// What the engine needs to know of all this.
    pub environment: Environment,
}

impl Machine {
    /// Paqad's own folder in the home.
    pub fn paqad_home(&self) -> PathBuf {
        self.environment.paqad_home()
    }

    /// The folder of the framework text, to which projects point.
    pub(crate) fn framework_folder(&self) -> PathBuf {
        self.paqad_home().join("current")
    }

    /// The user's home folder.
    pub fn home(&self) -> &Path {
        &self.environment.home
    }

    /// Records that the user has just written these files, so that the change is not taken for
    /// tampering. It does nothing in an agent's shell.
    pub fn record_user_writes(&self, written: &[PathBuf]) {
        if !self.is_agent_shell && !written.is_empty() {
            // Without this record a change still counts, from the next prompt on.
            _ = user_writes::record(&self.store(), written);
        }
    }

    /// The stable path that hooks call.
    pub fn program(&self) -> PathBuf {
        self.paqad_home().join("bin").join(PROGRAM)
    }

    /// The lock file that must be held to change the installed program.
    pub(crate) fn program_lock(&self) -> PathBuf {
        self.store().folder().join("update.lock")
    }

    /// How an agent starts Paqad from its shell, whatever its `PATH` holds.
    pub fn program_for_shell(&self) -> String {
        let path = self.program().to_string_lossy().into_owned();
        // With forward slashes a plain Windows path suits PowerShell and Git Bash alike.
        if cfg!(windows) { powershell_program(&path).replace('\\', "/") } else { posix_word(&path) }
    }

    /// `path` for display: relative to the project's root, or else to `~`.
    pub fn show(&self, project: Option<&Project>, path: &Path) -> String {
        if let Some(relative) = project.and_then(|project| project.relative(path)) {
            return relative.to_string();
        }
        match RelPath::within(self.home(), path) {
            Some(relative) => format!("~/{relative}"),
            None => path.display().to_string(),
        }
    }

    /// The state that belongs to no project.
    pub fn store(&self) -> Store {
        self.environment.home_store()
    }
}
