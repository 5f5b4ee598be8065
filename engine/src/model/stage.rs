//! The six stages, and the marker lines that mention them.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use crate::util::markdown;

/// A step of the process.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Stage {
    /// `plan.md` says how.
    Planning,
    /// `spec.md` says what must be true afterwards.
    Specification,
    /// A feature file has changed.
    Development,
    /// `review.md` has a verdict.
    Review,
    /// The checks passed on the present content.
    Checks,
    /// The docs changed too, or the review says why not.
    DocumentationSync,
}

impl Stage {
    /// The name of the helper agent for this stage.
    pub fn helper(self) -> String {
        format!("paqad-{self}").replace('_', "-")
    }

    pub(crate) fn of_helper(name: &str) -> Option<Self> {
        Self::read(name.strip_prefix("paqad-")?)
    }

    fn read(word: &str) -> Option<Self> {
        word.replace('-', "_").parse().ok()
    }
}

/// Which end of a stage a marker claims.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Edge {
    /// It began.
    Start,
    /// It ended.
    End,
}

/// The distinct `paqad:stage <stage> start|end` lines of a message, in order.
pub(crate) fn markers(message: &str) -> Vec<(Stage, Edge)> {
    let read = |line: &str| {
        let line = markdown::Line::new(line).text.to_lowercase();
        let mut words = line.strip_prefix("paqad:stage ")?.split_whitespace();
        Some((Stage::read(words.next()?)?, words.next()?.trim_end_matches('.').parse().ok()?))
    };
    let mut found = Vec::new();
    for marker in message.lines().filter_map(read) {
        if !found.contains(&marker) {
            found.push(marker);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markers_are_whole_lines_in_any_dress() {
        let message = "paqad:stage planning start\r\n- `paqad:stage documentation_sync END`\n\
                       I could write paqad:stage review end here.\npaqad:stage testing end\npaqad:stage planning start";
        assert_eq!(
            markers(message),
            [(Stage::Planning, Edge::Start), (Stage::DocumentationSync, Edge::End)]
        );
    }

    #[test]
    fn helper_names_round_trip() {
        assert_eq!(Stage::DocumentationSync.helper(), "paqad-documentation-sync");
        assert!(
            Stage::VARIANTS.iter().all(|&stage| Stage::of_helper(&stage.helper()) == Some(stage))
        );
    }
}
