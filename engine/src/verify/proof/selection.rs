//! Narrows a run in the copy to the tests concerned. The check's command stays as it is: the other test
//! files are left out of the copy, and Go and Cargo, which compile them together, are given names.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;

use super::roles::Role;
use super::work::{Work, is_rust};
use crate::model::test_result::{Status, TestResult};
use crate::project::config::Check;
use crate::util::content::Content;
use crate::util::paths::RelPath;

/// More names would not fit on a command line.
const MAX_NAMES: usize = 150;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub(super) enum Selection {
    Whole,
    Part {
        files: BTreeSet<RelPath>,
        /// Tests whose files are not known, and are searched for.
        sought: BTreeSet<String>,
        /// For Go and Cargo. Empty means every test that is left.
        names: Vec<String>,
    },
}

fn is_go(path: &RelPath) -> bool {
    path.as_str().ends_with("_test.go")
}

fn folder_of(path: &RelPath) -> &str {
    path.as_str().rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The names of the Go or Rust functions in a text.
fn functions(text: &str) -> impl Iterator<Item = &str> {
    let starts = text.split("\nfunc ").skip(1).chain(text.split("fn ").skip(1));
    starts
        .filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next())
        .filter(|name| !name.is_empty())
}

impl Selection {
    fn part(files: BTreeSet<RelPath>, sought: BTreeSet<String>, names: BTreeSet<&str>) -> Self {
        let names = if names.len() > MAX_NAMES {
            Vec::new()
        } else {
            names.into_iter().map(str::to_owned).collect()
        };
        Self::Part { files, sought, names }
    }

    /// The tests in the files that the work has changed.
    pub(super) fn changed(work: &Work, check: &Check) -> Self {
        let (mut files, mut names, mut has_macros) = (BTreeSet::new(), BTreeSet::new(), false);
        for file in work
            .files_for(check)
            .filter(|file| file.has_test_changes() && file.role != Role::Support)
        {
            files.insert(file.path.clone());
            if is_rust(&file.path) || is_go(&file.path) {
                names.extend(functions(&file.before.tests).chain(functions(&file.after.tests)));
                has_macros |= file.after.tests.contains("macro_rules!");
            }
        }
        if has_macros {
            names.clear();
        }
        if files.is_empty() { Self::Whole } else { Self::part(files, BTreeSet::new(), names) }
    }

    pub(super) fn of_tests<'a>(tests: impl IntoIterator<Item = &'a TestResult>) -> Self {
        let (mut files, mut sought, mut names) =
            (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        for test in tests {
            if test.status == Status::NotLoaded && test.file.is_none() {
                return Self::Whole;
            }
            names.insert(test.name.as_str());
            match &test.file {
                Some(file) => files.insert(file.clone()),
                None => sought.insert(test.name.clone()),
            };
        }
        if sought.len() > MAX_NAMES { Self::Whole } else { Self::part(files, sought, names) }
    }

    pub(super) fn names(&self) -> &[String] {
        match self {
            Self::Whole => &[],
            Self::Part { names, .. } => names,
        }
    }

    /// Those of the test files in `root` that this does without.
    pub(super) fn spare(&self, root: &Path, tests: &[RelPath]) -> BTreeSet<RelPath> {
        let Self::Part { files, sought, .. } = self else { return BTreeSet::new() };
        let read =
            |path: &RelPath| Content::read(&root.join(path)).lines().unwrap_or_default().to_owned();
        // Rust's own modules cannot be left out, only the files that Cargo finds by itself.
        let can_go = |path: &&RelPath| {
            !is_rust(path)
                || folder_of(path).rsplit('/').next() == Some("tests")
                    && !path.as_str().contains("src/")
        };
        let mut spare: BTreeSet<_> = tests.iter().filter(can_go).cloned().collect();
        let mut to_keep: Vec<_> = files.iter().cloned().collect();
        if !sought.is_empty() {
            let has_one = |text: String| sought.iter().any(|name| text.contains(name));
            to_keep.extend(tests.iter().filter(|path| has_one(read(path))).cloned());
        }
        while let Some(path) = to_keep.pop() {
            spare.remove(&path);
            let text = read(&path);
            let imported = imported_names(&text);
            let is_needed = |other: &RelPath| {
                if is_go(other) {
                    folder_of(other) == folder_of(&path)
                } else {
                    imported.contains(other.name().rsplit_once('.').unwrap_or_default().0)
                }
            };
            to_keep.extend(spare.extract_if(.., is_needed));
        }
        spare
    }
}

/// The names by which a file may take in another of the project's. A package's name is none.
fn imported_names(text: &str) -> BTreeSet<&str> {
    let mut names = BTreeSet::new();
    for line in text.lines().filter(|line| {
        ["import", "require", "from ", "extends", "mod "].iter().any(|word| line.contains(word))
    }) {
        match line.split(['"', '\'']).nth(1) {
            Some(path) if path.starts_with('.') || line.contains("require_relative") => {
                let name = path.rsplit('/').next().unwrap_or_default();
                names.extend([name, name.rsplit_once('.').unwrap_or_default().0]);
            }
            Some(_) => {}
            None => names.extend(line.split(|c: char| !c.is_alphanumeric() && c != '_')),
        }
    }
    names
}
