//! Runs the verifications at the end of a turn, and then sends the agent back or gives the receipt.

use std::time::SystemTime;

use super::case::{self, Case, Contents, Novelty};
use super::context::Hook;
use super::conversation::Conversation;
use super::filing::{self, Closer};
use super::notes::Notes;
use super::{edited_change, settling, upgrade};
use crate::Result;
use crate::change::Change;
use crate::model::event::{Reply, TurnEnd, Verdict};
use crate::model::file_change::{Evidence, Told};
use crate::model::stage::Stage;
use crate::project::protection;
use crate::report::{self, LastReceipt, Receipt};
use crate::state::ledger::Entry;
use crate::util::digest::Digest;
use crate::util::layout;
use crate::verify::{self, Item, PassCache, TimeBudget, Verification};
use crate::work::Tracker;

/// A case that has been verified.
struct Judged<'a> {
    hook: &'a Hook<'a>,
    verification: Verification,
    receipt: Receipt,
    passes: PassCache,
    ran: (SystemTime, SystemTime),
    work: Contents,
    is_for_the_agent: bool,
}

fn judge<'a>(case: Case<'a>, budget: &TimeBudget<'_>) -> Judged<'a> {
    let Case { hook, input, novelty, tree, began, reusable, work } = case;
    let verification = verify::run(input, budget, reusable.as_ref());
    // The agent is sent back only for what it has written since it last heard of it.
    let is_for_the_agent = verification.items.iter().filter(|item| item.is_for_the_agent()).any(
        |item| match novelty {
            Novelty::Work => true,
            Novelty::Review => matches!(item, Item::Review(_) | Item::Criterion(_)),
            Novelty::Nothing => false,
        },
    );
    Judged {
        hook,
        receipt: Receipt::new(&verification, hook.messages()),
        passes: PassCache::new(tree, began, &verification),
        ran: (began, hook.journal().now().unwrap_or(began)),
        verification,
        work,
        is_for_the_agent,
    }
}

/// `visited` are all the other places of the conversation, whether or not they have a case.
pub(super) fn verify(
    home: &Hook<'_>,
    visited: &[Hook<'_>],
    cases: Vec<Case<'_>>,
    end: &TurnEnd,
    notes: Notes,
) -> Verdict {
    let budget = TimeBudget::start(home.setup.runner);
    let judged: Vec<_> = cases.into_iter().map(|case| judge(case, &budget)).collect();
    let labelled = |place: &Judged<'_>| match place.hook.home {
        Some(_) => place.receipt.clone().in_place(&home.name(&place.hook.project.root)),
        None => place.receipt.clone(),
    };
    let receipt = Receipt::merge(judged.iter().map(labelled).collect());
    // The checks have run, so their result is told even if nothing can be remembered of it.
    conclude(home, visited, &judged, &receipt, end, notes).unwrap_or_else(|error| {
        home.log_fault(&error.to_string());
        Verdict::notice(receipt.to_string())
    })
}

