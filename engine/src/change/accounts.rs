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

const NO_TEST: [&str; 5] =
    ["no test", "no automated test", "no unit test", "not tested", "untested"];

/// What a review says of one criterion, on all the lines that it starts.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Account {
    /// What stands between backticks. Some of it may be other code than a test's name.
    pub(crate) quoted: Vec<String>,
    /// What may be a test's name if none of that is: bare words, and what is quoted on the next lines.
    pub(crate) hints: Vec<String>,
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
            if let Some((start, reason)) = after_no_test(value) {
                account.reason_for_no_test = is_filled(reason).then(|| reason.to_owned());
                let is_before = |span: &&String| value[..start].contains(span.as_str());
                account.quoted.extend(line.code_spans.iter().filter(is_before).cloned());
                continue;
            }
            account.quoted.extend_from_slice(&line.code_spans);
            let words = value
                .split([' ', ','])
                .filter(|word| word.contains('_') || word.starts_with("Test") && word.len() > 5);
            account.hints.extend(words.chain([value]).map(str::to_owned));
            account.hints.extend_from_slice(&line.later_code_spans);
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

/// Where `No test` starts, if it starts the value or one of its cells or clauses, and what follows it.
fn after_no_test(value: &str) -> Option<(usize, &str)> {
    let starts =
        value.match_indices(['|', ':', '.', '—', '–', '(']).map(|(at, mark)| at + mark.len());
    for start in [0].into_iter().chain(starts) {
        let clause = value[start..].trim_start();
        if let Some(rest) = NO_TEST.iter().find_map(|words| markdown::strip_word(clause, words)) {
            let rest = rest.strip_prefix('s').unwrap_or(rest);
            return Some((start, after_separator(rest.trim_start_matches([',', ';']))));
        }
    }
    None
}

/// Only those that give a reason.
pub(crate) fn waivers(review: &str) -> Vec<Waiver> {
    let mut waivers = Vec::new();
    let lines = markdown::visible(review);
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| line.role != Role::Code) {
        let Some(mut rest) = markdown::strip_word(&line.text, "waived") else { continue };
        // The subjects come first. Any later span is a part of the reason.
        let mut subjects = Vec::new();
        for span in &line.code_spans {
            let shown = span.replace(['*', '`'], "").replace("__", "");
            let next = after_separator(rest.trim_start_matches(',')).trim_start_matches("and ");
            let next = after_separator(next);
            let Some(after) = next.strip_prefix(after_separator(&shown)) else { break };
            subjects.push(span.clone());
            rest = after;
            if rest.starts_with(':') {
                break;
            }
        }
        if subjects.is_empty() {
            let split = |separator| after_separator(rest).split_once(separator);
            let Some((subject, reason)) = [": ", " — ", " – ", " - "].into_iter().find_map(split)
            else {
                continue;
            };
            subjects.push(subject.to_owned());
            rest = reason;
        }
        let wrapped = lines
            .get(index + 1)
            .filter(|next| !next.is_item && !next.starts_paragraph && !next.text.contains(':'));
        let whole = format!("{} {}", after_separator(rest), wrapped.map_or("", |next| &next.text));
        let reason = whole.trim();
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
        assert_eq!(read("AC-1: `a`. No tests were removed.")["AC-1"].quoted, ["a"]);
        for text in [
            "AC-1: covered by test_a, I think",
            "- AC-1: It adds.\n  - Test: `test_a`\n- AC-2: `b`",
        ] {
            let hints = &read(text)["AC-1"].hints;
            assert!(
                hints.contains(&"test_a".to_owned()) && !hints.contains(&"b".to_owned()),
                "{hints:?}"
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
            ("Waived: a — b is\n  gone\nVerdict: safe-to-merge", "a"),
        ] {
            let found = waivers(text);
            assert_eq!(
                (found[0].subjects.join(" ").as_str(), found[0].reason.as_str()),
                (subjects, "b is gone")
            );
        }
        assert_eq!(waivers("- Waived `a`\n- Waived `a`: TODO\n- Waived everything"), []);
    }
}
