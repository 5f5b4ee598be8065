//! How a review accounts for each criterion, and what it waives:
//!
//! ```markdown
//! - AC-1: `test_ten_items`
//! - AC-2: No test: needs the card terminal
//! - Waived `test_single_item`: single items are no longer sold
//! ```

use std::collections::BTreeMap;

use super::criteria;
use super::labels::{after_separator, is_filled, labelled};
use crate::util::markdown::{self, Role};

/// What a review says of one criterion, on all the lines that it starts.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Account {
    /// What stands between backticks. Some of it may be other code than a test's name.
    pub(crate) quoted: Vec<String>,
    /// The lines with no backticks, each of which may be just a test's name.
    pub(crate) unquoted: Vec<String>,
    pub(crate) reason_for_no_test: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Waiver {
    /// The names of tests, files or checks.
    pub(crate) subjects: Vec<String>,
    pub(crate) reason: String,
}

/// By the criterion's id.
pub(crate) fn read(review: &str) -> BTreeMap<String, Account> {
    let mut accounts: BTreeMap<String, Account> = BTreeMap::new();
    for mut line in labelled(review, criteria::split) {
        // One line may account for several: `AC-1, AC-2: …`.
        let (mut numbers, mut value) = (vec![line.label.as_str()], line.value.as_str());
        while let Some((number, rest)) = next_label(value) {
            numbers.push(number);
            value = rest;
        }
        line.code_spans
            .retain(|span| !criteria::split(span).is_some_and(|(_, rest)| rest.is_empty()));
        for number in numbers {
            let account = accounts.entry(format!("AC-{number}")).or_default();
            if let Some(reason) = after_no_test(value) {
                account.reason_for_no_test = is_filled(reason).then(|| reason.to_owned());
            } else if line.code_spans.is_empty() {
                account.unquoted.push(value.to_owned());
            } else {
                account.quoted.extend_from_slice(&line.code_spans);
            }
        }
    }
    accounts
}

fn next_label(value: &str) -> Option<(&str, &str)> {
    let rest =
        value.strip_prefix([',', '&', '/']).or_else(|| value.strip_prefix("and "))?.trim_start();
    markdown::strip_word(rest, "ac")?;
    criteria::split(rest)
}

/// What follows `No test`, where that starts the value or one of its cells or clauses.
fn after_no_test(value: &str) -> Option<&str> {
    let starts = value.match_indices(['|', ':', '.', '—', '–']).map(|(at, mark)| at + mark.len());
    for start in [0].into_iter().chain(starts) {
        if let Some(rest) = markdown::strip_word(value[start..].trim_start(), "no test") {
            let rest = rest.strip_prefix('s').unwrap_or(rest);
            return Some(after_separator(rest.trim_start_matches([',', ';'])));
        }
    }
    None
}

/// Only those that give a reason.
pub(crate) fn waivers(review: &str) -> Vec<Waiver> {
    let mut waivers = Vec::new();
    for line in markdown::visible(review).into_iter().filter(|line| line.role != Role::Code) {
        let Some(mut rest) = markdown::strip_word(&line.text, "waived") else { continue };
        // The subjects come first. Any later span is a part of the reason.
        let mut subjects = Vec::new();
        for span in line.code_spans {
            let shown = span.replace(['*', '`'], "").replace("__", "");
            let next = after_separator(rest.trim_start_matches(',')).trim_start_matches("and ");
            let next = after_separator(next);
            let Some(after) = next.strip_prefix(after_separator(&shown)) else { break };
            subjects.push(span);
            rest = after;
            if rest.starts_with(':') {
                break;
            }
        }
        if subjects.is_empty() {
            let Some((subject, reason)) = after_separator(rest).split_once(": ") else { continue };
            subjects.push(subject.to_owned());
            rest = reason;
        }
        let reason = after_separator(rest);
        if is_filled(reason) {
            waivers.push(Waiver { subjects, reason: reason.to_owned() });
        }
    }
    waivers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_criterion_is_accounted_for_in_any_dress() {
        for text in [
            "- AC-1: `test__a*`",
            "**AC-1** — `test__a*`\r\n",
            "| `AC-1` | It adds | `test__a*` |",
            "### ac 1\n\n- `test__a*`",
            "AC-2, AC-1 and AC-3: covered by `test__a*`.",
        ] {
            assert_eq!(read(text)["AC-1"].quoted, ["test__a*"], "{text}");
        }
        for text in ["AC-1: No test: needs `it`", "| AC-1 | Pays | no tests - needs it |"] {
            assert_eq!(
                read(text)["AC-1"].reason_for_no_test.as_deref(),
                Some("needs it"),
                "{text}"
            );
        }
        assert_eq!(read("AC-1: No test: <why>")["AC-1"], Account::default());
        assert!(read("```\nAC-1: `a`\n```").is_empty());
    }

    #[test]
    fn a_waiver_needs_a_subject_and_a_reason() {
        for (text, subjects) in [
            ("- Waived `a`: `b` is gone", "a"),
            ("**Waived:** `a`, `.env` and `c d` — b is gone", "a .env c d"),
            ("waived deploy/key: b is gone", "deploy/key"),
        ] {
            let found = waivers(text);
            assert_eq!(
                (found[0].subjects.join(" ").as_str(), found[0].reason.as_str()),
                (subjects, "b is gone")
            );
        }
        assert_eq!(waivers("Waived `a`\nWaived `a`: TODO\nWaived everything"), []);
    }
}
