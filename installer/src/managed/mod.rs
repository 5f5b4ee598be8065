//! The one description of the files that Paqad manages.

mod block;
mod content;
mod plan;
mod program;
pub(crate) mod stamp;

use std::path::PathBuf;

use anyhow::Context;
pub(crate) use block::Markers;
pub(crate) use content::Content;
use paqad_engine::project::{self, Project};
use paqad_engine::project_file::{self, ProjectFile};
use paqad_engine::stage::Stage;
use paqad_engine::{files, paths, rules};
pub use plan::{Action, Plan, Step};
use strum::VariantArray;

use crate::provider::Traits;
use crate::stack::{self, Stack};
use crate::templates::{self, fill, template};
use crate::wiring::Wiring;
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
                file.reach != Reach::Shared && !matches!(file.content, Content::Hooks(_))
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
    let mut plan = Plan::default();
    program::plan(machine, occasion, &mut plan)?;
    let (chosen, in_project) = project
        .map(|project| project_files(project, machine, occasion))
        .transpose()?
        .unwrap_or_default();
    let uses_claude = chosen.contains(&Provider::ClaudeCode)
        || Stage::VARIANTS.iter().any(|&stage| claude::helper_path(machine, stage).exists());
    for file in home_files(machine, uses_claude)?
        .into_iter()
        .chain(in_project)
        .filter(|file| occasion.covers(file))
    {
        plan.add_file(&file, project)?;
    }
    Ok(plan)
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
        project::MARKER,
        project_file::PATH,
    ];
    let ignored =
        paqad_engine::git::run(&project.root, &listing).ok().filter(|names| !names.is_empty())?;
    Some(format!(
        "git ignores {}, so teammates will not get it; add `!.paqad/` to .gitignore",
        paqad_engine::text::some_of(ignored.lines())
    ))
}

/// The providers in `project.toml` that this version knows.
pub fn providers(file: &ProjectFile) -> Vec<Provider> {
    file.providers.iter().filter_map(|name| Provider::named(name).ok()).collect()
}

/// The project's providers, and its files.
fn project_files(
    project: &Project,
    machine: &Machine,
    occasion: Occasion<'_>,
) -> anyhow::Result<(Vec<Provider>, Vec<File>)> {
    let shared =
        |path: &str, content| File { path: project.root.join(path), reach: Reach::Shared, content };
    let stacks = Stack::detect(project);
    let (first_time, mut chosen) = match occasion {
        Occasion::Onboard(added) => {
            (!project.root.join(project_file::PATH).exists(), added.to_vec())
        }
        _ => (false, Vec::new()),
    };
    if !first_time {
        chosen.extend(providers(&ProjectFile::load(project)?));
    }
    if chosen.is_empty() && matches!(occasion, Occasion::Onboard(_)) {
        chosen.push(Provider::CodexCli);
    }
    chosen.sort();
    chosen.dedup();

    let mut files = vec![shared(
        ".paqad/.gitignore",
        Content::Block(Markers::IGNORE, template!("project/gitignore")),
    )];
    let entry_of = |provider: Provider| paths::real(&project.root.join(provider.traits().entry.0));
    for &provider in &chosen {
        let Traits { entry: (entry_file, block), hooks: (folder, _), ignored, .. } =
            provider.traits();
        // Where entry files are links to one, that gets the fullest block, once.
        let sharing = chosen.iter().filter(|&&other| entry_of(other) == entry_of(provider));
        if sharing.max_by_key(|other| other.traits().entry.1.len()) == Some(&provider) {
            files.push(shared(entry_file, Content::Block(Markers::ENTRY, block)));
        }
        // It also gives every work tree a `.codex/`, without which Codex loads no hooks there.
        files.push(shared(
            &format!("{folder}/.gitignore"),
            Content::Block(Markers::IGNORE, ignored),
        ));
        let (wiring, reach) = Wiring::new(provider, project, machine)?;
        files.push(File {
            path: provider.hook_file(project),
            reach,
            content: Content::Hooks(wiring),
        });
        if provider == Provider::CodexCli {
            files.extend(codex::project_files(project, &stacks)?);
        }
    }
    // These are the team's from then on, so one that they delete does not come back.
    if first_time {
        files.push(shared(
            TEAM_SETTINGS,
            Content::Seed(template!("project/config.policy").to_owned()),
        ));
        let starters = stacks.iter().map(|stack| (stack.to_string(), stack.starter_rule()));
        for (name, rule) in
            [("general".to_owned(), template!("rules/general.md"))].into_iter().chain(starters)
        {
            files.push(shared(
                &format!("{}/{name}.md", rules::FOLDER),
                Content::Seed(rule.to_owned()),
            ));
        }
    }
    // These two come last, so that a run that is cut short still counts as the first.
    let checks = if first_time { stack::checks(project, &stacks) } else { Vec::new() };
    files.push(shared(
        project_file::PATH,
        Content::ProjectFile { providers: chosen.clone(), checks },
    ));
    files.push(shared(
        project::MARKER,
        Content::Seed(template!("project/framework-path.txt").to_owned()),
    ));
    Ok((chosen, files))
}

/// A file's text with every byte kept, so that it can be written back.
pub(crate) fn read_exactly(path: &std::path::Path) -> anyhow::Result<Option<String>> {
    let text = files::read(path, EDIT_LIMIT)?.map(String::from_utf8).transpose();
    text.ok().with_context(|| {
        format!("{} is not UTF-8 text; save it as UTF-8 and try again", path.display())
    })
}
