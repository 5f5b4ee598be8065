//! A file lock between processes. The system releases it when its holder dies.

use std::fs::TryLockError;
use std::io;
use std::path::Path;

/// Held until it is dropped.
#[derive(Debug)]
pub(crate) struct Lock(fs_err::File);

impl Lock {
    fn open(path: &Path) -> io::Result<Self> {
        fs_err::create_dir_all(path.parent().unwrap_or(path))?;
        fs_err::OpenOptions::new().create(true).write(true).open(path).map(Self)
    }

    /// Blocks until the lock is free.
    pub(crate) fn wait(path: &Path) -> io::Result<Self> {
        let lock = Self::open(path)?;
        lock.0.lock()?;
        Ok(lock)
    }

    /// `None` if another process has it.
    pub(crate) fn try_take(path: &Path) -> io::Result<Option<Self>> {
        let lock = Self::open(path)?;
        match lock.0.file().try_lock() {
            Ok(()) => Ok(Some(lock)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}
