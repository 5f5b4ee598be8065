//! A prompt opens a turn: its policy is fixed, and the work tree is noted as it is.

use std::path::Path;

use super::context::Hook;
use super::conversation::Conversation;
use super::filing::{self, Closer};
use super::settling::{self, Settled, Settling};
use super::turn::{Opening, Turn};
use super::{decisions, delivery, places, post_tool, prune, upgrade};
use crate::gates::messages;
use crate::model::directive::Directives;
use crate::model::event::{Reply, Verdict};
use crate::model::file_change::{Evidence, Told};
use crate::model::ticket;
use crate::project::policy::Policy;
use crate::project::protection;
use crate::project::settings::{EntryMode, Key, Value};
use crate::report::{self, KEEP_WORKING};
use crate::state::activity::Action;
use crate::state::known_commands::KnownCommands;
use crate::state::ledger::Entry;
use crate::state::pointers::Pointers;
use crate::work::{Remark, Snapshot, Unfinished};
use crate::{Result, git};

const NOT_STARTED: &str = "Paqad did not see this conversation start, and this project has \
    agent_entry_mode=hard. Start a new conversation. If this happens again, run `paqad doctor`.";

const NO_QUICK_LANE: &str =
    "Paqad: `paqad:quick` has no effect, because the team has not set quick_lane=true.";

/// `folder` is where the agent is working, which may be another worktree by now.
pub(super) fn prompt(home: &Hook<'_>, text: &str, folder: &Path) -> Result<Verdict> {
    let own = home.caller.conversation();
    let has_pruned_copies = home.or_log(prune::if_due(&home.project, &home.store, own));
    let mut conversation = upgrade::open_conversation(home)?;
    // Some hosts hand a hook's own feedback back as a prompt.
    if conversation.turn.as_ref().is_some_and(|turn| turn.was_blocked() && !turn.has_ended())
        && text.contains(KEEP_WORKING)
    {
        drop(conversation);
        return post_tool::notification(home);
    }
    let has_framework = conversation.delivered().framework;
    let is_hard = home.settings.resolve(Key::AgentEntryMode).value == Value::Entry(EntryMode::Hard);
    if is_hard && !has_framework && !conversation.lost {
        return Ok(Reply::Refuse(NOT_STARTED.to_owned()).into());
    }

    let asked = Directives::of(text);
    let directives =
        Directives { quick: asked.quick && home.settings.is_on(Key::QuickLane), ..asked };
    let mut notice = begin_turn(home, &mut conversation, directives, folder, has_pruned_copies)?;
    decisions::mark_answerable(home, &mut conversation, text);

    let mut context = Vec::new();
    if !has_framework {
        context.push(delivery::framework(home, &mut conversation));
    }
    context.extend(delivery::bring_up_to_date(home, &mut conversation));
    for name in directives.given() {
        home.record(conversation.link.change.as_ref(), Entry::Directive { name });
        context.push(name.effect().to_owned());
    }
    let tickets = ticket::mentioned(text);
    for ticket in &tickets {
        home.record(None, Entry::Ticket { reference: ticket.to_string() });
    }
    if !tickets.is_empty() {
        context.push(messages::tickets(home.messages(), &tickets));
    }
    conversation.save()?;

    if notice.is_none() && asked != directives {
        notice = Some(NO_QUICK_LANE.to_owned());
    }
    Ok(Verdict { reply: Reply::context(&context), notice })
}

/// Winds the last turn up, and puts the new one in its place. Gives what the user must know of its policy.
fn begin_turn(
    home: &Hook<'_>,
    conversation: &mut Conversation,
    directives: Directives,
    folder: &Path,
    has_pruned_copies: bool,
) -> Result<Option<String>> {
    // Git works while the policy is read.
    let (settling, config) = (Settling::start(home), git::Config::start(&home.project.root));
    let began =
        settling.as_ref().map_or_else(|_| home.journal().now(), |settling| Ok(settling.started))?;
    let (policy, texts) = Policy::read(&home.project);
    let notice = home.or_log(policy_notice(home, &policy));
    let mut place = home.store_policy((policy, texts));
    let settled = settling.and_then(|mut settling| {
        if has_pruned_copies {
            settling.known = Some(Snapshot::default());
        } else if conversation.turn.is_none() {
            settling.known = Snapshot::latest(&home.project);
        }
        let guarded = protection::fingerprints(&home.guarded());
        let mut settled = wind_up(settling, conversation)?;
        (settled.tracker.guarded, settled.tracker.activity_start) =
            (guarded, Some(place.activity_start));
        settled.tracker.save()?;
        close_committed(&settled, conversation)
    });
    home.or_log(settled);
    wind_up_visits(home, conversation, folder);

    if let Some(earlier) = conversation.turn.as_ref().filter(|turn| !turn.has_ended()) {
        if earlier.could_write() {
            home.or_log(settling::record(home, conversation, &Action::TurnEnd));
        }
        decisions::show_pending(home, conversation);
    }
    let config = home.or_log(config.map(|config| Some(config.finish())));
    if let Some(config) = &config {
        place.ignore_file = config.ignore_file(&home.project.repository, &place.ignore_file);
    }
    home.or_log(Pointers::update(&home.store, |pointers| {
        pointers.conversation = Some(home.caller.conversation());
        pointers.git_caches_folders = config.is_some_and(|config| config.caches_folders);
    }));

    let mut turn = Turn::new(Opening::Prompt, began, place);
    turn.directives = directives;
    conversation.turn = Some(turn);
    conversation.link.watched.clear();
    conversation.lost = false;
    for visit in &mut conversation.visits {
        visit.turn = None;
        visit.link.watched.clear();
    }
    for hook in places::others(home, &[], &[folder.to_owned()]) {
        hook.open_place(conversation)?;
    }
    Ok(notice)
}

