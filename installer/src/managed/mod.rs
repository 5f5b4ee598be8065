//! The one description of the files that Paqad manages.

mod apply;
mod block;
mod content;
mod hook_program;
pub mod offboard;
mod originals;
mod plan;
mod project;
pub mod settings;

use std::path::PathBuf;

pub(crate) use block::Markers;
pub(crate) use content::Content;
use paqad_engine::git;
use paqad_engine::model::stage::Stage;
use paqad_engine::project::{MARKER, Project, config};
use paqad_engine::util::text;
pub use plan::{Action, Plan, Step};
pub use project::{providers, suggested_providers};
use strum::VariantArray;

use crate::hosts::{Host, HostContent, HostFile, Provider};
use crate::machine::Machine;
use crate::migration::{self, Rewrite};
pub use crate::scope::FileScope;
use crate::templates::{self, fill, template};

pub(crate) const TEAM_SETTINGS: &str = ".paqad/configs/.config.policy";

/// One managed file.
#[derive(Debug)]
pub(crate) struct File {
    pub(crate) path: PathBuf,
    pub(crate) scope: FileScope,
    pub(crate) content: Content,
}

impl From<HostFile> for File {
    fn from(HostFile { path, scope, content }: HostFile) -> Self {
        let content = match content {
            HostContent::Seed(text) => Content::Seed(text),
            HostContent::Generated(text) => Content::Generated(text),
        };
        Self { path, scope, content }
    }
}

impl From<Rewrite> for File {
    fn from(Rewrite { path, scope, text }: Rewrite) -> Self {
        Self { path, scope, content: Content::Migrated(text) }
    }
}

/// The command that a plan is for, which decides the files that may change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PlanMode<'a> {
    /// All of them, with these providers added.
    Onboard(&'a [Provider]),
    /// None that is committed.
    Join,
    /// As for `Join`, and the running program takes the place of any that is installed.
    Install,
    /// All of them.
    Update,
    /// In the background: none that is committed, and no hook file, which could lose its approval.
    SilentUpdate,
}

impl PlanMode<'_> {
    fn changes_shared_files(self) -> bool {
        matches!(self, Self::Onboard(_) | Self::Update)
    }

    fn may_change(self, file: &File) -> bool {
        if file.scope == FileScope::Shared && !self.changes_shared_files() {
            return false;
        }
        let may_hold_hooks = matches!(file.content, Content::Hooks { .. } | Content::Migrated(_));
        !(may_hold_hooks && self == Self::SilentUpdate)
    }
}

/// What would bring the home, and the project if there is one, up to this binary. It writes nothing.
pub fn plan(
    project: Option<&Project>,
    machine: &Machine,
    mode: PlanMode<'_>,
) -> anyhow::Result<Plan> {
    let mut plan = project.map_or_default(Plan::for_project);
    hook_program::plan(machine, mode, &mut plan)?;
    let wanted = match project {
        Some(project) => project::files(project, machine, mode)?,
        None => project::ProjectFiles::default(),
    };
    plan.notes.extend(wanted.notes);

    let mut providers = wanted.providers;
    providers.extend(providers_with_installed_helpers(machine));
    let home = home_files(machine, &providers)?;
    for file in &home {
        if migration::home::is_npm_helper(machine, &file.path) {
            plan.set_aside(file.path.clone());
        }
    }
    for file in home.iter().chain(&wanted.files) {
        if mode.may_change(file) {
            plan.add_file(file, project)?;
        }
    }
    Ok(plan)
}

/// Helpers that another project brought are kept up to date too.
fn providers_with_installed_helpers(machine: &Machine) -> Vec<Provider> {
    let mut providers = Vec::new();
    for host in Host::VARIANTS {
        let Some(helpers) = host.spec().helper_format() else { continue };
        if Stage::VARIANTS.iter().any(|&stage| (helpers.path)(machine, stage).exists()) {
            providers.push(host.spec().provider());
        }
    }
    providers
}

/// The framework text, the helpers of these providers, and those that are always installed.
pub(crate) fn home_files(machine: &Machine, providers: &[Provider]) -> anyhow::Result<Vec<File>> {
    let generated =
        |path, text| File { path, scope: FileScope::Home, content: Content::Generated(text) };
    let program = machine.program_for_shell();
    let framework = templates::framework(&program, ".paqad/changes", false);
    let bootstrap =
        fill(template!("bootstrap.md"), &[("framework", &framework), ("paqad", &program)]);
    let mut files =
        vec![generated(machine.framework_folder().join("AGENT-BOOTSTRAP.md"), bootstrap)];
    for host in Host::VARIANTS {
        let Some(helpers) = host.spec().helper_format() else { continue };
        if !helpers.is_always_installed && !providers.contains(&host.spec().provider()) {
            continue;
        }
        for &stage in Stage::VARIANTS {
            let text = (helpers.render)(&templates::helper(stage, &program))?;
            files.push(generated((helpers.path)(machine, stage), text));
        }
    }
    Ok(files)
}

/// A warning if git ignores files that teammates need, as a pattern such as `.*` makes it do.
pub fn ignored_by_git(project: &Project) -> Option<String> {
    let listing =
        ["ls-files", "--others", "--ignored", "--exclude-standard", "--", MARKER, config::PATH];
    let ignored = git::run(&project.root, &listing).ok()?;
    if ignored.is_empty() {
        return None;
    }
    Some(format!(
        "git ignores {}, so teammates will not get it; add `!.paqad/` to .gitignore",
        text::some_of(ignored.lines())
    ))
}
