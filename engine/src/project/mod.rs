//! An onboarded project, and reads that stay inside it.

pub(crate) mod classify;
pub mod config;
pub(crate) mod ignore;
pub(crate) mod policy;
pub mod protection;
pub mod rules;
pub mod settings;

use std::path::{Path, PathBuf};

use crate::git::Repository;
use crate::state::Store;
use crate::util::digest::ShortHash;
pub use crate::util::layout::MARKER;
use crate::util::paths::RelPath;
use crate::util::{files, paths};
use crate::{Problem, Result};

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
            shared.join(format!("projects/{}", ShortHash::of(prefix.as_str())))
        })
    }

    /// The state that all worktrees of the repository share.
    pub(crate) fn shared_store(&self) -> Store {
        Store::at(self.repository.common_dir().join("paqad"))
    }

    /// Whether `other` is this project in another worktree.
    pub(crate) fn is_worktree_of(&self, other: &Self) -> bool {
        self.repository.common_dir() == other.repository.common_dir()
            && self.prefix() == other.prefix()
    }

    /// `path` from the root, if it is in the project.
    pub fn relative(&self, path: &Path) -> Option<RelPath> {
        RelPath::within(&self.root, path)
    }

    /// Where `path` really is. A link that leaves the work tree is an error: hooks are not
    /// sandboxed, and what they read can reach the model.
    pub fn locate(&self, path: impl AsRef<Path>) -> Result<PathBuf> {
        let named: PathBuf = self.root.join(&path).components().collect();
        let real = if paths::is_direct(&self.root, &named) { named } else { paths::real(&named) };
        if real.starts_with(&self.repository.top) {
            return Ok(real);
        }
        let outside = format!("leads out of the repository, to {}", real.display());
        Err(Problem::new(path.as_ref().display(), outside).into())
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
