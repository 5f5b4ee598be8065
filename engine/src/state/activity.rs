//! The activity journal: when each agent's calls began and ended, and which files they named.
//!
//! A tool call only appends a row. The end of the turn compares the rows' times with those of the
//! changed files, to learn who wrote what. All worktrees of a repository share one journal.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::Store;
use crate::Result;
use crate::model::change_id::ChangeId;
use crate::model::event::Caller;
use crate::model::tool::Effect;
use crate::util::digest::ShortHash;

const FILE: &str = "activity.jsonl";
/// The part before, which a turn that is under way may still need.
const OLD_FILE: &str = "activity.old.jsonl";
const SIZE_LIMIT: u64 = 1 << 20;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Row {
    /// By the file system's clock.
    pub(crate) time: SystemTime,
    pub(crate) conversation: ShortHash,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) subagent: Option<ShortHash>,
    pub(crate) action: Action,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Action {
    /// A call is about to run.
    Begin(Call),
    /// A call has returned, though what it started may go on.
    End { id: ShortHash, is_in_background: bool },
    /// Another conversation saw that this one's command had written this file, before git could
    /// wipe that trace. The row has the file's time, and so is out of order.
    Wrote(String),
    /// The turn has ended, and with it every call.
    TurnEnd,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Call {
    /// The same in the hooks before and after it.
    pub(crate) id: Option<ShortHash>,
    pub(crate) effect: Effect,
    pub(crate) is_in_background: bool,
    /// The absolute paths that it visibly writes.
    pub(crate) files: Vec<String>,
    /// The hashes of the roots of the projects and worktrees that it runs in. Empty if not known.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) places: Vec<ShortHash>,
    /// The conversation's change at the time.
    pub(crate) change: Option<ChangeId>,
}

/// A place in the journal, from which the later rows can be read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Cursor {
    offset: u64,
    /// It differs once the journal has been rotated.
    old_size: u64,
}

/// The rows after a cursor.
#[derive(Debug, Default)]
pub(crate) struct Rows {
    pub(crate) list: Vec<Row>,
    pub(crate) end: Cursor,
    /// Some are missing or could not be read.
    pub(crate) is_damaged: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Journal(pub(crate) Store);

impl Journal {
    /// The present by the file system's clock. No file that is written from now on gets an earlier time.
    pub(crate) fn now(&self) -> Result<SystemTime> {
        Ok(self.read_clock()?.1)
    }

    /// Two readings in a row. The process's own clock would not do: file times lag it by up to a tick
    /// of the kernel, and by more on a network share. Since Linux 6.13, touching a file whose time has
    /// just been read gives a finer time than any before, so there the second reading is exact.
    #[cfg(unix)]
    fn read_clock(&self) -> Result<(SystemTime, SystemTime)> {
        use rustix::fs::{Timespec, Timestamps, UTIME_NOW, futimens};
        let file = self.0.open_log(FILE)?;
        let touch = || -> Result<SystemTime> {
            let now = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
            futimens(file.file(), &Timestamps { last_access: now, last_modification: now })
                .map_err(std::io::Error::from)?;
            Ok(crate::util::files::change_time(&file.metadata()?))
        };
        Ok((touch()?, touch()?))
    }

    #[cfg(not(unix))]
    fn read_clock(&self) -> Result<(SystemTime, SystemTime)> {
        self.0.open_log(FILE)?;
        Ok((SystemTime::now(), SystemTime::now()))
    }

    pub(crate) fn record(&self, caller: &Caller, action: Action) -> Result<()> {
        let (first, mut time) = self.read_clock()?;
        // With a coarse clock, what was written in this very tick counts as written before the end.
        if first == time && !matches!(action, Action::Begin(_)) {
            time += Duration::from_nanos(1);
        }
        let subagent = caller.subagent.as_ref().map(|subagent| ShortHash::of(&subagent.id));
        self.append([Row { time, conversation: caller.conversation(), subagent, action }])
    }

    pub(crate) fn append(&self, rows: impl IntoIterator<Item = Row>) -> Result<()> {
        self.0.append(FILE, rows)
    }

    pub(crate) fn end(&self) -> Cursor {
        Cursor { offset: self.0.size(FILE), old_size: self.0.size(OLD_FILE) }
    }

    pub(crate) fn since(&self, cursor: Cursor) -> Result<Rows> {
        let end = self.end();
        let mut found = Rows { end, ..Rows::default() };
        let parts = if end.old_size != cursor.old_size {
            vec![(OLD_FILE, cursor.offset), (FILE, 0)]
        } else if end.offset < cursor.offset {
            found.is_damaged = true;
            vec![(FILE, 0)]
        } else {
            vec![(FILE, cursor.offset)]
        };
        for (file, offset) in parts {
            for row in self.0.rows(file, offset)? {
                match row {
                    Some(row) => found.list.push(row),
                    None => found.is_damaged = true,
                }
            }
        }
        Ok(found)
    }

    /// Starts a new file if the present one is long, and drops the one before it.
    pub(crate) fn rotate(&self) -> Result<()> {
        if self.0.size(FILE) > SIZE_LIMIT {
            fs_err::rename(self.0.folder().join(FILE), self.0.folder().join(OLD_FILE))?;
        }
        Ok(())
    }
}
