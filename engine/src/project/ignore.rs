//! What git ignores, answered without starting git.

use std::collections::BTreeSet;
use std::path::Path;

use gix_ignore::Search;
use gix_ignore::glob::pattern::Case;

use crate::project::Project;
use crate::util::files;
use crate::util::paths::RelPath;

/// The ignore files that have been needed so far.
///
/// The index is not read, so a tracked file that a pattern matches counts as ignored here. The end
/// of the turn asks git itself, and sees that file.
pub(crate) struct Ignores<'a> {
    project: &'a Project,
    /// The user's own ignore file.
    global: &'a Path,
    search: Search,
    read: BTreeSet<RelPath>,
}

impl<'a> Ignores<'a> {
    pub(crate) fn new(project: &'a Project, global: &'a Path) -> Self {
        Self { project, global, search: Search::default(), read: BTreeSet::new() }
    }

    /// Later files win, so a folder's file must be added after those above it.
    fn add(&mut self, file: &Path, root: Option<&Path>) {
        // Like git, carry on without a file that cannot be read.
        if let Ok(Some(bytes)) = files::read(file, files::TEXT_LIMIT) {
            _ = self.search.add_patterns_buffer(
                &bytes,
                file,
                root,
                gix_ignore::search::Ignore::default(),
            );
        }
    }

    pub(crate) fn covers(&mut self, path: &RelPath) -> bool {
        if self.read.is_empty() {
            self.add(self.global, None);
            self.add(&self.project.repository.common_dir().join("info/exclude"), None);
        }
        let top = &self.project.repository.top;
        let steps: Vec<_> = self.project.prefix().join(path.as_str()).descent().collect();
        steps.iter().zip(steps.iter().skip(1)).any(|(folder, entry)| {
            let file = top.join(folder).join(".gitignore");
            if self.read.insert(folder.clone())
                && file.symlink_metadata().is_ok_and(|file| file.is_file())
            {
                self.add(&file, Some(top));
            }
            let is_folder = Some(entry) != steps.last();
            self.search
                .pattern_matching_relative_path(
                    entry.as_str().into(),
                    Some(is_folder),
                    Case::Sensitive,
                )
                .is_some_and(|found| !found.pattern.is_negative())
        })
    }
}
