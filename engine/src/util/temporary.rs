//! Temporary folders that do not stay for ever, even if Paqad is killed.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::{files, paths};

const PREFIX: &str = "paqad-scratch-";
/// Locked for as long as its folder is in use.
const LOCK: &str = "in-use";

/// An empty folder that only the user can read. It is removed when this is dropped.
#[derive(Debug)]
pub struct TemporaryFolder {
    path: PathBuf,
    _lock: File,
    _outer: TempDir,
}

impl TemporaryFolder {
    /// Makes one in the system's temporary folder. Its name is unique, and has no link in it.
    pub fn new() -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let outer = builder.prefix(PREFIX).tempdir()?;
        // The lock gets its name only once it is held, so no sweep can come between.
        let lock = File::create(outer.path().join("new"))?;
        lock.lock()?;
        fs_err::rename(outer.path().join("new"), outer.path().join(LOCK))?;
        let path = paths::real(outer.path()).join(outer.path().file_name().unwrap_or_default());
        fs_err::create_dir(&path)?;
        Ok(Self { path, _lock: lock, _outer: outer })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

/// Removes the folders that killed runs have left.
pub(crate) fn sweep() {
    let temporary = std::env::temp_dir();
    for name in files::names(&temporary).unwrap_or_default() {
        let folder = temporary.join(&name);
        let is_abandoned = || {
            let lock = folder.join(LOCK);
            lock.is_file() && File::open(lock).is_ok_and(|lock| lock.try_lock().is_ok())
        };
        if name.starts_with(PREFIX) && is_abandoned() {
            _ = std::fs::remove_dir_all(folder);
        }
    }
}
