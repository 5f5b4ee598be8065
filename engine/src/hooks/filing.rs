//! Files a conversation's work under the changes that it belongs to, and closes those once committed.

use std::collections::BTreeSet;

use super::context::Hook;
use super::conversation::Conversation;
use super::edited_change::open_change;
use crate::Result;
use crate::change::{Assignment, Change, ChangeStatus, words_hash};
use crate::git::Fetch;
use crate::model::artifact::Artifact;
use crate::model::change_id::ChangeId;
use crate::model::file_change::{ChangeSet, Evidence, FileChange};
use crate::project::classify::Kind;
use crate::verify::Scope;
use crate::work::{self, Mover, Snapshot, Tracker, Versions};

pub(super) fn file_work(
    hook: &Hook<'_>,
    conversation: &mut Conversation,
    tracker: &mut Tracker,
    scope: Scope<'_>,
) -> Result<()> {
    drop(open_change(hook, conversation));
    for id in &tracker.changes {
        take_up(hook, conversation, tracker, id)?;
    }
    let changes = changes_of(hook, conversation, tracker)?;
    let assignment = Assignment::new(&hook.project, &changes);
    let mut by_change = vec![Vec::new(); changes.len()];
    let mut has_docs = false;
    for (path, file) in &tracker.unverified {
        match scope.kind(path, file) {
            Kind::Feature => {
                let candidates = assignment.candidates(path, file.change.as_ref());
                let covers =
                    |&&index: &&usize| changes[index].covers(&hook.project.root, path, file);
                let owner =
                    if candidates.len() > 1 { candidates.iter().find(covers) } else { None };
                if let Some(&index) = owner.or(candidates.first()) {
                    by_change[index].push(path.clone());
                }
            }
            Kind::Docs => has_docs = true,
            Kind::ChecksOnly | Kind::Exempt | Kind::Free => {}
        }
    }
    for (status, paths) in changes.iter().zip(by_change) {
        // The main checkout's change notes what its review has seen in a worktree, but lists no file of it.
        let holder = hook.home.filter(|home| home.project.root == status.root).unwrap_or(hook);
        let mut files = Change::open(&holder.project, status.id.clone())?.files()?;
        conversation.lost |= files.was_lost();
        files.docs |= has_docs;
        for path in paths {
            let Some(file) = tracker.unverified.get_mut(&path) else { continue };
            files.coverage.note(&hook.project.root, &path);
            if hook.home.is_some() {
                file.is_reviewed = status.covers(&hook.project.root, &path, file);
            }
            // What may not be the agent's is tied to no change, so any review that has seen it will do.
            if file.evidence == Evidence::Unclear {
                continue;
            }
            file.change = Some(status.id.clone());
            files.is_quick = conversation.is_quick();
            files.awaits_verification = true;
            if status.root != hook.project.root {
                continue;
            }
            if !files.developed {
                (files.developed, files.base) = (true, file.base.clone());
            }
            if let Some(earlier) = files.features.get(&path) {
                continue_from(earlier, file);
            }
            files.features.insert(path, file.clone());
        }
        files.save()?;
    }
    Ok(())
}

/// Makes a change that a command wrote unseen the conversation's own.
fn take_up(
    hook: &Hook<'_>,
    conversation: &mut Conversation,
    tracker: &Tracker,
    id: &ChangeId,
) -> Result<()> {
    let mut change = Change::open(&hook.project, id.clone())?;
    if change.texts.get(Artifact::Plan).or(change.texts.get(Artifact::Review)).is_none() {
        return Ok(());
    }
    let is_unclaimed = change.progress.is_new() || change.progress.closed;
    if is_unclaimed || hook.link(conversation).change.is_none() {
        change.claim(hook.caller, &[]);
        hook.link(conversation).change = Some(id.clone());
    }
    let path = id.file(Artifact::Review);
    if change.progress.is_new()
        && let Some(file) = tracker.unverified.get(&path)
    {
        let before = Versions::new(&hook.project, Fetch::Never).base(&path, file)?;
        if before.lines().map(words_hash) != change.texts.get(Artifact::Review).map(words_hash) {
            change.accept_review();
        }
    }
    change.observe(hook.caller).map(drop)
}

