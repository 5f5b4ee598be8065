//! A turn: from the user's prompt to the agent's last word.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::model::directive::Directives;
use crate::project::settings::Modes;
use crate::state::activity::Cursor;
use crate::util::digest::ShortHash;
use crate::util::paths::RelPath;
use crate::verify::PassCache;

/// How long a policy is kept when no prompt comes to renew it.
const UNANNOUNCED_POLICY_LIFE: Duration = Duration::from_mins(1);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Turn {
    pub(super) opening: Opening,
    /// By the file system's clock. `None` in a turn that Paqad 0.1.0 wrote last.
    pub(super) began: Option<SystemTime>,
    pub(super) directives: Directives,
    #[serde(flatten)]
    pub(super) home: PlaceTurn,
    /// It has made a call that could write.
    could_write: bool,
    /// It has run something whose effects could not all be seen.
    ran_unseen: bool,
    /// The agent has been sent back once.
    blocked: bool,
    ended: bool,
}

/// How a turn came to Paqad's notice.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Opening {
    #[default]
    Prompt,
    /// By another call, at this time, since the prompt hook did not run.
    Unannounced(SystemTime),
}

/// What a turn has fixed and learnt about one project or worktree.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct PlaceTurn {
    pub(super) modes: Modes,
    /// The stored policy. Without one, the project's files are read as they are.
    pub(super) policy: Option<ShortHash>,
    pub(super) ignore_file: PathBuf,
    /// The folders whose `.paqad/` may hold decisions.
    pub(super) folders: BTreeSet<RelPath>,
    /// The files whose merge conflicts the agent has set about resolving.
    pub(super) resolving: BTreeSet<RelPath>,
    /// Where the turn's rows start in the activity journal.
    pub(super) activity_start: Cursor,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) passes: Option<PassCache>,
}

impl Turn {
    pub(super) fn new(opening: Opening, began: SystemTime, home: PlaceTurn) -> Self {
        Self { opening, began: Some(began), home, ..Self::default() }
    }

    pub(super) fn could_write(&self) -> bool {
        self.could_write
    }

    pub(super) fn has_run_commands(&self) -> bool {
        self.ran_unseen
    }

    pub(super) fn was_blocked(&self) -> bool {
        self.blocked
    }

    pub(super) fn has_ended(&self) -> bool {
        self.ended
    }

    /// Whether a turn with no prompt has kept its policy for long enough.
    pub(super) fn has_expired(&self) -> bool {
        match self.opening {
            Opening::Prompt => false,
            Opening::Unannounced(since) => {
                self.ended || !since.elapsed().is_ok_and(|age| age <= UNANNOUNCED_POLICY_LIFE)
            }
        }
    }

    pub(super) fn note_edit(&mut self) {
        self.could_write = true;
        self.ended = false;
    }

    pub(super) fn note_command(&mut self) {
        self.note_edit();
        self.ran_unseen = true;
    }

    pub(super) fn block(&mut self) {
        self.blocked = true;
    }

    pub(super) fn end(&mut self) {
        self.ended = true;
    }

    /// It had ended, and goes on without the user. What changed in between is no news to them.
    pub(super) fn resume(&mut self, now: SystemTime) {
        self.began = Some(now);
        self.ended = false;
    }
}
