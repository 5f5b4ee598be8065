//! Gives one changed file to its author, and keeps the tracker in step.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::authorship::{self, Author, GitFacts};
use super::diff::Versions;
use super::follow::Mover;
use super::snapshot::{FileReader, Snapshot};
use super::timeline::{Suspect, Timeline};
use super::tracker::{Remark, Tracker};
use crate::git::Repository;
use crate::git::history::{History, Position};
use crate::model::artifact::Artifact;
use crate::model::change_id::ChangeId;
use crate::model::file_change::{Evidence, FileChange, Told};
use crate::model::tool::Effect;
use crate::project::Project;
use crate::util::digest::ShortHash;
use crate::util::paths::RelPath;
use crate::util::{content, files};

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

/// A file that another conversation's script has written.
#[derive(Debug)]
pub(crate) struct OthersWrite {
    pub(crate) conversation: ShortHash,
    pub(crate) path: RelPath,
    pub(crate) time: SystemTime,
}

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

/// One pass over the files that may have changed. `file_times`, `chores` and `parking` have its parts.
pub(super) struct Settling<'a> {
    pub(super) observer: &'a Observer<'a>,
    pub(super) tracker: &'a mut Tracker,
    pub(super) before: &'a Snapshot,
    pub(super) now: &'a Snapshot,
    pub(super) since: SystemTime,
    pub(super) named: &'a BTreeSet<RelPath>,
    pub(super) reader: FileReader<'a>,
    pub(super) versions: Versions,
    pub(super) others: Vec<OthersWrite>,
    /// The time of the latest new file in each folder, once that has been needed.
    pub(super) new_files: OnceCell<BTreeMap<PathBuf, Option<SystemTime>>>,
}

impl Settling<'_> {
    pub(super) fn root(&self) -> &Path {
        &self.observer.project.root
    }

    pub(super) fn content(&mut self, path: &RelPath) -> ShortHash {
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
        let is_parked = self.tracker.parked.contains_key(path);
        let is_back_at_head = !facts.is_dirty && !facts.has_moved;
        // A version of it has gone into a stash, or a commit on another branch.
        let was_put_aside = history.put_aside.contains(file.name)
            || (history.committed.contains(file.name) && is_back_at_head);
        let is_followed = last_seen.is_some() || is_named || is_parked || was_put_aside;
        // A pull or a switch can bring any number of files, and none of those needs a look.
        if !is_followed && !facts.is_dirty && !facts.was_committed && !facts.has_unknown_moves {
            return;
        }
        let is_unchanged = last_seen.map_or(is_back_at_head, |seen| self.content(path) == seen);
        if is_unchanged && !is_parked && !was_put_aside {
            return;
        }
        let (suspect, time) = self.suspect(file, facts);
        let author = authorship::decide(suspect.unwrap_or(Suspect::User), facts);
        log::debug!("{path}: {author:?}, since {suspect:?} was at work and {facts:?}");
        let place = self.root().join(path);
        if let Some(other) = self.observer.timeline.others_script(&place, time, self.since) {
            self.others.push(OthersWrite { conversation: other, path: path.clone(), time });
        }
        let is_taken_away = was_put_aside && self.put_aside(file, suspect, time);
        match author {
            _ if is_unchanged || (was_put_aside && is_back_at_head) => {
                self.follow_work(file, Mover::Git)
            }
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
            Author::OtherGit => {
                self.follow_work(file, Mover::Git);
                if self.observer.timeline.ran_script_between(self.since, time) {
                    self.remark_on_foreign(path, facts);
                }
            }
            Author::Conversation => self.follow_work(file, Mover::Person),
            Author::User => {
                self.follow_work(file, Mover::Person);
                let by_checks = self
                    .tracker
                    .checks_ran
                    .is_some_and(|(start, end)| (start..=end).contains(&time));
                if suspect.is_some() && time >= self.observer.turn_began && !by_checks {
                    self.remark_on_foreign(path, facts);
                }
            }
        }
        if is_taken_away {
            self.tracker.remarks.insert(path.clone(), Remark::TakenAway);
        }
    }

    /// Has the user told of new content that no receipt will be about.
    fn remark_on_foreign(&mut self, path: &RelPath, facts: GitFacts) {
        if (facts.is_dirty || facts.was_committed) && !self.tracker.unverified.contains_key(path) {
            self.tracker.remarks.entry(path.clone()).or_insert(Remark::NotByAgent);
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

    fn note_artifact(&mut self, path: &RelPath) {
        let Some((id, artifact)) = ChangeId::of(path) else { return };
        if artifact == Some(Artifact::Review) {
            self.tracker.reviewed.insert(id.clone());
        }
        self.tracker.changes.insert(id);
    }

    /// New work on a file, which starts from the version that the agent found.
    fn as_found(&self, file: &File<'_>, evidence: Evidence, content: ShortHash) -> FileChange {
        let (path, Moves { repository, before, history, .. }) = (file.path, file.moves);
        let mut dirty_before = self.before.content(path);
        let mut base =
            if self.now.is_dirty(path) { self.now.head_for(path) } else { before.head.as_ref() };
        if history.committed.contains(file.name) {
            let last_move = files::changed(&repository.git_dir.join("logs/HEAD"));
            let first_chance =
                self.observer.timeline.first_chance(&self.root().join(path), self.since);
            if self.now.is_dirty(path) && last_move.is_some() && last_move < first_chance {
                // It was committed before the agent could have touched it.
                dirty_before = None;
            } else {
                base = history.before_commits.as_ref();
            }
        }
        FileChange {
            dirty_before,
            is_chore: true,
            evidence,
            is_untracked: self.now.is_untracked(path)
                || (self.before.is_untracked(path) && content == content::absent()),
            ..FileChange::new(base.cloned(), content)
        }
    }

    /// The file as it is now is the agent's work.
    fn credit(&mut self, file: &File<'_>, evidence: Evidence, time: SystemTime) {
        let path = file.path;
        let (content, is_chore) = (self.content(path), self.is_chore(file));
        if evidence != Evidence::Unclear {
            self.note_artifact(path);
        }
        let parked = self.unpark(path, content);
        let earlier = self.tracker.unverified.remove(path).or(parked);
        let mut change = earlier.unwrap_or_else(|| self.as_found(file, evidence, content));
        change.content = content;
        change.is_chore &= is_chore;
        change.evidence = change.evidence.max(evidence);
        change.meaning_before_merge = None;
        // The agent is not sent back for what the user may have done since an interruption.
        let may_be_the_users =
            evidence == Evidence::Unclear && self.observer.timeline.was_interrupted();
        change.told = if may_be_the_users { change.told.min(Told::Agent) } else { Told::Nobody };
        if change.evidence != Evidence::Unclear {
            let open = self.observer.timeline.change_at(&self.root().join(path), time);
            change.change = open.cloned().or(change.change);
        }

        let is_undone = match change.dirty_before {
            Some(before) => before == content,
            None if change.is_untracked => content == content::absent(),
            None => !self.now.is_dirty(path) && self.now.head_for(path) == change.base.as_ref(),
        };
        self.tracker.withdraw_remark(path);
        if !is_undone {
            self.tracker.unverified.insert(path.clone(), change);
        }
    }
}