fn conclude(
    home: &Hook<'_>,
    visited: &[Hook<'_>],
    judged: &[Judged<'_>],
    receipt: &Receipt,
    end: &TurnEnd,
    notes: Notes,
) -> Result<Verdict> {
    let mut conversation = upgrade::open_conversation(home)?;
    let may_block =
        !end.continued && conversation.turn.as_ref().is_some_and(|turn| !turn.was_blocked());
    let is_blocked = may_block && judged.iter().any(|place| place.is_for_the_agent);
    for place in judged {
        let hook = place.hook;
        hook.open_place(&mut conversation)?.passes = Some(place.passes.clone());
        hook.or_log(place.passes.save_runs(&hook.store, &case::runs_file(hook)));
        hook.or_log(record_stages(place));
        let entry =
            Entry::verification(place.receipt.outcome, is_blocked, place.receipt.failures());
        hook.record(hook.link(&mut conversation).change.as_ref(), entry);
        let mut tracker = settling::open_tracker(hook)?;
        take_in(place, &mut tracker, &mut conversation, is_blocked);
        tracker.save()?;
        // The home's last receipt is about the whole turn, wherever its work lay.
        let shown = if hook.home.is_some() { &place.receipt } else { receipt };
        hook.or_log(LastReceipt::save(
            &hook.store,
            shown,
            &tracker.snapshot,
            place.verification.checks_passed(),
        ));
    }
    if judged.iter().all(|place| place.hook.home.is_some()) {
        let tracker = settling::open_tracker(home)?;
        home.or_log(LastReceipt::save(&home.store, receipt, &tracker.snapshot, false));
    }
    if !is_blocked {
        return end_turn(home, conversation, visited, Some(receipt), notes);
    }
    if let Some(turn) = &mut conversation.turn {
        turn.block();
    }
    conversation.save()?;
    let unclear = |place: &Judged<'_>| {
        place
            .verification
            .unclear
            .iter()
            .map(|path| place.hook.messages().path(path))
            .collect::<Vec<_>>()
    };
    let unclear: Vec<_> = judged.iter().flat_map(unclear).collect();
    Ok(Reply::Refuse(report::send_back(receipt, &unclear, home.setup.program)).into())
}

/// Updates the tracker with a verdict. A file that has been written since the checks began is left as it is.
fn take_in(
    place: &Judged<'_>,
    tracker: &mut Tracker,
    conversation: &mut Conversation,
    is_blocked: bool,
) {
    let hook = place.hook;
    tracker.checks_ran = Some(place.ran);
    for (path, file) in &mut tracker.unverified {
        if place.work.get(path) == Some(&file.content) {
            file.told = if is_blocked { Told::Agent } else { Told::User };
        }
    }
    if is_blocked {
        return;
    }
    tracker.reviewed.clear();
    if !place.verification.has_hard_failure() {
        tracker.unverified.retain(|_, file| file.told != Told::User);
        for change in
            place.verification.changes.iter().filter(|change| change.root == hook.project.root)
        {
            tracker.changes.insert(change.id.clone());
        }
        if tracker.unverified.is_empty() {
            release(hook, tracker, conversation);
        }
        return;
    }
    // Failed work stays to be verified again. What is unclear or protected is told of only once.
    let scripts = settling::turn_policy(hook, conversation).scripts;
    tracker.unverified.retain(|path, file| {
        file.evidence != Evidence::Unclear && !protection::is_policy(path, &scripts)
    });
    tracker.reported =
        tracker.unverified.keys().filter(|path| tracker.snapshot.is_dirty(path)).cloned().collect();
}

/// Nothing here is left to verify, so each change that has been committed is closed.
pub(super) fn release(hook: &Hook<'_>, tracker: &mut Tracker, conversation: &mut Conversation) {
    tracker.unverified.clear();
    tracker.reviewed.clear();
    let mut changes = std::mem::take(&mut tracker.changes);
    changes.extend(edited_change::open_change(hook, conversation).map(|change| change.id));
    if tracker.awaits_verification() {
        return;
    }
    for id in changes.into_iter().filter(|id| hook.project.root.join(id.folder()).exists()) {
        hook.or_log(filing::close_if_committed(hook, id, &tracker.snapshot, Closer::Owner));
    }
}

/// The stages that no artifact records, and what the next verification must know.
fn record_stages(Judged { hook, verification, work, .. }: &Judged<'_>) -> Result<()> {
    let content = Digest::of_json(
        &work
            .iter()
            .filter(|(path, _)| !layout::is_process_record(path.as_str()))
            .collect::<Vec<_>>(),
    )?;
    for status in verification
        .changes
        .iter()
        .filter(|change| change.files.developed && change.root == hook.project.root)
    {
        let mut change = Change::open(&hook.project, status.id.clone())?;
        change.record(hook.caller, Stage::Development, content.clone());
        if verification.checks_passed() {
            change.record(hook.caller, Stage::Checks, content.clone());
        }
        if status.docs_are_synced() {
            change.record(hook.caller, Stage::DocumentationSync, content.clone());
        }
        if let Some(history) = verification.histories.get(&status.id) {
            let mut files = change.files()?;
            files.history = history.clone();
            files.save()?;
        }
        change.progress.save()?;
    }
    Ok(())
}

/// Gives the user the receipt, if there is one, and the notes, which are then forgotten.
pub(super) fn end_turn(
    home: &Hook<'_>,
    mut conversation: Conversation,
    visited: &[Hook<'_>],
    receipt: Option<&Receipt>,
    notes: Notes,
) -> Result<Verdict> {
    if !notes.is_empty() {
        for hook in [home].into_iter().chain(visited) {
            let mut tracker = settling::open_tracker(hook)?;
            tracker.remarks.clear();
            tracker.save()?;
        }
    }
    if let Some(turn) = &mut conversation.turn {
        turn.end();
    }
    conversation.save()?;
    let lines: Vec<_> =
        receipt.map(Receipt::to_string).into_iter().chain(notes.publish(home)).collect();
    Ok(if lines.is_empty() { Verdict::default() } else { Verdict::notice(lines.join("\n")) })
}
