//! Carries out a plan, so that a failure leaves every text file as it was.

use std::path::Path;

use paqad_engine::util::files;
use paqad_engine::util::files::{Access, Staged};

use super::plan::Effect;
use super::{FileScope, Plan, Step};
use crate::program;
use crate::sys::lock::Lock;

impl Plan {
    /// Stages every file beside its target before any is renamed into place, so that a full disk or
    /// a read-only folder changes none. If a later step fails, the earlier ones are rolled back,
    /// except for a new program, which is whole and does no harm.
    pub fn apply(&self) -> anyhow::Result<()> {
        let in_project = self.steps.iter().filter(|step| step.scope != FileScope::Home);
        let targets: Vec<_> = in_project.filter_map(Step::target).collect();
        let _lock = self.lock_project(&targets);

        let mut done = Vec::new();
        let outcome = self.stage_and_commit(&mut done);
        if outcome.is_err() {
            for step in done.iter().rev() {
                _ = step.undo();
            }
        }
        if let Some(originals) = &self.originals {
            for target in targets {
                remove_empty_folders_above(target, originals.root());
            }
        }
        outcome
    }

    /// Saves the originals, takes the project's lock, and deletes what killed runs had staged. A
    /// failure is no error, since an agent's sandbox cannot write the state.
    fn lock_project(&self, targets: &[&Path]) -> Option<Lock> {
        if targets.is_empty() {
            return None;
        }
        let lock = self.originals.as_ref()?.save().ok()?;
        for folder in targets.iter().filter_map(|target| target.parent()) {
            files::sweep_staged(folder);
        }
        Some(lock)
    }

    fn stage_and_commit<'a>(&'a self, done: &mut Vec<&'a Step>) -> anyhow::Result<()> {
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

/// Removes the empty folders between `file` and `root`.
fn remove_empty_folders_above(file: &Path, root: &Path) {
    for folder in file.ancestors().skip(1) {
        let is_below_root = folder.starts_with(root) && folder != root;
        // `remove_dir` fails on a folder that is not empty.
        if !is_below_root || files::optional(std::fs::remove_dir(folder)).is_err() {
            break;
        }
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
