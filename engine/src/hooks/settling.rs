//! Writes the activity journal, and settles a place by it: takes a snapshot and learns whose each
//! changed file is.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::context::Hook;
use super::conversation::{self, Conversation};
use super::{filing, worktree};
use crate::Result;
use crate::model::tool::Effect;
use crate::project::Project;
use crate::project::classify::{Kind, Origin};
use crate::project::policy::Policy;
use crate::state::Doc;
use crate::state::activity::{Action, Cursor, Journal, Row};
use crate::util::paths;
use crate::verify::Scope;
use crate::work::{
    self, Observer, OthersWrite, PendingSnapshot, Snapshot, Timeline, Tracker, Unfinished, Windows,
};

/// Adds a row to the journal of each repository that the turn has been in.
pub(super) fn record(home: &Hook<'_>, conversation: &Conversation, action: &Action) -> Result<()> {
    home.journal().record(home.caller, action.clone())?;
    let mut written = vec![home.project.repository.common_dir()];
    for visit in
        conversation.visits.iter().filter(|visit| !visit.is_worktree && visit.turn.is_some())
    {
        let Ok(project) = Project::at(&visit.root) else { continue };
        if !written.contains(&project.repository.common_dir()) {
            written.push(project.repository.common_dir());
            home.or_log(Journal(project.shared_store()).record(home.caller, action.clone()));
        }
    }
    Ok(())
}

/// Where the turn's activity in this place starts.
fn turn_start(hook: &Hook<'_>, conversation: &Conversation) -> Cursor {
    hook.place(conversation).map_or_else(|| hook.journal().end(), |place| place.activity_start)
}

fn read_on(hook: &Hook<'_>, mut windows: Windows) -> Result<Windows> {
    windows.replay(hook.journal().since(windows.read_until)?);
    Ok(windows)
}

fn timeline_of(hook: &Hook<'_>, windows: Windows, unfinished: Unfinished) -> Result<Timeline> {
    let (own, place) = (hook.caller.conversation(), paths::hash(&hook.project.root));
    Ok(Timeline::new(windows, own, place, unfinished, hook.journal().now()?))
}

/// The turn's timeline in this place.
pub(super) fn timeline(hook: &Hook<'_>, conversation: &Conversation) -> Result<Timeline> {
    let windows = read_on(hook, Windows::starting_at(turn_start(hook, conversation)))?;
    timeline_of(hook, windows, Unfinished::RanUntilNow)
}

/// A visited place's tracker lies in the home too, so that it outlives a worktree.
pub(super) fn tracker_file(home: &Hook<'_>, root: &Path) -> String {
    let own = home.caller.conversation();
    if root == home.project.root {
        return work::tracker_file(own);
    }
    let place = paths::hash(root);
    conversation::file_name(own, &format!("{place}.baseline.json"))
}

pub(super) fn open_tracker(hook: &Hook<'_>) -> Result<Doc<Tracker>> {
    let home = hook.home.unwrap_or(hook);
    home.store.open(&tracker_file(home, &hook.project.root))
}

/// A place whose `git status` is under way, so that other work can go on meanwhile.
pub(super) struct Settling<'a> {
    hook: &'a Hook<'a>,
    pending: PendingSnapshot,
    pub(super) started: SystemTime,
    /// Stands in for the last snapshot where that would save reading files.
    pub(super) known: Option<Snapshot>,
    /// Whether the activity since the last snapshot will do, in place of the whole turn's.
    is_incremental: bool,
}

/// A place that has just been settled. Its tracker is locked, and the caller saves it.
pub(super) struct Settled<'a> {
    pub(super) hook: &'a Hook<'a>,
    pub(super) tracker: Doc<Tracker>,
    pub(super) timeline: Timeline,
}

impl<'a> Settling<'a> {
    pub(super) fn start(hook: &'a Hook<'a>) -> Result<Self> {
        let started = hook.journal().now()?;
        Ok(Self {
            hook,
            pending: PendingSnapshot::start(&hook.project)?,
            started,
            known: None,
            is_incremental: false,
        })
    }

