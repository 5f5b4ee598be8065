//! An onboarded project, and reads that stay inside it.

use std::path::{Path, PathBuf};

use crate::digest::Tag;
use crate::git::Repository;
use crate::paths::{self, RelPath};
use crate::state::Store;
use crate::{Problem, Result, files};

/// The file that marks a project's root.
pub const MARKER: &str = ".paqad/framework-path.txt";

/// A folder in a git repository that Paqad looks after.
#[derive(Debug, Clone)]
pub struct Project {
    /// The project's root, with links resolved.
    pub root: PathBuf,
    /// The work tree that holds it.
    pub repository: Repository,
}

impl Project {
    /// The nearest onboarded folder at or above `folder`, whose links must be resolved.
    pub fn find(folder: &Path) -> Result<Option<Self>> {
        Self::root_above(folder).map(Self::at).transpose()
    }

    pub(crate) fn root_above(path: &Path) -> Option<&Path> {
        path.ancestors().find(|above| above.join(MARKER).exists())
    }

    /// The project whose root is `root`, onboarded or not.
    pub fn at(root: &Path) -> Result<Self> {
        Ok(Self { root: root.to_owned(), repository: Repository::find(root)? })
    }

    /// Where the project lies in its work tree.
    pub fn prefix(&self) -> RelPath {
        RelPath::within(&self.repository.top, &self.root).unwrap_or_default()
    }

    /// The project's state. Projects below a repository's root each have their own.
    pub fn store(&self) -> Store {
        let shared = self.repository.git_dir.join("paqad");
        let prefix = self.prefix();
        Store::at(if prefix.is_root() {
            shared
        } else {
            shared.join(format!("projects/{}", Tag::of(prefix.as_str())))
        })
    }

    /// `path` from the root, if it is in the project.
    pub fn relative(&self, path: &Path) -> Option<RelPath> {
        RelPath::within(&self.root, path)
    }

    /// Where `path` really is. A link that leaves the work tree is an error: hooks are not
    /// sandboxed, and what they read can reach the model.
    pub fn locate(&self, path: impl AsRef<Path>) -> Result<PathBuf> {
        let path = path.as_ref();
        let (mut walked, mut exists) = (self.root.clone(), true);
        for part in path {
            walked.push(part);
            // Below a folder that is not there, there are no links either.
            let kind = exists.then(|| walked.symlink_metadata().ok()).flatten();
            exists = kind.is_some();
            if part == ".." || path.has_root() || kind.is_some_and(|kind| kind.is_symlink()) {
                let real = paths::real(&self.root.join(path));
                let outside = || {
                    Problem::new(
                        path.display(),
                        format_args!("leads out of the repository, to {}", real.display()),
                    )
                };
                return if real.starts_with(&self.repository.top) {
                    Ok(real)
                } else {
                    Err(outside().into())
                };
            }
        }
        Ok(walked)
    }

    /// The text of one of the project's files.
    pub fn read_text(&self, path: impl AsRef<Path>) -> Result<Option<String>> {
        files::read_text(&self.locate(path)?)
    }

    /// The names in one of the project's folders, sorted.
    pub fn names(&self, folder: impl AsRef<Path>) -> Result<Vec<String>> {
        files::names(&self.locate(folder)?)
    }
}
