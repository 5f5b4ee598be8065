//! Work is *parked* while it lies in a stash or on another branch, and is verified once it is back.

use std::time::SystemTime;

use super::attribution::{File, Settling};
use super::follow::{Mover, follow, is_present, lacks_lines};
use super::timeline::Suspect;
use super::tracker::Remark;
use crate::model::file_change::{Evidence, FileChange, Told};
use crate::util::digest::ShortHash;
use crate::util::paths::RelPath;

impl Settling<'_> {
    /// Somebody else has changed the file. The agent's work in it stays, goes or comes back.
    pub(super) fn follow_work(&mut self, file: &File<'_>, mover: Mover) {
        let (path, history) = (file.path, &file.moves.history);
        if !self.tracker.unverified.contains_key(path) && !self.tracker.parked.contains_key(path) {
            return;
        }
        let content = self.content(path);
        let mut change = match (self.tracker.unverified.remove(path), self.unpark(path, content)) {
            // What comes back is the agent's too, and is news to the review of the rest.
            (Some(own), Some(parked)) => FileChange {
                content,
                meaning_before_merge: None,
                told: own.told.min(parked.told),
                ..own
            },
            (Some(change), None) | (None, Some(change)) => change,
            (None, None) => return,
        };
        if follow(&mut self.versions, path, &mut change, content, mover) {
            self.tracker.unverified.insert(path.clone(), change);
            return;
        }
        // jj keeps whatever was in the work tree, and has no reflog of git's.
        let may_come_back = !self.before.is_dirty(path)
            || history.was_committed(file.name)
            || history.put_aside.contains(file.name)
            || file.moves.repository.top.join(".jj").exists();
        if may_come_back && change.told != Told::User {
            self.tracker.remarks.insert(path.clone(), Remark::TakenAway);
        }
        if may_come_back && change.evidence != Evidence::Unclear {
            self.tracker.parked.insert(path.clone(), change);
        }
    }

    /// Takes in that git has put a version of the file aside, at `time`, and says whether that
    /// may hold work of the agent's.
    pub(super) fn put_aside(
        &mut self,
        file: &File<'_>,
        suspect: Option<Suspect>,
        time: SystemTime,
    ) -> bool {
        let path = file.path;
        let mut is_taken_away = self.may_have_written(path, suspect, time);
        if self.has_lost_its_work(path) {
            is_taken_away |= self.before.is_dirty(path);
            self.follow_work(file, Mover::Git);
        } else {
            is_taken_away |= self.park_missing_part(path);
        }
        is_taken_away
    }

    /// Whether the agent may have written a file since the last snapshot, before git took it away at `time`.
    fn may_have_written(&self, path: &RelPath, suspect: Option<Suspect>, time: SystemTime) -> bool {
        let was_clean = !self.before.is_dirty(path);
        if self.named.contains(path) || self.tracker.remarks.contains_key(path) {
            return true;
        }
        match suspect {
            Some(Suspect::Command(effect)) => was_clean && effect.includes_script(),
            // Somebody else's git has wiped the time by which a script's work would be known.
            _ => self.observer.timeline.ran_script_between(self.since, time),
        }
    }

    /// Says whether a part of some work is gone though the rest is there, and parks that part.
    fn park_missing_part(&mut self, path: &RelPath) -> bool {
        let Some(own) = self.tracker.unverified.get(path) else { return false };
        if !lacks_lines(&mut self.versions, path, own) {
            return false;
        }
        if !self.now.is_dirty(path) {
            let base = self.now.head_for(path).cloned();
            let part = FileChange { base, dirty_before: None, is_untracked: false, ..own.clone() };
            self.tracker.parked.insert(path.clone(), part);
        }
        true
    }

    pub(super) fn has_lost_its_work(&mut self, path: &RelPath) -> bool {
        let content = self.content(path);
        let own = self.tracker.unverified.get(path);
        own.is_some_and(|own| is_present(&mut self.versions, path, own, content) == Some(false))
    }

    /// The parked work on this file, if the file has it again.
    pub(super) fn unpark(&mut self, path: &RelPath, content: ShortHash) -> Option<FileChange> {
        let parked = self.tracker.parked.get(path)?;
        if is_present(&mut self.versions, path, parked, content) != Some(true) {
            return None;
        }
        self.tracker.remarks.remove(path);
        self.tracker.parked.remove(path)
    }
}
