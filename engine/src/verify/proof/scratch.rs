//! The scratch copy of the work tree, which is turned into one version after another.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use super::roles::{self, Role};
use super::selection::Selection;
use super::work::{Version, Work};
use crate::Result;
use crate::git::checkout;
use crate::project::Project;
use crate::util::copy::{Copier, Links};
use crate::util::digest::ShortHash;
use crate::util::files;
use crate::util::paths::{self, RelPath};
use crate::util::temporary::{self, TemporaryFolder};

#[derive(Debug)]
pub(super) struct Scratch {
    copy: TemporaryFolder,
    /// The project's root in the copy.
    root: PathBuf,
    /// The project's test files, and those of them that lie in `shelf` for now.
    tests: Vec<RelPath>,
    shelved: BTreeSet<RelPath>,
    shelf: TemporaryFolder,
}

impl Scratch {
    pub(super) fn make(project: &Project, links: Links) -> Result<Self> {
        temporary::sweep();
        let (repository, prefix) = (&project.repository, project.prefix());
        let copy = TemporaryFolder::new()?;
        let copied = Copier::new(&repository.top, copy.path(), links)
            .copy_all(&checkout::ignored_paths(repository)?)?;
        checkout::add_repository(copy.path(), repository)?;
        let in_project = copied.iter().filter_map(|path| path.below(&prefix));
        Ok(Self {
            root: copy.path().join(&prefix),
            tests: in_project.filter(|path| roles::of(path) == Role::Test).collect(),
            shelved: BTreeSet::new(),
            shelf: TemporaryFolder::new()?,
            copy,
        })
    }

    /// The top of its work tree.
    pub(super) fn top(&self) -> &Path {
        self.copy.path()
    }

    /// Gives it this version's files, less the test files that the selection can spare. Says whether
    /// there were any such.
    pub(super) fn prepare(
        &mut self,
        work: &Work,
        version: Version,
        selection: &Selection,
    ) -> io::Result<bool> {
        for path in std::mem::take(&mut self.shelved) {
            let place = self.place(&path)?;
            fs_err::create_dir_all(place.with_file_name(""))?;
            fs_err::rename(self.on_shelf(&path), place)?;
        }
        for file in &work.files {
            self.write(&file.path, file.content(version).as_deref())?;
        }
        for path in selection.spare(&self.root, &self.tests) {
            if files::optional(std::fs::rename(self.place(&path)?, self.on_shelf(&path)))?.is_some()
            {
                self.shelved.insert(path);
            }
        }
        Ok(!self.shelved.is_empty())
    }

    fn on_shelf(&self, path: &RelPath) -> PathBuf {
        self.shelf.path().join(ShortHash::of(path.as_str()).to_string())
    }

    /// A check has run here, and may have left a link for Paqad to write through.
    fn place(&self, path: &RelPath) -> io::Result<PathBuf> {
        let place = self.root.join(path);
        if place.parent().is_some_and(|folder| paths::is_direct(self.top(), folder)) {
            return Ok(place);
        }
        Err(io::Error::other(format!("{path} lies behind a link")))
    }

    /// The file gets the present time even if its content is the same, so that it is built again.
    fn write(&self, path: &RelPath, content: Option<&[u8]>) -> io::Result<()> {
        let place = self.place(path)?;
        let before = place.symlink_metadata().ok().filter(std::fs::Metadata::is_file);
        files::optional(fs_err::remove_file(&place))?;
        let Some(content) = content else {
            // Python would import an empty folder.
            for folder in place.ancestors().skip(1).take_while(|folder| *folder != self.root) {
                _ = std::fs::remove_dir(folder);
            }
            return Ok(());
        };
        fs_err::create_dir_all(place.with_file_name(""))?;
        fs_err::write(&place, content)?;
        match before {
            Some(before) => fs_err::set_permissions(place, before.permissions()),
            #[cfg(unix)]
            None if content.starts_with(b"#!") => {
                fs_err::set_permissions(place, std::os::unix::fs::PermissionsExt::from_mode(0o755))
            }
            None => Ok(()),
        }
    }
}
