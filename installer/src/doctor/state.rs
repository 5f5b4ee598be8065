//! Checks of the state that hooks have written.

use paqad_engine::state::{Store, faults, ledger};
use paqad_engine::util::{files, text};
use serde::de::IgnoredAny;

use crate::diagnosis::Finding;

pub(super) fn health(store: &Store) -> anyhow::Result<Finding> {
    let folder = store.folder().display();
    if !files::is_writable(store.folder()) {
        return Ok(Finding::fail(format!(
            "{folder} cannot be written, so hooks let everything pass; correct its permissions, \
             or move it away"
        )));
    }
    let corrupt = ledger::read::<IgnoredAny>(store)?.filter(Option::is_none).count();
    if corrupt > 0 {
        return Ok(Finding::warn(format!(
            "{corrupt} rows of the ledger in {folder} are corrupt, and `paqad log` skips them"
        )));
    }
    Ok(Finding::pass(folder.to_string()))
}

pub(super) fn faults(stores: &[Store]) -> Finding {
    let mut details = Vec::new();
    for store in stores {
        // `health` reports an unreadable folder.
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
        return Finding::pass("none in the last week");
    }
    Finding::warn(details.join("\n"))
}
