//! Where a command or hook runs, resolved once.

use std::path::{Path, PathBuf};

use anyhow::Context as _;
use paqad_engine::hooks::Setup;
use paqad_engine::project::Project;
use paqad_engine::project::settings::Settings;
use paqad_engine::verify::Runner;
use paqad_installer::{HOST_FOLDERS, Host, Machine, guarded, templates};

pub struct Context {
    pub machine: Machine,
    /// With links resolved.
    pub workdir: PathBuf,
    pub project: Option<Project>,
}

impl Context {
    /// In `folder`, or else in the process's own.
    pub fn new(machine: Machine, folder: Option<&Path>) -> anyhow::Result<Self> {
        let here = std::env::current_dir().ok().filter(|_| cfg!(unix));
        // On Unix the process's own folder has no links in it.
        let workdir =
            if let Some(here) = here.filter(|here| folder.is_none_or(|folder| folder == here)) {
                here
            } else {
                let folder = folder.unwrap_or(Path::new("."));
                dunce::canonicalize(folder)
                    .with_context(|| format!("cannot enter {}", folder.display()))?
            };
        Ok(Self { machine, project: Project::find(&workdir)?, workdir })
    }

    pub fn project(&self) -> anyhow::Result<&Project> {
        let missing = || {
            format!(
                "{} is in no Paqad project; run `paqad onboard` at the project's root",
                self.workdir.display()
            )
        };
        self.project.as_ref().with_context(missing)
    }

    pub fn settings(&self) -> Settings {
        Settings::load(self.project.as_ref(), &self.machine.environment)
    }

    pub fn show(&self, path: &Path) -> String {
        self.machine.show(self.project.as_ref(), path)
    }

    /// Hands the engine what it needs.
    pub fn with_engine<T>(&self, runner: &dyn Runner, then: impl FnOnce(Setup<'_>) -> T) -> T {
        self.with_engine_for(Host::CodexCli, runner, then)
    }

    /// The same, for one host's hook.
    pub fn with_engine_for<T>(
        &self,
        host: Host,
        runner: &dyn Runner,
        then: impl FnOnce(Setup<'_>) -> T,
    ) -> T {
        let wire = crate::hosts::of(host);
        let program = self.machine.program_for_shell();
        then(Setup {
            workdir: &self.workdir,
            worktree: None,
            environment: &self.machine.environment,
            version: &self.machine.version,
            program: &program,
            framework: &|changes| {
                templates::framework(&program, changes, host.traits().has_helpers)
            },
            guarded: &|project| guarded::files(project, &self.machine),
            context_limit: wire.context_limit(),
            takes_context_before_call: wire.takes_context_before_call(),
            host_folders: HOST_FOLDERS,
            runner,
        })
    }
}
