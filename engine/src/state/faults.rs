//! The fault log: each time a hook could not do its job, and let the work go on.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Store;
use crate::Result;
use crate::util::text;

const FILE: &str = "faults.jsonl";
/// A fault that recurs on every call must not fill the disk, so the log starts afresh past this.
const SIZE_LIMIT: u64 = 1 << 20;

/// One fault.
#[derive(Debug, Serialize, Deserialize)]
pub struct Fault {
    /// When it happened.
    pub time: Timestamp,
    /// What happened.
    pub message: String,
}

impl Fault {
    /// Whether it happened within the last week.
    pub fn is_recent(&self) -> bool {
        Timestamp::now().as_second() - self.time.as_second() < 7 * 24 * 60 * 60
    }
}

/// Adds a fault to the log.
pub fn record(store: &Store, message: &str) -> Result<()> {
    log::debug!("fault: {message}");
    if store.size(FILE) > SIZE_LIMIT {
        fs_err::rename(store.folder().join(FILE), store.folder().join("faults.old.jsonl"))?;
    }
    store.append(FILE, [Fault { time: Timestamp::now(), message: text::one_line(message, 1000) }])
}

/// The log's faults, oldest first.
pub fn read(store: &Store) -> Result<Vec<Fault>> {
    Ok(store.rows(FILE, 0)?.flatten().collect())
}

/// Where the log is.
pub fn path(store: &Store) -> std::path::PathBuf {
    store.folder().join(FILE)
}

/// The value of a step that the hook can do without. If it failed, that is logged.
pub(crate) fn or_log<T: Default>(store: &Store, result: Result<T>) -> T {
    result.unwrap_or_else(|error| {
        // If the log cannot be written either, the hook's own save fails next and reports that.
        _ = record(store, &error.to_string());
        T::default()
    })
}
