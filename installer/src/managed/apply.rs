//! Carries out a plan, so that a failure leaves every text file as it was.

use std::path::Path;

use paqad_engine::util::files;
use paqad_engine::util::files::{Access, Staged};

use super::plan::Effect;
use super::{FileScope, Plan, Step};
use crate::program;

impl Plan {
    /// Writes every file beside its place before any is put there, so that a full disk or a
    /// read-only folder changes none. If a later step fails, the earlier ones are undone,
    /// but for a new program, which is whole and does no harm.
    pub fn apply(&self) -> anyhow::Result<()> {
        let in_project = || {
            self.steps.iter().filter(|step| step.reach != FileScope::Home).filter_map(Step::target)
        };
        // An agent's sandbox cannot write the state, and the files can do without it.
        let lock = self
            .originals
            .as_ref()
            .filter(|_| in_project().next().is_some())
            .map(super::originals::Originals::save);
        if matches!(lock, Some(Ok(_))) {
            in_project().filter_map(Path::parent).for_each(files::sweep_staged);
        }
        let mut done = Vec::new();
        let outcome = self.carry_out(&mut done);
        if outcome.is_err() {
            done.iter().rev().for_each(|step| _ = step.undo());
        }
        if let Some(originals) = &self.originals {
            let is_below = |folder: &&Path| {
                folder.starts_with(originals.root()) && *folder != originals.root()
            };
            for target in in_project() {
                // Only an empty folder goes.
                let mut folders = target.ancestors().skip(1).take_while(is_below);
                _ = folders
                    .try_for_each(|folder| files::optional(std::fs::remove_dir(folder)).map(drop));
            }
        }
        outcome
    }

    fn carry_out<'a>(&'a self, done: &mut Vec<&'a Step>) -> anyhow::Result<()> {
        let mut staged = Vec::new();
        for (number, step) in self.steps.iter().enumerate() {
            crate::checkpoint(&format!("stage-{number}"));
            let content = match &step.effect {
                Effect::Nothing | Effect::Write { after: None, .. } => None,
                Effect::Write { target, after: Some(text), .. } => {
                    Some(Staged::new(target, text.as_bytes(), Access::Plain)?)
                }
                Effect::Program(bytes) => Some(Staged::new(&step.path, bytes, Access::Executable)?),
                #[cfg(unix)]
                Effect::Link(original) => Some(Staged::link(&step.path, original)?),
                Effect::SetAside(to) => {
                    fs_err::rename(&step.path, to)?;
                    done.push(step);
                    continue;
                }
            };
            staged.push((number, step, content));
        }
        for (number, step, content) in staged {
            crate::checkpoint(&format!("commit-{number}"));
            match (&step.effect, content) {
                (Effect::Program(_), Some(content)) => program::swap(content.path(), &step.path)?,
                (_, Some(content)) => content.commit()?,
                (Effect::Write { target, .. }, None) => fs_err::remove_file(target)?,
                (_, None) => {}
            }
            done.push(step);
        }
        Ok(())
    }
}

impl Step {
    fn target(&self) -> Option<&Path> {
        if let Effect::Write { target, .. } = &self.effect { Some(target) } else { None }
    }

    fn undo(&self) -> std::io::Result<()> {
        match &self.effect {
            Effect::Write { target, before: Some(text), .. } => {
                files::write(target, text.as_bytes())
            }
            Effect::Write { target, before: None, .. } => std::fs::remove_file(target),
            Effect::SetAside(to) => {
                _ = std::fs::remove_dir(&self.path);
                std::fs::rename(to, &self.path)
            }
            _ => Ok(()),
        }
    }
}
