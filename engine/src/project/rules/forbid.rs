//! Regular expressions that added lines must not match.

use std::cell::{LazyCell, OnceCell};
use std::collections::BTreeMap;
use std::fmt;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::{Finding, Haystack, Rule, hints};
use crate::util::lines::LineCounts;
use crate::util::paths::RelPath;
use crate::util::text;

/// A pattern whose syntax is known to be valid.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Forbid {
    pattern: String,
    pub(crate) hints: Vec<String>,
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
        Ok(Self { pattern: pattern.to_owned(), hints: hints::of(&syntax) })
    }

    /// Compiles the pattern, which is slow, and says what is wrong if that fails.
    pub(super) fn compile_problem(&self, rule: &RelPath) -> Option<String> {
        Regex::new(&self.pattern).err().map(|error| self.problem(rule, &error))
    }

    fn problem(&self, rule: &RelPath, error: &regex::Error) -> String {
        let remedy = "use a smaller count, or `(?-u)` for ASCII classes";
        format!("{rule}: `{self}` cannot be compiled ({error}); {remedy}")
    }
}

impl fmt::Display for Forbid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.pattern)
    }
}

/// Tries the rules' patterns on many files, compiling each at most once.
pub(crate) struct Matcher<'a> {
    patterns: Vec<Pattern<'a>>,
}

struct Pattern<'a> {
    rule: &'a Rule,
    forbid: &'a Forbid,
    compiled: OnceCell<Result<Regex, regex::Error>>,
}

impl<'a> Matcher<'a> {
    pub(crate) fn new(rules: impl IntoIterator<Item = &'a Rule>) -> Self {
        let of = |rule: &'a Rule| {
            rule.forbids.iter().map(move |forbid| Pattern {
                rule,
                forbid,
                compiled: OnceCell::new(),
            })
        };
        Self { patterns: rules.into_iter().flat_map(of).collect() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// The patterns that were needed and turned out too large to compile. They found nothing.
    pub(crate) fn problems(&self) -> impl Iterator<Item = String> {
        self.patterns.iter().filter_map(|Pattern { rule, forbid, compiled }| {
            Some(forbid.problem(&rule.path, compiled.get()?.as_ref().err()?))
        })
    }

    /// The forbidden lines of `new` that are not in the old text, which is fetched only if needed.
    pub(crate) fn findings(
        &self,
        path: &RelPath,
        new: &str,
        old: impl FnOnce() -> String,
    ) -> Vec<Finding> {
        let (haystack, mut hits) = (LazyCell::new(|| Haystack::of([new])), BTreeMap::new());
        for pattern @ Pattern { rule, forbid, compiled } in &self.patterns {
            if rule.applies_to(path) && forbid.hints.iter().any(|hint| haystack.holds(hint)) {
                let Ok(regex) = compiled.get_or_init(|| Regex::new(&forbid.pattern)) else {
                    continue;
                };
                for (number, line) in
                    (1..).zip(new.lines()).filter(|(_, line)| regex.is_match(line))
                {
                    hits.entry(number).or_insert((line.trim(), Vec::new())).1.push(pattern);
                }
            }
        }
        if hits.is_empty() {
            return Vec::new();
        }
        let old = old();
        let mut old_lines = LineCounts::new(&old);
        hits.retain(|_, (line, _)| !old_lines.take(line));
        let mut findings = Vec::new();
        for (number, (line, patterns)) in hits {
            let line = text::clip(line, 100);
            findings.extend(patterns.iter().map(|Pattern { rule, forbid, .. }| Finding {
                file: path.to_string(),
                line: Some(number),
                message: format!("`{line}` matches `{forbid}`, which {} forbids", rule.path),
            }));
        }
        findings
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_new_lines_are_blamed() {
        let rule = super::super::parse::rule(&RelPath::new("r.md"), r"<!-- forbid: \bdbg!\( -->");
        let found = Matcher::new([&rule]).findings(
            &RelPath::new("a.rs"),
            "  dbg!(a);\nok\ndbg!(a);\n",
            || "dbg!(a);\r\n".to_owned(),
        );
        assert_eq!(found.iter().map(|finding| finding.line).collect::<Vec<_>>(), [Some(3)]);
    }
}
