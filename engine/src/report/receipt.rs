//! A verification in words: what the user reads, and what `--json` prints.

use std::cmp::Reverse;
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::context::MessageContext;
use super::text::describe;
use crate::model::outcome::Outcome;
use crate::util::text;
use crate::verify::{ChangeFolder, Grade, Item, Verification};

/// One line of a receipt.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Line {
    /// What it is about.
    pub name: String,
    /// How that stands.
    pub grade: Grade,
    /// Why, and what to do.
    pub detail: String,
    /// The relevant part of a command's output.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
    /// How long a check took.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f32>,
    /// Whether it is a concern that the review waives.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub waived: bool,
    #[serde(skip)]
    pub(crate) remedy: Option<Remedy>,
}

/// What the agent is asked to do about a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Remedy {
    Fix,
    NameATest,
    FixOrWaive,
}

impl Line {
    pub(super) fn new(item: &Item, context: MessageContext<'_>) -> Self {
        let (name, detail) = describe(item, context);
        let (output, seconds) = match item {
            Item::Check(check) => (check.output.clone(), Some(check.duration.as_secs_f32())),
            _ => (String::new(), None),
        };
        Self {
            name,
            grade: item.grade(),
            detail,
            output,
            seconds,
            waived: matches!(item, Item::Concern { waiver: Some(_), .. }),
            remedy: item.is_for_the_agent().then_some(match item {
                Item::Criterion(_) => Remedy::NameATest,
                Item::Concern { .. } => Remedy::FixOrWaive,
                _ => Remedy::Fix,
            }),
        }
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}] {}: {}", self.grade, self.name, self.detail.replace('\n', "\n    "))
    }
}

/// What a verification found.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Receipt {
    /// The worst of the items.
    pub outcome: Outcome,
    /// The first of `changes`.
    pub change: Option<String>,
    /// The names of the changes that were judged, the worst first.
    #[serde(default)]
    pub changes: Vec<String>,
    /// When it was made.
    pub time: Timestamp,
    /// Each thing that was looked at, the worst first.
    pub items: Vec<Line>,
}

fn change_of(item: &Item) -> Option<&ChangeFolder> {
    match item {
        Item::Stages { change, .. } => Some(change),
        Item::MissingStage { change, .. } => change.as_ref(),
        Item::Review(review) => Some(&review.change),
        Item::Criterion(criterion) => Some(&criterion.change),
        _ => None,
    }
}

fn without_repeats(names: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut seen = std::collections::BTreeSet::new();
    names.into_iter().filter(|name| seen.insert(name.clone())).collect()
}

impl Receipt {
    pub(crate) fn new(verification: &Verification, context: MessageContext<'_>) -> Self {
        let mut items: Vec<_> = verification.items.iter().collect();
        items.sort_by_key(|item| Reverse(item.grade()));
        let name = |item: &Item| Some(change_of(item)?.id.name().to_owned());
        let changes = without_repeats(items.iter().filter_map(|item| name(item)));
        let line = |item: &Item| {
            let mut line = Line::new(item, context);
            if changes.len() > 1
                && let Some(change) = name(item)
            {
                line.name = format!("{} of {change}", line.name);
            }
            line
        };
        let lines = items.into_iter().map(line).collect();
        Self::of_lines(changes, lines)
    }

    pub(super) fn of_lines(changes: Vec<String>, mut items: Vec<Line>) -> Self {
        items.sort_by_key(|line| Reverse(line.grade));
        let outcome = items.first().map_or(Outcome::Inconclusive, |worst| worst.grade.outcome());
        Self { outcome, change: changes.first().cloned(), changes, time: Timestamp::now(), items }
    }

    /// Says of each line that it is about another worktree or project.
    pub(crate) fn in_place(mut self, place: &str) -> Self {
        for line in &mut self.items {
            line.name = format!("{} in {place}", line.name);
        }
        self
    }

    /// One receipt for the work in several places.
    pub(crate) fn merge(mut receipts: Vec<Self>) -> Self {
        receipts.sort_by_key(|receipt| Reverse(receipt.outcome));
        let changes = without_repeats(receipts.iter().flat_map(|receipt| receipt.changes.clone()));
        Self::of_lines(changes, receipts.into_iter().flat_map(|receipt| receipt.items).collect())
    }

    /// The headline that it would have without the concerns that are waived. An exit code goes by this.
    pub fn outcome_less_waivers(&self) -> Outcome {
        if !self.items.iter().any(|line| line.waived) {
            return self.outcome;
        }
        let others = self.items.iter().filter(|line| !line.waived);
        others.map(|line| line.grade.outcome()).max().unwrap_or(Outcome::SafeToMerge)
    }

    /// The names of the hard failures.
    pub(crate) fn failures(&self) -> Vec<String> {
        let failed = self.items.iter().filter(|line| line.grade == Grade::Fail);
        failed.map(|line| line.name.clone()).collect()
    }
}

impl fmt::Display for Receipt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Paqad: {}", self.outcome)?;
        if self.changes.len() > 1 {
            write!(f, " ({})", text::some_of(&self.changes))?;
        } else if let Some(change) = &self.change {
            write!(f, " ({change})")?;
        }
        self.items.iter().try_for_each(|item| write!(f, "\n  {item}"))
    }
}
