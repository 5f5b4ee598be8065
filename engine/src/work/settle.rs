//! Takes a new snapshot, and gives each file that has changed since the last one to its author.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::SystemTime;

use super::attribution::{File, Moves, Observer, OthersWrite, Settling};
use super::diff::Versions;
use super::snapshot::{FileReader, PendingSnapshot, Snapshot};
use super::tracker::{Remark, Tracker};
use crate::Result;
use crate::git::diff::Entry;
use crate::git::history::{History, Position};
use crate::git::{self, Fetch, Repository};
use crate::project::Project;
use crate::state::contents::Contents;
use crate::util::paths::RelPath;

impl Observer<'_> {
    /// `started` is a time just before the snapshot's `git status` began. On an error the tracker is
    /// as it was.
    pub(crate) fn settle(
        &self,
        tracker: &mut Tracker,
        pending: PendingSnapshot,
        started: SystemTime,
    ) -> Result<Vec<OthersWrite>> {
        let project = self.project;
        let since = tracker.taken_at.unwrap_or(self.turn_began);
        let copies = Contents::new(&project.shared_store());
        let before = tracker.snapshot.clone();
        let mut reader = FileReader::new(self.known.or(Some(&before)), Some(&copies));
        let mut now = pending.finish(project, &mut reader)?;

        let mut named = self.named_files(since);
        let followed = tracker.unverified.keys().chain(tracker.parked.keys());
        for folder in inner_repositories(project, named.iter().chain(followed)) {
            let is_ignored = || !git::ignored(&project.root, &[&folder]).is_empty();
            if !now.inner.contains_key(&folder) && !is_ignored() {
                now.include(project, &folder, &mut reader)?;
            }
            if !now.inner.contains_key(&folder) {
                for path in named.extract_if(.., |path| path.below(&folder).is_some()) {
                    tracker.remarks.insert(path, Remark::OtherRepository);
                }
            }
        }
        // A repository that is clean now may have had dirty files before.
        for folder in before.inner.keys().filter(|folder| project.root.join(folder).exists()) {
            now.include(project, folder, &mut reader)?;
        }
        let position = Position::read(&project.repository, now.head.clone());
        let histories = histories(project, tracker, since, &position, &mut now, &mut reader)?;

        let mut paths: BTreeSet<_> = named.iter().cloned().collect();
        paths.extend(before.differences(&now).cloned());
        paths.extend(tracker.unverified.keys().chain(tracker.parked.keys()).cloned());
        for (folder, Moves { history, .. }) in &histories {
            let touched = history.moved.keys().chain(&history.committed).chain(&history.put_aside);
            paths.extend(touched.map(|path| folder.join(path.as_str())));
        }
        let mut settling = Settling {
            observer: self,
            tracker,
            before: &before,
            now: &now,
            since,
            named: &named,
            reader,
            versions: Versions::new(project, Fetch::Never),
            others: Vec::new(),
            new_files: OnceCell::new(),
        };
        for path in paths {
            let folder = now.repository_of(&path);
            let name = path.below(&folder).unwrap_or_default();
            settling.settle_file(&File { path: &path, name: &name, moves: &histories[&folder] });
        }
        let others = settling.others;
        now.forget_clean_repositories();
        (tracker.snapshot, tracker.taken_at) = (now, Some(started));
        (tracker.reflog, tracker.stashes) = (position.reflog, position.stashes);
        Ok(others)
    }

    /// The project's files that this conversation's calls have named.
    fn named_files(&self, since: SystemTime) -> BTreeSet<RelPath> {
        let root = self.project.root.as_path();
        // A project within this one has a tracker of its own.
        let is_own = |file: &&Path| {
            Project::root_above(file).is_none_or(|found| !found.starts_with(root) || found == root)
        };
        let named = self.timeline.named_since(since).filter(|file| file.starts_with(root));
        named.filter(is_own).filter_map(|file| self.project.relative(file)).collect()
    }
}

/// The submodules and nested repositories that hold any of these files.
fn inner_repositories<'a>(
    project: &Project,
    paths: impl Iterator<Item = &'a RelPath>,
) -> BTreeSet<RelPath> {
    let mut folders = BTreeSet::new();
    for path in paths {
        folders.extend(path.descent().filter(|folder| !folder.is_root() && folder != path));
    }
    folders.retain(|folder| project.root.join(folder).join(".git").exists());
    folders
}

/// Those of the project's repository and of each inner one, by folder. A submodule whose recorded
/// commit has moved is added to `now`, since work may have been committed in it.
fn histories(
    project: &Project,
    tracker: &Tracker,
    since: SystemTime,
    position: &Position,
    now: &mut Snapshot,
    reader: &mut FileReader<'_>,
) -> Result<BTreeMap<RelPath, Moves>> {
    let mut histories = BTreeMap::new();
    let mut next = Some((RelPath::default(), position.clone()));
    while let Some((folder, position)) = next {
        let place = project.root.join(&folder);
        let repository = Repository::find(&place)?;
        let known = tracker.position(&folder);
        let is_known = known.is_some();
        let mut before = known.map_or_else(|| Position::at(&repository, since, &position), Ok)?;
        let history = History::read(&repository, &place, &before, &position).or_else(|_| {
            // Git may have pruned the commits of a snapshot from weeks ago.
            before = Position::at(&repository, since, &position)?;
            History::read(&repository, &place, &before, &position)
        })?;
        for (path, entry) in &history.moved {
            if *entry == Entry::Submodule && history.was_committed(path) {
                now.include(project, &folder.join(path.as_str()), reader)?;
            }
        }
        histories.insert(folder, Moves { repository, before, is_known, history });
        let unread = now.inner.iter().find(|(folder, _)| !histories.contains_key(*folder));
        next = unread.map(|(folder, position)| (folder.clone(), position.clone()));
    }
    Ok(histories)
}
