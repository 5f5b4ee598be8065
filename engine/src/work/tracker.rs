//! What one conversation has done in one work tree, as of its last snapshot.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::snapshot::Snapshot;
use super::windows::Windows;
use crate::git::history::Position;
use crate::git::reflog::Mark;
use crate::model::change_id::ChangeId;
use crate::model::commit::Commit;
use crate::model::file_change::{ChangeSet, Told};
use crate::project::protection::Fingerprints;
use crate::state::Document;
use crate::state::activity::Cursor;
use crate::util::paths::RelPath;

/// The stored names of its fields are those that Paqad 0.1.0 reads and writes.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Tracker {
    #[serde(rename = "tree")]
    pub(crate) snapshot: Snapshot,
    /// When the snapshot was taken. Without one, only the times of files tell what is new.
    #[serde(rename = "time")]
    pub(crate) taken_at: Option<SystemTime>,
    pub(super) reflog: Option<Mark>,
    pub(super) stashes: Vec<Commit>,
    /// The conversation's work that has not been shown to be sound, committed or not.
    #[serde(rename = "owed")]
    pub(crate) unverified: ChangeSet,
    /// Such work that git has taken out of the work tree, and may bring back.
    pub(crate) parked: ChangeSet,
    /// The changes whose artifacts it has written since the last sound receipt.
    pub(crate) changes: BTreeSet<ChangeId>,
    /// Those among them whose review it has written since the last receipt of any kind.
    pub(crate) reviewed: BTreeSet<ChangeId>,
    /// Unverified files that were not committed when the user was told that they fail. A user who then
    /// commits one has accepted it.
    pub(crate) reported: BTreeSet<RelPath>,
    /// What the user is to be told at the end of the turn.
    pub(crate) remarks: BTreeMap<RelPath, Remark>,
    /// The protected files that git may not show, as the prompt found them.
    pub(crate) guarded: Fingerprints,
    /// When Paqad's own checks last ran. What they leave behind is nobody's work.
    pub(crate) checks_ran: Option<(SystemTime, SystemTime)>,
    /// Where the turn's activity starts, in case the conversation's own record is lost.
    pub(crate) activity_start: Option<Cursor>,
    /// The turn's activity, as of the last snapshot before git.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) checkpoint: Option<Windows>,
    /// Where 0.1.0's journal of edits ended at the prompt.
    #[serde(rename = "journal")]
    pub(crate) old_journal_end: u64,
}

impl Document for Tracker {
    const FORMAT: u32 = 1;
}

/// Why a changed file is not verified.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Remark {
    /// The agent wrote it, and it is now in a stash or on another branch.
    TakenAway,
    /// The agent wrote it in a worktree that is gone.
    WorktreeRemoved,
    /// The agent wrote it in a repository that this project's checks are not about.
    OtherRepository,
    /// It changed during or after a turn that ran commands and was interrupted.
    Interrupted,
    /// It changed during the turn, but between the agent's calls.
    NotByAgent,
}

impl Tracker {
    /// Where the repository at `folder` stood at the last snapshot, if that looked at it.
    pub(super) fn position(&self, folder: &RelPath) -> Option<Position> {
        self.taken_at?;
        if !folder.is_root() {
            return self.snapshot.inner.get(folder).cloned();
        }
        let head = self.snapshot.head.clone();
        Some(Position { head, reflog: self.reflog, stashes: self.stashes.clone() })
    }

    /// Whether it has work besides a change's own files that a later receipt may be about.
    pub(crate) fn awaits_verification(&self) -> bool {
        let is_work = |path| ChangeId::of(path).is_none();
        self.unverified.keys().any(is_work)
            || self.parked.iter().any(|(path, file)| is_work(path) && file.told != Told::User)
    }

    /// The file is to be verified after all. An earlier version of it may still lie in a stash.
    pub(crate) fn withdraw_remark(&mut self, path: &RelPath) {
        if self.remarks.get(path) != Some(&Remark::TakenAway) {
            self.remarks.remove(path);
        }
    }

    /// Whether there is nothing left to verify or to say.
    pub(crate) fn is_settled(&self) -> bool {
        self.unverified.is_empty() && self.parked.is_empty() && self.remarks.is_empty()
    }
}
