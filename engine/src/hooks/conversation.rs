//! What is remembered of one conversation. Every tool call reads it, so it stays small.

use std::collections::BTreeSet;
use std::ops::{Deref, DerefMut};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::turn::{Opening, PlaceTurn, Turn};
use crate::Result;
use crate::change::Watch;
use crate::model::change_id::ChangeId;
use crate::model::event::{Caller, Subagent};
use crate::project::rules::Rule;
use crate::state::{Doc, Document, Store};
use crate::util::digest::ShortHash;

/// The folder of the conversations. The names of a conversation's files start with its hash.
pub(super) const FOLDER: &str = "conversations";

/// A conversation whose record is locked, as one of its agents sees it.
#[derive(Debug)]
pub(super) struct Conversation {
    record: Doc<Record>,
    /// Each subagent's is in a file of its own, so that many of them cost the others nothing.
    subagent: Option<Doc<DeliveredContext>>,
}

/// It lies in the project where the conversation started, which is its *home*.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Record {
    /// Of the agent that the user talks to.
    main: DeliveredContext,
    #[serde(flatten)]
    pub(super) link: ChangeLink,
    pub(super) turn: Option<Turn>,
    /// The pending decisions that it raised or was shown, and those that the user has spoken since.
    pub(super) shown: BTreeSet<String>,
    pub(super) answerable: BTreeSet<String>,
    /// The other worktrees and projects that it works in.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) visits: Vec<Visit>,
    /// Paqad 0.1.0's list of those.
    pub(super) worktrees: Vec<PathBuf>,
    /// A record was lost since the last prompt. Until the next, nothing is asked of the agent that it
    /// may already have done.
    pub(super) lost: bool,
}

impl Document for Record {
    const FORMAT: u32 = 1;
}

/// Which change a conversation works on in one project.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct ChangeLink {
    /// The one that it last wrote to.
    pub(super) change: Option<ChangeId>,
    /// Those that a shell command of this turn has mentioned, and so may write.
    pub(super) watched: Vec<Watch>,
}

/// A conversation's state in a worktree or project other than its home.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Visit {
    pub(super) root: PathBuf,
    /// Whether it is a worktree of the home's repository.
    pub(super) is_worktree: bool,
    pub(super) link: ChangeLink,
    /// `None` until this turn has been there.
    pub(super) turn: Option<PlaceTurn>,
}

/// What one agent has been given.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct DeliveredContext {
    pub(super) framework: bool,
    pub(super) rules: BTreeSet<ShortHash>,
    /// The plan and policy whose rules it has.
    #[serde(rename = "briefed_on")]
    pub(super) rules_for_plan: Option<ShortHash>,
    /// Context for a call, kept until after it on a host that takes none before.
    pub(super) undelivered: Vec<String>,
}

impl Document for DeliveredContext {
    const FORMAT: u32 = 1;
}

impl DeliveredContext {
    /// Those of `rules` that it has not been given.
    pub(super) fn unread<'r>(&self, rules: impl Iterator<Item = &'r Rule>) -> Vec<&'r Rule> {
        rules.filter(|rule| !self.rules.contains(&rule.tag)).collect()
    }
}

/// The name of one of a conversation's files.
pub(super) fn file_name(conversation: ShortHash, ending: &str) -> String {
    format!("{FOLDER}/{conversation}.{ending}")
}

impl Record {
    /// Reads it without writing anything. One that cannot be read is none.
    pub(super) fn read(store: &Store, conversation: ShortHash) -> Option<Self> {
        store.read(&file_name(conversation, "json")).ok().flatten()
    }

    /// Whether the user has said `paqad:configure` in this turn.
    pub(super) fn may_configure(&self) -> bool {
        self.turn.as_ref().is_some_and(|turn| turn.directives.configure)
    }

    pub(super) fn is_quick(&self) -> bool {
        self.turn.as_ref().is_some_and(|turn| turn.directives.quick)
    }
}

impl Conversation {
    /// Its turn, if one that the user's prompt opened is under way. Nothing is written.
    pub(super) fn running_turn(store: &Store, caller: &Caller) -> Option<Turn> {
        let turn = Record::read(store, caller.conversation())?.turn;
        turn.filter(|turn| turn.opening == Opening::Prompt && !turn.has_ended())
    }

    pub(super) fn open(store: &Store, caller: &Caller) -> Result<Self> {
        let name = |ending: &str| file_name(caller.conversation(), ending);
        let mut record: Doc<Record> = store.open(&name("json"))?;
        let open = |subagent: &Subagent| {
            store.open(&name(&format!("{}.json", ShortHash::of(&subagent.id))))
        };
        let subagent = caller.subagent.as_ref().map(open).transpose()?;
        record.lost |= record.was_lost();
        Ok(Self { record, subagent })
    }

    /// What the calling agent has been given.
    pub(super) fn delivered(&mut self) -> &mut DeliveredContext {
        self.subagent.as_deref_mut().unwrap_or(&mut self.record.main)
    }

    pub(super) fn save(&mut self) -> Result<()> {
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
