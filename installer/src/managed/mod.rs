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
use paqad_engine::model::stage::Stage;
use paqad_engine::project::{MARKER, Project, config};
pub use plan::{Action, Plan, Step};
pub use project::{providers, suggested_providers};
use strum::VariantArray;

pub use self::PlanMode as Occasion;
use crate::hosts::{Provider, claude, codex};
use crate::machine::Machine;
use crate::migration;
pub use crate::scope::{FileScope, FileScope as Reach};
use crate::templates::{self, fill, template};

pub(crate) const TEAM_SETTINGS: &str = ".paqad/configs/.config.policy";

/// One managed file.
#[derive(Debug)]
pub(crate) struct File {
    pub(crate) path: PathBuf,
    pub(crate) scope: FileScope,
    pub(crate) content: Content,
}

/// Why the files are being looked at, which decides those that may change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PlanMode<'a> {
    /// All of them, with these providers added.
    Onboard(&'a [Provider]),
    /// None that is committed.
    Join,
    /// The same, and the running program takes the place of any that is installed.
    Install,
    /// All of them.
    Update,
    /// Nobody is watching: none that is committed, and no hook file, whose approval could lapse.
    SilentUpdate,
}

impl PlanMode<'_> {
    fn changes_shared_files(self) -> bool {
        matches!(self, Self::Onboard(_) | Self::Update)
    }

    fn covers(self, file: &File) -> bool {
        let is_wiring = matches!(file.content, Content::Hooks(_) | Content::Migrated(_));
        (file.scope != FileScope::Shared || self.changes_shared_files())
            && !(is_wiring && self == Self::SilentUpdate)
    }
}

/// What would bring the home, and the project if there is one, up to this binary. It writes nothing.
pub fn plan(
    project: Option<&Project>,
    machine: &Machine,
    mode: PlanMode<'_>,
) -> anyhow::Result<Plan> {
    let mut plan = project.map(Plan::for_project).unwrap_or_default();
    hook_program::plan(machine, mode, &mut plan)?;
    let wanted = project
        .map(|project| project::wanted(project, machine, mode))
        .transpose()?
        .unwrap_or_default();
    plan.notes.extend(wanted.notes);
    let mut providers = wanted.providers;
    let has_helper = |&stage: &Stage| claude::helper_path(machine, stage).exists();
    providers.extend(Stage::VARIANTS.iter().any(has_helper).then_some(Provider::ClaudeCode));
    let home = home_files(machine, &providers)?;
    for helper in home.iter().filter(|file| migration::home::is_helper(machine, &file.path)) {
        plan.set_aside(helper.path.clone());
    }
    for file in home.into_iter().chain(wanted.files).filter(|file| mode.covers(file)) {
        plan.add_file(&file, project)?;
    }
    Ok(plan)
}

/// Codex's helpers are always among them, and Claude Code's if it is one of the providers.
pub(crate) fn home_files(machine: &Machine, providers: &[Provider]) -> anyhow::Result<Vec<File>> {
    let uses_claude = providers.contains(&Provider::ClaudeCode);
    let program = machine.program_for_shell();
    let framework = templates::framework(&program, ".paqad/changes", false);
    let mut files = vec![File {
        path: machine.framework_folder().join("AGENT-BOOTSTRAP.md"),
        scope: FileScope::Home,
        content: Content::Generated(fill(
            template!("bootstrap.md"),
            &[("framework", &framework), ("paqad", &program)],
        )),
    }];
    for &stage in Stage::VARIANTS {
        files.push(codex::helper(machine, stage)?);
    }
    files.extend(
        Stage::VARIANTS.iter().filter(|_| uses_claude).map(|&stage| claude::helper(machine, stage)),
    );
    Ok(files)
}

/// A warning if git ignores files that teammates need, as a pattern such as `.*` makes it do.
pub fn ignored_by_git(project: &Project) -> Option<String> {
    let listing =
        ["ls-files", "--others", "--ignored", "--exclude-standard", "--", MARKER, config::PATH];
    let ignored =
        paqad_engine::git::run(&project.root, &listing).ok().filter(|names| !names.is_empty())?;
    Some(format!(
        "git ignores {}, so teammates will not get it; add `!.paqad/` to .gitignore",
        paqad_engine::util::text::some_of(ignored.lines())
    ))
}
