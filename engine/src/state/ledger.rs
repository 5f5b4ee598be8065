//! The ledger: what was recorded, by whom and when. Rows are only ever added.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Store;
use crate::Result;
use crate::change::ChangeId;
use crate::gates::edit::Gate;
use crate::model::directive::Directive;
use crate::model::event::Caller;
use crate::model::stage::{Edge, Stage};
use crate::util::digest::Digest;
use crate::util::text;
use crate::verify::Outcome;

const FILE: &str = "ledger.jsonl";

/// One row.
#[derive(Debug, Serialize, Deserialize)]
pub struct Row {
    time: Timestamp,
    #[serde(flatten)]
    entry: Entry,
    change: Option<ChangeId>,
    host: String,
    session: String,
    helper: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub(crate) enum Entry {
    /// The hash is that of the stage's artifact, or of the content that the stage is about.
    Stage {
        stage: Stage,
        sha256: Digest,
    },
    Marker {
        stage: Stage,
        edge: Edge,
    },
    HelperEnd {
        stage: Option<Stage>,
    },
    Refusal {
        gate: Gate,
    },
    Ticket {
        reference: String,
    },
    Verification {
        outcome: Outcome,
        blocked: bool,
        failures: Vec<String>,
    },
    /// A Codex call that overrode the model settings, with the opt-out.
    CodexOverride {
        selector: String,
    },
    Directive {
        name: Directive,
    },
    ChangeClosed,
    ChangeReopened,
    DisabledSession,
    /// A kind that a newer Paqad wrote.
    #[serde(other)]
    Unknown,
}

pub(crate) fn record(
    store: &Store,
    caller: &Caller,
    change: Option<&ChangeId>,
    entry: Entry,
) -> Result<()> {
    let row = Row {
        time: Timestamp::now(),
        entry,
        change: change.cloned(),
        host: caller.host.clone(),
        session: caller.session.clone(),
        helper: caller.subagent.as_ref().map(|subagent| subagent.name.clone()),
    };
    store.append(FILE, [row])
}

/// Logs a Codex call that had the opt-out.
pub fn record_override(store: &Store, caller: &Caller, selector: &str) -> Result<()> {
    record(store, caller, None, Entry::CodexOverride { selector: selector.to_owned() })
}

/// Every row, oldest first, as a [`Row`] or as raw JSON. A damaged one is `None`.
pub fn read<T: serde::de::DeserializeOwned>(
    store: &Store,
) -> Result<impl Iterator<Item = Option<T>> + use<T>> {
    store.rows(FILE, 0)
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.0}  {} {}  ", self.time, self.host, self.session)?;
        match &self.entry {
            Entry::Stage { stage, sha256 } => {
                write!(f, "{stage} recorded ({:.12})", sha256.to_string())
            }
            Entry::Marker { stage, edge } => write!(f, "marker: {stage} {edge}"),
            Entry::HelperEnd { .. } => f.write_str("helper ended"),
            Entry::Refusal { gate } => write!(f, "refused by the {gate} gate"),
            Entry::CodexOverride { selector } => {
                write!(f, "CODEX_FLAG_OVERRIDE=1 let `{selector}` through")
            }
            Entry::Directive { name } => write!(f, "the user said {name}"),
            Entry::Ticket { reference } => write!(f, "ticket {reference}"),
            Entry::Verification { outcome, failures, .. } if failures.is_empty() => {
                write!(f, "{outcome}")
            }
            Entry::Verification { outcome, blocked, failures } => {
                write!(
                    f,
                    "{outcome}: {}{}",
                    text::some_of(failures),
                    if *blocked { " (blocked)" } else { "" }
                )
            }
            Entry::ChangeClosed => f.write_str("closed"),
            Entry::ChangeReopened => f.write_str("reopened"),
            Entry::DisabledSession => f.write_str("disabled session"),
            Entry::Unknown => f.write_str("a row from a newer Paqad"),
        }?;
        if let Some(change) = &self.change {
            write!(f, "  [{}]", change.name())?;
        }
        self.helper.as_ref().map_or(Ok(()), |helper| write!(f, "  by {helper}"))
    }
}
