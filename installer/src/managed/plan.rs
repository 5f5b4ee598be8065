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
    /// It is deleted.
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
    pub scope: FileScope,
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
        let old_name = if before.is_some() { &format!("a/{name}") } else { "/dev/null" };
        let new_name = if after.is_some() { &format!("b/{name}") } else { "/dev/null" };
        let diff = similar::TextDiff::from_lines(
            before.as_deref().unwrap_or_default(),
            after.as_deref().unwrap_or_default(),
        );
        Some(diff.unified_diff().header(old_name, new_name).to_string())
    }
}

impl Plan {
    pub(super) fn for_project(project: &Project) -> Self {
        Self { originals: Some(Originals::load(project)), ..Self::default() }
    }

    /// Renames `path` out of the way, with `.npm` added, before anything is written there.
    pub(super) fn set_aside(&mut self, path: PathBuf) {
        let effect = Effect::SetAside(crate::migration::home::backup_path(&path));
        self.steps.push(Step { path, scope: FileScope::Home, action: Action::Rename, effect });
    }

    pub(super) fn add_file(
        &mut self,
        file: &File,
        project: Option<&Project>,
    ) -> anyhow::Result<()> {
        let is_set_aside = self.steps.iter().any(|step| {
            matches!(step.effect, Effect::SetAside(_)) && file.path.starts_with(&step.path)
        });
        let target = if is_set_aside { file.path.clone() } else { write_target(file, project)? };
        let current = if is_set_aside { None } else { read_exactly(&target)? };
        if let (Some(project), Some(text)) = (project, &current)
            && is_symlink_checked_out_as_file(project, &file.path, text)
        {
            self.notes.push(format!(
                "{} is a link in git but a plain file here, so it is left alone.",
                file.path.display()
            ));
            return Ok(());
        }
        match file.content.outcome(current.as_deref()).with_context(|| cannot_edit(file))? {
            FileOutcome::Unchanged => {}
            FileOutcome::EditedByUser => self.steps.push(Step {
                path: file.path.clone(),
                scope: file.scope,
                action: Action::Keep,
                effect: Effect::Nothing,
            }),
            FileOutcome::Write(text) => {
                self.record_original(file, current.as_deref(), &text)?;
                self.write(file, target, current, Some(text));
            }
        }
        Ok(())
    }

    /// Keeps a backup of a project's file, if removing Paqad's part from `new` would not restore it.
    fn record_original(
        &mut self,
        file: &File,
        current: Option<&str>,
        new: &str,
    ) -> anyhow::Result<()> {
        let original = match current {
            Some(current) => self.original(file, current)?,
            None => None,
        };
        if file.scope == FileScope::Home || matches!(file.content, Content::Migrated(_)) {
            return Ok(());
        }
        if file.content.without_paqads_part(new)? != original
            && let Some(originals) = &mut self.originals
        {
            originals.record(&file.path, original, new);
        }
        Ok(())
    }

    pub(super) fn remove_file(&mut self, file: &File, project: &Project) -> anyhow::Result<()> {
        let target = write_target(file, Some(project))?;
        let Some(current) = read_exactly(&target)? else { return Ok(()) };
        let original = self.original(file, &current)?;
        if original.as_ref() != Some(&current) {
            self.write(file, target, Some(current), original);
        }
        Ok(())
    }

    /// The file as it would be without Paqad.
    fn original(&self, file: &File, current: &str) -> anyhow::Result<Option<String>> {
        let without =
            file.content.without_paqads_part(current).with_context(|| cannot_edit(file))?;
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
            scope: file.scope,
            action,
            effect: Effect::Write { target, before, after },
        });
    }

    /// Whether applying it would change anything.
    pub fn changes_something(&self) -> bool {
        self.steps.iter().any(|step| step.action != Action::Keep)
    }
}

fn cannot_edit(file: &File) -> String {
    format!("{} cannot be edited", file.path.display())
}

/// The file's path with symlinks resolved, so that a write keeps them. A repository's symlink must
/// not lead outside it, but the user may link a file of their own to their dotfiles.
fn write_target(file: &File, project: Option<&Project>) -> anyhow::Result<PathBuf> {
    let target = paths::real(&file.path);
    let Some(project) = project else { return Ok(target) };
    let is_allowed = match file.scope {
        FileScope::Home => true,
        FileScope::Shared => is_in_checkout(project, &target),
        FileScope::Local => {
            is_in_checkout(project, &target) || !has_committed_symlink(project, &file.path)
        }
    };
    ensure!(
        is_allowed,
        "{} leads out of the project, to {}; make it a file of its own",
        file.path.display(),
        target.display()
    );
    Ok(target)
}

/// Whether `path` is in this work tree or the main checkout, and not in git's own folder.
fn is_in_checkout(project: &Project, path: &Path) -> bool {
    let repository = &project.repository;
    (path.starts_with(&repository.top) || path.starts_with(repository.main_checkout()))
        && !path.starts_with(repository.common_dir())
}

/// With `core.symlinks` off, git checks a symlink out as a file whose text is the link's target.
fn is_symlink_checked_out_as_file(project: &Project, path: &Path, text: &str) -> bool {
    let looks_like_a_path = !text.is_empty() && !text.contains(['\n', '{']);
    looks_like_a_path && !path.is_symlink() && has_committed_symlink(project, path)
}

/// Whether git's index has a symlink at `path` or at its folder.
fn has_committed_symlink(project: &Project, path: &Path) -> bool {
    const SYMLINK_MODE: &str = "120000";
    let repository = &project.repository;
    let top = if path.starts_with(&repository.top) {
        repository.top.clone()
    } else {
        repository.main_checkout()
    };
    for path in path.ancestors().take(2) {
        let Some(name) = paths::RelPath::within(&top, path) else { continue };
        if name.is_root() {
            continue;
        }
        let listing =
            git::run(&top, &["ls-files", "-z", "--stage", "--", name.as_str()]).unwrap_or_default();
        if listing.starts_with(SYMLINK_MODE) && listing.ends_with(&format!("\t{name}\0")) {
            return true;
        }
    }
    false
}
