//! Work that needs the checks but no stages: resolving a merge conflict, and moving a submodule.

use super::attribution::{File, Moves, Settling};
use super::authorship::GitFacts;
use super::snapshot::is_submodule;
use crate::git;
use crate::util::content::Content;
use crate::util::lines;
use crate::util::paths::RelPath;

impl Settling<'_> {
    /// What git brings is nobody's, apart from conflict markers and a submodule at another commit.
    pub(super) fn is_gits_chore(&self, file: &File<'_>, facts: GitFacts) -> bool {
        if !facts.is_dirty && !facts.was_committed {
            return false;
        }
        is_submodule(self.root(), file.path) || has_conflict(&self.versions.current(file.path))
    }

    pub(super) fn is_chore(&self, file: &File<'_>) -> bool {
        let (path, Moves { repository, history, .. }) = (file.path, file.moves);
        let from_top =
            || RelPath::within(&repository.top, &self.root().join(path)).unwrap_or_default();
        is_submodule(self.root(), path)
            || self.observer.resolving.contains(path)
            || self.before.unmerged.contains(path)
            || self.now.unmerged.contains(path)
            || repository.lists_conflict(&from_top())
            || self
                .before
                .content(path)
                .is_some_and(|before| has_conflict(&self.versions.kept(before)))
            || (history.resolved.contains(file.name)
                && !self.named.contains(path)
                && self.is_in_both_sides(file))
    }

    /// A file that neither side of a merge had is new work, though it is in the merge's commit.
    fn is_in_both_sides(&self, file: &File<'_>) -> bool {
        let Some(head) = &file.moves.before.head else { return false };
        let name = format!("{}:./{}", head.as_str(), file.name);
        git::resolve(&self.root().join(self.now.repository_of(file.path)), &name).is_some()
    }
}

fn has_conflict(content: &Content) -> bool {
    content.lines().is_some_and(|text| !lines::conflict_starts(text).is_empty())
}
