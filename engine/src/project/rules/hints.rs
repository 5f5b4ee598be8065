//! Plain texts that tell when a regular expression cannot match.
//!
//! Compiling an expression costs as much as the rest of a hook. Most edits hold no hint, so most never
//! pay for it.

use std::collections::BTreeSet;

use regex_syntax::hir::literal::Extractor;
use regex_syntax::hir::{Hir, HirKind};

/// Past this many hints, looking for them costs about as much as the expression.
const MAX_HINTS: usize = 16;
/// The most parts of an expression that are tried as the start of a hint.
const MAX_STARTS: usize = 8;
/// A hint that is this long is rare enough, so the earliest such one is taken.
const GOOD_LENGTH: usize = 4;

/// Texts of which every match holds one, in ASCII lower case and with no control character. Every text
/// holds the empty one, which stands in where nothing better is known.
pub(super) fn of(expression: &Hir) -> Vec<String> {
    let parts = match expression.kind() {
        HirKind::Concat(parts) => &parts[..],
        _ => std::slice::from_ref(expression),
    };
    let shortest = |hints: &Vec<String>| hints.iter().map(String::len).min().unwrap_or(GOOD_LENGTH);
    let mut best = vec![String::new()];
    for start in 0..parts.len().min(MAX_STARTS) {
        let found = prefixes(&Hir::concat(parts[start..].to_vec()));
        best = found.filter(|hints| shortest(hints) > shortest(&best)).unwrap_or(best);
        if shortest(&best) >= GOOD_LENGTH {
            break;
        }
    }
    best
}

fn prefixes(expression: &Hir) -> Option<Vec<String>> {
    let plain = |bytes: &[u8]| {
        let text = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        text.split(char::is_control).next().unwrap_or_default().to_ascii_lowercase()
    };
    let found = Extractor::new().extract(expression);
    let hints: BTreeSet<_> =
        found.literals()?.iter().map(|literal| plain(literal.as_bytes())).collect();
    (hints.len() <= MAX_HINTS).then(|| hints.into_iter().collect())
}

/// A text that is searched for hints.
#[derive(Debug)]
pub(crate) struct Haystack {
    bytes: Vec<u8>,
    /// A trigram filter, which rules most hints out without a search.
    triples: Vec<bool>,
}

const TRIPLE_SLOTS: usize = 4093;

fn slots(text: &[u8]) -> impl Iterator<Item = usize> {
    text.array_windows().map(|&[a, b, c]| {
        (usize::from(a) << 14 | usize::from(b) << 7 | usize::from(c)) % TRIPLE_SLOTS
    })
}

impl Haystack {
    pub(crate) fn of<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let (mut bytes, mut triples) = (Vec::new(), vec![false; TRIPLE_SLOTS]);
        texts.into_iter().for_each(|text| bytes.extend_from_slice(text.as_bytes()));
        bytes.make_ascii_lowercase();
        slots(&bytes).for_each(|slot| triples[slot] = true);
        Self { bytes, triples }
    }

    pub(crate) fn holds(&self, hint: &str) -> bool {
        slots(hint.as_bytes()).all(|slot| self.triples[slot])
            && memchr::memmem::find(&self.bytes, hint.as_bytes()).is_some()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn hints(pattern: &str) -> Vec<String> {
        of(&regex_syntax::parse(pattern).unwrap())
    }

    #[test]
    fn usual_expressions_have_good_hints() {
        assert_eq!(hints(r"\bdbg!\("), ["dbg!("]);
        assert_eq!(hints(r"^\s*print\("), ["print("]);
        assert_eq!(hints(r"(?i)\w+\.only\b"), [".only"]);
        assert_eq!(hints(r"console\.(log|debug)"), ["console.debug", "console.log"]);
        assert_eq!(hints(r"\w{40}"), [""]);
    }

    proptest! {
        #![proptest_config(crate::fuzz::config(2000))]

        #[test]
        fn hints_never_hide_a_match(
            pattern in r"(\(\?i\))?(a|b|k|é|\\t|\\b|\^|\.|\\w\+|a\*|\[ab\]|\(a\|bb\)|b\?|\|){1,6}",
            line in "[abkABKéÉ\u{212a}\t ]{0,8}",
        ) {
            let haystack = Haystack::of([line.as_str()]);
            let is_hinted = hints(&pattern).iter().any(|hint| haystack.holds(hint));
            prop_assert!(is_hinted || !regex::Regex::new(&pattern).unwrap().is_match(&line));
        }
    }
}
