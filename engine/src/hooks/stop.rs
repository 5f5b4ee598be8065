//! The end of a turn: verify the turn's work, block at most once, and give the receipt.

use super::Hook;
use crate::change::{Change, ChangeId, Footprint, Standing};
use crate::classify::Kind;
use crate::digest::{Digest, Tag};
use crate::event::{Reply, Verdict};
use crate::paths::RelPath;
use crate::policy::Policy;
use crate::settings::Modes;
use crate::stage::{self, Stage};
use crate::state::Doc;
use crate::state::conversation::Conversation;
use crate::state::latest::Verified;
use crate::state::ledger::Entry;
use crate::verify::{self, Subject, Verification};
use crate::work::{Baseline, Difference, Tree, Work};
use crate::{Result, messages, text};

pub(super) fn subagent_stop(hook: &Hook<'_>, message: &str) -> Result<Verdict> {
    let mut conversation = hook.conversation()?;
    hook.change(&mut conversation)?;
    record_markers(hook, &conversation, message)?;
    let stage = hook.caller.subagent.as_ref().and_then(|subagent| Stage::of_helper(&subagent.name));
    hook.record(conversation.change.as_ref(), Entry::HelperEnd { stage })?;
    conversation.save()?;
    Ok(Verdict::default())
}

fn record_markers(hook: &Hook<'_>, conversation: &Conversation, message: &str) -> Result<()> {
    stage::markers(message).into_iter().try_for_each(|(stage, edge)| {
        hook.record(conversation.change.as_ref(), Entry::Marker { stage, edge })
    })
}

pub(super) fn stop(hook: &Hook<'_>, continued: bool, message: &str) -> Result<Verdict> {
    let survey = Tree::survey(hook.project)?;
    let mut conversation = hook.conversation()?;
    // With no earlier sight of the turn, nothing tells the agent's work from the user's.
    conversation.lost |= conversation.turn.is_none();
    let turn = hook.turn(&mut conversation)?.clone();
    let policy = turn.policy.map(|tag| Policy::stored(&hook.store, tag)).transpose()?;
    let mut stored = Baseline::open(&hook.store, hook.caller)?;
    conversation.lost |= stored.was_lost();
    let tree = survey.finish(stored.as_ref().map(|baseline| &baseline.tree))?;
    let baseline = stored.get_or_insert_with(|| Baseline::at_head(&tree));
    let Difference { work, by_user } = baseline.difference(
        hook.project,
        hook.caller,
        &tree,
        turn.could_write || conversation.lost,
    )?;

    let known = policy.is_some();
    let policy = policy.unwrap_or_default();
    attribute(hook, &mut conversation, &policy, baseline, &work)?;
    record_markers(hook, &conversation, message)?;
    let classifier = hook.classifier(&policy);
    let needs_checks = |path: &RelPath| classifier.kind(path).needs_checks();

    if !work.keys().any(needs_checks) {
        baseline.owed.clear();
        stored.save()?;
        end_turn(hook, &mut conversation, &tree)?;
        let by_user: Vec<_> = by_user.iter().filter(|path| needs_checks(path)).collect();
        let notice = format!(
            "Paqad: {} changed during this turn, but not by the agent. `paqad verify` checks it.",
            text::some_of(&by_user)
        );
        return Ok(Verdict {
            reply: Reply::Silence,
            notice: (!by_user.is_empty()).then_some(notice),
        });
    }

    // Until it is shown to be sound, the work is owed: this hook may be killed, or the turn paused.
    baseline.owed.clone_from(&work);
    let base = baseline.tree.head.clone();
    stored.save()?;
    if let Some(decision) = hook.pending(&turn.folders)?.first() {
        mark_ended(&mut conversation)?;
        let notice = format!(
            "Paqad: waiting for your decision, so this work is not verified yet. {}",
            messages::question(decision)
        );
        return Ok(Verdict { reply: Reply::Silence, notice: Some(notice) });
    }

    // Checks take minutes, so no lock is held while they run.
    let lost = conversation.lost || !known;
    let change =
        conversation.change.as_ref().map(|id| Standing::read(hook.project, id)).transpose()?;
    conversation.save()?;
    drop((stored, conversation));
    let subject = Subject {
        project: hook.project,
        voice: hook.voice(),
        policy: &policy,
        classifier,
        modes: if lost { Modes::OFF } else { turn.modes },
        work: &work,
        base: base.as_ref(),
        tree: &tree,
        change: change.as_ref(),
        // One that cannot be read is none: the checks run again, and their result replaces it.
        earlier: Verified::read(&hook.store).unwrap_or_default().proof,
        lost,
    };
    let verification = verify::verify(&subject, hook.setup.runner)?;
    conclude(hook, &subject, verification, continued || lost)
}

