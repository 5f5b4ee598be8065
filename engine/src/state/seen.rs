//! Evidence that a host really calls the hooks.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{Document, Store};
use crate::Result;

/// What the last hook call from a host saw.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Seen {
    /// When the host's hook file had last been written.
    wiring: Option<SystemTime>,
    /// The `PAQAD_` variables.
    pub variables: BTreeMap<String, String>,
}

impl Document for Seen {
    const FORMAT: u32 = 1;
}

fn file_name(host: &str) -> String {
    format!("seen-{host}.json")
}

fn written(hook_file: &Path) -> Option<SystemTime> {
    std::fs::metadata(hook_file).ok()?.modified().ok()
}

impl Seen {
    /// Notes a call from `host`.
    pub fn record(
        store: &Store,
        host: &str,
        hook_file: &Path,
        variables: &BTreeMap<String, String>,
    ) -> Result<()> {
        store.update(&file_name(host), |seen| {
            *seen = Self { wiring: written(hook_file), variables: variables.clone() }
        })
    }

    /// The last call from `host`, if one has come since its hook file last changed.
    pub fn since_wired(store: &Store, host: &str, hook_file: &Path) -> Result<Option<Self>> {
        Ok(store
            .read::<Self>(&file_name(host))?
            .filter(|seen| seen.wiring.is_some() && seen.wiring == written(hook_file)))
    }
}
