//! A spec's acceptance criteria.

use super::labels::{after_separator, is_filled, labelled, openings};
use crate::util::markdown;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Criterion {
    /// Such as `AC-1`.
    pub(crate) id: String,
    pub(crate) text: String,
}

pub(crate) fn read(spec: &str) -> Vec<Criterion> {
    let filled = labelled(spec, split).into_iter().filter(|found| is_filled(&found.value));
    filled.map(|found| Criterion { id: format!("AC-{}", found.label), text: found.value }).collect()
}

/// The number of an `AC-1`, and what follows it.
pub(super) fn split(line: &str) -> Option<(&str, &str)> {
    openings(line).find_map(|opening| {
        let number = markdown::strip_word(opening, "ac")?.trim_start_matches(['-', '‑', '–', ' ']);
        let rest = number.trim_start_matches(|c: char| c.is_ascii_digit());
        let digits = &number[..number.len() - rest.len()];
        (!digits.is_empty()).then(|| (digits, after_separator(rest)))
    })
}
