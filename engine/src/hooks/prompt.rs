//! A prompt opens a turn: its policy is fixed, and the tree is noted as it is.

use super::{Hook, attribution, post_tool};
use crate::hooks::conversation::{Conversation, Opening, Turn};
use crate::hooks::prune;
use crate::model::directive::Directives;
use crate::model::event::{Reply, Verdict};
use crate::model::ticket;
use crate::project::protection;
use crate::project::settings::{EntryMode, Key, Value};
use crate::state::faults;
use crate::state::ledger::Entry;
use crate::state::pointers::Pointers;
use crate::work::{Baseline, Tree};
use crate::{Result, git, verify};

const NOT_STARTED: &str = "Paqad did not see this conversation start, and this project has \
    agent_entry_mode=hard. Start a new conversation. If this happens again, run `paqad doctor`.";

const NO_QUICK_LANE: &str =
    "Paqad: `paqad:quick` has no effect, because the team has not set quick_lane=true.";

pub(super) fn prompt(hook: &Hook<'_>, text: &str) -> Result<Verdict> {
    let own = hook.caller.conversation();
    if let Err(error) = prune::if_due(hook.project, &hook.store, own) {
        faults::record(&hook.store, &format!("old state could not be removed: {error}"))?;
    }
    let mut conversation = hook.conversation()?;
    // Some hosts hand a hook's own feedback back as a prompt.
    if conversation.turn.as_ref().is_some_and(|turn| turn.blocked && !turn.ended)
        && text.contains(verify::KEEP_WORKING)
    {
        drop(conversation);
        return post_tool::afterwards(hook);
    }
    let has_framework = conversation.delivered().framework;
    let hard = hook.settings.resolve(Key::AgentEntryMode).value == Value::Entry(EntryMode::Hard);
    if hard && !has_framework && !conversation.lost {
        return Ok(Reply::Refuse(NOT_STARTED.to_owned()).into());
    }

    // Git works while the policy is read.
    let survey = Tree::survey(hook.project)?;
    let config = git::Config::ask(&hook.project.root)?;
    let (mut turn, broken) = hook.open_turn(Opening::Prompt)?;
    let config = config.finish();
    if let Some(named) = &config.ignore_file {
        turn.ignore_file = hook.project.repository.top.join(named);
    }

    let anothers =
        conversation.turn.is_none().then(|| Baseline::latest_tree(&hook.store)).flatten();
    Pointers::update(&hook.store, |pointers| {
        pointers.conversation = Some(own);
        pointers.git_caches_folders = config.caches_folders;
    })?;

    let mut baseline = Baseline::open(&hook.store, hook.caller)?;
    conversation.lost |= baseline.is_none();
    let tree =
        survey.finish(baseline.as_ref().map(|baseline| &baseline.tree).or(anothers.as_ref()))?;
    let mut earlier = baseline.take().unwrap_or_default();
    note_interruption(hook, &mut conversation, &mut earlier, &tree)?;
    let next = baseline.insert(earlier.next(
        hook.project,
        &hook.store,
        tree,
        protection::fingerprints(&hook.guarded()),
    ));
    close_committed(hook, &mut conversation, next)?;
    baseline.save()?;

    if conversation.turn.as_ref().is_some_and(|turn| !turn.ended) {
        hook.show_pending(&mut conversation)?;
    }
    let asked = Directives::of(text);
    turn.directives =
        Directives { quick: asked.quick && hook.settings.is_on(Key::QuickLane), ..asked };
    let directives = turn.directives;
    conversation.turn = Some(turn);
    hook.mark_decisions_answerable(&mut conversation, text)?;
    conversation.watched.clear();
    conversation.lost = false;

    let mut context = Vec::new();
    context.extend((!has_framework).then(|| hook.deliver_framework(&mut conversation)));
    context.extend(hook.bring_up_to_date(&mut conversation)?);
    for name in directives.given() {
        hook.record(conversation.change.as_ref(), Entry::Directive { name })?;
        context.push(name.effect().to_owned());
    }
    let tickets = ticket::mentioned(text);
    for ticket in &tickets {
        hook.record(None, Entry::Ticket { reference: ticket.to_string() })?;
    }
    context.extend((!tickets.is_empty()).then(|| hook.messages().tickets(&tickets)));
    conversation.save()?;

    let notice = broken.map(|error| format!("Paqad is not checking this turn, because of {error}"));
    Ok(Verdict {
        reply: Reply::context(&context),
        notice: notice.or((asked != directives).then(|| NO_QUICK_LANE.to_owned())),
    })
}

/// A turn that had ended goes on without the user. What changed in between is not its work.
pub(super) fn resume(hook: &Hook<'_>, conversation: &mut Conversation) -> Result<()> {
    let mut baseline = Baseline::open(&hook.store, hook.caller)?;
    let Some(earlier) = baseline.take() else { return Ok(()) };
    let tree = Tree::read(hook.project, Some(&earlier.tree))?;
    *baseline = Some(earlier.next(
        hook.project,
        &hook.store,
        tree,
        protection::fingerprints(&hook.guarded()),
    ));
    if let Some(turn) = &mut conversation.turn {
        (turn.could_write, turn.ran_unseen, turn.ended) = (false, false, false);
    }
    baseline.save()
}

/// An interrupted turn had no Stop to work out what it left owed.
fn note_interruption(
    hook: &Hook<'_>,
    conversation: &mut Conversation,
    earlier: &mut Baseline,
    now: &Tree,
) -> Result<()> {
    let interrupted =
        |turn: &Turn| turn.opening == Opening::Prompt && turn.could_write && !turn.ended;
    let Some(turn) =
        conversation.turn.clone().filter(|turn| interrupted(turn) && !conversation.lost)
    else {
        return Ok(());
    };
    // This prompt is what renews a damaged policy, so it must not fail on one.
    let policy = hook.policy(&turn).unwrap_or_default();
    let classifier = hook.classifier(&policy);
    earlier.owed = earlier.difference(hook.project, hook.caller, now, true, &turn.resolving)?.work;
    attribution::attribute(hook, conversation, classifier, &earlier.owed, now)?;
    earlier.owed.retain(|path, _| classifier.kind(path).needs_checks());
    Ok(())
}

/// Closes this conversation's change, unless work is owed on it, and the project's latest, whose own
/// conversation may be over.
fn close_committed(
    hook: &Hook<'_>,
    conversation: &mut Conversation,
    Baseline { tree, owed, .. }: &Baseline,
) -> Result<()> {
    if let Some(mut change) = hook.change(conversation)?.filter(|_| owed.is_empty()) {
        change.close_if_committed(hook.caller, tree)?;
    }
    match Pointers::read(&hook.store)?
        .change
        .filter(|latest| Some(latest) != conversation.change.as_ref())
    {
        Some(latest) => hook.open_change(latest)?.close_if_committed(hook.caller, tree),
        None => Ok(()),
    }
}

/// A subagent's task is not the user's word, and opens no turn.
pub(super) fn subagent_task(hook: &Hook<'_>) -> Result<Verdict> {
    let mut conversation = hook.conversation()?;
    if conversation.delivered().framework {
        return Ok(Verdict::default());
    }
    let framework = hook.deliver_framework(&mut conversation);
    conversation.save()?;
    Ok(Reply::Context(framework).into())
}
