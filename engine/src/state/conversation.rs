//! What is remembered of one conversation. Every tool call reads it, so it stays small.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{Doc, Store};
use crate::Result;
use crate::change::{ChangeId, Watch};
use crate::digest::Tag;
use crate::directive::Directives;
use crate::event::Caller;
use crate::paths::RelPath;
use crate::settings::Modes;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Conversation {
    /// By subagent id. The main agent's is empty.
    readers: BTreeMap<String, Reader>,
    /// The change that it last wrote to.
    pub(crate) change: Option<ChangeId>,
    /// Changes that a shell command of this turn has mentioned, and so may write.
    pub(crate) watched: Vec<Watch>,
    pub(crate) turn: Option<Turn>,
    /// The failure, with its content, that last kept a turn going.
    pub(crate) blocked_on: Option<Tag>,
    /// The pending decisions that it raised or was shown, and those that the user has spoken since.
    pub(crate) shown: BTreeSet<String>,
    pub(crate) answerable: BTreeSet<String>,
    /// State was lost since the last prompt, so nothing can fairly be refused until the next.
    pub(crate) lost: bool,
}

/// What one agent has been given.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Reader {
    pub(crate) framework: bool,
    pub(crate) rules: BTreeSet<Tag>,
    /// The plan and policy whose rules it has.
    pub(crate) briefed_on: Option<Tag>,
    /// Context for a call, kept until after it on a host that takes none before.
    pub(crate) undelivered: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Turn {
    pub(crate) opening: Opening,
    pub(crate) modes: Modes,
    /// The stored policy. `None` if the project's could not be read.
    pub(crate) policy: Option<Tag>,
    pub(crate) ignore_file: PathBuf,
    /// The folders whose `.paqad/` may hold decisions.
    pub(crate) folders: BTreeSet<RelPath>,
    pub(crate) directives: Directives,
    /// It has tried a call that could write.
    pub(crate) could_write: bool,
    /// It has run something whose effects could not all be seen.
    pub(crate) ran_unseen: bool,
    /// The files whose merge conflicts it has set about resolving.
    pub(crate) resolving: BTreeSet<RelPath>,
    pub(crate) blocked: bool,
    pub(crate) ended: bool,
}

/// How a turn came to Paqad's notice.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Opening {
    Prompt,
    /// By another call, at this time: the prompt hook did not run, or ran in another project.
    Unannounced(SystemTime),
}

impl Conversation {
    fn file_name(caller: &Caller) -> String {
        format!("conversations/{}.json", caller.conversation())
    }

    /// Its turn, if one that the user's prompt opened is under way. Nothing is written.
    pub(crate) fn running_turn(store: &Store, caller: &Caller) -> Option<Turn> {
        store
            .read::<Self>(&Self::file_name(caller))
            .ok()??
            .turn
            .filter(|turn| turn.opening == Opening::Prompt && !turn.ended)
    }

    pub(crate) fn open(store: &Store, caller: &Caller) -> Result<Doc<Self>> {
        let mut doc: Doc<Self> = store.open(&Self::file_name(caller))?;
        doc.lost |= doc.was_lost();
        Ok(doc)
    }

    pub(crate) fn reader(&mut self, caller: &Caller) -> &mut Reader {
        self.readers
            .entry(caller.subagent.as_ref().map(|subagent| subagent.id.clone()).unwrap_or_default())
            .or_default()
    }
}
