//! The end of a turn: find the turn's work wherever it lies, and verify it or say why not.

use super::case::{self, Case};
use super::context::Hook;
use super::conversation::Conversation;
use super::notes::Notes;
use super::settling::{self, Settled, Settling};
use super::turn::Turn;
use super::{decisions, edited_change, places, upgrade, verdict, worktree};
use crate::Result;
use crate::change::decision::Decision;
use crate::gates::messages;
use crate::model::event::{TurnEnd, Verdict};
use crate::model::stage::{self, Stage};
use crate::project::policy::Policy;
use crate::state::activity::{Action, Call};
use crate::state::ledger::Entry;
use crate::util::{layout, text};
use crate::verify::Item;
use crate::work::Unfinished;

pub(super) fn stop(home: &Hook<'_>, end: &TurnEnd) -> Result<Verdict> {
    let mut conversation = upgrade::open_conversation(home)?;
    // With no earlier sight of the turn, nothing tells the agent's work from the user's.
    conversation.lost |= conversation.turn.is_none();
    let turn = home.open_turn(&mut conversation)?.clone();
    if turn.could_write() {
        settling::record(home, &conversation, &Action::TurnEnd)?;
    }
    let settling = Settling::start(home)?;
    let (began, home_policy) =
        (turn.began.unwrap_or(settling.started), settling::turn_policy(home, &conversation));
    let mut at_home = settling.finish(&mut conversation, Unfinished::RanUntilNow)?;

    for root in worktree::made_in_turn(home, &at_home.timeline, began) {
        if let Some(hook) = home.visit(&root) {
            hook.open_place(&mut conversation)?;
        }
    }
    let visited = places::visited(home, &conversation);
    let policies: Vec<_> =
        visited.iter().map(|hook| settling::turn_policy(hook, &conversation)).collect();
    let mut notes = Notes::default();
    let elsewhere = settle_visits(&mut at_home, &mut conversation, &visited, &policies, &mut notes);
    worktree::remark_on_strays(&mut at_home, began);
    worktree::salvage_removed(&mut at_home, &mut conversation);
    at_home.file(&mut conversation, &home_policy);
    let pending = decisions::show_pending(home, &mut conversation);
    record_markers(home, &conversation, &end.message);

    let mut cases = Vec::new();
    for (mut place, policy) in [(at_home, &home_policy)].into_iter().chain(elsewhere) {
        let scope = settling::scope(place.hook, &conversation, policy);
        notes.add_remarks(&mut place, scope);
        if let Some(case) = case::build(&place, &mut conversation, scope) {
            cases.push(case);
        } else {
            notes.add_lost_turn(&place, &conversation, scope);
            verdict::release(place.hook, &mut place.tracker, &mut conversation);
        }
        // Saved as unverified before the checks, in case this hook is killed.
        place.tracker.save()?;
    }
    if let Some(reason) = reason_to_wait(&cases, &pending, end) {
        notes.unverified.insert(0, reason);
        cases.clear();
    }

    if cases.is_empty() {
        log::debug!("nothing is verified in this turn");
        return verdict::end_turn(home, conversation, &visited, None, notes);
    }
    // Checks take minutes, so no lock is held while they run.
    conversation.save()?;
    drop(conversation);
    Ok(verdict::verify(home, &visited, cases, end, notes))
}

/// Settles each other place. One that fails costs only its own verification.
fn settle_visits<'a>(
    at_home: &mut Settled<'_>,
    conversation: &mut Conversation,
    visited: &'a [Hook<'a>],
    policies: &'a [Policy],
    notes: &mut Notes,
) -> Vec<(Settled<'a>, &'a Policy)> {
    let mut places = Vec::new();
    for (hook, policy) in visited.iter().zip(policies) {
        let settled = hook
            .open_place(conversation)
            .map(drop)
            .and_then(|()| Settling::start(hook)?.finish(conversation, Unfinished::RanUntilNow));
        match settled {
            Ok(mut place) => {
                place.file(conversation, policy);
                if hook.main_checkout().is_some() {
                    let scope = settling::scope(hook, conversation, policy);
                    worktree::bring_home(at_home, conversation, &mut place.tracker, scope);
                }
                places.push((place, policy));
            }
            Err(error) => {
                hook.log_fault(&error.to_string());
                let root = hook.project.root.display();
                notes
                    .unverified
                    .push(format!("Paqad: the work in {root} is not verified, because {error}"));
            }
        }
    }
    places
}

/// Why the work is left for a later end of turn, if it is.
fn reason_to_wait(cases: &[Case<'_>], pending: &[Decision], end: &TurnEnd) -> Option<String> {
    if cases.is_empty() {
        return None;
    }
    let mut reason = match pending.first() {
        Some(decision) => format!(
            "Paqad: waiting for your decision, so this work is not verified yet. {}",
            messages::question(decision)
        ),
        None if end.is_in_plan_mode => {
            "Paqad: the agent's work is not verified yet, because no check runs in plan mode."
                .to_owned()
        }
        None => return None,
    };
    for item in cases.iter().flat_map(|case| &case.input.found) {
        if let Item::ProtectedFiles(names) = item {
            reason.extend([
                "\nProtected files changed during this turn: ",
                &text::some_of(names),
                ".",
            ]);
        }
    }
    Some(reason)
}

fn record_markers(hook: &Hook<'_>, conversation: &Conversation, message: &str) {
    for (stage, edge) in stage::markers(message) {
        hook.record(conversation.link.change.as_ref(), Entry::Marker { stage, edge });
    }
}

/// An agent has stopped, so none of its commands is running in the foreground any more.
fn close_window(hook: &Hook<'_>, conversation: &Conversation) {
    if conversation.turn.as_ref().is_some_and(Turn::has_run_commands) {
        hook.or_log(settling::record(hook, conversation, &Action::Begin(Call::default())));
    }
}

/// The turn is not over while a background agent still works.
pub(super) fn pause(hook: &Hook<'_>, message: &str) -> Result<Verdict> {
    let mut conversation = upgrade::open_conversation(hook)?;
    close_window(hook, &conversation);
    decisions::show_pending(hook, &mut conversation);
    record_markers(hook, &conversation, message);
    conversation.save()?;
    Ok(Verdict::default())
}

pub(super) fn subagent_stop(hook: &Hook<'_>, message: &str) -> Result<Verdict> {
    let mut conversation = upgrade::open_conversation(hook)?;
    close_window(hook, &conversation);
    drop(edited_change::open_change(hook, &mut conversation));
    record_markers(hook, &conversation, message);
    let stage = hook.caller.subagent.as_ref().and_then(|subagent| Stage::of_helper(&subagent.name));
    hook.record(conversation.link.change.as_ref(), Entry::HelperEnd { stage });
    conversation.save()?;
    Ok(Verdict::default())
}

/// A turn ends though Paqad is off, and its calls are forgotten. Otherwise what the user does next would
/// look like part of it.
pub(super) fn while_disabled(hook: &Hook<'_>, is_stop: bool) -> Result<()> {
    if is_stop && hook.project.root.join(layout::MARKER).exists() {
        hook.record(None, Entry::DisabledSession);
    }
    if Conversation::running_turn(&hook.store, hook.caller).is_none() {
        return Ok(());
    }
    let mut conversation = upgrade::open_conversation(hook)?;
    settling::record(hook, &conversation, &Action::TurnEnd)?;
    for visit in &mut conversation.visits {
        visit.turn = None;
    }
    if let Some(turn) = &mut conversation.turn {
        turn.home.activity_start = hook.journal().end();
        turn.end();
    }
    conversation.save()
}