/// A pull or a switch of branch can bring commands that the user has never seen.
fn policy_notice(home: &Hook<'_>, policy: &Policy) -> Result<Option<String>> {
    if let Some(error) = &policy.project_file_error {
        return Ok(Some(format!("Paqad can run no check in this turn, because of {error}")));
    }
    let now = policy.commands();
    let before = KnownCommands::replace(&home.store, &now)?;
    Ok(before.and_then(|before| report::changed_checks(&before, &now)))
}

/// Settles a place for the turn that is over, which may have been interrupted, and lets go of what the
/// next turn must not be held for.
fn wind_up<'a>(settling: Settling<'a>, conversation: &mut Conversation) -> Result<Settled<'a>> {
    let mut settled = settling.finish(conversation, Unfinished::Interrupted)?;
    let (hook, tracker) = (settled.hook, &mut *settled.tracker);
    // A user who commits what they were told fails has accepted it.
    for path in std::mem::take(&mut tracker.reported) {
        if !tracker.snapshot.is_dirty(&path)
            && tracker.unverified.get(&path).is_some_and(|file| file.told == Told::User)
        {
            tracker.unverified.remove(&path);
        }
    }
    if conversation.may_configure() {
        let scripts = settling::turn_policy(hook, conversation).scripts;
        tracker.unverified.retain(|path, _| !protection::is_policy(path, &scripts));
    }
    // The user's write may have hidden that of a script, in a turn that never came to its receipt.
    if conversation.turn.as_ref().is_some_and(|turn| turn.has_run_commands() && !turn.has_ended()) {
        for remark in tracker.remarks.values_mut().filter(|remark| **remark == Remark::NotByAgent) {
            *remark = Remark::Interrupted;
        }
    }
    tracker.remarks.retain(|_, remark| *remark != Remark::NotByAgent);
    // The agent is never asked about an earlier turn's unclear files. Within an open change they are
    // still verified.
    let has_change = hook.link(conversation).change.is_some();
    for (path, file) in
        tracker.unverified.iter_mut().filter(|(_, file)| file.evidence == Evidence::Unclear)
    {
        if !has_change && file.told != Told::User {
            tracker.remarks.insert(path.clone(), Remark::Interrupted);
        }
        file.told = Told::Agent;
    }
    tracker.unverified.retain(|_, file| has_change || file.evidence != Evidence::Unclear);
    if !tracker.unverified.is_empty() || !tracker.changes.is_empty() {
        let policy = settling::turn_policy(hook, conversation);
        settled.file(conversation, &policy);
    }
    Ok(settled)
}

/// Winds up the other places that the last turn was in or that hold work, and forgets the idle ones.
fn wind_up_visits(home: &Hook<'_>, conversation: &mut Conversation, folder: &Path) {
    for hook in places::visited(home, conversation) {
        let is_idle = Settling::start(&hook).and_then(|settling| {
            let mut settled = wind_up(settling, conversation)?;
            settled.tracker.save()?;
            close_committed(&settled, conversation)?;
            Ok(settled.tracker.is_settled())
        });
        let is_in_use =
            folder.starts_with(&hook.project.root) || hook.link(conversation).change.is_some();
        if hook.or_log(is_idle) && !is_in_use {
            conversation.visits.retain(|visit| visit.root != hook.project.root);
        }
    }
}

/// Closes this conversation's change, unless it has work to verify, and the project's latest.
fn close_committed(
    Settled { hook, tracker, .. }: &Settled<'_>,
    conversation: &mut Conversation,
) -> Result<()> {
    let own = hook.link(conversation).change.clone();
    if !tracker.awaits_verification()
        && let Some(id) = own.clone()
    {
        filing::close_if_committed(hook, id, &tracker.snapshot, Closer::Owner)?;
    }
    match Pointers::read(&hook.store).unwrap_or_default().change {
        Some(latest) if Some(&latest) != own.as_ref() => {
            filing::close_if_committed(hook, latest, &tracker.snapshot, Closer::Passerby)
        }
        _ => Ok(()),
    }
}

/// A subagent's task is not the user's word, and opens no turn.
pub(super) fn subagent_task(hook: &Hook<'_>) -> Result<Verdict> {
    let mut conversation = upgrade::open_conversation(hook)?;
    if conversation.delivered().framework {
        return Ok(Verdict::default());
    }
    let framework = delivery::framework(hook, &mut conversation);
    conversation.save()?;
    Ok(Reply::Context(framework).into())
}
