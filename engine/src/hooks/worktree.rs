//! Work in the other worktrees of the conversation's repository: finding it, and following it home.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::context::Hook;
use super::conversation::{Conversation, Visit};
use super::settling::{self, Settled};
use crate::Result;
use crate::change::Change;
use crate::git::{Fetch, Repository};
use crate::model::artifact::Artifact;
use crate::model::file_change::{ChangeSet, Evidence};
use crate::project::Project;
use crate::util::layout;
use crate::util::paths::RelPath;
use crate::verify::Scope;
use crate::work::{self, Mover, Remark, Suspect, Timeline, Tracker, Versions};

/// The roots of the worktrees that the turn's commands have made. No call need have named those.
pub(super) fn made_in_turn(
    home: &Hook<'_>,
    timeline: &Timeline,
    began: SystemTime,
) -> Vec<PathBuf> {
    let mut roots = Vec::new();
    for (top, added) in home.project.repository.linked_worktrees() {
        if added >= began && matches!(timeline.suspect(&top, added, began), Suspect::Command(_)) {
            roots.push(top.join(home.project.prefix()).components().collect());
        }
    }
    roots.retain(|root| *root != home.project.root);
    roots
}

/// Has the user told of the files that calls named in a worktree which is no Paqad project, as one at
/// a commit from before the onboarding is not.
pub(super) fn remark_on_strays(home: &mut Settled<'_>, began: SystemTime) {
    let project = &home.hook.project;
    for file in home.timeline.named_since(began) {
        let is_stray = !file.starts_with(&project.repository.top)
            && Project::root_above(file).is_none()
            && Repository::find(file)
                .is_ok_and(|found| found.common_dir() == project.repository.common_dir());
        if is_stray {
            home.tracker
                .remarks
                .insert(RelPath::new(file.to_string_lossy()), Remark::OtherRepository);
        }
    }
}

/// The part of a worktree's work that the main checkout has too, by a merge, a cherry-pick or a copy.
fn arrived(home: &Settled<'_>, work: &ChangeSet) -> ChangeSet {
    let project = &home.hook.project;
    let (mut versions, mut arrived) = (Versions::new(project, Fetch::Never), ChangeSet::new());
    for (path, file) in work {
        let (mut file, content) =
            (file.clone(), home.tracker.snapshot.content_now(&project.root, path));
        if work::is_present(&mut versions, path, &file, content) == Some(true) {
            work::follow(&mut versions, path, &mut file, content, Mover::Git);
            file.is_untracked = home.tracker.snapshot.is_untracked(path);
            arrived.insert(path.clone(), file);
        }
    }
    arrived
}

fn needing_checks(tracker: &Tracker, scope: Scope<'_>) -> ChangeSet {
    let mut work = tracker.unverified.clone();
    work.retain(|path, file| {
        file.evidence != Evidence::Unclear && scope.kind(path, file).needs_checks()
    });
    work
}

/// Once all of a worktree's work is in the main checkout, it is verified there. The agent may have gone
/// on with it, and nobody needs the worktree any more.
pub(super) fn bring_home(
    home: &mut Settled<'_>,
    conversation: &mut Conversation,
    worktree: &mut Tracker,
    scope: Scope<'_>,
) {
    let work = needing_checks(worktree, scope);
    let arrived = arrived(home, &work);
    if !work.is_empty() && arrived.len() == work.len() {
        take_over(home, conversation, worktree, arrived);
    }
}

/// The same for the worktrees that have been removed. The user is told of what went with them.
pub(super) fn salvage_removed(home: &mut Settled<'_>, conversation: &mut Conversation) {
    let is_removed = |visit: &mut Visit| !visit.root.join(layout::MARKER).exists();
    let removed: Vec<_> = conversation.visits.extract_if(.., is_removed).collect();
    for visit in removed {
        let (hook, policy) = (home.hook, settling::turn_policy(home.hook, conversation));
        let scope = settling::scope(hook, conversation, &policy);
        hook.or_log(salvage(home, conversation, &visit.root, scope));
    }
}

fn salvage(
    home: &mut Settled<'_>,
    conversation: &mut Conversation,
    root: &Path,
    scope: Scope<'_>,
) -> Result<()> {
    let file_name = settling::tracker_file(home.hook, root);
    let mut worktree: Tracker = home.hook.store.read(&file_name)?.unwrap_or_default();
    let work = needing_checks(&worktree, scope);
    let arrived = arrived(home, &work);
    let began = conversation.turn.as_ref().and_then(|turn| turn.began);
    let since = worktree.taken_at.max(began).unwrap_or(SystemTime::UNIX_EPOCH);
    let unsettled = home.timeline.named_since(since).filter_map(|file| RelPath::within(root, file));
    let lost = work.into_keys().filter(|path| !arrived.contains_key(path)).chain(unsettled);
    home.tracker.remarks.extend(lost.map(|path| (path, Remark::WorktreeRemoved)));
    take_over(home, conversation, &mut worktree, arrived);
    home.hook.store.remove(&file_name)
}

fn take_over(
    home: &mut Settled<'_>,
    conversation: &mut Conversation,
    worktree: &mut Tracker,
    arrived: ChangeSet,
) {
    let hook = home.hook;
    if !arrived.is_empty() {
        for id in std::mem::take(&mut worktree.changes) {
            let adopted = Change::open(&hook.project, id.clone())
                .and_then(|change| adopt(hook, change, &arrived));
            if hook.or_log(adopted) {
                conversation.link.change = Some(id.clone());
                home.tracker.changes.insert(id);
            }
        }
    }
    for (path, file) in arrived {
        home.tracker.withdraw_remark(&path);
        home.tracker.unverified.entry(path).or_insert(file);
    }
    worktree.unverified.clear();
    worktree.reviewed.clear();
}

/// Takes up a change whose folder came along, and says whether it did. The merge has given all its files
/// one time, so what its review had seen is carried over from the worktree.
fn adopt(hook: &Hook<'_>, mut change: Change, arrived: &ChangeSet) -> Result<bool> {
    if change.texts.get(Artifact::Plan).is_none() {
        return Ok(false);
    }
    let is_new_here = change.progress.is_new();
    change.claim(hook.caller, &[]);
    change.accept_review();
    change.observe(hook.caller)?;
    if is_new_here {
        let mut files = change.files()?;
        for (path, file) in arrived {
            files.coverage.set(&hook.project.root, path, file.is_reviewed);
        }
        files.save()?;
    }
    Ok(true)
}
