//! What is remembered of one conversation. Every tool call reads it, so it stays small.

use std::collections::BTreeSet;
use std::ops::{Deref, DerefMut};
use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::change::{ChangeId, Watch};
use crate::model::directive::Directives;
use crate::model::event::{Caller, Subagent};
use crate::project::rules::Rule;
use crate::project::settings::Modes;
use crate::state::journal::Edits;
use crate::state::{Doc, Store};
use crate::util::digest::ShortHash;
use crate::util::paths::RelPath;

/// The folder of the conversations. The names of a conversation's files start with its tag.
pub(super) const FOLDER: &str = "conversations";

/// A conversation whose record is locked, as one of its agents sees it.
#[derive(Debug)]
pub(crate) struct Conversation {
    record: Doc<Record>,
    /// Each subagent's is in a file of its own, so that many of them cost the others nothing.
    subagent: Option<Doc<DeliveredContext>>,
    /// What the present call adds to the journal of edits.
    pub(crate) edits: Edits,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    /// The agent that the user talks to.
    main: DeliveredContext,
    /// The change that it last wrote to.
    pub(crate) change: Option<ChangeId>,
    /// Changes that a shell command of this turn has mentioned, and so may write.
    pub(crate) watched: Vec<Watch>,
    pub(crate) turn: Option<Turn>,
    /// The failure, with its content, that last kept a turn going.
    pub(crate) blocked_on: Option<ShortHash>,
    /// The pending decisions that it raised or was shown, and those that the user has spoken since.
    pub(crate) shown: BTreeSet<String>,
    pub(crate) answerable: BTreeSet<String>,
    /// The roots of the worktrees that the host has had it in since the last prompt.
    pub(crate) worktrees: Vec<PathBuf>,
    /// State was lost since the last prompt, so nothing can fairly be refused until the next.
    pub(crate) lost: bool,
}

/// What one agent has been given.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct DeliveredContext {
    pub(crate) framework: bool,
    pub(crate) rules: BTreeSet<ShortHash>,
    /// The plan and policy whose rules it has.
    pub(crate) briefed_on: Option<ShortHash>,
    /// Context for a call, kept until after it on a host that takes none before.
    pub(crate) undelivered: Vec<String>,
}

impl DeliveredContext {
    /// Those of `rules` that it has not been given.
    pub(crate) fn unread<'r>(&self, rules: impl Iterator<Item = &'r Rule>) -> Vec<&'r Rule> {
        rules.filter(|rule| !self.rules.contains(&rule.tag)).collect()
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Turn {
    pub(crate) opening: Opening,
    pub(crate) modes: Modes,
    /// The stored policy. `None` if the project's could not be read.
    pub(crate) policy: Option<ShortHash>,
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

/// The name of one of a conversation's files.
pub(crate) fn file_name(conversation: ShortHash, ending: &str) -> String {
    format!("{FOLDER}/{conversation}.{ending}")
}

impl Record {
    /// Reads it without writing anything. One that cannot be read is none.
    pub(crate) fn read(store: &Store, conversation: ShortHash) -> Option<Self> {
        store.read(&file_name(conversation, "json")).ok()?
    }
}

impl Conversation {
    /// Its turn, if one that the user's prompt opened is under way. Nothing is written.
    pub(crate) fn running_turn(store: &Store, caller: &Caller) -> Option<Turn> {
        let turn = Record::read(store, caller.conversation())?.turn;
        turn.filter(|turn| turn.opening == Opening::Prompt && !turn.ended)
    }

    pub(crate) fn open(store: &Store, caller: &Caller) -> Result<Self> {
        let name = |ending: &str| file_name(caller.conversation(), ending);
        let mut record: Doc<Record> = store.open(&name("json"))?;
        let open = |subagent: &Subagent| {
            store.open(&name(&format!("{}.json", ShortHash::of(&subagent.id))))
        };
        let subagent = caller.subagent.as_ref().map(open).transpose()?;
        record.lost |= record.was_lost() || subagent.as_ref().is_some_and(Doc::was_lost);
        Ok(Self { record, subagent, edits: Edits::new(store, caller.conversation()) })
    }

    /// What the calling agent has been given.
    pub(crate) fn delivered(&mut self) -> &mut DeliveredContext {
        self.subagent.as_deref_mut().unwrap_or(&mut self.record.main)
    }

    pub(crate) fn save(&mut self) -> Result<()> {
        self.edits.save()?;
        self.record.save()?;
        self.subagent.as_mut().map_or(Ok(()), Doc::save)
    }
}

impl Deref for Conversation {
    type Target = Record;

    fn deref(&self) -> &Record {
        &self.record
    }
}

impl DerefMut for Conversation {
    fn deref_mut(&mut self) -> &mut Record {
        &mut self.record
    }
}
