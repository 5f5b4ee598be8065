//! What a Python project's settings leave open: its test runner, its tools, and what mypy checks.

use paqad_engine::util::text::join;

use super::folder::Folder;
use super::safety;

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

/// A tool that only pre-commit installs is not in the project's environment.
pub(super) fn is_only_in_pre_commit(root: &Folder<'_>, package: &str) -> bool {
    let declared = [
        format!("{{*.lock,*requirements*.txt,setup.py,Pipfile}}: {package}"),
        format!("pyproject.toml: \"{package}"),
        format!("pyproject.toml: '{package}"),
        format!("pyproject.toml: {package} ="),
    ];
    root.meets_any(&[format!("^.pre-commit-config.yaml: {package}")]) && !root.meets_any(&declared)
}

/// What mypy is to check, unless its settings say so.
pub(super) fn mypy_paths(root: &Folder<'_>) -> &'static str {
    for name in ["mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"] {
        let text = root.text(name);
        let section = text
            .lines()
            .skip_while(|line| !matches!(line.trim(), "[mypy]" | "[tool.mypy]"))
            .skip(1);
        let mut keys = section
            .take_while(|line| !line.starts_with('['))
            .filter_map(|line| line.split_once('='));
        if keys.any(|(key, _)| matches!(key.trim(), "files" | "modules" | "packages")) {
            return "";
        }
    }
    if root.has("src") { "src" } else { "." }
}

/// The environments in tox's settings that lint or check types, and are fit to run unattended.
pub(super) fn tox_linters(root: &Folder<'_>) -> Vec<&'static str> {
    let settings = ["tox.ini", "tox.toml", "pyproject.toml"].map(|name| root.text(name)).join("\n");
    let is_fit = |name: &&str| {
        let headers = [
            format!("[testenv:{name}]"),
            format!("[env.{name}]"),
            format!("[tool.tox.env.{name}]"),
        ];
        let section = settings
            .lines()
            .skip_while(|line| !headers.iter().any(|header| line.trim() == header))
            .skip(1);
        let text = join(section.take_while(|line| !line.starts_with('[')), " ");
        text.contains("commands") && safety::is_safe_unattended(&text.replace([',', '[', ']'], " "))
    };
    ["flake8", "lint", "ruff", "style", "mypy", "type", "typecheck", "types", "typing"]
        .into_iter()
        .filter(is_fit)
        .collect()
}