/// Makes `file` the whole story of a change's work on it, which `earlier` began in another turn.
fn continue_from(earlier: &FileChange, file: &mut FileChange) {
    if (&file.base, file.dirty_before) == (&earlier.base, earlier.dirty_before) {
        return;
    }
    let mut foreign_edits = earlier.foreign_edits.clone();
    match file.dirty_before {
        Some(found) if found != earlier.content => foreign_edits.push((earlier.content, found)),
        Some(_) => {}
        // The earlier work has been committed or undone, so the file starts afresh.
        None => return,
    }
    foreign_edits.append(&mut file.foreign_edits);
    file.foreign_edits = foreign_edits;
    (file.base, file.dirty_before) = (earlier.base.clone(), earlier.dirty_before);
    file.evidence = file.evidence.max(earlier.evidence);
}

/// The changes that the conversation is at work on here. A worktree with none of its own is under the
/// main checkout's.
pub(super) fn changes_of(
    hook: &Hook<'_>,
    conversation: &mut Conversation,
    tracker: &Tracker,
) -> Result<Vec<ChangeStatus>> {
    let mut ids: BTreeSet<_> =
        tracker.changes.iter().chain(&hook.link(conversation).change).cloned().collect();
    if hook.home.is_none() {
        ids.extend(tracker.unverified.values().filter_map(|file| file.change.clone()));
    }
    let mut changes = Vec::new();
    for id in &ids {
        changes.push(ChangeStatus::read(&hook.project, id)?);
    }
    if let Some(home) = hook.main_checkout()
        && let Some(id) = open_change(home, conversation).map(|change| change.id)
    {
        let parents = ChangeStatus::read(&home.project, &id)?;
        match changes.iter_mut().find(|change| change.id == id) {
            Some(own) => own.texts.complete_from(&parents.texts),
            None if ids.is_empty() => changes.push(parents),
            None => {}
        }
    }
    // A closed change is no longer worked on, though a file that was written under it may say so.
    changes.retain(|change| !change.is_closed);
    Ok(changes)
}

/// Adds what is left of these changes' earlier turns, since a receipt is about the whole of a change.
pub(super) fn add_earlier_work(
    hook: &Hook<'_>,
    changes: &[ChangeStatus],
    now: &Snapshot,
    work: &mut ChangeSet,
) {
    let mut versions = Versions::new(&hook.project, Fetch::Never);
    for change in changes.iter().filter(|change| change.root == hook.project.root) {
        for (path, recorded) in &change.files.features {
            if work.contains_key(path) {
                continue;
            }
            let (mut file, content) = (recorded.clone(), now.content_now(&hook.project.root, path));
            let mover = if now.is_dirty(path) { Mover::Person } else { Mover::Git };
            if work::follow(&mut versions, path, &mut file, content, mover) {
                work.insert(path.clone(), file);
            }
        }
    }
}

/// Who asks for a change to be closed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Closer {
    /// A conversation that worked on it, and has nothing left to verify.
    Owner,
    /// Any other, since the one that worked on it may be over.
    Passerby,
}

pub(super) fn close_if_committed(
    hook: &Hook<'_>,
    id: ChangeId,
    now: &Snapshot,
    closer: Closer,
) -> Result<()> {
    let mut change = Change::open(&hook.project, id)?;
    let mut files = change.files()?;
    if closer == Closer::Owner {
        files.awaits_verification = false;
    }
    files.save()?;
    let is_done = !files.awaits_verification && work::is_committed(&hook.project, &files, now);
    drop(files);
    if is_done && !change.progress.closed { change.close(hook.caller) } else { Ok(()) }
}
