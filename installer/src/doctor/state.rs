//! Checks of what the hooks have left behind.

use paqad_engine::state::{Store, faults, ledger};
use paqad_engine::util::{files, text};
use serde::de::IgnoredAny;

use super::Finding;
use super::Status::{self, Fail, Pass, Warn};

pub(super) fn health(store: &Store) -> Finding {
    let folder = store.folder().display();
    if !files::is_writable(store.folder()) {
        return Ok((
            Fail,
            format!(
                "{folder} cannot be written, so hooks let everything pass; correct its \
                 permissions, or move it away"
            ),
        ));
    }
    Ok(match ledger::read::<IgnoredAny>(store)?.filter(Option::is_none).count() {
        0 => (Pass, folder.to_string()),
        damaged => (
            Warn,
            format!(
                "{damaged} rows of the ledger in {folder} are corrupt, and `paqad log` skips them"
            ),
        ),
    })
}

pub(super) fn faults(stores: &[Store]) -> (Status, String) {
    let mut details = Vec::new();
    for store in stores {
        // An unreadable folder is the state check's to report.
        let mut recent = faults::read(store).unwrap_or_default();
        recent.retain(faults::Fault::is_recent);
        if !recent.is_empty() {
            let latest = recent
                .iter()
                .rev()
                .take(5)
                .map(|fault| format!("{:.0} {}", fault.time, fault.message));
            let (count, log) = (recent.len(), faults::path(store));
            details.push(format!(
                "{count} in the last week let work go on unchecked. Once they are dealt with, delete {}\n{}",
                log.display(),
                text::join(latest, "\n")
            ));
        }
    }
    if details.is_empty() {
        (Pass, "none in the last week".to_owned())
    } else {
        (Warn, details.join("\n"))
    }
}
