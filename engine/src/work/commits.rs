//! What moved `HEAD` during a turn: the agent's own commits, or a pull, a rebase or a switch.

use std::collections::BTreeSet;

use super::reflog::{self, Mark, Move};
use crate::git::Commit;
use crate::project::Project;
use crate::util::paths::RelPath;
use crate::{Result, git};

/// How `HEAD` got from where it was to where it is.
#[derive(Debug, Default)]
pub(super) struct History {
    /// The files that differ between the two because of `git commit`.
    pub(super) committed: BTreeSet<RelPath>,
    /// Those that differ because a merge was concluded with content from neither side.
    pub(super) resolved: BTreeSet<RelPath>,
    /// Those that differ for any reason.
    pub(super) moved: BTreeSet<RelPath>,
    /// The commits that hold the agent's work, rebased or not.
    pub(super) own: Vec<Commit>,
}

impl History {
    /// Reads the reflog after the entry `seen`. Where there is none, all of the difference was committed.
    pub(super) fn read(
        project: &Project,
        before: Option<&Commit>,
        now: Option<&Commit>,
        seen: Option<Mark>,
    ) -> Result<Self> {
        let moves = reflog::since(project, seen)?;
        let is_made =
            |entry: &&Move| entry.is(&["commit:", "commit (amend):", "commit (initial):"]);
        let later =
            moves.iter().skip_while(|entry| !is_made(entry) && !entry.is(&["commit (merge):"]));
        let mut history = Self {
            own: later
                .filter(|entry| !entry.is(&["checkout", "reset"]))
                .map(|entry| entry.new.clone())
                .collect(),
            ..Self::default()
        };
        let Some(now) = now.filter(|&now| Some(now) != before) else { return Ok(history) };
        history.moved = between(project, before, now)?;
        if moves.is_empty() {
            return Ok(Self {
                committed: history.moved.clone(),
                own: vec![now.clone()],
                ..history
            });
        }
        for entry in moves.iter().filter(is_made) {
            history.committed.append(&mut between(project, entry.old.as_ref(), &entry.new)?);
        }
        for entry in moves.iter().filter(|entry| entry.is(&["commit (merge):"])) {
            let listing = git::run(
                &project.root,
                &[
                    "diff-tree",
                    "-r",
                    "-z",
                    "-c",
                    "--name-status",
                    "--relative",
                    "--no-commit-id",
                    entry.new.as_str(),
                ],
            )?;
            let fields: Vec<_> = listing.split_terminator('\0').collect();
            for [status, path] in fields.as_chunks().0 {
                if *status == "AA" { &mut history.committed } else { &mut history.resolved }
                    .insert(RelPath::new(*path));
            }
        }
        for paths in [&mut history.committed, &mut history.resolved] {
            paths.retain(|path| history.moved.contains(path));
        }
        Ok(history)
    }
}

pub(crate) fn between(
    project: &Project,
    old: Option<&Commit>,
    new: &Commit,
) -> Result<BTreeSet<RelPath>> {
    match old {
        Some(old) => git::paths(
            &project.root,
            &[
                "diff-tree",
                "-r",
                "-z",
                "--name-only",
                "--relative",
                "--ignore-submodules",
                old.as_str(),
                new.as_str(),
            ],
        ),
        None => git::paths(&project.root, &["ls-tree", "-r", "-z", "--name-only", new.as_str()]),
    }
}
