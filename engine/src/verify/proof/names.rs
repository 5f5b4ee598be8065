//! Finds the tests that a review names, in any runner's spelling: `test_a`, `tests/a.py::Cart::test_a`,
//! `Cart#test_a`, `cart > adds an item`, `TestA/empty_cart`.

use std::collections::HashMap;

use crate::model::test_result::TestResult;
use crate::util::text::join;

/// Only this many of a name's last words are tried as the test's own.
const MAX_WORDS: usize = 64;

/// Tests by the words of their names. A test is known by its index.
#[derive(Debug)]
pub(crate) struct Names<'a> {
    tests: Vec<&'a TestResult>,
    by_words: HashMap<String, Vec<usize>>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn normalised(text: &str) -> String {
    let mut normal = String::with_capacity(text.len());
    for word in words(text) {
        normal.extend([word, " "]);
    }
    normal.to_lowercase()
}

impl<'a> Names<'a> {
    pub(crate) fn new(tests: Vec<&'a TestResult>) -> Self {
        let mut by_words: HashMap<_, Vec<_>> = HashMap::with_capacity(tests.len() * 2);
        for (index, test) in tests.iter().enumerate() {
            let name = normalised(&test.name);
            if !test.case.is_empty() {
                by_words.entry(name.clone() + &normalised(&test.case)).or_default().push(index);
            }
            by_words.entry(name).or_default().push(index);
        }
        Self { tests, by_words }
    }

    pub(crate) fn find(&self, name: &str) -> Vec<usize> {
        let found = self.ending(name);
        // unittest writes `test_a (module.Class)`.
        match name.split_once(" (") {
            Some((first, _)) if found.is_empty() => self.ending(first),
            _ => found,
        }
    }

    /// The tests whose own name ends `name`, and whose file or group is what comes before.
    fn ending(&self, name: &str) -> Vec<usize> {
        let all: Vec<_> = words(name).collect();
        for start in all.len().saturating_sub(MAX_WORDS)..all.len() {
            let Some(candidates) = self.by_words.get(&normalised(&join(&all[start..], " "))) else {
                continue;
            };
            let place = &all[..start];
            let placed: Vec<_> = candidates
                .iter()
                .copied()
                .filter(|&index| lies_in(self.tests[index], place))
                .collect();
            if !placed.is_empty() {
                return placed;
            }
            // Not every runner says where a test lies.
            let before = name[..name.rfind(all[start]).unwrap_or_default()].trim_end();
            if before.ends_with([':', '>', '›', '#', '.', '/'])
                && candidates.iter().all(|&index| self.tests[index].file.is_none())
            {
                return candidates.clone();
            }
        }
        Vec::new()
    }
}

/// Whether each of the words is one of the test's file or group.
fn lies_in(test: &TestResult, place: &[&str]) -> bool {
    let known = format!("{} {}", test.file.as_ref().map_or("", |file| file.as_str()), test.group);
    place.iter().all(|word| words(&known).any(|known| known.eq_ignore_ascii_case(word)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::test_result::Status;
    use crate::util::paths::RelPath;

    #[test]
    fn each_spelling_finds_its_test_and_no_other() {
        let test = |file: Option<&str>, group, name, case: &str| TestResult {
            file: file.map(RelPath::new),
            case: case.to_owned(),
            ..TestResult::new(group, name, Status::Passed)
        };
        let tests = [
            test(Some("tests/a.py"), "tests.a.Cart", "test_ten", "[1]"),
            test(Some("tests/b.py"), "tests.b", "test_ten", ""),
            test(None, "cart", "adds an item", ""),
            test(None, "example.test/app", "TestA", "/empty_cart"),
        ];
        let names = Names::new(tests.iter().collect());
        for (name, expected) in [
            ("test_ten", &[0, 1][..]),
            ("tests/a.py::Cart::test_ten[1]", &[0]),
            ("test_ten (tests.b.test_ten)", &[0, 1]),
            ("Cart#test_ten", &[0]),
            ("cart adds an item", &[2]),
            ("test/cart.test.js › cart › Adds an item", &[2]),
            ("TestA/empty cart", &[3]),
            ("ten", &[]),
            ("test_ten_more", &[]),
            ("never adds an item", &[]),
            ("tests/c.py::test_ten", &[]),
            ("", &[]),
        ] {
            assert_eq!(names.find(name), expected, "{name}");
        }
    }
}
