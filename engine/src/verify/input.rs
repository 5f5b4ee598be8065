//! What is to be verified: every changed path with its kind, and the changes that answer for them.

use std::collections::BTreeMap;

use super::result::{Grade, Item};
use crate::change::{Assignment, ChangeStatus};
use crate::git::Fetch;
use crate::model::file_change::{ChangeSet, Evidence, FileChange};
use crate::project::Project;
use crate::project::classify::{Kind, Origin};
use crate::project::config::Check;
use crate::project::policy::Policy;
use crate::project::settings::Modes;
use crate::util::glob;
use crate::util::paths::RelPath;
use crate::work::Versions;

/// Where, and by which policy, work is judged.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub(crate) project: &'a Project,
    pub(crate) policy: &'a Policy,
    pub(crate) modes: Modes,
    /// The names of the hosts' own folders, which hold no feature work.
    pub(crate) host_folders: &'a [&'a str],
}

#[derive(Debug)]
pub(crate) struct File {
    pub(crate) kind: Kind,
    pub(crate) change: FileChange,
    /// For a feature file, the index of the change that answers for it.
    pub(crate) owner: Option<usize>,
}

#[derive(Debug)]
pub(crate) struct Input<'a> {
    pub(super) project: &'a Project,
    pub(super) policy: &'a Policy,
    pub(super) modes: Modes,
    pub(super) files: BTreeMap<RelPath, File>,
    pub(super) changes: Vec<ChangeStatus>,
    pub(super) versions: Versions,
    /// Whether work with no change is asked for a plan alone.
    pub(crate) is_quick: bool,
    /// What was found while this was put together.
    pub(crate) found: Vec<Item>,
}

fn origin(change: &FileChange) -> Origin {
    match (change.is_untracked, change.evidence) {
        (false, _) => Origin::Tracked,
        (true, Evidence::Named) => Origin::Authored,
        (true, Evidence::Timing | Evidence::Unclear) => Origin::ByProduct,
    }
}

impl Scope<'_> {
    pub(crate) fn kind(&self, path: &RelPath, change: &FileChange) -> Kind {
        match self.policy.classifier(self.host_folders).kind(path, origin(change)) {
            Kind::Feature if change.is_chore => Kind::ChecksOnly,
            kind => kind,
        }
    }

    /// Whether a change to a file of this kind is a reason to verify.
    pub(crate) fn is_work(&self, path: &RelPath, kind: Kind) -> bool {
        kind.needs_checks() || self.policy.checks.iter().any(|check| is_for(check, path, kind))
    }
}

/// Whether a change to this file is a reason to run `check`.
pub(crate) fn is_for(check: &Check, path: &RelPath, kind: Kind) -> bool {
    if check.paths.is_empty() {
        kind.needs_checks()
    } else {
        kind != Kind::Free && glob::any(&check.paths, path)
    }
}

impl<'a> Input<'a> {
    /// Work in the work tree, whose reviews have seen what the hooks recorded, or else what is older.
    pub(crate) fn for_work_tree(
        scope: Scope<'a>,
        work: ChangeSet,
        changes: Vec<ChangeStatus>,
    ) -> Self {
        let versions = Versions::new(scope.project, Fetch::Never);
        Self::new(scope, work, changes, versions, |_, change, path, file| {
            change.covers(&scope.project.root, path, file)
        })
    }

    /// `covers` says whether a change has a review of a file as it is.
    pub(super) fn new(
        scope: Scope<'a>,
        work: ChangeSet,
        changes: Vec<ChangeStatus>,
        mut versions: Versions,
        mut covers: impl FnMut(&mut Versions, &ChangeStatus, &RelPath, &FileChange) -> bool,
    ) -> Self {
        let assignment = Assignment::new(scope.project, &changes);
        let mut files = BTreeMap::new();
        for (path, mut change) in work {
            let (kind, mut owner) = (scope.kind(&path, &change), None);
            if kind == Kind::Feature {
                let candidates = assignment.candidates(&path, change.change.as_ref());
                let mut is_covering =
                    |&index: &usize| covers(&mut versions, &changes[index], &path, &change);
                let covering = candidates.iter().copied().find(&mut is_covering);
                (owner, change.is_reviewed) =
                    (covering.or(candidates.first().copied()), covering.is_some());
            }
            files.insert(path, File { kind, change, owner });
        }
        let Scope { project, policy, modes, .. } = scope;
        let mut input = Self {
            project,
            policy,
            modes,
            files,
            changes,
            versions,
            is_quick: false,
            found: Vec::new(),
        };
        if input.has_work()
            && let Some(error) = policy.project_file_error.clone()
        {
            input.found.push(Item::BrokenProjectFile { error, grade: Grade::Inconclusive });
        }
        input
    }

    /// Whether anything has changed that needs the stages or a check.
    pub(crate) fn has_work(&self) -> bool {
        self.files.values().any(|file| file.kind.needs_checks())
            || self.policy.checks.iter().any(|check| self.needs(check))
    }

    /// Whether [`super::run`] would find anything to say.
    pub(crate) fn is_empty(&self) -> bool {
        self.found.is_empty() && !self.has_work()
    }

    pub(super) fn needs(&self, check: &Check) -> bool {
        self.files.iter().any(|(path, file)| is_for(check, path, file.kind))
    }

    pub(super) fn features(&self) -> impl Iterator<Item = (&RelPath, &File)> {
        self.files.iter().filter(|(_, file)| file.kind == Kind::Feature)
    }

    /// Counts the docs that have changed for each change. Without a record, they cannot be told apart.
    pub(super) fn share_docs(&mut self) {
        let has_docs = self.files.values().any(|file| file.kind == Kind::Docs);
        let has_features = self.features().next().is_some();
        for change in &mut self.changes {
            change.files.docs |= has_docs;
            change.files.developed |= has_features;
        }
    }

    pub(super) fn unclear_files(&self) -> Vec<RelPath> {
        let is_unclear =
            |file: &File| file.kind.needs_checks() && file.change.evidence == Evidence::Unclear;
        self.files
            .iter()
            .filter(|(_, file)| is_unclear(file))
            .map(|(path, _)| path.clone())
            .collect()
    }
}
