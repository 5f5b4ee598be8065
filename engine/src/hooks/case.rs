//! Puts together what there is to verify in one place at the end of a turn.

use std::collections::BTreeMap;
use std::time::SystemTime;

use super::context::Hook;
use super::conversation::{self, Conversation};
use super::settling::Settled;
use super::{filing, tampering};
use crate::model::file_change::{ChangeSet, FileChange, Told};
use crate::project::classify::{Kind, Origin};
use crate::project::settings::Mode;
use crate::util::digest::ShortHash;
use crate::util::layout;
use crate::util::paths::RelPath;
use crate::verify::{Input, Item, PassCache, Scope};
use crate::work::Snapshot;

/// The content of each file of some work.
pub(super) type Contents = BTreeMap<RelPath, ShortHash>;

/// What the agent has written in a place since it or the user last heard a verdict on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Novelty {
    Nothing,
    Review,
    Work,
}

/// What there is to verify in one place.
pub(super) struct Case<'a> {
    pub(super) hook: &'a Hook<'a>,
    pub(super) input: Input<'a>,
    pub(super) novelty: Novelty,
    /// The hash of the work tree, and when that was taken.
    pub(super) tree: ShortHash,
    pub(super) began: SystemTime,
    pub(super) reusable: Option<PassCache>,
    pub(super) work: Contents,
}

/// `None` if there is nothing to verify.
pub(super) fn build<'a>(
    place: &Settled<'a>,
    conversation: &mut Conversation,
    mut scope: Scope<'a>,
) -> Option<Case<'a>> {
    let (hook, tracker) = (place.hook, &*place.tracker);
    let (mut work, mut changes, mut found) = (tracker.unverified.clone(), Vec::new(), Vec::new());
    let tampered = tampering::changed(place, conversation, scope.policy);
    let is_new = |(path, file): &(&RelPath, &FileChange)| {
        file.told == Told::Nobody && scope.is_work(path, scope.kind(path, file))
    };
    let first_new = work.iter().find(is_new).map(|(path, _)| path);
    log::debug!(
        "new since the last verdict: {first_new:?}, and the reviews of {:?}",
        tracker.reviewed
    );
    let novelty = if !tampered.is_empty() || first_new.is_some() {
        Novelty::Work
    } else if tracker.reviewed.is_empty() {
        Novelty::Nothing
    } else {
        Novelty::Review
    };
    if novelty == Novelty::Review
        || work.iter().any(|(path, file)| scope.kind(path, file).needs_checks())
    {
        match filing::changes_of(hook, conversation, tracker) {
            Ok(read) => changes = read,
            Err(error) => {
                conversation.lost = true;
                found.push(Item::fault("stages", &error));
            }
        }
        filing::add_earlier_work(hook, &changes, &tracker.snapshot, &mut work);
    }
    if conversation.lost {
        scope.modes.stages = Mode::Off;
        found.push(Item::StateLost);
    }
    let mut input = Input::for_work_tree(scope, work, changes);
    input.is_quick = conversation.is_quick();
    if input.has_work() {
        input.found.append(&mut found);
    }
    if !tampered.is_empty() {
        input.found.push(Item::ProtectedFiles(tampered));
    }
    if input.is_empty() {
        return None;
    }
    let tree = tree_hash(&tracker.snapshot, scope);
    let passes = hook.place(conversation).and_then(|turn| turn.passes.clone());
    Some(Case {
        hook,
        input,
        novelty,
        tree,
        began: tracker.taken_at.unwrap_or_else(SystemTime::now),
        reusable: passes
            .filter(|passes| passes.still_holds(tree, &place.timeline))
            .and_then(|passes| passes.with_runs(&hook.store, &runs_file(hook))),
        work: contents(&tracker.unverified),
    })
}

/// Where the conversation's last test results are kept.
pub(super) fn runs_file(hook: &Hook<'_>) -> String {
    conversation::file_name(hook.caller.conversation(), "runs.json")
}

fn contents(work: &ChangeSet) -> Contents {
    work.iter().map(|(path, file)| (path.clone(), file.content)).collect()
}

/// Of all the content that a check could depend on, as far as git shows it.
fn tree_hash(snapshot: &Snapshot, scope: Scope<'_>) -> ShortHash {
    let classifier = scope.policy.classifier(scope.host_folders);
    let mut listing = snapshot.head.as_ref().map_or("", |head| head.as_str()).to_owned();
    for path in snapshot.dirty().filter(|path| !layout::is_process_record(path.as_str())) {
        let is_leftover =
            snapshot.is_untracked(path) && classifier.kind(path, Origin::ByProduct) == Kind::Free;
        if !is_leftover && let Some(content) = snapshot.content(path) {
            listing.extend(["\0", path.as_str(), "\0", &content.to_string()]);
        }
    }
    ShortHash::of(listing)
}
