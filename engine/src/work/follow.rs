//! Follows an agent's work through what others do to the same file.

use super::diff::Versions;
use super::snapshot::Snapshot;
use crate::change::ChangedFiles;
use crate::git::diff;
use crate::model::file_change::FileChange;
use crate::project::Project;
use crate::util::content::{self, Content};
use crate::util::digest::ShortHash;
use crate::util::paths::RelPath;
use crate::util::{lexer, lines};

/// Past this many, the lines of the later edits count as the agent's.
const MAX_FOREIGN_EDITS: usize = 20;

/// Who has changed a file that holds the agent's work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mover {
    Git,
    Person,
}

/// Whether the file, whose content is now `content`, has the work in it. `None` if the texts cannot tell.
///
/// This goes by content alone, so it holds after a stash, a rebase, a squash or a cherry-pick, by git
/// or by any other tool.
pub(crate) fn is_present(
    versions: &mut Versions,
    path: &RelPath,
    change: &FileChange,
    content: ShortHash,
) -> Option<bool> {
    if content == change.content {
        return Some(true);
    } else if [content, change.content].contains(&content::absent())
        || Some(content) == change.dirty_before
    {
        return Some(false);
    }
    let (base, now) = (versions.base(path, change).ok()?, versions.current(path));
    if base == now && base != Content::Opaque {
        return Some(false);
    }
    lines::contains_edit(
        now.lines()?,
        base.lines()?,
        versions.kept(change.last_own_content()).lines()?,
    )
}

/// Whether the file as it is now lacks any line that the work added.
pub(super) fn lacks_lines(versions: &mut Versions, path: &RelPath, change: &FileChange) -> bool {
    let Ok(Some(foreign)) = versions.foreign_lines(path, change) else { return false };
    let (now, own) = (versions.current(path), versions.kept(change.last_own_content()));
    let (Some(now), Some(own)) = (now.lines(), own.lines()) else { return false };
    !lines::added(&format!("{foreign}\n{now}"), own).is_empty()
}

/// Takes in that `mover` has given the file this content, and says whether the work is still in it. In
/// doubt it is, so that it gets verified.
pub(crate) fn follow(
    versions: &mut Versions,
    path: &RelPath,
    change: &mut FileChange,
    content: ShortHash,
    mover: Mover,
) -> bool {
    if content == change.content {
        return true;
    } else if is_present(versions, path, change, content) == Some(false) {
        return false;
    }
    if mover == Mover::Person {
        change.meaning_before_merge = None;
    } else if let (None, Content::Text(text)) =
        (change.meaning_before_merge, versions.kept(change.content))
    {
        change.meaning_before_merge = Some(lexer::fingerprint(path.as_str(), &text));
    }
    if change.foreign_edits.len() < MAX_FOREIGN_EDITS {
        change.foreign_edits.push((change.content, content));
    }
    change.content = content;
    true
}

/// Whether all of a change's work has been committed. Work that was undone leaves the tree clean too,
/// but `HEAD` where it was. A file may have been edited anew since its commit.
pub(crate) fn is_committed(project: &Project, files: &ChangedFiles, now: &Snapshot) -> bool {
    let Some(head) = &now.head else { return false };
    let has_work = files.base.is_some() || !files.features.is_empty();
    if !has_work || now.head == files.base {
        return false;
    }
    let dirty: Vec<_> = files.features.iter().filter(|(path, _)| now.is_dirty(path)).collect();
    if dirty.is_empty() {
        return true;
    } else if dirty.iter().any(|(path, change)| now.content(path) == Some(change.content)) {
        return false;
    }
    let committed = diff::between(&project.root, files.base.as_ref(), head).unwrap_or_default();
    dirty.iter().all(|(path, _)| committed.contains_key(path))
}
