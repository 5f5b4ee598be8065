//! The end of a turn: verify the turn's work, block at most once, and give the receipt.

use super::{Hook, attribution, tampering};
use crate::change::artifact::Artifact;
use crate::change::{ChangeId, ChangeStatus, ChangedFiles};
use crate::gates::messages;
use crate::hooks::conversation::Conversation;
use crate::model::event::{Reply, TurnEnd, Verdict};
use crate::model::stage;
use crate::model::stage::Stage;
use crate::project::settings::Modes;
use crate::state::ledger::Entry;
use crate::state::pointers::Verified;
use crate::util::digest::{Digest, ShortHash};
use crate::util::paths::RelPath;
use crate::util::text;
use crate::verify::{Subject, Verification};
use crate::work::{Baseline, ChangeSet, Difference, Tree, chores};
use crate::{Result, verify};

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

/// A turn ends all the same, or what the user does next would look like part of it.
pub(super) fn disabled(hook: &Hook<'_>, is_stop: bool) -> Result<Verdict> {
    if is_stop && hook.project.root.join(crate::project::MARKER).exists() {
        hook.record(None, Entry::DisabledSession)?;
    }
    if Conversation::running_turn(&hook.store, hook.caller).is_some() {
        mark_ended(&mut hook.conversation()?)?;
    }
    Ok(Verdict::default())
}

/// The turn is not over while a subagent still works.
pub(super) fn pause(hook: &Hook<'_>, message: &str) -> Result<Verdict> {
    let mut conversation = hook.conversation()?;
    hook.show_pending(&mut conversation)?;
    record_markers(hook, &conversation, message)?;
    conversation.save()?;
    Ok(Verdict::default())
}

pub(super) fn stop(
    hook: &Hook<'_>,
    TurnEnd { continued, message, .. }: &TurnEnd,
) -> Result<Verdict> {
    let survey = Tree::survey(hook.project)?;
    let mut conversation = hook.conversation()?;
    // With no earlier sight of the turn, nothing tells the agent's work from the user's.
    conversation.lost |= conversation.turn.is_none();
    let turn = hook.turn(&mut conversation)?.clone();
    let policy = hook.policy(&turn)?;
    let classifier = hook.classifier(&policy);
    let mut stored = Baseline::open(&hook.store, hook.caller)?;
    conversation.lost |= stored.was_lost();
    let tree = survey.finish(stored.as_ref().map(|baseline| &baseline.tree))?;
    let baseline = stored.get_or_insert_with(|| Baseline::at_head(hook.project, &tree));
    let difference = baseline.difference(
        hook.project,
        hook.caller,
        &tree,
        turn.could_write || conversation.lost,
        &turn.resolving,
    )?;
    let tampered = tampering::changed(hook, &turn, &policy, baseline, &difference);
    let pending = hook.show_pending(&mut conversation)?;
    let Difference { mut work, mut by_user, mut elsewhere, .. } = difference;
    attribution::attribute(hook, &mut conversation, classifier, &work, &tree)?;
    record_markers(hook, &conversation, message)?;

    // Until it is shown to be sound, the work is owed: this hook may be killed, or the turn paused.
    let needs_checks = |path: &RelPath| classifier.kind(path).needs_checks();
    let reviewed = conversation
        .change
        .as_ref()
        .is_some_and(|id| work.contains_key(&id.file(Artifact::Review)));
    work.retain(|path, _| needs_checks(path));
    // Within a change, formatting is simply part of it.
    if conversation.change.is_none() {
        chores::mark_formatting(hook.project, &mut work, &baseline.tree)?;
    }
    baseline.owed.clone_from(&work);
    stored.save()?;

    // A new review of earlier work gets a new receipt, but is no reason to block.
    let only_reviewed = work.is_empty();
    let change = conversation.change.as_ref().filter(|_| reviewed || !only_reviewed);
    let change = change.map(|id| ChangeStatus::read(hook.project, id)).transpose()?;
    // The receipt bears the change's name, so it is about all of the change.
    work.extend(change.iter().flat_map(|change| change.footprint.features.clone()));
    if work.is_empty() && tampered.is_empty() {
        end_turn(hook, &mut conversation, Some(&tree))?;
        by_user.retain(needs_checks);
        elsewhere.retain(needs_checks);
        return Ok(Verdict { reply: Reply::Silence, notice: unverified(&by_user, &elsewhere) });
    }
    if let Some(decision) = pending.first() {
        mark_ended(&mut conversation)?;
        let notice = format!(
            "Paqad: waiting for your decision, so this work is not verified yet. {}",
            messages::question(decision)
        );
        let also = (!tampered.is_empty()).then(|| {
            format!("\nProtected files changed during this turn: {}.", text::some_of(&tampered))
        });
        return Ok(Verdict {
            reply: Reply::Silence,
            notice: Some(notice + &also.unwrap_or_default()),
        });
    }

    // Checks take minutes, so no lock is held while they run.
    let lost = conversation.lost || turn.policy.is_none();
    conversation.save()?;
    drop((stored, conversation));
    let subject = Subject {
        project: hook.project,
        voice: hook.messages(),
        policy: &policy,
        classifier,
        modes: if lost { Modes::OFF } else { turn.modes },
        work: &work,
        tree: &tree,
        change: change.as_ref(),
        is_quick: turn.directives.quick,
        tampered: &tampered,
        // One that cannot be read is none: the checks run again, and their result replaces it.
        earlier: Verified::read(&hook.store).unwrap_or_default().proof,
        lost,
    };
    let verification = verify::verify(&subject, hook.setup.runner)?;
    conclude(
        hook,
        &subject,
        verification,
        *continued || lost || only_reviewed && tampered.is_empty(),
    )
}

