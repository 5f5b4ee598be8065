//! What a file in a work tree holds: as text, and as a hash.

use std::fs::Metadata;
use std::path::Path;
use std::time::SystemTime;

use super::digest::ShortHash;
use super::{files, lexer, text};

/// A larger file is known by its size and time, and is not scanned.
pub(crate) const SIZE_LIMIT: u64 = 8 << 20;

/// One version of a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Content {
    /// There is no such file.
    Absent,
    Text(String),
    /// It is binary, too large or a link; or its text was not kept.
    Opaque,
}

/// One version of a file, exactly as it is stored.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Bytes {
    Absent,
    Known(Vec<u8>),
    /// It is too large, or no plain file; or it was not kept.
    Unknown,
}

impl Bytes {
    /// Never follows a link.
    pub(crate) fn read(path: &Path) -> Self {
        match path.symlink_metadata() {
            Err(_) => Self::Absent,
            Ok(metadata) if metadata.is_file() => {
                files::read(path, SIZE_LIMIT).ok().flatten().map_or(Self::Unknown, Self::Known)
            }
            Ok(_) => Self::Unknown,
        }
    }
}

impl From<Bytes> for Content {
    fn from(bytes: Bytes) -> Self {
        match bytes {
            Bytes::Absent => Self::Absent,
            Bytes::Known(bytes) => Self::from_bytes(bytes),
            Bytes::Unknown => Self::Opaque,
        }
    }
}

impl Content {
    /// Never follows a link.
    pub(crate) fn read(path: &Path) -> Self {
        Bytes::read(path).into()
    }

    pub(crate) fn from_bytes(bytes: impl AsRef<[u8]>) -> Self {
        text::decode_unless_binary(bytes.as_ref()).map_or(Self::Opaque, Self::Text)
    }

    /// A file that is not there has no lines.
    pub(crate) fn lines(&self) -> Option<&str> {
        match self {
            Self::Absent => Some(""),
            Self::Text(text) => Some(text),
            Self::Opaque => None,
        }
    }

    /// Whether both are texts of the file at `path` that differ at most in formatting.
    pub(crate) fn means_the_same(&self, other: &Self, path: &str) -> bool {
        match (self, other) {
            (Self::Text(a), Self::Text(b)) => {
                a == b || lexer::fingerprint(path, a) == lexer::fingerprint(path, b)
            }
            _ => false,
        }
    }
}

/// The hash that stands for a file that is not there.
pub(crate) fn absent() -> ShortHash {
    ShortHash::of("\0absent")
}

/// A link's target, or the bytes of a file of at most `limit`.
pub(crate) fn bytes(path: &Path, metadata: &Metadata, limit: u64) -> Option<Vec<u8>> {
    if metadata.is_symlink() {
        return Some(std::fs::read_link(path).ok()?.into_os_string().into_encoded_bytes());
    }
    files::read(path, limit).ok().flatten()
}

/// What stands in for the hash of a file that is not read.
pub(crate) fn size_and_time(metadata: &Metadata) -> ShortHash {
    let written = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
    ShortHash::of(format!("{} {}", metadata.len(), nanoseconds(written)))
}

pub(crate) fn nanoseconds(time: SystemTime) -> u128 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos()
}

/// A hash of the file that formatting does not change.
pub(crate) fn meaning(path: &Path) -> ShortHash {
    let Ok(metadata) = path.symlink_metadata() else { return absent() };
    let Some(bytes) = bytes(path, &metadata, SIZE_LIMIT) else { return size_and_time(&metadata) };
    match text::decode_unless_binary(&bytes) {
        Some(text) => lexer::fingerprint(&path.to_string_lossy(), &text),
        None => ShortHash::of(bytes),
    }
}
