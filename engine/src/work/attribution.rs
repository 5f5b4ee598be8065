//! Gives one changed file to its author, and keeps the tracker in step.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::authorship::{self, Author, GitFacts};
use super::diff::Versions;
use super::follow::{Mover, follow, is_present};
use super::snapshot::{FileReader, Snapshot, is_submodule};
use super::timeline::{Suspect, Timeline};
use super::tracker::{Remark, Tracker};
use crate::git::history::{History, Position};
use crate::git::{self, Repository};
use crate::model::artifact::Artifact;
use crate::model::change_id::ChangeId;
use crate::model::file_change::{Evidence, FileChange, Told};
use crate::model::tool::Effect;
use crate::project::Project;
use crate::util::content::{self, Content};
use crate::util::digest::ShortHash;
use crate::util::paths::RelPath;
use crate::util::{files, lines};

/// What a conversation knows of its turn, besides its tracker.
pub(crate) struct Observer<'a> {
    pub(crate) project: &'a Project,
    pub(crate) timeline: &'a Timeline,
    pub(crate) turn_began: SystemTime,
    /// The files whose merge conflicts it has set about resolving.
    pub(crate) resolving: &'a BTreeSet<RelPath>,
    /// Any earlier snapshot, which saves reading the files that are untouched since.
    pub(crate) known: Option<&'a Snapshot>,
}

/// The files that other conversations' commands have written, by conversation.
pub(crate) type OthersWork = BTreeMap<ShortHash, Vec<PathBuf>>;

/// What happened to one repository since the last snapshot.
pub(super) struct Moves {
    pub(super) repository: Repository,
    pub(super) before: Position,
    /// Whether the last snapshot listed its dirty files.
    pub(super) is_known: bool,
    pub(super) history: History,
}

/// A file that may have changed.
pub(super) struct File<'a> {
    pub(super) path: &'a RelPath,
    /// The same, from its own repository's folder.
    pub(super) name: &'a RelPath,
    pub(super) moves: &'a Moves,
}

pub(super) struct Settling<'a> {
    pub(super) observer: &'a Observer<'a>,
    pub(super) tracker: &'a mut Tracker,
    pub(super) before: &'a Snapshot,
    pub(super) now: &'a Snapshot,
    pub(super) since: SystemTime,
    pub(super) named: &'a BTreeSet<RelPath>,
    pub(super) reader: FileReader<'a>,
    pub(super) versions: Versions,
    pub(super) others: OthersWork,
}

