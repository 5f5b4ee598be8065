//! Which runner finds a Python project's tests, when its settings name none.

use super::folder::Folder;

/// The module and its arguments, if there are tests.
pub(super) fn runner(root: &Folder<'_>) -> Option<String> {
    let folder = ["tests", "test"].into_iter().find(|folder| root.has(folder)).unwrap_or(".");
    let files = test_files(root, folder, if folder == "." { 0 } else { 4 });
    files.first()?;
    let top = if root.has(&format!("{folder}/__init__.py")) { " -t ." } else { "" };
    Some(if files.contains(&false) {
        "pytest".to_owned()
    } else {
        format!("unittest discover -s {folder}{top}")
    })
}

/// For each test file, down to `depth` folders, whether unittest would run all of it. It passes in
/// silence over plain functions, and over folders that are not packages.
fn test_files(root: &Folder<'_>, folder: &str, depth: usize) -> Vec<bool> {
    let examine = |name: String| {
        let path = format!("{folder}/{name}");
        match name.strip_suffix(".py") {
            Some(stem) if stem.starts_with("test") || stem.ends_with("_test") => {
                let source = root.text(&path);
                vec![
                    stem.starts_with("test")
                        && source.contains("TestCase")
                        && !source.contains("\ndef test")
                        && !source.contains("pytest"),
                ]
            }
            None if depth > 0 && !name.contains('.') => {
                let is_package = root.has(&format!("{path}/__init__.py"));
                test_files(root, &path, depth - 1)
                    .into_iter()
                    .map(|found| found && is_package)
                    .collect()
            }
            _ => Vec::new(),
        }
    };
    root.names_in(folder).into_iter().flat_map(examine).collect()
}