/// What the user should know, though the turn has nothing to verify.
fn unverified(by_user: &[RelPath], elsewhere: &[RelPath]) -> Option<String> {
    let causes = [
        (
            elsewhere,
            "went into a commit on another branch, unverified. `paqad verify --base REF` checks it there.",
        ),
        (by_user, "changed during this turn, but not by the agent. `paqad verify` checks it."),
    ];
    let (paths, cause) = causes.into_iter().find(|(paths, _)| !paths.is_empty())?;
    Some(format!("Paqad: {} {cause}", text::some_of(paths)))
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
    let content: Vec<_> =
        subject.work.keys().map(|path| (path, after.content_now(hook.project, path))).collect();
    let content = Digest::of_json(&content)?;
    let failure = (!failures.is_empty())
        .then(|| ShortHash::of(format!("{failures:?}{:?}{content}", subject.tampered)));
    let repeated = conversation.blocked_on == failure
        || conversation.turn.as_ref().is_none_or(|turn| turn.blocked);
    let blocked = failure.is_some() && !must_end && !repeated;
    conversation.blocked_on = failure;

    let mut stored = Baseline::open(&hook.store, hook.caller)?;
    if let Some(baseline) = stored.as_mut() {
        // What the checks themselves wrote is nobody's work.
        baseline.tree.absorb(subject.tree, &after, |path| !subject.work.contains_key(path));
        if failure.is_none() {
            baseline.owed = ChangeSet::new();
        }
        baseline.reported =
            baseline.owed.keys().filter(|path| !blocked && after.is_dirty(path)).cloned().collect();
    }
    stored.save()?;

    if let Some(standing) = subject.change.filter(|_| subject.features().next().is_some()) {
        let met = [
            (Stage::Development, true),
            (Stage::Checks, proof.is_complete),
            (Stage::DocumentationSync, standing.docs_are_synced()),
        ];
        record_stages(
            hook,
            &standing.id,
            met.into_iter().filter_map(|(stage, met)| met.then_some(stage)),
            &content,
        )?;
        let now = standing.sight(hook.project, subject.features());
        let reviewed = standing.is_reviewed(hook.project, &now).then(|| now.clone());
        hook.store.update(
            &ChangedFiles::file_name(&standing.id),
            |footprint: &mut ChangedFiles| {
                footprint.reviewed = reviewed.or(footprint.reviewed.take());
                footprint.verified = Some(now);
            },
        )?;
    }
    Verified::save(&hook.store, &receipt, proof)?;
    hook.record(
        conversation.change.as_ref(),
        Entry::Verification { outcome: receipt.outcome, blocked, failures },
    )?;

    if blocked {
        conversation.turn.iter_mut().for_each(|turn| turn.blocked = true);
        conversation.save()?;
        return Ok(Reply::Refuse(receipt.instructions()).into());
    }
    end_turn(hook, &mut conversation, Some(&after).filter(|_| failure.is_none()))?;
    Ok(Verdict { reply: Reply::Silence, notice: Some(receipt.to_string()) })
}

fn record_stages(
    hook: &Hook<'_>,
    id: &ChangeId,
    stages: impl Iterator<Item = Stage>,
    content: &Digest,
) -> Result<()> {
    let mut change = hook.open_change(id.clone())?;
    for stage in stages {
        change.record(hook.caller, stage, content.clone())?;
    }
    change.progress.save()
}

/// With a tree, no work is owed, and so the change closes if that tree has it committed.
fn end_turn(
    hook: &Hook<'_>,
    conversation: &mut Conversation,
    settled: Option<&Tree>,
) -> Result<()> {
    if let (Some(mut change), Some(tree)) = (hook.change(conversation)?, settled) {
        change.close_if_committed(hook.caller, tree)?;
    }
    mark_ended(conversation)
}

fn mark_ended(conversation: &mut Conversation) -> Result<()> {
    conversation.turn.iter_mut().for_each(|turn| turn.ended = true);
    conversation.save()
}