    pub(super) fn finish(
        self,
        conversation: &mut Conversation,
        unfinished: Unfinished,
    ) -> Result<Settled<'a>> {
        let hook = self.hook;
        let mut tracker = open_tracker(hook)?;
        conversation.lost |= tracker.was_lost();
        let mut checkpoint = tracker.checkpoint.take();
        if !self.is_incremental {
            checkpoint = None;
        }
        let is_whole_turn = checkpoint.is_none();
        let start = match tracker.activity_start {
            Some(start) if conversation.lost => start,
            _ => turn_start(hook, conversation),
        };
        let mut windows = read_on(hook, checkpoint.unwrap_or_else(|| Windows::starting_at(start)))?;
        let turn = conversation.turn.as_ref();
        if is_whole_turn
            && hook.home.is_none()
            && turn.is_some_and(|turn| turn.could_write() && !turn.has_ended())
        {
            windows.is_damaged |= !windows.has_calls_of(hook.caller.conversation());
        }
        if self.is_incremental {
            tracker.checkpoint = Some(windows.checkpoint(self.started));
        }
        let timeline = timeline_of(hook, windows, unfinished)?;
        let no_conflicts = BTreeSet::new();
        let observer = Observer {
            project: &hook.project,
            timeline: &timeline,
            turn_began: turn.and_then(|turn| turn.began).unwrap_or(self.started),
            resolving: hook.place(conversation).map_or(&no_conflicts, |place| &place.resolving),
            known: self.known.as_ref(),
        };
        let others = observer.settle(&mut tracker, self.pending, self.started)?;
        hook.or_log(tell_other_conversations(hook, conversation, &tracker.snapshot, &others));
        Ok(Settled { hook, tracker, timeline })
    }
}

impl Settled<'_> {
    /// Files the work under its changes.
    pub(super) fn file(&mut self, conversation: &mut Conversation, policy: &Policy) {
        let hook = self.hook;
        if !self.tracker.unverified.is_empty() || !self.tracker.changes.is_empty() {
            let scope = scope(hook, conversation, policy);
            hook.or_log(filing::file_work(hook, conversation, &mut self.tracker, scope));
        }
    }
}

/// Git or a later write may wipe the times by which other conversations would know their scripts' work.
fn tell_other_conversations(
    hook: &Hook<'_>,
    conversation: &Conversation,
    now: &Snapshot,
    writes: &[OthersWrite],
) -> Result<()> {
    if writes.is_empty() {
        return Ok(());
    }
    let policy = turn_policy(hook, conversation);
    let (classifier, mut rows) = (policy.classifier(hook.setup.host_folders), Vec::new());
    for OthersWrite { conversation, path, time } in writes {
        if classifier.kind(path, Origin::ByProduct) == Kind::Feature || !now.is_untracked(path) {
            let action = Action::Wrote(hook.project.root.join(path).to_string_lossy().into_owned());
            rows.push(Row { time: *time, conversation: *conversation, subagent: None, action });
        }
    }
    hook.journal().append(rows)
}

pub(super) fn turn_policy(hook: &Hook<'_>, conversation: &Conversation) -> Policy {
    hook.policy(hook.place(conversation).and_then(|place| place.policy))
}

pub(super) fn scope<'a>(
    hook: &'a Hook<'_>,
    conversation: &Conversation,
    policy: &'a Policy,
) -> Scope<'a> {
    let modes = hook.place(conversation).map_or_default(|place| place.modes);
    let modes = modes.stricter(hook.settings.modes());
    Scope { project: &hook.project, policy, modes, host_folders: hook.setup.host_folders }
}

/// Starts on the places where git is about to commit or replace files. A command that brings content may
/// also merge or remove a worktree, so then all the places of the turn count.
pub(super) fn start_before_git<'a>(
    places: impl Iterator<Item = &'a Hook<'a>>,
    conversation: &Conversation,
    roots: &BTreeSet<PathBuf>,
    effect: Effect,
) -> Vec<Settling<'a>> {
    let mut started = Vec::new();
    for hook in places {
        let may_be_merged =
            effect.includes_git() && hook.home.is_some() && hook.place(conversation).is_some();
        if roots.contains(&hook.project.root) || may_be_merged {
            started.extend(hook.or_log(Settling::start(hook).map(Some)));
        }
    }
    started
}

/// Notes whose the dirty files are, before git wipes their times.
pub(super) fn finish_before_git(
    mut settling: Settling<'_>,
    conversation: &mut Conversation,
) -> Result<()> {
    let hook = settling.hook;
    // The work in a removed worktree is known by the turn's earlier calls.
    settling.is_incremental = conversation.visits.is_empty();
    let policy = turn_policy(hook, conversation);
    let mut settled = settling.finish(conversation, Unfinished::RanUntilNow)?;
    if hook.home.is_none() {
        worktree::salvage_removed(&mut settled, conversation);
    }
    // Filing can wait for the end of the turn, unless it must note what a review has seen.
    if hook.home.is_some() || !settled.tracker.reviewed.is_empty() {
        settled.file(conversation, &policy);
    }
    settled.tracker.save()
}
