//! A test's own lines, found by its name and indentation, in any language.

use std::collections::BTreeSet;

use super::work::Work;
use crate::model::test_result::TestResult;
use crate::util::{lines, text};

/// A line with one of these, in any letter case, can fail a test.
const ASSERTING: [&str; 14] = [
    "assert", "expect", "should", "must", "raises", "throws", "verify", "require.", "check",
    ".error", ".fatal", ".fail", "equal", "t.is(",
];
/// What runners say when a test names something that is not there.
const MISSING_NAME: [&str; 13] = [
    "AttributeError",
    "ImportError",
    "ModuleNotFoundError",
    "NameError",
    "NoMethodError",
    "ReferenceError",
    "Cannot find module",
    "is not a function",
    "is not a constructor",
    "undefined method",
    "undefined function",
    "unexpected keyword",
    "positional argument",
];
/// Words that any code has, so that they tie no test to a change.
const KEYWORDS: &str = "and assert async await class const def else err error export false for from func function import int let mod \
    module new nil none not null package pub public require return self str string test testing the this true use var void";

/// A test that the work has added or changed.
#[derive(Debug)]
pub(super) struct Body<'a>(&'a str);

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| word.len() > 2)
}

/// Each place where a function or a title of this name starts a block.
fn blocks<'a>(text: &'a str, name: &str) -> Vec<&'a str> {
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
    let mut found = Vec::new();
    for (at, _) in text.match_indices(name).filter(|_| !name.is_empty()) {
        let (before, after) = (&text[..at], &text[at + name.len()..]);
        let is_title = before.ends_with(['"', '\'', '`']) && after.starts_with(['"', '\'', '`']);
        let is_function = before.ends_with(' ')
            && !after.starts_with(is_in_name)
            && after.starts_with(['(', '<', '\r', '\n']);
        if !is_title && !is_function {
            continue;
        }
        let start = before.rfind('\n').map_or(0, |end| end + 1);
        let mut rest = text[start..].split_inclusive('\n');
        let first = rest.next().unwrap_or_default();
        let is_inside = |line: &&str| {
            line.trim().is_empty()
                || indent(line) > indent(first)
                || line.trim().starts_with([')', '{'])
        };
        let length: usize = rest.take_while(is_inside).map(str::len).sum();
        found.push(text[start..start + first.len() + length].trim());
    }
    found
}

impl<'a> Body<'a> {
    /// `None` if the test is as it was, or cannot be found.
    pub(super) fn if_changed(work: &'a Work, test: &TestResult) -> Option<Self> {
        for file in work.files.iter().filter(|file| file.has_test_changes()) {
            if test.file.as_ref().is_some_and(|own| *own != file.path) {
                continue;
            }
            let old = blocks(&file.before.tests, &test.name);
            let is_new = |block: &&str| {
                !old.iter().any(|old| old.split_whitespace().eq(block.split_whitespace()))
            };
            if let Some(block) = blocks(&file.after.tests, &test.name).into_iter().find(is_new) {
                return Some(Self(block));
            }
        }
        None
    }

    /// `name` is the test's, which may hold such a word itself.
    pub(super) fn asserts(&self, name: &str) -> bool {
        let code = self.0.replacen(name, "", 1).to_lowercase();
        ASSERTING.iter().any(|word| code.contains(word))
    }

    pub(super) fn uses_any(&self, names: &BTreeSet<&str>) -> bool {
        identifiers(self.0).any(|word| names.contains(word))
    }
}

/// Whether one of the changed files had a test of this name already.
pub(super) fn existed(work: &Work, test: &TestResult) -> bool {
    work.files.iter().any(|file| !blocks(&file.before.tests, &test.name).is_empty())
}

/// The identifiers in the lines that the work has added to the source code.
pub(super) fn added_names(work: &Work) -> BTreeSet<&str> {
    let added =
        work.source_files().flat_map(|file| lines::added(&file.before.source, &file.after.source));
    let mut names: BTreeSet<_> = added.flat_map(identifiers).collect();
    names.retain(|name| !KEYWORDS.split(' ').any(|keyword| keyword.eq_ignore_ascii_case(name)));
    names
}

/// Whether a test failed for want of a function or module, before it could test anything.
pub(super) fn lacks_a_name(test: &TestResult) -> bool {
    let start = text::clip(&test.message, 300);
    MISSING_NAME.iter().any(|words| start.contains(words))
}
