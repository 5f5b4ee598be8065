//! The one description of the files that Paqad manages.

mod apply;
mod block;
mod content;
pub mod offboard;
mod originals;
mod plan;
mod program;
mod project;
pub(crate) mod stamp;

use std::path::PathBuf;

use anyhow::Context;
pub(crate) use block::Markers;
pub(crate) use content::{Content, with_line_ends_of};
use paqad_engine::project::{MARKER, Project};
use paqad_engine::stage::Stage;
use paqad_engine::{files, project_file};
pub use plan::{Action, Plan, Step};
pub use project::{providers, suggested_providers};
use strum::VariantArray;

use crate::templates::{self, fill, template};
use crate::{Machine, Provider, claude, codex};

pub(crate) const TEAM_SETTINGS: &str = ".paqad/configs/.config.policy";
/// The largest file that Paqad edits.
const EDIT_LIMIT: u64 = 16 << 20;

/// Whom a file is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// The team: it is committed.
    Shared,
    /// This clone: git ignores it.
    Local,
    /// This user, in all projects.
    Home,
}

/// One managed file.
#[derive(Debug)]
pub(crate) struct File {
    pub(crate) path: PathBuf,
    pub(crate) reach: Reach,
    pub(crate) content: Content,
}

/// Why the files are being looked at, which decides those that may change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Occasion<'a> {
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

impl Occasion<'_> {
    fn covers(self, file: &File) -> bool {
        match self {
            Self::Onboard(_) | Self::Update => true,
            Self::Join | Self::Install => file.reach != Reach::Shared,
            Self::SilentUpdate => {
                file.reach != Reach::Shared
                    && !matches!(file.content, Content::Hooks(_) | Content::Migrated(_))
            }
        }
    }
}

/// What would bring the home, and the project if there is one, up to this binary. It writes nothing.
pub fn plan(
    project: Option<&Project>,
    machine: &Machine,
    occasion: Occasion<'_>,
) -> anyhow::Result<Plan> {
    let mut plan = project.map(Plan::for_project).unwrap_or_default();
    program::plan(machine, occasion, &mut plan)?;
    let wanted = project
        .map(|project| project::wanted(project, machine, occasion))
        .transpose()?
        .unwrap_or_default();
    plan.notes.extend(wanted.notes);
    let uses_claude = wanted.providers.contains(&Provider::ClaudeCode)
        || Stage::VARIANTS.iter().any(|&stage| claude::helper_path(machine, stage).exists());
    let home = home_files(machine, uses_claude)?;
    for helper in home.iter().filter(|file| is_npms_helper(machine, file)) {
        plan.set_aside(helper.path.clone());
    }
    for file in home.into_iter().chain(wanted.files).filter(|file| occasion.covers(file)) {
        plan.add_file(&file, project)?;
    }
    Ok(plan)
}

/// Its helpers have the same names as ours, and no stamp.
fn is_npms_helper(machine: &Machine, file: &File) -> bool {
    ["current", "current.npm"].iter().any(|link| machine.paqad_home().join(link).is_symlink())
        && !file.path.starts_with(machine.paqad_home())
        && !file.path.with_added_extension("npm").exists()
        && files::read_text(&file.path)
            .ok()
            .flatten()
            .is_some_and(|text| !text.contains(stamp::LABEL))
}

pub(crate) fn home_files(machine: &Machine, uses_claude: bool) -> anyhow::Result<Vec<File>> {
    let program = machine.program_for_shell();
    let framework = templates::framework(&program, ".paqad/changes", false);
    let mut files = vec![File {
        path: machine.paqad_home().join("current").join("AGENT-BOOTSTRAP.md"),
        reach: Reach::Home,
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
    let listing = [
        "ls-files",
        "--others",
        "--ignored",
        "--exclude-standard",
        "--",
        MARKER,
        project_file::PATH,
    ];
    let ignored =
        paqad_engine::git::run(&project.root, &listing).ok().filter(|names| !names.is_empty())?;
    Some(format!(
        "git ignores {}, so teammates will not get it; add `!.paqad/` to .gitignore",
        paqad_engine::text::some_of(ignored.lines())
    ))
}

/// A file's text with every byte kept, so that it can be written back.
pub(crate) fn read_exactly(path: &std::path::Path) -> anyhow::Result<Option<String>> {
    let text = files::read(path, EDIT_LIMIT)?.map(String::from_utf8).transpose();
    text.ok().with_context(|| {
        format!("{} is not UTF-8 text; save it as UTF-8 and try again", path.display())
    })
}
