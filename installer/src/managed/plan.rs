//! The changes that would bring the managed files up to date: computed whole, before any is made.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use paqad_engine::git;
use paqad_engine::project::Project;
use paqad_engine::util::paths;
use strum::Display;

use super::content::FileOutcome;
use super::originals::Originals;
use super::{Content, File, FileScope};
use crate::sys::text_file::read_exactly;

/// What happens to a file, as the user is told.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Action {
    /// It is new.
    Create,
    /// It changes.
    Update,
    /// It goes.
    Remove,
    /// It is the npm Paqad's, and gets `.npm` added to its name.
    Rename,
    /// Someone has edited it, so it stays as it is.
    Keep,
}

/// One file's part in a plan.
#[derive(Debug)]
pub struct Step {
    /// The file, by the name that the user knows.
    pub path: PathBuf,
    /// Whom it is for.
    pub reach: FileScope,
    /// What happens to it.
    pub action: Action,
    pub(super) effect: Effect,
}

#[derive(Debug)]
pub(super) enum Effect {
    Nothing,
    /// `None` is no file.
    Write {
        target: PathBuf,
        before: Option<String>,
        after: Option<String>,
    },
    /// The step's path becomes this program.
    Program(Vec<u8>),
    /// The step's path becomes a link to this.
    #[cfg(unix)]
    Link(PathBuf),
    /// The step's path is renamed to this.
    SetAside(PathBuf),
}

/// The steps, in order. A file that is already right has none.
#[derive(Debug, Default)]
pub struct Plan {
    /// The steps.
    pub steps: Vec<Step>,
    /// What else the user should know.
    pub notes: Vec<String>,
    pub(super) originals: Option<Originals>,
}

impl Step {
    /// The change as a unified diff, if it is to a file's text.
    pub fn diff(&self, name: &str) -> Option<String> {
        let Effect::Write { before, after, .. } = &self.effect else { return None };
        let [(old, before), (new, after)] = [("a", before), ("b", after)].map(|(side, text)| {
            text.as_deref().map_or_else(
                || ("/dev/null".to_owned(), ""),
                |text| (format!("{side}/{name}"), text),
            )
        });
        Some(
            similar::TextDiff::from_lines(before, after)
                .unified_diff()
                .header(&old, &new)
                .to_string(),
        )
    }
}

impl Plan {
    pub(super) fn for_project(project: &Project) -> Self {
        Self { originals: Some(Originals::load(project)), ..Self::default() }
    }

    /// Renames `path` out of the way, with `.npm` added, before anything is written there.
    pub(super) fn set_aside(&mut self, path: PathBuf) {
        let effect = Effect::SetAside(crate::migration::home::aside(&path));
        self.steps.push(Step { path, reach: FileScope::Home, action: Action::Rename, effect });
    }

    pub(super) fn add_file(
        &mut self,
        file: &File,
        project: Option<&Project>,
    ) -> anyhow::Result<()> {
        let set_aside = self.steps.iter().any(|step| {
            matches!(step.effect, Effect::SetAside(_)) && file.path.starts_with(&step.path)
        });
        let target = if set_aside { file.path.clone() } else { target(file, project)? };
        let current = if set_aside { None } else { read_exactly(&target)? };
        // Where git makes no links, it leaves a file that holds the link's target.
        let may_be_link =
            current.as_ref().is_some_and(|text| !text.is_empty() && !text.contains(['\n', '{']));
        if project.is_some_and(|project| {
            may_be_link && !file.path.is_symlink() && has_committed_link(project, &file.path)
        }) {
            self.notes.push(format!(
                "{} is a link in git but a plain file here, so it is left alone.",
                file.path.display()
            ));
            return Ok(());
        }
        let unfit = || format!("{} cannot be edited", file.path.display());
        match file.content.outcome(current.as_deref()).with_context(unfit)? {
            FileOutcome::Unchanged => {}
            FileOutcome::EditedByUser => self.steps.push(Step {
                path: file.path.clone(),
                reach: file.scope,
                action: Action::Keep,
                effect: Effect::Nothing,
            }),
            FileOutcome::Write(text) => {
                let original = current
                    .as_deref()
                    .map(|current| self.original(file, current))
                    .transpose()?
                    .flatten();
                let is_needed = file.scope != FileScope::Home
                    && !matches!(file.content, Content::Migrated(_))
                    && file.content.without_paqads_part(&text)? != original;
                if let Some(originals) = self.originals.as_mut().filter(|_| is_needed) {
                    originals.note(&file.path, original, &text);
                }
                self.write(file, target, current, Some(text));
            }
        }
        Ok(())
    }

    pub(super) fn remove_file(&mut self, file: &File, project: &Project) -> anyhow::Result<()> {
        let target = target(file, Some(project))?;
        let Some(current) = read_exactly(&target)? else { return Ok(()) };
        let original = self.original(file, &current)?;
        if original.as_ref() != Some(&current) {
            self.write(file, target, Some(current), original);
        }
        Ok(())
    }

    /// The file as it would be without Paqad.
    fn original(&self, file: &File, current: &str) -> anyhow::Result<Option<String>> {
        let without = file
            .content
            .without_paqads_part(current)
            .with_context(|| format!("{} cannot be edited", file.path.display()))?;
        Ok(match &self.originals {
            Some(originals) => originals.before(&file.path, current, without),
            None => without,
        })
    }

    fn write(
        &mut self,
        file: &File,
        target: PathBuf,
        before: Option<String>,
        after: Option<String>,
    ) {
        let action = match (&before, &after) {
            (None, _) => Action::Create,
            (_, None) => Action::Remove,
            _ => Action::Update,
        };
        self.steps.push(Step {
            path: file.path.clone(),
            reach: file.scope,
            action,
            effect: Effect::Write { target, before, after },
        });
    }

    /// Whether applying it would change anything.
    pub fn changes_something(&self) -> bool {
        self.steps.iter().any(|step| step.action != Action::Keep)
    }
}

/// Writing to where a link leads keeps the link. A repository must not steer that outside itself, but
/// the user may link a file of their own to their dotfiles.
fn target(file: &File, project: Option<&Project>) -> anyhow::Result<PathBuf> {
    let target = paths::real(&file.path);
    let Some(project) = project.filter(|_| file.scope != FileScope::Home) else {
        return Ok(target);
    };
    let repository = &project.repository;
    let inside =
        [&repository.top, &repository.main_checkout()].iter().any(|top| target.starts_with(top))
            && !target.starts_with(repository.common_dir());
    ensure!(
        inside || file.scope == FileScope::Local && !has_committed_link(project, &file.path),
        "{} leads out of the project, to {}; make it a file of its own",
        file.path.display(),
        target.display()
    );
    Ok(target)
}

/// Whether git has a link at `path` or at its folder.
fn has_committed_link(project: &Project, path: &Path) -> bool {
    let top = Some(project.repository.top.clone())
        .filter(|top| path.starts_with(top))
        .unwrap_or_else(|| project.repository.main_checkout());
    let names: Vec<_> = path
        .ancestors()
        .take(2)
        .filter_map(|path| paths::RelPath::within(&top, path))
        .filter(|name| !name.is_root())
        .collect();
    names.iter().any(|name| {
        let listing =
            git::run(&top, &["ls-files", "-z", "--stage", "--", name.as_str()]).unwrap_or_default();
        listing.starts_with("120000") && listing.ends_with(&format!("\t{name}\0"))
    })
}