impl Settling<'_> {
    fn root(&self) -> &Path {
        &self.observer.project.root
    }

    fn content(&mut self, path: &RelPath) -> ShortHash {
        let root = &self.observer.project.root;
        self.now.content(path).unwrap_or_else(|| self.reader.content(root, path))
    }

    pub(super) fn settle_file(&mut self, file: &File<'_>) {
        let (path, history) = (file.path, &file.moves.history);
        let is_named = self.named.contains(path);
        if is_named {
            self.note_artifact(path);
        }
        let facts = self.facts(file);
        let own = self.tracker.unverified.get_mut(path).map(|change| {
            change.is_untracked &=
                self.now.is_untracked(path) || change.content == content::absent();
            change.content
        });
        let last_seen = own.or(self.before.content(path));
        let is_followed = last_seen.is_some() || is_named || self.tracker.parked.contains_key(path);
        let was_saved =
            history.committed.contains(file.name) || history.stashed.contains(file.name);
        // A pull or a switch can bring any number of files, and none of those needs a look.
        if !is_followed
            && !facts.is_dirty
            && !facts.was_committed
            && !was_saved
            && !facts.has_unknown_moves
        {
            return;
        }
        let is_unchanged = match last_seen {
            Some(last_seen) => self.content(path) == last_seen,
            None => !facts.is_dirty && !facts.has_moved,
        };
        if is_unchanged
            && !(was_saved && last_seen.is_none())
            && !self.tracker.parked.contains_key(path)
        {
            return;
        }
        let (suspect, time) = self.suspect(file, facts);
        let author = authorship::decide(suspect.unwrap_or(Suspect::User), facts);
        log::debug!("{path}: {author:?}, since {suspect:?} was at work and {facts:?}");

        // The agent wrote it and git took it away again, all between two snapshots.
        let is_back_at_head = !facts.is_dirty && !facts.has_moved;
        let wrote_it = is_named
            || (last_seen.is_none()
                && matches!(suspect, Some(Suspect::Command(effect)) if effect.includes_script()));
        if was_saved && is_back_at_head && (wrote_it || own.is_some()) {
            if wrote_it {
                self.tracker.remarks.insert(path.clone(), Remark::TakenAway);
            }
            return self.follow_work(file, Mover::Git);
        }
        match author {
            _ if is_unchanged => self.follow_work(file, Mover::Git),
            Author::Agent(Evidence::Unclear) if self.has_lost_its_work(path) => {
                self.follow_work(file, Mover::Git);
            }
            Author::Agent(evidence) => self.credit(file, evidence, time),
            Author::OwnGit => {
                self.follow_work(file, Mover::Git);
                if self.is_gits_chore(file, facts) {
                    self.credit(file, Evidence::Timing, time);
                }
            }
            Author::OtherGit => self.follow_work(file, Mover::Git),
            Author::Conversation(other) => {
                self.follow_work(file, Mover::Person);
                self.others.entry(other).or_default().push(self.observer.project.root.join(path));
            }
            Author::User => {
                self.follow_work(file, Mover::Person);
                let by_checks = self
                    .tracker
                    .checks_ran
                    .is_some_and(|(start, end)| (start..=end).contains(&time));
                let is_new_content = facts.is_dirty || facts.was_committed;
                let is_news = suspect.is_some() && time >= self.observer.turn_began && !by_checks;
                if is_news && is_new_content && !self.tracker.unverified.contains_key(path) {
                    self.tracker.remarks.entry(path.clone()).or_insert(Remark::NotByAgent);
                }
            }
        }
    }

    fn facts(&self, file: &File<'_>) -> GitFacts {
        let history = &file.moves.history;
        let is_unseen = || !self.observer.timeline.ran_since(self.since, Effect::includes_git);
        GitFacts {
            is_dirty: self.now.is_dirty(file.path),
            has_moved: history.moved.contains_key(file.name),
            was_committed: history.was_committed(file.name),
            stashes_differ: history.stashes_differ,
            has_unseen_pull: history.has_brought_content && is_unseen(),
            has_unknown_moves: history.has_unknown_moves && is_unseen(),
        }
    }

    /// Who was at work when the file changed, and when that was. `None` if it has not been touched at
    /// all, and only shows up because git has other ignore rules or another `HEAD`.
    fn suspect(&self, file: &File<'_>, facts: GitFacts) -> (Option<Suspect>, SystemTime) {
        let (timeline, since) = (self.observer.timeline, self.since);
        let place = self.root().join(file.path);
        let mut own_time = files::changed(&place);
        // A submodule changes when its `HEAD` does.
        if is_submodule(self.root(), file.path)
            && let Ok(inner) = Repository::find(&place)
        {
            let changed = |name| files::changed(&inner.git_dir.join(name));
            own_time = ["HEAD", "logs/HEAD", "reftable"].into_iter().filter_map(changed).max();
        }
        let Some(time) = own_time else {
            let folder = place.ancestors().find(|above| above.exists()).unwrap_or(&place);
            let latest = files::changed(folder).unwrap_or(since);
            let suspect = timeline.suspect_until(&place, folder, latest, since);
            return ((suspect != Suspect::User || latest >= since).then_some(suspect), latest);
        };
        let suspect = timeline.suspect(&place, time, since);
        if time >= since || suspect == Suspect::Edit {
            return (Some(suspect), time);
        }
        // If the clock was set back, the command's window is earlier than the snapshot too.
        if timeline.runs_backwards(since) && suspect != Suspect::User {
            return (Some(suspect), time);
        }
        let is_new_path =
            file.moves.is_known && (self.now.is_untracked(file.path) || facts.was_committed);
        if let Some(moved) = self.folder_moved(file.path, is_new_path) {
            return (
                Some(timeline.suspect_until(
                    &place,
                    place.parent().unwrap_or(&place),
                    moved,
                    since,
                )),
                moved,
            );
        }
        let may_keep_its_time = !files::HAS_CHANGE_TIME && file.moves.is_known;
        if may_keep_its_time && timeline.ran_since(since, Effect::includes_script) {
            return (Some(Suspect::Unclear), time);
        }
        (None, time)
    }

    /// When a folder above the file was moved into place, which leaves the file's own time as it was.
    /// A rename sets only a folder's change time. For a path that is known to be new, any change counts.
    fn folder_moved(&self, path: &RelPath, is_new_path: bool) -> Option<SystemTime> {
        let moved = |folder: RelPath| {
            let metadata = self.root().join(folder).symlink_metadata().ok()?;
            let changed = files::change_time(&metadata);
            let was_renamed = metadata.modified().is_ok_and(|modified| modified != changed);
            (changed >= self.since && (is_new_path || was_renamed)).then_some(changed)
        };
        path.descent().filter(|folder| !folder.is_root() && folder != path).filter_map(moved).max()
    }

    /// What git brings is nobody's, apart from conflict markers and a submodule at another commit.
    fn is_gits_chore(&self, file: &File<'_>, facts: GitFacts) -> bool {
        if !facts.is_dirty && !facts.was_committed {
            return false;
        }
        is_submodule(self.root(), file.path) || has_conflict(&self.versions.current(file.path))
    }

    fn is_chore(&self, file: &File<'_>) -> bool {
        let (path, Moves { repository, history, .. }) = (file.path, file.moves);
        let from_top =
            || RelPath::within(&repository.top, &self.root().join(path)).unwrap_or_default();
        is_submodule(self.root(), path)
            || self.observer.resolving.contains(path)
            || self.before.unmerged.contains(path)
            || self.now.unmerged.contains(path)
            || repository.lists_conflict(&from_top())
            || self
                .before
                .content(path)
                .is_some_and(|before| has_conflict(&self.versions.kept(before)))
            || (history.resolved.contains(file.name)
                && !self.named.contains(path)
                && self.is_in_both_sides(file))
    }

    /// A file that neither side of a merge had is new work, though it is in the merge's commit.
    fn is_in_both_sides(&self, file: &File<'_>) -> bool {
        let Some(head) = &file.moves.before.head else { return false };
        let name = format!("{}:./{}", head.as_str(), file.name);
        git::resolve(&self.root().join(self.now.repository_of(file.path)), &name).is_some()
    }

    fn note_artifact(&mut self, path: &RelPath) {
        let Some((id, artifact)) = ChangeId::of(path) else { return };
        if artifact == Some(Artifact::Review) {
            self.tracker.reviewed.insert(id.clone());
        }
        self.tracker.changes.insert(id);
    }

    /// The file as it is now is the agent's work.
    fn credit(&mut self, file: &File<'_>, evidence: Evidence, time: SystemTime) {
        let (path, history) = (file.path, &file.moves.history);
        let (content, is_chore) = (self.content(path), self.is_chore(file));
        if evidence != Evidence::Unclear {
            self.note_artifact(path);
        }
        let earlier = self.tracker.unverified.remove(path).or_else(|| self.unpark(path, content));
        let mut change = earlier.unwrap_or_else(|| {
            let base = if history.committed.contains(file.name) {
                history.before_commits.as_ref()
            } else if self.now.is_dirty(path) {
                self.now.head_for(path)
            } else {
                file.moves.before.head.as_ref()
            };
            FileChange {
                dirty_before: self.before.content(path),
                is_chore: true,
                evidence,
                is_untracked: self.now.is_untracked(path)
                    || (self.before.is_untracked(path) && content == content::absent()),
                ..FileChange::new(base.cloned(), content)
            }
        });
        change.content = content;
        change.is_chore &= is_chore;
        change.evidence = change.evidence.max(evidence);
        change.meaning_before_merge = None;
        change.told = Told::Nobody;
        let open = self.observer.timeline.change_at(&self.root().join(path), time);
        change.change = open.cloned().or(change.change);

        let is_undone = match change.dirty_before {
            Some(before) => before == content,
            None if change.is_untracked => content == content::absent(),
            None => !self.now.is_dirty(path) && self.now.head_for(path) == change.base.as_ref(),
        };
        self.tracker.remarks.remove(path);
        if !is_undone {
            self.tracker.unverified.insert(path.clone(), change);
        }
    }

    fn has_lost_its_work(&mut self, path: &RelPath) -> bool {
        let content = self.content(path);
        let own = self.tracker.unverified.get(path);
        own.is_some_and(|own| is_present(&mut self.versions, path, own, content) == Some(false))
    }

    /// The parked work on this file, if the file has it again.
    fn unpark(&mut self, path: &RelPath, content: ShortHash) -> Option<FileChange> {
        let parked = self.tracker.parked.get(path)?;
        if is_present(&mut self.versions, path, parked, content) != Some(true) {
            return None;
        }
        self.tracker.remarks.remove(path);
        self.tracker.parked.remove(path)
    }

    /// Somebody else has changed the file. The agent's work in it stays, goes or comes back.
    fn follow_work(&mut self, file: &File<'_>, mover: Mover) {
        let (path, history) = (file.path, &file.moves.history);
        if !self.tracker.unverified.contains_key(path) && !self.tracker.parked.contains_key(path) {
            return;
        }
        let content = self.content(path);
        let own = self.tracker.unverified.remove(path);
        let Some(mut change) = own.or_else(|| self.unpark(path, content)) else { return };
        if follow(&mut self.versions, path, &mut change, content, mover) {
            self.tracker.unverified.insert(path.clone(), change);
            return;
        }
        // jj keeps whatever was in the work tree, and has no reflog of git's.
        let may_come_back = !self.before.is_dirty(path)
            || history.was_committed(file.name)
            || history.stashed.contains(file.name)
            || file.moves.repository.top.join(".jj").exists();
        if may_come_back && change.evidence != Evidence::Unclear {
            if change.told != Told::User {
                self.tracker.remarks.insert(path.clone(), Remark::TakenAway);
            }
            self.tracker.parked.insert(path.clone(), change);
        }
    }
}

fn has_conflict(content: &Content) -> bool {
    content.lines().is_some_and(|text| !lines::conflict_starts(text).is_empty())
}
