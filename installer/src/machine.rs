//! This machine and process, read once and passed in as a value.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Context;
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
    /// Claude Code's own folder.
    pub claude_home: PathBuf,
    /// The Gemini CLI's own folder.
    pub gemini_home: PathBuf,
    /// Where programs that follow the XDG rules keep their settings.
    pub config_home: PathBuf,
    /// Where zsh keeps its start-up files.
    pub zsh_home: PathBuf,
    /// The user's shell.
    pub login_shell: PathBuf,
    /// Whether this process was started from an agent's shell.
    pub is_agents: bool,
    /// The `PATH` variable.
    pub search_path: OsString,
    /// The running Paqad's version.
    pub version: Version,
    /// What the engine needs to know of all this.
    pub environment: Environment,
}

impl Machine {
    /// Reads the environment.
    pub fn detect() -> anyhow::Result<Self> {
        let home = env::home_dir()
            .filter(|home| home.is_absolute())
            .context("the home folder is unknown; set HOME")?;
        let folder = |variable, default| {
            let set = env::var_os(variable).and_then(|path| std::path::absolute(path).ok());
            set.unwrap_or_else(|| home.join(default))
        };
        let variables = env::vars_os()
            .filter(|(name, _)| name.as_encoded_bytes().starts_with(b"PAQAD_"))
            .map(|(name, value)| {
                (name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned())
            });
        let config_home = folder("XDG_CONFIG_HOME", ".config");
        Ok(Self {
            zsh_home: folder("ZDOTDIR", ""),
            login_shell: env::var_os("SHELL").unwrap_or_default().into(),
            claude_home: folder("CLAUDE_CONFIG_DIR", ".claude"),
            gemini_home: folder("GEMINI_CLI_HOME", "").join(".gemini"),
            is_agents: ["CODEX_THREAD_ID", "CLAUDECODE", "GEMINI_CLI"]
                .iter()
                .any(|mark| env::var_os(mark).is_some_and(|value| !value.is_empty())),
            search_path: env::var_os("PATH").unwrap_or_default(),
            version: crate::version().parse()?,
            environment: Environment {
                variables: variables.collect(),
                codex_home: folder("CODEX_HOME", ".codex"),
                default_ignore_file: config_home.join("git/ignore"),
                home,
            },
            config_home,
        })
    }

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

    /// Notes that these files have just been written at the user's word, unless an agent is calling.
    pub fn vouch_for(&self, written: &[PathBuf]) {
        if !self.is_agents && !written.is_empty() {
            // Without this note a change still counts, from the next prompt on.
            _ = user_writes::record(&self.store(), written);
        }
    }

    /// The stable path that hooks call.
    pub fn program(&self) -> PathBuf {
        self.paqad_home().join("bin").join(PROGRAM)
    }

    /// Whoever has locked this file may change that program.
    pub(crate) fn program_lock(&self) -> PathBuf {
        self.store().folder().join("update.lock")
    }

    /// How an agent starts Paqad from its shell, whatever its `PATH` holds.
    pub fn program_for_shell(&self) -> String {
        let path = self.program().to_string_lossy().into_owned();
        // With forward slashes a plain Windows path suits PowerShell and Git Bash alike.
        if cfg!(windows) { powershell_program(&path).replace('\\', "/") } else { posix_word(&path) }
    }

    /// `path` as briefly as the user would know it: from the project's root, or from `~`.
    pub fn show(&self, project: Option<&Project>, path: &Path) -> String {
        let in_project =
            project.and_then(|project| project.relative(path)).map(|path| path.to_string());
        let in_home = || RelPath::within(self.home(), path).map(|path| format!("~/{path}"));
        in_project.or_else(in_home).unwrap_or_else(|| path.display().to_string())
    }

    /// The state that belongs to no project.
    pub fn store(&self) -> Store {
        self.environment.home_store()
    }
}
