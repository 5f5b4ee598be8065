//! When a file changed, and so who was at work. Deleted and moved files have no time of their own.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::SystemTime;

use super::attribution::{File, Settling};
use super::authorship::GitFacts;
use super::snapshot::is_submodule;
use super::timeline::Suspect;
use crate::git::Repository;
use crate::model::tool::Effect;
use crate::util::files;
use crate::util::paths::RelPath;

impl Settling<'_> {
    /// Who was at work when the file changed, and when that was. `None` if it has not been touched at
    /// all, and only shows up because git has other ignore rules or another `HEAD`.
    pub(super) fn suspect(
        &self,
        file: &File<'_>,
        facts: GitFacts,
    ) -> (Option<Suspect>, SystemTime) {
        let (timeline, since) = (self.observer.timeline, self.since);
        let place = self.root().join(file.path);
        let mut own_time = files::changed(&place);
        // A submodule changes when its `HEAD` does.
        if is_submodule(self.root(), file.path)
            && let Ok(inner) = Repository::find(&place)
        {
            let changed = |name| files::changed(&inner.git_dir.join(name));
            own_time = ["HEAD", "logs/HEAD", "reftable"].into_iter().filter_map(changed).max();
        }
        let Some(time) = own_time else {
            let folder = place.ancestors().find(|above| above.exists()).unwrap_or(&place);
            let latest = files::changed(folder).unwrap_or(since);
            let mut suspect = timeline.suspect(&place, latest, since);
            // Another conversation's script has touched the folder, and by nothing but a deletion.
            let is_plain =
                matches!(suspect, Suspect::Conversation(_)) && !self.has_new_file(folder, latest);
            if !is_plain {
                suspect = timeline.suspect_until(&place, folder, latest, since);
            }
            return ((suspect != Suspect::User || latest >= since).then_some(suspect), latest);
        };
        let suspect = if file.moves.history.put_aside.contains(file.name) {
            timeline.last_writer(&place, time, since)
        } else {
            timeline.suspect(&place, time, since)
        };
        if time >= since || suspect == Suspect::Edit {
            return (Some(suspect), time);
        }
        // If the clock was set back, the command's window is earlier than the snapshot too.
        if timeline.runs_backwards(since) && suspect != Suspect::User {
            return (Some(suspect), time);
        }
        let is_new_path =
            file.moves.is_known && (self.now.is_untracked(file.path) || facts.was_committed);
        if let Some(moved) = self.folder_moved(file.path, is_new_path) {
            return (
                Some(timeline.suspect_until(
                    &place,
                    place.parent().unwrap_or(&place),
                    moved,
                    since,
                )),
                moved,
            );
        }
        let may_keep_its_time = !files::HAS_CHANGE_TIME && file.moves.is_known;
        if may_keep_its_time && timeline.ran_since(since, Effect::includes_script) {
            return (Some(Suspect::Unclear), time);
        }
        (None, time)
    }

    /// Whether a file that is new since the last snapshot may have been made in `folder` at `time`.
    fn has_new_file(&self, folder: &Path, time: SystemTime) -> bool {
        let latest_by_folder = self.new_files.get_or_init(|| {
            let mut latest = BTreeMap::new();
            for path in self
                .now
                .dirty()
                .filter(|path| self.now.is_untracked(path) && !self.before.is_dirty(path))
            {
                let place = self.root().join(path);
                let entry = latest.entry(place.parent().unwrap_or(&place).to_owned()).or_default();
                *entry = files::changed(&place).max(*entry);
            }
            latest
        });
        latest_by_folder.get(folder).is_some_and(|&latest| latest >= Some(time))
    }

    /// When a folder above the file was moved into place, which leaves the file's own time as it was.
    /// A rename sets only a folder's change time. For a path that is known to be new, any change counts.
    fn folder_moved(&self, path: &RelPath, is_new_path: bool) -> Option<SystemTime> {
        let moved = |folder: RelPath| {
            let metadata = self.root().join(folder).symlink_metadata().ok()?;
            let changed = files::change_time(&metadata);
            let was_renamed = metadata.modified().is_ok_and(|modified| modified != changed);
            (changed >= self.since && (is_new_path || was_renamed)).then_some(changed)
        };
        path.descent().filter(|folder| !folder.is_root() && folder != path).filter_map(moved).max()
    }
}
