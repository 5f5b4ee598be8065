//! Turns the rows of the activity journal into *windows*: the time during which each call could write.

use std::collections::BTreeMap;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::model::tool::Effect;
use crate::state::activity::{Action, Call, Cursor, Row, Rows};
use crate::util::digest::ShortHash;

/// The most commands that a checkpoint keeps in case their own hook still comes.
const MAX_UNCONFIRMED: usize = 8;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Window {
    pub(super) conversation: ShortHash,
    subagent: Option<ShortHash>,
    pub(super) start: SystemTime,
    /// `None` while nothing has closed it.
    pub(super) end: Option<SystemTime>,
    /// Whether the call's own hook closed it, rather than whichever came next.
    pub(super) is_exact: bool,
    pub(super) call: Call,
}

impl Window {
    pub(super) fn contains(&self, time: SystemTime) -> bool {
        match self.end {
            None => time >= self.start,
            // The clock was set back meanwhile.
            Some(end) if end < self.start => time >= self.start || time < end,
            Some(end) => (self.start..end).contains(&time),
        }
    }

    pub(super) fn overlaps(&self, since: SystemTime, until: SystemTime) -> bool {
        (since..=until).contains(&self.start) || self.contains(since)
    }
}

/// The windows of all conversations, as far as the journal has been read.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Windows {
    /// In the order of the journal.
    pub(super) list: Vec<Window>,
    pub(crate) read_until: Cursor,
    /// Calls may be missing from it.
    pub(crate) is_damaged: bool,
}

impl Windows {
    pub(crate) fn starting_at(cursor: Cursor) -> Self {
        Self { read_until: cursor, ..Self::default() }
    }

    pub(crate) fn has_calls_of(&self, conversation: ShortHash) -> bool {
        self.list.iter().any(|window| window.conversation == conversation)
    }

    /// Takes in the rows that follow.
    pub(crate) fn replay(&mut self, journal: Rows) {
        let (mut open, mut by_call) = (BTreeMap::new(), BTreeMap::new());
        for (index, window) in self.list.iter().enumerate() {
            by_call.insert((window.conversation, window.call.id), index);
            if window.end.is_none() {
                open.insert((window.conversation, window.subagent), index);
            }
        }
        let list = &mut self.list;
        for Row { time, conversation, subagent, action } in journal.list {
            let window = |call, end| Window {
                conversation,
                subagent,
                start: time,
                end,
                is_exact: false,
                call,
            };
            // An agent's next hook closes its last window, unless that call's own hook comes later.
            if !matches!(action, Action::Wrote(_))
                && let Some(index) = open.remove(&(conversation, subagent))
            {
                list[index].end = Some(time);
            }
            match action {
                Action::Begin(call) => {
                    by_call.insert((conversation, call.id), list.len());
                    open.insert((conversation, subagent), list.len());
                    list.push(window(call, None));
                }
                Action::End { id, is_in_background } => {
                    if let Some(index) = by_call.remove(&(conversation, Some(id))) {
                        let window = &mut list[index];
                        (window.end, window.is_exact) = (Some(time), true);
                        window.call.is_in_background |= is_in_background;
                    }
                }
                Action::Wrote(file) => {
                    let command = list.iter().rfind(|window| {
                        window.conversation == conversation && window.contains(time)
                    });
                    let change = command.and_then(|command| command.call.change.clone());
                    list.push(window(
                        Call { files: vec![file], change, ..Call::default() },
                        Some(time),
                    ));
                }
                Action::TurnEnd => {
                    for (_, index) in open.extract_if(.., |agent, _| agent.0 == conversation) {
                        list[index].end = Some(time);
                    }
                }
            }
        }
        self.read_until = journal.end;
        self.is_damaged |= journal.is_damaged;
    }

    /// Only those that can bear on a file which is written after `time`. A long turn goes on from
    /// here, so that each of its calls of git need not read the journal from the start.
    pub(crate) fn checkpoint(&self, time: SystemTime) -> Self {
        let (mut list, mut unconfirmed) = (Vec::new(), 0);
        for window in self.list.iter().rev() {
            let may_be_running = !window.is_exact && window.call.effect != Effect::Nothing;
            unconfirmed += usize::from(may_be_running);
            if window.end.is_none_or(|end| end >= time)
                || window.call.is_in_background
                || (may_be_running && unconfirmed <= MAX_UNCONFIRMED)
            {
                list.push(window.clone());
            }
        }
        list.reverse();
        Self { list, ..*self }
    }
}
