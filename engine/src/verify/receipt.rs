//! The result of a verification, for the user and for the agent.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::project::settings::Mode;
use crate::util::text;

/// The most that the agent is told when its turn is kept going.
const INSTRUCTIONS_LIMIT: usize = 4000;

/// How that message starts.
pub(crate) const KEEP_WORKING: &str = "Paqad: this work is not finished.";

/// How one thing stands, from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Grade {
    /// It is in order.
    Pass,
    /// Strict mode would have failed it.
    Warn,
    /// It could not be proved.
    Inconclusive,
    /// The review asks for a person's look.
    Attention,
    /// A hard failure.
    Fail,
}

impl Grade {
    /// What a gate's objection counts as in this mode, if anything.
    pub(super) fn under(mode: Mode) -> Option<Self> {
        match mode {
            Mode::Off => None,
            Mode::Warn => Some(Self::Warn),
            Mode::Strict => Some(Self::Fail),
        }
    }
}

/// The receipt's headline.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display)]
pub enum Outcome {
    /// The checks passed, and a current review agrees.
    #[serde(rename = "safe-to-merge")]
    #[strum(to_string = "Safe to merge")]
    Safe,
    /// Something could not be proved.
    #[serde(rename = "inconclusive")]
    Inconclusive,
    /// Something failed, or the review has a concern.
    #[serde(rename = "needs-attention")]
    #[strum(to_string = "Needs your attention")]
    NeedsAttention,
}

/// One line of a receipt.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Item {
    /// What it is about.
    pub name: String,
    /// How that stands.
    pub grade: Grade,
    /// Why, and what to do.
    pub detail: String,
    /// The relevant part of a command's output.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
}

impl Item {
    pub(crate) fn new(name: impl Into<String>, grade: Grade, detail: impl Into<String>) -> Self {
        Self { name: name.into(), grade, detail: detail.into(), output: String::new() }
    }

    pub(super) fn with_output(self, output: String) -> Self {
        Self { output, ..self }
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}] {}: {}", self.grade, self.name, self.detail.replace('\n', "\n    "))
    }
}

/// What a verification found.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Receipt {
    /// The worst of the items.
    pub outcome: Outcome,
    /// The name of the change, if there is one.
    pub change: Option<String>,
    /// When it was made.
    pub time: Timestamp,
    /// Each thing that was looked at.
    pub items: Vec<Item>,
}

impl Receipt {
    pub(crate) fn new(change: Option<String>, items: Vec<Item>) -> Self {
        let outcome = match items.iter().map(|item| item.grade).max() {
            Some(Grade::Pass | Grade::Warn) => Outcome::Safe,
            Some(Grade::Inconclusive) | None => Outcome::Inconclusive,
            Some(Grade::Attention | Grade::Fail) => Outcome::NeedsAttention,
        };
        Self { outcome, change, time: Timestamp::now(), items }
    }

    fn failed(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| item.grade == Grade::Fail)
    }

    /// Whether there were checks, and all of them passed.
    pub(crate) fn checks_passed(&self) -> bool {
        self.items.iter().filter(|item| item.name.starts_with("check")).map(|item| item.grade).max()
            == Some(Grade::Pass)
    }

    /// The names of the hard failures.
    pub fn failures(&self) -> Vec<String> {
        self.failed().map(|item| item.name.clone()).collect()
    }

    /// Tells the agent to keep working. The failures' outputs share the room that is left.
    pub(crate) fn instructions(&self) -> String {
        let failures = text::join(
            self.failed()
                .map(|item| format!("- {}: {}", item.name, item.detail.replace('\n', "\n  "))),
            "\n",
        );
        let review = if self.change.is_some() {
            " If you edit code, update review.md afterwards."
        } else {
            ""
        };
        let mut message = format!(
            "{KEEP_WORKING} Fix the following, then end your turn.{review} \
             If something cannot be fixed, or is not your doing, tell the user.\n{failures}"
        );
        let outputs: Vec<_> = self.failed().filter(|item| !item.output.is_empty()).collect();
        for (done, item) in outputs.iter().enumerate() {
            let share = INSTRUCTIONS_LIMIT.saturating_sub(message.len()) / (outputs.len() - done);
            let heading = format!("\n\nOutput of {}:\n", item.name);
            message.push_str(&heading);
            message.push_str(&both_ends(&item.output, share.saturating_sub(heading.len())));
        }
        text::clip(&message, INSTRUCTIONS_LIMIT).into_owned()
    }
}

/// The first error and the summary are at the two ends, so the middle goes.
fn both_ends(output: &str, limit: usize) -> String {
    const GAP: &str = "\n…\n";
    if output.len() <= limit {
        return output.to_owned();
    }
    let half = limit.saturating_sub(GAP.len()) / 2;
    format!(
        "{}{GAP}{}",
        &output[..output.floor_char_boundary(half)],
        &output[output.ceil_char_boundary(output.len() - half)..]
    )
}

impl fmt::Display for Receipt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Paqad: {}", self.outcome)?;
        if let Some(change) = &self.change {
            write!(f, " ({change})")?;
        }
        self.items.iter().try_for_each(|item| write!(f, "\n  {item}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instructions_fit_and_keep_both_ends_of_each_output() {
        let failure = |name: &str| {
            Item::new(name, Grade::Fail, "failed")
                .with_output(format!("first of {name}\n{}\nlast of {name}", "é".repeat(3000)))
        };
        let message =
            Receipt::new(None, vec![failure("a"), failure("b"), failure("c")]).instructions();
        assert!(message.len() <= INSTRUCTIONS_LIMIT);
        for name in ["a", "b", "c"] {
            assert!(
                message.contains(&format!("first of {name}"))
                    && message.contains(&format!("last of {name}"))
            );
        }
    }
}
