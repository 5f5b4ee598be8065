//! Copies of files that are not committed, named by their hash.
//!
//! They tell what a file held when the work began. They are kept here because git's object store is
//! the user's, and because adding to it would run their filters.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::time::Duration;

use super::Store;
use crate::Result;
use crate::util::content::{self, Bytes};
use crate::util::digest::ShortHash;
use crate::util::files;

/// A larger file is not kept.
const FILE_LIMIT: usize = 1 << 20;
/// Past either of these, the oldest copies are removed.
const TOTAL_LIMIT: u64 = 256 << 20;
const AGE_LIMIT: Duration = Duration::from_hours(30 * 24);

#[derive(Debug, Clone)]
pub(crate) struct Contents {
    folder: PathBuf,
}

impl Contents {
    pub(crate) fn new(store: &Store) -> Self {
        Self { folder: store.folder().join("contents") }
    }

    /// Keeps a text, and says whether it was new. Without a copy Paqad only judges more strictly, so a
    /// failure is no error.
    pub(crate) fn keep(&self, hash: ShortHash, bytes: &[u8]) -> bool {
        if bytes.len() > FILE_LIMIT || bytes.contains(&0) {
            return false;
        }
        let create = || std::fs::File::create_new(self.folder.join(hash.to_string()));
        let file = match create() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                self.make_folder().and_then(|()| create())
            }
            other => other,
        };
        file.and_then(|mut file| file.write_all(bytes)).is_ok()
    }

    /// An untracked file may hold a secret, so only the user can read the copies.
    fn make_folder(&self) -> std::io::Result<()> {
        let mut builder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.folder)
    }

    pub(crate) fn read(&self, hash: ShortHash) -> Bytes {
        if hash == content::absent() {
            return Bytes::Absent;
        }
        let path = self.folder.join(hash.to_string());
        match std::fs::read(&path) {
            Ok(bytes) if ShortHash::of(&bytes) == hash => Bytes::Known(bytes),
            Ok(_) => {
                // A kill or a full disk cut it short. Once it is gone, it can be kept anew.
                _ = std::fs::remove_file(path);
                Bytes::Unknown
            }
            Err(_) => Bytes::Unknown,
        }
    }

    /// Removes the oldest copies, and says whether there were any to remove.
    pub(crate) fn prune(&self) -> Result<bool> {
        let mut copies = Vec::new();
        for name in files::names(&self.folder)? {
            let path = self.folder.join(name);
            if let Ok(metadata) = path.metadata() {
                let age = metadata.modified()?.elapsed().unwrap_or_default();
                copies.push((age, metadata.len(), path));
            }
        }
        copies.sort_unstable();
        let (mut total, mut has_removed) = (0, false);
        for (age, size, path) in copies {
            total += size;
            if total > TOTAL_LIMIT || age > AGE_LIMIT {
                files::optional(fs_err::remove_file(path))?;
                has_removed = true;
            }
        }
        Ok(has_removed)
    }
}
