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
use crate::util::paths::RelPath;
use crate::util::{files, paths};
use crate::{Problem, Result};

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
            shared.join(format!("projects/{}", ShortHash::of(prefix.as_str())))
        })
    }

    /// `path` from the root, if it is in the project.
    pub fn relative(&self, path: &Path) -> Option<RelPath> {
        RelPath::within(&self.root, path)
    }

    /// Whether the absolute `path` lies below the root, with no link or `..` on the way.
    fn is_direct(&self, path: &Path) -> bool {
        let Ok(below) = path.strip_prefix(&self.root) else { return false };
        let mut walked = self.root.clone();
        // Below a folder that is not there, there are no links either.
        let mut kinds = below.iter().map_while(|part| {
            walked.push(part);
            walked.symlink_metadata().ok()
        });
        below.iter().all(|part| part != "..") && !kinds.any(|kind| kind.is_symlink())
    }

    /// [`paths::real`], but quicker within the project.
    pub(crate) fn follow(&self, path: &Path) -> PathBuf {
        // On other systems, only the disk knows a name's true letter case.
        let is_real = cfg!(target_os = "linux") && self.is_direct(path);
        if is_real { path.components().collect() } else { paths::real(path) }
    }

    /// Where `path` really is. A link that leaves the work tree is an error: hooks are not
    /// sandboxed, and what they read can reach the model.
    pub fn locate(&self, path: impl AsRef<Path>) -> Result<PathBuf> {
        let named: PathBuf = self.root.join(&path).components().collect();
        let real = if self.is_direct(&named) { named } else { paths::real(&named) };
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
