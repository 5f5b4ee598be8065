//! Who was at work at each moment of a turn, from the activity journal.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::SystemTime;

use super::windows::{Window, Windows};
use crate::model::change_id::ChangeId;
use crate::model::tool::Effect;
use crate::state::activity::Call;
use crate::util::digest::ShortHash;
use crate::util::{files, layout};

/// What to make of a command whose end no hook has seen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unfinished {
    /// It ran until this hook.
    RanUntilNow,
    /// The turn was interrupted, and the user may have been at work ever since.
    Interrupted,
}

/// Who was at work when a file changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Suspect {
    /// A call of this conversation named the file.
    Edit,
    /// A command of this conversation was running.
    Command(Effect),
    /// One may have been.
    Unclear,
    /// Another conversation named the file, or its script was running.
    Conversation(ShortHash),
    /// Another conversation's git was running.
    AnothersGit,
    /// No agent was at work.
    User,
}

/// The calls of all conversations since this one's turn began.
#[derive(Debug)]
pub(crate) struct Timeline {
    own: ShortHash,
    /// The hash of the root of the project or worktree that is being settled.
    place: ShortHash,
    /// In the order of the journal.
    windows: Vec<Window>,
    /// The windows of the calls that named each file, the latest last.
    by_file: BTreeMap<String, Vec<usize>>,
    unfinished: Unfinished,
    now: SystemTime,
    /// Calls may be missing from it.
    is_damaged: bool,
}

impl Timeline {
    pub(crate) fn new(
        windows: Windows,
        own: ShortHash,
        place: ShortHash,
        unfinished: Unfinished,
        now: SystemTime,
    ) -> Self {
        let Windows { list: mut windows, is_damaged, .. } = windows;
        let mut by_file: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (index, window) in windows.iter_mut().enumerate() {
            for file in std::mem::take(&mut window.call.files) {
                by_file.entry(file).or_default().push(index);
            }
        }
        for indices in by_file.values_mut() {
            indices.sort_by_key(|&index| windows[index].start);
        }
        Self { own, place, windows, by_file, unfinished, now, is_damaged }
    }

    fn own_windows(&self) -> impl DoubleEndedIterator<Item = &Window> {
        self.windows.iter().filter(|window| window.conversation == self.own)
    }

    fn naming(&self, file: &Path) -> impl DoubleEndedIterator<Item = &Window> {
        let indices = self.by_file.get(&*file.to_string_lossy()).map_or(&[][..], Vec::as_slice);
        indices.iter().map(|&index| &self.windows[index])
    }

    /// Whether a call of this conversation with such an effect was running at `since` or later.
    pub(crate) fn ran_since(&self, since: SystemTime, wanted: fn(Effect) -> bool) -> bool {
        self.own_windows().any(|window| {
            wanted(window.call.effect) && (window.start >= since || window.contains(since))
        })
    }

    /// The scripts of this conversation that ran in this place at any moment from `since` to `until`.
    fn scripts_between(
        &self,
        since: SystemTime,
        until: SystemTime,
    ) -> impl Iterator<Item = &Window> {
        self.own_windows().filter(move |window| {
            let Call { effect, places, .. } = &window.call;
            effect.includes_script()
                && window.overlaps(since, until)
                && (places.is_empty() || places.contains(&self.place))
        })
    }

    pub(crate) fn ran_script_between(&self, since: SystemTime, until: SystemTime) -> bool {
        self.scripts_between(since, until).next().is_some()
    }

    /// When this conversation could first have written `file`, from `since` on.
    pub(crate) fn first_chance(&self, file: &Path, since: SystemTime) -> Option<SystemTime> {
        let edits =
            self.naming(file).filter(|edit| edit.conversation == self.own && edit.start >= since);
        edits.chain(self.scripts_between(since, self.now)).map(|window| window.start).min()
    }

    pub(crate) fn was_interrupted(&self) -> bool {
        self.unfinished == Unfinished::Interrupted
    }

    /// Whether the clock has been set back to before `time`.
    pub(crate) fn runs_backwards(&self, time: SystemTime) -> bool {
        self.now < time
    }

    /// The absolute paths that this conversation's calls have named, at `since` or later.
    pub(crate) fn named_since(&self, since: SystemTime) -> impl Iterator<Item = &Path> {
        let is_recent = move |&index: &usize| {
            self.windows[index].conversation == self.own && self.windows[index].start >= since
        };
        let named = self.by_file.iter().filter(move |(_, indices)| indices.iter().any(is_recent));
        named.map(|(file, _)| Path::new(file))
    }

