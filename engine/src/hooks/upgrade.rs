//! Opens a conversation, and carries over a turn that Paqad 0.1.0 began.
//!
//! That version kept no activity journal. It listed the files that edits named, and noted only whether
//! any command had run. So whatever else has changed since its prompt is of unclear authorship.

use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::Deserialize;

use super::context::Hook;
use super::conversation::{Conversation, Record};
use super::settling;
use super::turn::{Opening, Turn};
use crate::Result;
use crate::model::tool::Effect;
use crate::state::Store;
use crate::state::activity::{Action, Call, Row};
use crate::state::pointers::Pointers;
use crate::util::digest::ShortHash;
use crate::util::files;
use crate::util::paths::RelPath;
use crate::work::{self, Tracker};

const OLD_JOURNALS: [&str; 2] = ["edits.jsonl", "edits.old.jsonl"];
/// By this much a file's time can lag the clock that 0.1.0 read.
const CLOCK_LAG: Duration = Duration::from_millis(20);

/// A row of the old journal. An empty path meant "anything".
#[derive(Deserialize)]
struct OldEdit {
    conversation: ShortHash,
    path: RelPath,
}

pub(super) fn open_conversation(home: &Hook<'_>) -> Result<Conversation> {
    let mut conversation = Conversation::open(&home.store, home.caller)?;
    if let Some(turn) = conversation.turn.as_mut().filter(|turn| turn.began.is_none()) {
        turn.home.activity_start = home.journal().end();
        turn.began = Some(import(home, turn)?);
        for root in std::mem::take(&mut conversation.worktrees) {
            home.or_log(import_worktree(home, &mut conversation, &root));
        }
        conversation.save()?;
    }
    Ok(conversation)
}

/// Writes the turn's calls in this place to the activity journal, and gives the time at which it began.
fn import(hook: &Hook<'_>, turn: &Turn) -> Result<SystemTime> {
    let (own, journal) = (hook.caller.conversation(), hook.journal());
    let old: Tracker = hook.store.read(&work::tracker_file(own)).ok().flatten().unwrap_or_default();
    let began = match (old.taken_at, turn.opening) {
        (Some(time), _) | (None, Opening::Unannounced(time)) => time - CLOCK_LAG,
        (None, Opening::Prompt) => journal.now()?,
    };
    let mut tracker = settling::open_tracker(hook)?;
    let old_journal_end = old.old_journal_end;
    *tracker = old;
    if tracker.taken_at.is_some() {
        tracker.taken_at = Some(began);
    }
    if turn.has_ended() {
        return tracker.save().map(|()| began);
    }
    tracker.save()?;

    let start = Pointers::read(&hook.store).unwrap_or_default().journal_start;
    let row = |conversation, time, call| Row {
        time,
        conversation,
        subagent: None,
        action: Action::Begin(call),
    };
    let mut rows = Vec::new();
    for edit in hook
        .store
        .rows::<OldEdit>(OLD_JOURNALS[0], old_journal_end.saturating_sub(start))?
        .flatten()
    {
        if !edit.path.is_root() {
            let files = vec![hook.project.root.join(edit.path).to_string_lossy().into_owned()];
            // After the start of the window below, so that another conversation's edit stays its own.
            rows.push(row(
                edit.conversation,
                began + Duration::from_nanos(1),
                Call { files, ..Call::default() },
            ));
        }
    }
    if turn.has_run_commands() {
        rows.push(row(own, began, Call { effect: Effect::GitAndScript, ..Call::default() }));
    }
    journal.append(rows)?;
    Ok(began)
}

/// 0.1.0 kept a record of the conversation in each worktree that Claude Code had entered.
fn import_worktree(home: &Hook<'_>, conversation: &mut Conversation, root: &Path) -> Result<()> {
    let Some(hook) = home.visit(root) else { return Ok(()) };
    let Some(old) = Record::read(&hook.store, hook.caller.conversation()) else { return Ok(()) };
    hook.open_place(conversation)?;
    *hook.link(conversation) = old.link;
    if let Some(turn) = old.turn {
        import(&hook, &turn)?;
    }
    Ok(())
}

/// Removes the old journal, once no turn can still need it.
pub(super) fn remove_old_journal(store: &Store) -> Result<()> {
    for name in OLD_JOURNALS {
        let age = files::modified(&store.folder().join(name)).and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > Duration::from_hours(30 * 24)) {
            store.remove(name)?;
        }
    }
    Ok(())
}
