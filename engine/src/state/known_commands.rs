//! The checks and rule programs as they were at the last prompt, so that the user hears of a change.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Document, Store};
use crate::Result;

const FILE: &str = "commands.json";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct KnownCommands {
    /// `None` before the first prompt.
    lines: Option<BTreeSet<String>>,
}

impl Document for KnownCommands {
    const FORMAT: u32 = 1;
}

impl KnownCommands {
    /// Stores these command lines, and gives the earlier ones.
    pub(crate) fn replace(
        store: &Store,
        lines: &BTreeSet<String>,
    ) -> Result<Option<BTreeSet<String>>> {
        store.update(FILE, |known: &mut Self| known.lines.replace(lines.clone()))
    }
}
