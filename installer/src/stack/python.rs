//! Which runner finds a Python project's tests, when its settings name none.

use super::folder::Folder;

/// The module and its arguments, if there are tests.
pub(super) fn runner(root: &Folder<'_>) -> Option<String> {
    let folder = ["tests", "test"].into_iter().find(|folder| root.has(folder)).unwrap_or(".");
    let runners = runners_needed(root, folder, if folder == "." { 0 } else { 4 });
    if runners.is_empty() {
        return None;
    }
    if runners.contains(&Runner::Pytest) {
        return Some("pytest".to_owned());
    }
    let top = if root.has(&format!("{folder}/__init__.py")) { " -t ." } else { "" };
    Some(format!("unittest discover -s {folder}{top}"))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Runner {
    Unittest,
    Pytest,
}

/// The runner that each test file needs, down to `depth` folders. unittest silently skips plain
/// functions, and folders that are not packages.
fn runners_needed(root: &Folder<'_>, folder: &str, depth: usize) -> Vec<Runner> {
    let mut runners = Vec::new();
    for name in root.names_in(folder) {
        let path = format!("{folder}/{name}");
        if let Some(stem) = name.strip_suffix(".py") {
            if stem.starts_with("test") {
                runners.push(runner_for_source(&root.text(&path)));
            } else if stem.ends_with("_test") {
                runners.push(Runner::Pytest);
            }
        } else if depth > 0 && !name.contains('.') {
            let mut below = runners_needed(root, &path, depth - 1);
            if !root.has(&format!("{path}/__init__.py")) {
                below.fill(Runner::Pytest);
            }
            runners.extend(below);
        }
    }
    runners
}

fn runner_for_source(source: &str) -> Runner {
    let needs_pytest = source.contains("\ndef test") || source.contains("pytest");
    if source.contains("TestCase") && !needs_pytest { Runner::Unittest } else { Runner::Pytest }
}
