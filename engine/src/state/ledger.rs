//! The ledger: what was recorded, by whom and when. Rows are only ever added.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Store;
use crate::Result;
use crate::model::change_id::ChangeId;
use crate::model::directive::Directive;
use crate::model::event::Caller;
use crate::model::outcome::Outcome;
use crate::model::stage::{Edge, Stage};
use crate::model::tool::Gate;
use crate::util::digest::Digest;
use crate::util::text;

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
        /// See [`Outcome::in_format_1`].
        outcome: Outcome,
        /// The true one, where that differs.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        headline: Option<Outcome>,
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

impl Entry {
    pub(crate) fn verification(outcome: Outcome, blocked: bool, failures: Vec<String>) -> Self {
        let stored = outcome.in_format_1();
        let headline = (stored != outcome).then_some(outcome);
        Self::Verification { outcome: stored, headline, blocked, failures }
    }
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

/// A raw row as `log --json` shows it: as it is stored, but with its true headline as its `outcome`.
pub fn with_true_outcome(row: Box<RawValue>) -> Box<RawValue> {
    let corrected = || {
        let mut fields: serde_json::Map<_, _> = serde_json::from_str(row.get()).ok()?;
        let headline = fields.remove("headline")?;
        fields.insert("outcome".to_owned(), headline);
        serde_json::value::to_raw_value(&fields).ok()
    };
    if row.get().contains(r#""headline":"#) { corrected().unwrap_or(row) } else { row }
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
            Entry::Verification { outcome, headline, blocked, failures } => {
                write!(f, "{}", headline.unwrap_or(*outcome))?;
                if !failures.is_empty() {
                    write!(f, ": {}", text::some_of(failures))?;
                }
                f.write_str(if *blocked { " (blocked)" } else { "" })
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