    /// The change that the conversation had open when it last named `file`, or else at `time`.
    pub(crate) fn change_at(&self, file: &Path, time: SystemTime) -> Option<&ChangeId> {
        let naming = self.naming(file).rfind(|window| window.conversation == self.own);
        let earlier = self.own_windows().filter(|window| window.start <= time);
        let window = naming.or_else(|| earlier.max_by_key(|window| window.start));
        window?.call.change.as_ref()
    }

    /// Who wrote `file`, which has changed since the snapshot at `since`, last at `time`.
    pub(crate) fn suspect(&self, file: &Path, time: SystemTime, since: SystemTime) -> Suspect {
        let since = if self.runs_backwards(since) { SystemTime::UNIX_EPOCH } else { since };
        let own_edit = self.naming(file).rfind(|window| window.conversation == self.own);
        if own_edit.is_some_and(|edit| edit.start >= since) {
            return Suspect::Edit;
        }
        self.last_writer(file, time, since)
    }

    /// The other conversation whose script wrote `file` last, at `time`. This one may have edited it
    /// before. A script whose end was not seen may have been interrupted long ago, and does not count.
    pub(crate) fn others_script(
        &self,
        file: &Path,
        time: SystemTime,
        since: SystemTime,
    ) -> Option<ShortHash> {
        let Suspect::Conversation(other) = self.last_writer(file, time, since) else { return None };
        let is_running = |window: &Window| {
            window.conversation == other
                && window.end.is_some()
                && window.call.effect.includes_script()
                && window.contains(time)
        };
        self.windows.iter().any(is_running).then_some(other)
    }

    /// The same, where an earlier edit of this conversation's is no longer in the file.
    pub(crate) fn last_writer(&self, file: &Path, time: SystemTime, since: SystemTime) -> Suspect {
        let own_edit = self.naming(file).rfind(|window| window.conversation == self.own);
        let is_running =
            |window: &&Window| window.call.effect != Effect::Nothing && window.contains(time);
        let own = self.own_windows().rfind(is_running);
        // Of several conversations, the one whose call began last is the likeliest. A window that was
        // never seen to close counts for less, since its call may be long over.
        let rival_command = self.windows.iter().rev().filter(is_running).find(|window| {
            window.conversation != self.own
                && (window.is_exact || !own.is_some_and(|own| own.is_exact))
        });
        let rival_edit = self.naming(file).rfind(|window| window.conversation != self.own);
        let is_later = |rival: &&Window| own.is_none_or(|own| rival.start > own.start);
        if let Some(edit) = rival_edit.filter(is_later).filter(|edit| edit.start >= since) {
            return Suspect::Conversation(edit.conversation);
        }
        match (rival_command.filter(is_later), own) {
            (Some(rival), _) if rival.call.effect == Effect::Git => Suspect::AnothersGit,
            (Some(rival), _) => Suspect::Conversation(rival.conversation),
            (None, Some(own)) if own.end.is_none() && self.was_interrupted() => Suspect::Unclear,
            (None, Some(own)) => Suspect::Command(own.call.effect),
            // A subagent's edit can land just after the snapshot for another agent's call.
            (None, None) if own_edit.is_some_and(|edit| edit.contains(time)) => Suspect::Edit,
            (None, None) if self.is_damaged || self.had_background_work(time) => Suspect::Unclear,
            (None, None) => Suspect::User,
        }
    }

    fn had_background_work(&self, time: SystemTime) -> bool {
        self.own_windows().any(|window| {
            window.call.is_in_background
                && window.call.effect.includes_script()
                && window.start <= time
        })
    }

    /// The same for a file that has no time of its own, as a deleted one has not. It changed at some
    /// point up to `latest`, when `folder` above it did.
    pub(crate) fn suspect_until(
        &self,
        file: &Path,
        folder: &Path,
        latest: SystemTime,
        since: SystemTime,
    ) -> Suspect {
        let direct = self.suspect(file, latest, since);
        let is_named = self.naming(file).any(|edit| edit.call.id.is_some() && edit.start >= since);
        if is_named || !self.ran_script_between(since, latest) {
            return direct;
        }
        // A script of ours may have done it, and something later have touched the folder again.
        let is_touched_by_us = match direct {
            Suspect::Edit | Suspect::Unclear => return direct,
            Suspect::Command(_) => true,
            Suspect::Conversation(_) | Suspect::AnothersGit => false,
            Suspect::User => match self.editor_in(folder, latest) {
                Some(editor) => editor == self.own,
                None => return direct,
            },
        };
        if !is_touched_by_us {
            // Only a conversation with a plan, which this may be part of, takes it up.
            let has_plan =
                self.scripts_between(since, latest).any(|script| script.call.change.is_some());
            return if has_plan { Suspect::Unclear } else { direct };
        }
        let ran_git =
            |window: &Window| window.call.effect.includes_git() && window.overlaps(since, latest);
        Suspect::Command(if self.own_windows().any(ran_git) {
            Effect::GitAndScript
        } else {
            Effect::Script
        })
    }

