//! The old and new text of a changed file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::Result;
use crate::git::{Blobs, Fetch, Repository};
use crate::model::commit::Commit;
use crate::model::file_change::FileChange;
use crate::project::Project;
use crate::state::contents::Contents;
use crate::util::content::{Bytes, Content};
use crate::util::digest::ShortHash;
use crate::util::lines;
use crate::util::paths::RelPath;

/// Reads any version of a project's files. It starts at most one git process for each repository.
#[derive(Debug)]
pub(crate) struct Versions {
    root: PathBuf,
    /// Where the present files lie, which for a branch may be a temporary checkout.
    files: PathBuf,
    copies: Contents,
    fetch: Fetch,
    /// By the top of their work tree.
    readers: BTreeMap<PathBuf, Blobs>,
}

impl Versions {
    pub(crate) fn new(project: &Project, fetch: Fetch) -> Self {
        let copies = Contents::new(&project.shared_store());
        Self {
            root: project.root.clone(),
            files: project.root.clone(),
            copies,
            fetch,
            readers: BTreeMap::new(),
        }
    }

    pub(crate) fn with_files_in(self, folder: &Path) -> Self {
        Self { files: folder.to_owned(), ..self }
    }

    pub(crate) fn current(&self, path: &RelPath) -> Content {
        Content::read(&self.files.join(path))
    }

    /// A version that a snapshot has kept.
    pub(crate) fn kept(&self, hash: ShortHash) -> Content {
        self.copies.read(hash).into()
    }

    /// The version in a commit of the repository that holds the file.
    pub(crate) fn committed(&mut self, commit: &Commit, path: &RelPath) -> Result<Content> {
        Ok(self.in_revision(commit.as_str(), path)?.into())
    }

    pub(crate) fn at_head(&mut self, path: &RelPath) -> Result<Content> {
        Ok(self.in_revision("HEAD", path)?.into())
    }

    fn in_revision(&mut self, revision: &str, path: &RelPath) -> Result<Bytes> {
        let file = self.root.join(path);
        let top = Repository::find(file.parent().unwrap_or(&file))?.top;
        let within = RelPath::within(&top, &file).unwrap_or_default();
        let reader = self.readers.entry(top).or_insert_with_key(|top| Blobs::new(top, self.fetch));
        reader.read(revision, &within)
    }

    /// The file as the work found it.
    pub(crate) fn base(&mut self, path: &RelPath, change: &FileChange) -> Result<Content> {
        Ok(self.base_bytes(path, change)?.into())
    }

    pub(crate) fn base_bytes(&mut self, path: &RelPath, change: &FileChange) -> Result<Bytes> {
        match (change.dirty_before, &change.base) {
            (Some(hash), _) => Ok(self.copies.read(hash)),
            (None, Some(commit)) if !change.is_untracked => self.in_revision(commit.as_str(), path),
            (None, _) => Ok(Bytes::Absent),
        }
    }

    /// The lines of the file that are not the work's: the old ones, and those that others have added
    /// since. `None` if they cannot be told.
    pub(crate) fn foreign_lines(
        &mut self,
        path: &RelPath,
        change: &FileChange,
    ) -> Result<Option<String>> {
        let Some(mut text) = self.base(path, change)?.lines().map(str::to_owned) else {
            return Ok(None);
        };
        for &(before, after) in &change.foreign_edits {
            let (before, after) = (self.kept(before), self.kept(after));
            let (Some(before), Some(after)) = (before.lines(), after.lines()) else {
                return Ok(None);
            };
            for line in lines::added(before, after) {
                text.extend(["\n", line]);
            }
        }
        Ok(Some(text))
    }

    /// Whether all that the work did to the file was to format it. In doubt, it was not.
    pub(crate) fn is_formatting(&mut self, path: &RelPath, change: &FileChange) -> bool {
        let now = self.current(path);
        if !matches!(now, Content::Text(_)) {
            return false;
        }
        let mut start = self.base(path, change).unwrap_or(Content::Opaque);
        for &(before, after) in &change.foreign_edits {
            if !start.means_the_same(&self.kept(before), path.as_str()) {
                return false;
            }
            start = self.kept(after);
        }
        start.means_the_same(&now, path.as_str())
    }
}
