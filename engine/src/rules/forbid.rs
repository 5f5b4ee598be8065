//! Regular expressions that added lines must not match.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fmt;

use regex::Regex;
use regex_syntax::hir::literal::Extractor;
use serde::{Deserialize, Serialize};

use super::{Finding, Rule};
use crate::paths::RelPath;
use crate::{Problem, Result, text};

/// Past this many hints, looking for them costs about as much as the expression.
const MAX_HINTS: usize = 16;

/// A pattern whose syntax is known to be valid.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Forbid {
    pattern: String,
    /// Every match starts with one of these. Compiling an expression costs as much as the rest of a
    /// hook, and most edits hold no hint, so most never pay for it.
    hints: Option<Vec<String>>,
}

impl Forbid {
    pub(super) fn new(pattern: &str) -> Result<Self, String> {
        let syntax = regex_syntax::parse(pattern).map_err(|error| {
            let error = error.to_string();
            format!(
                "`{pattern}` is not a regular expression: {}",
                error.rsplit("error: ").next().unwrap_or_default()
            )
        })?;
        let prefixes = Extractor::new().extract(&syntax);
        let hints = prefixes.literals().filter(|literals| literals.len() <= MAX_HINTS).and_then(
            |literals| {
                literals
                    .iter()
                    .map(|literal| String::from_utf8(literal.as_bytes().to_vec()).ok())
                    .collect()
            },
        );
        Ok(Self { pattern: pattern.to_owned(), hints })
    }

    fn could_match(&self, text: &str) -> bool {
        let found =
            |hint: &String| memchr::memmem::find(text.as_bytes(), hint.as_bytes()).is_some();
        self.hints.as_ref().is_none_or(|hints| hints.iter().any(found))
    }
}

impl fmt::Display for Forbid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.pattern)
    }
}

/// Tries one rule's patterns on many files, compiling each at most once.
pub(crate) struct Matcher<'a> {
    rule: &'a Rule,
    compiled: Vec<OnceCell<Result<Regex, regex::Error>>>,
}

impl<'a> Matcher<'a> {
    pub(crate) fn new(rule: &'a Rule) -> Self {
        Self { rule, compiled: vec![OnceCell::new(); rule.forbids.len()] }
    }

    /// The forbidden lines of `new` that are not in the old text, which is fetched only if needed.
    pub(crate) fn findings(
        &self,
        path: &RelPath,
        new: &str,
        old: impl FnOnce() -> String,
    ) -> Result<Vec<Finding>> {
        let mut hits = BTreeMap::new();
        for (forbid, compiled) in self.rule.forbids.iter().zip(&self.compiled) {
            if self.rule.applies_to(path) && forbid.could_match(new) {
                let regex = compiled.get_or_init(|| Regex::new(&forbid.pattern)).as_ref();
                let regex = regex.map_err(|error| Problem::new(&self.rule.path, error))?;
                hits.extend(
                    (1..)
                        .zip(new.lines())
                        .filter(|(_, line)| regex.is_match(line))
                        .map(|(n, line)| (n, (line, forbid))),
                );
            }
        }
        if hits.is_empty() {
            return Ok(Vec::new());
        }
        let old = old();
        let mut excused: BTreeMap<&str, usize> = BTreeMap::new();
        old.lines().for_each(|line| *excused.entry(line.trim()).or_default() += 1);
        hits.retain(|_, (line, _)| {
            excused.get_mut(line.trim()).filter(|left| **left > 0).map(|left| *left -= 1).is_none()
        });
        let finding = |(number, (line, forbid)): (usize, (&str, &Forbid))| Finding {
            file: path.to_string(),
            line: Some(number),
            message: format!(
                "`{}` matches `{forbid}`, which {} forbids",
                text::clip(line.trim(), 100),
                self.rule.path
            ),
        };
        Ok(hits.into_iter().map(finding).collect())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn only_new_lines_are_blamed() {
        let rule = super::super::parse::rule(&RelPath::new("r.md"), r"<!-- forbid: \bdbg!\( -->");
        let found = Matcher::new(&rule).findings(
            &RelPath::new("a.rs"),
            "  dbg!(a);\nok\ndbg!(a);\n",
            || "dbg!(a);\r\n".to_owned(),
        );
        assert_eq!(
            found.unwrap().iter().map(|finding| finding.line).collect::<Vec<_>>(),
            [Some(3)]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn hints_never_hide_a_match(
            pattern in r"(\(\?i\))?(a|b|é|\\b|\^|\.|a\*|\[ab\]|\(a\|bb\)|b\?|\|){1,5}",
            line in "[abABéÉ ]{0,8}",
        ) {
            let matches = Regex::new(&pattern).unwrap().is_match(&line);
            prop_assert!(!matches || Forbid::new(&pattern).unwrap().could_match(&line));
        }
    }
}
