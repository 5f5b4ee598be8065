//! Reads the text of an `apply_patch` call.
//!
//! Codex rejects a malformed patch before any hook runs, so this need not judge one. It must name
//! exactly the files that Codex will touch in every patch that Codex accepts.

use std::path::Path;

use anyhow::{Context, ensure};
use paqad_engine::event::{FileEdit, Operation};
use paqad_engine::paths;

const HEADERS: [(&str, Operation); 3] = [
    ("*** Add File: ", Operation::Write),
    ("*** Update File: ", Operation::Update),
    ("*** Delete File: ", Operation::Delete),
];

/// The patch's edits, with their paths taken from `folder`.
pub fn read(patch: &str, folder: &Path) -> anyhow::Result<Vec<FileEdit>> {
    // Codex removes `..` as text, before any link is followed.
    let edit = |path, operation| FileEdit {
        path: paths::normalize(&folder.join(path)),
        operation,
        added: String::new(),
        removed: String::new(),
    };
    let mut lines = patch.lines().skip_while(|line| line.trim() != "*** Begin Patch");
    lines.next().context("the patch has no `*** Begin Patch`")?;

    let mut edits: Vec<FileEdit> = Vec::new();
    for line in lines {
        // Within an update, a line that starts with a space is context, whatever follows.
        let in_update = edits.last().is_some_and(|edit| edit.operation == Operation::Update);
        let marker = if in_update { line.trim_end() } else { line.trim() };
        if let Some((path, operation)) = HEADERS
            .iter()
            .find_map(|(header, operation)| Some((marker.strip_prefix(header)?, *operation)))
        {
            edits.push(edit(path, operation));
        } else if let Some(current) = edits.last_mut() {
            if let Some(destination) = marker.strip_prefix("*** Move to: ").filter(|_| in_update) {
                current.operation = Operation::Delete;
                edits.push(edit(destination, Operation::Update));
            } else if let Some(text) = line.strip_prefix('+') {
                current.added.extend([text, "\n"]);
            } else if let Some(text) = line.strip_prefix('-') {
                current.removed.extend([text, "\n"]);
            }
        }
    }
    ensure!(!edits.is_empty(), "the patch names no file");
    Ok(edits)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[derive(serde::Deserialize)]
    struct Case {
        name: String,
        patch: String,
        accepted: bool,
        result: String,
    }

    #[test]
    fn names_the_same_files_as_codex() {
        let cases: Vec<Case> =
            serde_json::from_str(include_str!("../../../tests/fixtures/codex-patches.json"))
                .unwrap();
        let folder = Path::new("/home/dev/project");
        let accepted: Vec<_> = cases.iter().filter(|case| case.accepted).collect();
        assert_eq!(accepted.len(), 34);
        for case in accepted {
            let listed = case.result.lines().skip(1).map(|line| line.split_at(2));
            let mut expected: BTreeSet<_> = listed
                .map(|(letter, path)| (letter, paths::normalize(&folder.join(path))))
                .collect();
            // Codex lists only where a moved file goes.
            if case.patch.contains("\n*** Move to: ") {
                expected.insert(("D ", folder.join(format!("u_{}", case.name))));
            }
            let letter = |operation| match operation {
                Operation::Write => "A ",
                Operation::Update => "M ",
                Operation::Delete => "D ",
            };
            let found = read(&case.patch, folder)
                .unwrap()
                .into_iter()
                .map(|edit| (letter(edit.operation), edit.path));
            assert_eq!(found.collect::<BTreeSet<_>>(), expected, "{}", case.name);
        }
    }

    #[test]
    fn context_that_looks_like_a_header_is_context() {
        let patch = "*** Begin Patch\r\n*** Update File: a\r\n@@\r\n *** Delete File: b\r\n-old\r\n+new\r\n*** End Patch";
        let expected = FileEdit {
            path: "/p/a".into(),
            operation: Operation::Update,
            added: "new\n".into(),
            removed: "old\n".into(),
        };
        assert_eq!(read(patch, Path::new("/p")).unwrap(), [expected]);
    }
}