/// Files the work under the conversation's change. One that a command made unseen becomes that.
pub(super) fn attribute(
    hook: &Hook<'_>,
    conversation: &mut Conversation,
    policy: &Policy,
    baseline: &Baseline,
    work: &Work,
) -> Result<()> {
    let change = match hook.change(conversation)? {
        Some(change) => Some(change),
        None => adopt(hook, work)?,
    };
    let Some(change) = change else { return Ok(()) };
    conversation.change = Some(change.id.clone());
    let classifier = hook.classifier(policy);
    hook.store.update(&Footprint::file_name(&change.id), |footprint: &mut Footprint| {
        if footprint.features.is_empty() {
            footprint.base.clone_from(&baseline.tree.head);
        }
        footprint
            .features
            .extend(work.keys().filter(|path| classifier.kind(path) == Kind::Feature).cloned());
        footprint.docs |= work.keys().any(|path| classifier.kind(path) == Kind::Docs);
    })
}

/// A change in the turn's work that no conversation has claimed or mentioned.
fn adopt<'a>(hook: &'a Hook<'_>, work: &Work) -> Result<Option<Change<'a>>> {
    let written: Vec<_> = work.keys().filter_map(ChangeId::of).collect();
    for (id, _) in &written {
        let mut change = hook.open_change(id.clone())?;
        if change.progress.is_new() {
            change.claim(
                hook.caller,
                written
                    .iter()
                    .filter(|(other, _)| other == id)
                    .filter_map(|(_, artifact)| *artifact),
            )?;
            change.observe(hook.caller)?;
            return Ok(Some(change));
        }
    }
    Ok(None)
}

fn conclude(
    hook: &Hook<'_>,
    subject: &Subject<'_>,
    verification: Verification,
    must_end: bool,
) -> Result<Verdict> {
    let Verification { receipt, proof, after } = verification;
    let mut conversation = hook.conversation()?;
    let failures = receipt.failures();
    let content: Vec<_> = subject
        .work
        .keys()
        .filter(|path| subject.needs_checks(path))
        .map(|path| (path, after.content_now(hook.project, path)))
        .collect();
    let failure = Some(Tag::of(serde_json::to_vec(&(&failures, &content))?));
    let repeated = conversation.blocked_on == failure
        || conversation.turn.as_ref().is_none_or(|turn| turn.blocked);
    let blocked = !failures.is_empty() && !must_end && !repeated;

    let mut stored = Baseline::open(&hook.store, hook.caller)?;
    if let Some(baseline) = stored.as_mut() {
        // What the checks themselves wrote is nobody's work.
        baseline.tree.absorb(subject.tree, &after, |path| !subject.work.contains_key(path));
        if failures.is_empty() {
            baseline.owed.clear();
        }
    }
    stored.save()?;

    if let Some(standing) = subject.change.filter(|_| subject.features().next().is_some()) {
        let mut change = hook.open_change(standing.id.clone())?;
        for (stage, _) in [
            (Stage::Development, true),
            (Stage::Checks, proof.is_complete),
            (Stage::DocumentationSync, standing.docs_are_synced()),
        ]
        .into_iter()
        .filter(|(_, met)| *met)
        {
            change.record(hook.caller, stage, Digest::of_json(&content)?)?;
        }
        change.progress.save()?;
    }
    Verified::save(&hook.store, &receipt, proof)?;
    conversation.blocked_on = failure.filter(|_| !failures.is_empty());
    hook.record(
        conversation.change.as_ref(),
        Entry::Verification { outcome: receipt.outcome, blocked, failures },
    )?;

    if blocked {
        conversation.turn.iter_mut().for_each(|turn| turn.blocked = true);
        conversation.save()?;
        return Ok(Reply::Refuse(receipt.instructions()).into());
    }
    end_turn(hook, &mut conversation, &after)?;
    Ok(Verdict { reply: Reply::Silence, notice: Some(receipt.to_string()) })
}

fn end_turn(hook: &Hook<'_>, conversation: &mut Doc<Conversation>, tree: &Tree) -> Result<()> {
    if let Some(mut change) = hook.change(conversation)? {
        change.close_if_committed(hook.caller, tree)?;
    }
    mark_ended(conversation)
}

fn mark_ended(conversation: &mut Doc<Conversation>) -> Result<()> {
    conversation.turn.iter_mut().for_each(|turn| turn.ended = true);
    conversation.save()
}
