//! The changes that would bring the managed files up to date: computed whole, then applied.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use paqad_engine::files::{Access, Staged};
use paqad_engine::paths;
use paqad_engine::project::Project;
use strum::Display;

use super::content::Next;
use super::{File, Reach, read_exactly};
use crate::install::program;

/// What happens to a file, as the user is told.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Action {
    /// It is new.
    Create,
    /// It changes.
    Update,
    /// Someone has edited it, so it stays as it is.
    Keep,
}

/// One file's part in a plan.
#[derive(Debug)]
pub struct Step {
    /// The file, by the name that the user knows.
    pub path: PathBuf,
    /// Whom it is for.
    pub reach: Reach,
    /// What happens to it.
    pub action: Action,
    pub(super) effect: Effect,
}

#[derive(Debug)]
pub(super) enum Effect {
    Nothing,
    Write {
        target: PathBuf,
        bytes: Vec<u8>,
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
}

impl Plan {
    pub(super) fn add_file(
        &mut self,
        file: &File,
        project: Option<&Project>,
    ) -> anyhow::Result<()> {
        let set_aside = self.steps.iter().any(|step| {
            matches!(step.effect, Effect::SetAside(_)) && file.path.starts_with(&step.path)
        });
        // Writing to where a link leads keeps the link.
        let target = if set_aside { file.path.clone() } else { paths::real(&file.path) };
        if let Some(repository) =
            project.filter(|_| file.reach != Reach::Home).map(|project| &project.repository)
        {
            let inside = target.starts_with(&repository.top)
                || target.starts_with(repository.main_checkout());
            let inside = inside && !target.starts_with(repository.common_dir());
            ensure!(
                inside,
                "{} leads out of the project, to {}; make it a file of its own",
                file.path.display(),
                target.display()
            );
        }
        let current = if set_aside { None } else { read_exactly(&target)? };
        let next = file
            .content
            .next(current.as_deref())
            .with_context(|| format!("{} cannot be edited", file.path.display()))?;
        let (action, effect) = match next {
            Next::Same => return Ok(()),
            Next::Edited => (Action::Keep, Effect::Nothing),
            Next::Text(text) => (
                if current.is_some() { Action::Update } else { Action::Create },
                Effect::Write { target, bytes: text.into_bytes() },
            ),
        };
        self.steps.push(Step { path: file.path.clone(), reach: file.reach, action, effect });
        Ok(())
    }

    /// Whether applying it would change anything.
    pub fn changes_something(&self) -> bool {
        self.steps.iter().any(|step| step.action != Action::Keep)
    }

    /// Writes every file beside its place before any is put there, so that a full disk or a
    /// read-only folder changes none.
    pub fn apply(&self) -> anyhow::Result<()> {
        let mut staged = Vec::new();
        for step in &self.steps {
            match &step.effect {
                Effect::Nothing => {}
                Effect::Write { target, bytes } => {
                    staged.push((step, Staged::new(target, bytes, Access::Plain)?))
                }
                Effect::Program(bytes) => {
                    staged.push((step, Staged::new(&step.path, bytes, Access::Executable)?))
                }
                #[cfg(unix)]
                Effect::Link(original) => staged.push((step, Staged::link(&step.path, original)?)),
                Effect::SetAside(to) => fs_err::rename(&step.path, to)?,
            }
        }
        for (step, content) in staged {
            match step.effect {
                Effect::Program(_) => program::swap(content.path(), &step.path)?,
                _ => content.commit()?,
            }
        }
        Ok(())
    }
}
