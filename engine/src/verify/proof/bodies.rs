//! A test's own lines, found by its name and indentation, in any language.

use std::collections::BTreeSet;

use super::work::{ChangedFile, Work};
use crate::model::test_result::TestResult;
use crate::util::text::indent;
use crate::util::{lexer, lines, text};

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

/// With one of these, a test passes when it fails.
const INVERTING: [&str; 3] = [".failing", ".fails", "should_panic"];

/// A test's code, with its decorators. Comments are left out, and each string or number is a `0`.
#[derive(Debug)]
pub(super) struct Body(String);

fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| {
        word.starts_with(|c: char| !c.is_ascii_digit())
            && !KEYWORDS.split(' ').any(|keyword| keyword.eq_ignore_ascii_case(word))
    })
}

/// How much of `before` is the decorators or attributes of a function with this indentation.
fn decorators_length(before: &str, own_indent: usize) -> usize {
    let (mut length, mut walked) = (0, 0);
    for line in before.split_inclusive('\n').rev().take_while(|line| !line.trim().is_empty()) {
        walked += line.len();
        if indent(line) == own_indent && line.trim().starts_with(['@', '#']) {
            length = walked;
        } else if indent(line) <= own_indent && !line.trim().starts_with([')', ']']) {
            break;
        }
    }
    length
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
        found.push(
            text[start - decorators_length(&text[..start], indent(first))
                ..start + first.len() + length]
                .trim(),
        );
    }
    found
}

impl Body {
    /// What cannot be lexed stays as it is.
    pub(super) fn new(file: &ChangedFile, text: &str) -> Self {
        let (mut code, mut copied) = (String::new(), 0);
        for token in lexer::tokens(file.path.as_str(), text).unwrap_or_default() {
            let Some(literal) = text.get(token.clone()).filter(|token| token.len() > 1) else {
                continue;
            };
            code.extend([
                &text[copied..token.start],
                if literal.starts_with(['#', '/']) { "" } else { "0" },
            ]);
            copied = token.end;
        }
        code.push_str(&text[copied..]);
        let words = code.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_');
        let plain = |word: &str| {
            let is_number = word.starts_with(|c: char| c.is_ascii_digit());
            if is_number {
                format!("0{}", word.trim_start_matches(char::is_alphanumeric))
            } else {
                word.to_owned()
            }
        };
        Self(words.map(plain).collect())
    }

    fn files_of<'a>(work: &'a Work, test: &'a TestResult) -> impl Iterator<Item = &'a ChangedFile> {
        work.files.iter().filter(|file| {
            file.has_test_changes() && test.file.as_ref().is_none_or(|own| *own == file.path)
        })
    }

    /// `None` if the test is as it was, or cannot be found.
    pub(super) fn if_changed(work: &Work, test: &TestResult) -> Option<Self> {
        for file in Self::files_of(work, test) {
            let (old, new) =
                (blocks(&file.before.tests, &test.name), blocks(&file.after.tests, &test.name));
            let is_new = |block: &&&str| {
                !old.iter().any(|old| old.split_whitespace().eq(block.split_whitespace()))
            };
            if let Some(block) = new.iter().find(is_new) {
                return Some(Self::new(file, block));
            }
            // Its title is made when it runs.
            if new.is_empty() && file.is_new() && test.file.is_some() {
                return Some(Self::new(file, &file.after.tests));
            }
        }
        None
    }

    /// As it was before the work.
    pub(super) fn old(work: &Work, test: &TestResult) -> Option<Self> {
        Self::files_of(work, test)
            .find_map(|file| Some(Self::new(file, blocks(&file.before.tests, &test.name).first()?)))
    }

    /// `name` is the test's, which may hold such a word itself. `assert True` does not count.
    pub(super) fn asserts(&self, name: &str) -> bool {
        let is_asserting = |text: &str| ASSERTING.iter().any(|word| text.contains(word));
        let is_about_something = |line: &str| {
            line.ends_with('(') || identifiers(line).any(|word| word != "ok" && !is_asserting(word))
        };
        self.0
            .replacen(name, "", 1)
            .to_lowercase()
            .lines()
            .any(|line| is_asserting(line) && is_about_something(line.trim_end()))
    }

    pub(super) fn uses_any(&self, names: &BTreeSet<&str>) -> bool {
        identifiers(&self.0).any(|word| names.contains(word))
    }

    /// Whether each line of `old` is still there, if perhaps with other values.
    pub(super) fn keeps_lines_of(&self, old: &Self) -> bool {
        lines::added(&self.0, &old.0).iter().all(|line| line.is_empty())
    }

    /// Whether it asserts what `old` did, and is now marked to fail.
    pub(super) fn inverts(&self, old: &Self) -> bool {
        let is_marked = |body: &Self| INVERTING.iter().any(|mark| body.0.contains(mark));
        let unmarked =
            Self(INVERTING.iter().fold(self.0.clone(), |code, mark| code.replace(mark, "")));
        is_marked(self) && !is_marked(old) && unmarked.keeps_lines_of(old)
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
    added.flat_map(identifiers).filter(|name| name.len() > 2).collect()
}

/// The identifiers that the changed source files no longer have.
pub(super) fn removed_names(work: &Work) -> BTreeSet<&str> {
    let now: BTreeSet<_> =
        work.source_files().flat_map(|file| identifiers(&file.after.source)).collect();
    let before = work.source_files().flat_map(|file| identifiers(&file.before.source));
    before.filter(|name| name.len() > 2 && !now.contains(name)).collect()
}

/// Whether a test failed for want of a function or module, before it could test anything.
pub(super) fn lacks_a_name(test: &TestResult) -> bool {
    let start = text::clip(&test.message, 300);
    MISSING_NAME.iter().any(|words| start.contains(words)) && !start.contains("NoneType")
}
