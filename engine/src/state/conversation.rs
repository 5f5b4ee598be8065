//! What is remembered of one conversation. Every tool call reads it, so it stays small.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{Doc, Store};
use crate::Result;
use crate::change::{ChangeId, Watch};
use crate::digest::Tag;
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
    pub(crate) could_write: bool,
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
    pub(crate) fn open(store: &Store, caller: &Caller) -> Result<Doc<Self>> {
        let mut doc: Doc<Self> =
            store.open(&format!("conversations/{}.json", caller.conversation()))?;
        doc.lost |= doc.was_lost();
        Ok(doc)
    }

    pub(crate) fn reader(&mut self, caller: &Caller) -> &mut Reader {
        self.readers
            .entry(caller.subagent.as_ref().map(|subagent| subagent.id.clone()).unwrap_or_default())
            .or_default()
    }
}
