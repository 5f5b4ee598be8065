//! Which change a conversation works on, and what that change's record learns from an edit.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::context::Hook;
use super::conversation::Conversation;
use super::places::Target;
use super::settling;
use crate::Result;
use crate::change::{Change, Rewrite, Texts};
use crate::model::artifact::Artifact;
use crate::model::change_id::ChangeId;
use crate::model::edit::Operation;
use crate::project::Project;
use crate::util::paths::RelPath;

/// The most changes that are watched at once. Each costs every later call of the turn a look.
const MAX_WATCHED: usize = 4;
/// The most files, and bytes of them, that the hook after a review reads. The rest wait for a snapshot.
const REVIEW_READING_LIMIT: (usize, u64) = (64, 1 << 20);

/// The conversation's open change in this project, with whatever was written since the last call
/// recorded. If its record or files cannot be read, the turn counts as having lost a record.
pub(super) fn open_change(hook: &Hook<'_>, conversation: &mut Conversation) -> Option<Change> {
    try_open_change(hook, conversation).unwrap_or_else(|error| {
        hook.log_fault(&error.to_string());
        conversation.lost = true;
        None
    })
}

fn try_open_change(hook: &Hook<'_>, conversation: &mut Conversation) -> Result<Option<Change>> {
    for watch in std::mem::take(&mut hook.link(conversation).watched) {
        let mut change = Change::open(&hook.project, watch.id.clone())?;
        if change.was_claimed_since(&watch) {
            continue;
        }
        if change.was_written_since(&watch) {
            change.claim(&watch.by, &[]);
            change.observe(&watch.by)?;
            hook.link(conversation).change = Some(watch.id);
        } else {
            hook.link(conversation).watched.push(watch);
        }
    }
    let Some(id) = hook.link(conversation).change.clone() else { return Ok(None) };
    let mut change = Change::open(&hook.project, id)?;
    conversation.lost |= change.progress.was_lost();
    if change.progress.closed {
        hook.link(conversation).change = None;
        return Ok(None);
    }
    if change.observe(hook.caller)? {
        hook.or_log(note_reviewed_files(hook, conversation, &change));
    }
    Ok(Some(change))
}

/// Notes the content of the files that a new review is known to be about. A later command may then
/// touch or format them without making the review stale.
fn note_reviewed_files(
    hook: &Hook<'_>,
    conversation: &Conversation,
    change: &Change,
) -> Result<()> {
    let timeline = settling::timeline(hook, conversation)?;
    let mut files = change.files()?;
    let named =
        timeline.named_since(SystemTime::UNIX_EPOCH).filter_map(|file| hook.project.relative(file));
    let paths: Vec<_> = named
        .chain(files.features.keys().cloned())
        .filter(|path| ChangeId::of(path).is_none())
        .collect();
    let (most, mut bytes_left) = REVIEW_READING_LIMIT;
    for path in paths.iter().take(most) {
        let size = hook.project.root.join(path).metadata().map_or(0, |metadata| metadata.len());
        if let Some(left) = bytes_left.checked_sub(size) {
            bytes_left = left;
            files.coverage.note(&hook.project.root, path);
        }
    }
    files.save()
}

/// A command that spells out a change's folder may be about to write there. If the artifacts have
/// changed by the next call, the change is this conversation's.
pub(super) fn watch_mentioned(
    hook: &Hook<'_>,
    conversation: &mut Conversation,
    line: &str,
    folder: &Path,
) -> Result<()> {
    let root = &hook.project.root;
    let mut mentioned = ChangeId::mentioned(line, folder, root);
    // One in a worktree below this project is that worktree's.
    mentioned.retain(|id| Project::root_above(&root.join(id.above())) == Some(root));
    for id in mentioned.into_iter().take(MAX_WATCHED) {
        let watched = &mut hook.link(conversation).watched;
        watched.retain(|watch| watch.id != id);
        let mut change = Change::open(&hook.project, id)?;
        change.progress.save()?;
        watched.push(change.watch(hook.caller));
        watched.drain(..watched.len().saturating_sub(MAX_WATCHED));
    }
    Ok(())
}

/// The change that an edit belongs to: the last one that it writes in, or else the conversation's. In
/// a worktree that has none, it is the main checkout's, so an isolated subagent has its parent's plan.
pub(super) struct EditedChange {
    change: Option<Change>,
    /// The root of the project that holds it.
    root: PathBuf,
    /// Its artifacts as the edit would leave them.
    pub(super) texts: Texts,
    /// The artifacts that the edit writes, if it writes in the change's folder at all.
    written: Option<Vec<(Artifact, Rewrite)>>,
}

impl EditedChange {
    pub(super) fn find(
        hook: &Hook<'_>,
        conversation: &mut Conversation,
        targets: &[Target<'_>],
    ) -> Result<Self> {
        let in_changes: Vec<_> = targets
            .iter()
            .filter_map(|target| Some((ChangeId::of(&target.path)?, target.edit)))
            .collect();
        let last_written = in_changes.iter().rfind(|(_, edit)| edit.operation != Operation::Delete);
        let written_to = last_written.map(|((id, _), _)| id);

        // Two locks on changes at once could deadlock with another conversation.
        let parents = hook.main_checkout().and_then(|home| open_change(home, conversation));
        let parents = parents.map(|change| (change.id, change.texts));
        let (mut change, mut root) = (open_change(hook, conversation), &hook.project.root);
        if let Some(id) =
            written_to.filter(|&id| change.as_ref().is_none_or(|change| change.id != *id))
        {
            drop(change);
            change = Some(Change::open(&hook.project, id.clone())?);
        } else if let (None, Some(home), Some((id, _))) = (&change, hook.main_checkout(), &parents)
        {
            (change, root) = (Some(Change::open(&home.project, id.clone())?), &home.project.root);
        }

        let (mut texts, mut written) = (Texts::default(), Vec::new());
        if let Some(change) = &change {
            texts.clone_from(&change.texts);
            if let Some((_, inherited)) = parents.as_ref().filter(|(id, _)| *id == change.id) {
                texts.complete_from(inherited);
            }
            for ((_, artifact), edit) in in_changes.iter().filter(|((id, _), _)| *id == change.id) {
                let Some(artifact) = *artifact else { continue };
                texts.anticipate(artifact, edit);
                let is_whole = edit.operation == Operation::Write;
                written.push((artifact, if is_whole { Rewrite::Whole } else { Rewrite::Part }));
            }
        }
        Ok(Self { change, root: root.clone(), texts, written: written_to.map(|_| written) })
    }

    /// The change, with the root of the project that holds it.
    pub(super) fn folder(&self) -> Option<(&Path, &ChangeId)> {
        Some((&self.root, &self.change.as_ref()?.id))
    }

    /// Remembers an edit that goes ahead.
    pub(super) fn note(
        &mut self,
        hook: &Hook<'_>,
        conversation: &mut Conversation,
        features: &[&RelPath],
    ) -> Result<()> {
        let Some(change) = &mut self.change else { return Ok(()) };
        if let Some(written) = &self.written {
            change.claim(hook.caller, written);
            hook.link(conversation).change = Some(change.id.clone());
        }
        if !features.is_empty() {
            let is_with_review =
                self.written.iter().flatten().any(|(artifact, _)| *artifact == Artifact::Review);
            change.note_edit(features, is_with_review);
        }
        change.progress.save()
    }
}
