//! Where a command or hook runs, resolved once.

use std::path::{Path, PathBuf};

use anyhow::Context as _;
use paqad_engine::hooks::Setup;
use paqad_engine::project::Project;
use paqad_engine::project::settings::Settings;
use paqad_engine::report::Request;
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
        let here = if cfg!(unix) { std::env::current_dir().ok() } else { None };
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

    /// What the engine needs for a command.
    pub fn request<'a>(&'a self, settings: &'a Settings) -> anyhow::Result<Request<'a>> {
        Ok(Request {
            project: self.project()?,
            workdir: &self.workdir,
            settings,
            host_folders: HOST_FOLDERS,
        })
    }

    /// Calls `then` with what the engine needs for a hook of `host`.
    pub fn with_hook_setup<T>(
        &self,
        host: Host,
        runner: &dyn Runner,
        then: impl FnOnce(Setup<'_>) -> T,
    ) -> T {
        let wire = crate::hosts::of(host);
        let program = self.machine.program_for_shell();
        then(Setup {
            workdir: &self.workdir,
            environment: &self.machine.environment,
            version: &self.machine.version,
            program: &program,
            framework: &|changes| templates::framework(&program, changes, host.has_helpers()),
            guarded: &|project| guarded::files(project, &self.machine),
            context_limit: wire.context_limit(),
            takes_context_before_call: wire.takes_context_before_call(),
            host_folders: HOST_FOLDERS,
            runner,
        })
    }
}