    /// The conversation whose edit of a file below `folder` may be what touched that at `time`.
    fn editor_in(&self, folder: &Path, time: SystemTime) -> Option<ShortHash> {
        let prefix = folder.to_string_lossy().into_owned();
        let inside = self.by_file.range(prefix.clone()..);
        for (file, indices) in inside.take_while(|(file, _)| file.starts_with(&prefix)) {
            let mut edits = indices.iter().map(|&index| &self.windows[index]);
            if let Some(edit) = edits.find(|edit| edit.contains(time))
                && files::changed(Path::new(file)).is_none_or(|changed| changed >= time)
            {
                return Some(edit.conversation);
            }
        }
        None
    }

    /// Whether no agent could have written anything that a check reads, from `time` until now.
    pub(crate) fn is_quiet_since(&self, time: SystemTime) -> bool {
        let is_recent = |window: &Window| window.start >= time || window.contains(time);
        let ran_something = self.windows.iter().any(|window| {
            window.call.effect != Effect::Nothing
                && (is_recent(window) || window.call.is_in_background)
        });
        let edited_something = self.by_file.iter().any(|(file, indices)| {
            !layout::is_process_record(&file.replace('\\', "/"))
                && indices.iter().any(|&index| is_recent(&self.windows[index]))
        });
        !self.is_damaged && !ran_something && !edited_something
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::state::activity::{Action, Row, Rows};

    fn at(second: u64) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_secs(second)
    }

    fn begin(id: &str, effect: Effect) -> Action {
        Action::Begin(Call { id: Some(ShortHash::of(id)), effect, ..Call::default() })
    }

    fn end(id: &str) -> Action {
        Action::End { id: ShortHash::of(id), is_in_background: false }
    }

    /// Who is suspected at each of these seconds, as conversation `a` sees it.
    fn suspects<const N: usize>(
        rows: Vec<(u64, &str, Action)>,
        unfinished: Unfinished,
        seconds: [u64; N],
    ) -> [Suspect; N] {
        let row = |(second, name, action): (u64, &str, Action)| Row {
            time: at(second),
            conversation: ShortHash::of(name),
            subagent: None,
            action,
        };
        // A checkpoint before each row must make no difference to the times after it.
        let timeline = |windows| {
            Timeline::new(windows, ShortHash::of("a"), ShortHash::of("/"), unfinished, at(100))
        };
        let (mut whole, mut resumed) = (Windows::default(), Windows::default());
        for row in rows.into_iter().map(row) {
            resumed = resumed.checkpoint(row.time.min(at(seconds[N - 1])));
            for windows in [&mut whole, &mut resumed] {
                windows.replay(Rows { list: vec![row.clone()], ..Rows::default() });
            }
        }
        let last = |windows| timeline(windows).suspect(Path::new("/f"), at(seconds[N - 1]), at(0));
        assert_eq!(last(resumed), last(whole.clone()));
        let timeline = timeline(whole);
        seconds.map(|second| timeline.suspect(Path::new("/f"), at(second), at(0)))
    }

    const SCRIPT: Suspect = Suspect::Command(Effect::Script);

    #[test]
    fn a_window_ends_at_its_own_hook_or_else_at_the_next() {
        let rows = vec![
            (10, "a", begin("1", Effect::Script)),
            (20, "a", begin("2", Effect::Nothing)),
            (30, "a", begin("3", Effect::Script)),
            (40, "a", begin("4", Effect::Nothing)),
            (50, "a", end("3")),
        ];
        let found = suspects(rows, Unfinished::RanUntilNow, [9, 10, 20, 45, 50]);
        assert_eq!(found, [Suspect::User, SCRIPT, Suspect::User, SCRIPT, Suspect::User]);
    }

    #[test]
    fn an_interrupted_command_leaves_it_unclear() {
        let rows = || vec![(10, "a", begin("1", Effect::Script))];
        assert_eq!(suspects(rows(), Unfinished::RanUntilNow, [99]), [SCRIPT]);
        assert_eq!(suspects(rows(), Unfinished::Interrupted, [99]), [Suspect::Unclear]);
    }

    #[test]
    fn the_latest_call_wins_unless_it_never_ended() {
        let other = Suspect::Conversation(ShortHash::of("b"));
        let rows = vec![
            (10, "a", begin("1", Effect::Script)),
            (20, "b", begin("2", Effect::Script)),
            (30, "b", end("2")),
            (40, "b", begin("3", Effect::Script)),
            (50, "a", end("1")),
        ];
        assert_eq!(
            suspects(rows, Unfinished::RanUntilNow, [15, 25, 45, 55]),
            [SCRIPT, other, SCRIPT, other]
        );
    }
}
