//! Reads the text given to `apply_patch`, which is both a tool and a command.
//!
//! Codex rejects a malformed patch before any hook runs, so this need not judge one. It must name
//! exactly the files that Codex will touch in every patch that Codex accepts.

use std::path::Path;

use crate::model::edit::{FileEdit, Operation, Replacement};
use crate::util::paths;

const HEADERS: [(&str, Operation); 3] = [
    ("*** Add File: ", Operation::Write),
    ("*** Update File: ", Operation::Update),
    ("*** Delete File: ", Operation::Delete),
];

/// The patch's edits, with their paths taken from `folder`. `None` if it is no patch.
pub fn read(patch: &str, folder: &Path) -> Option<Vec<FileEdit>> {
    // Codex removes `..` as text, before any link is followed.
    let edit = |path, operation| FileEdit::new(paths::normalize(&folder.join(path)), operation);
    let mut edits: Vec<FileEdit> = Vec::new();
    for line in patch.lines().skip_while(|line| line.trim() != "*** Begin Patch") {
        // Within an update, a line that starts with a space is context, whatever follows.
        let in_update = edits
            .last()
            .is_some_and(|edit| matches!(edit.operation, Operation::Update | Operation::Unseen));
        let marker = if in_update { line.trim_end() } else { line.trim() };
        if let Some((path, operation)) = HEADERS
            .iter()
            .find_map(|(header, operation)| Some((marker.strip_prefix(header)?, *operation)))
        {
            edits.push(edit(path, operation));
        } else if let Some(current) = edits.last_mut() {
            if in_update && let Some(destination) = marker.strip_prefix("*** Move to: ") {
                current.operation = Operation::Delete;
                edits.push(edit(destination, Operation::Unseen));
            } else {
                take_line(current, line);
            }
        }
    }
    (!edits.is_empty()).then_some(edits)
}

fn take_line(edit: &mut FileEdit, line: &str) {
    let (sign, text) = line.split_at_checked(1).unwrap_or((" ", ""));
    match sign {
        "+" => edit.added.extend([text, "\n"]),
        "-" => edit.removed.extend([text, "\n"]),
        _ => {}
    }
    if edit.operation != Operation::Update {
        return;
    }
    if sign == "@" || edit.replacements.is_empty() {
        edit.replacements.push(Replacement::default());
    }
    if let Some(Replacement { old, new, .. }) = edit.replacements.last_mut() {
        if matches!(sign, " " | "-") {
            old.extend([text, "\n"]);
        }
        if matches!(sign, " " | "+") {
            new.extend([text, "\n"]);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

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
                Operation::Update | Operation::Unseen => "M ",
                Operation::Delete => "D ",
            };
            let found = read(&case.patch, folder)
                .unwrap()
                .into_iter()
                .map(|edit| (letter(edit.operation), edit.path));
            assert_eq!(found.collect::<BTreeSet<_>>(), expected, "{}", case.name);
        }
    }

    proptest! {
        #![proptest_config(crate::fuzz::config(2000))]

        #[test]
        fn noise_never_panics(
            patch in r"(\*\*\* (Begin Patch|End Patch|End of File|(Add|Update|Delete) File: |Move to: )|@@|[-+ \t\r\n]|\n|\n|é|a|\.\./){0,30}",
            before in "[aé \r\n]{0,12}",
        ) {
            for edit in read(&format!("*** Begin Patch\n{patch}"), Path::new("/p")).unwrap_or_default() {
                prop_assert!(edit.path.is_absolute() && edit.path.iter().all(|part| part != ".."));
                edit.applied_to(&before);
            }
        }

        #[test]
        fn an_update_gives_the_text_that_it_was_made_for(
            lines in prop::collection::vec(("[-+ ]", r"(\*\*\* Add File: a|@@|[-+ é]){0,3}"), 1..12),
            is_crlf: bool,
        ) {
            // The numbers keep the lines apart, as a patch's context does.
            let text = |signs: &str, width: usize| {
                let kept = (0..).zip(&lines).filter(|(_, (sign, _))| signs.contains(sign.as_str()));
                kept.map(|(number, (sign, line))| format!("{}{line}{number}\n", &sign[..width])).collect::<Vec<_>>().concat()
            };
            let patch = format!("*** Begin Patch\n*** Update File: b\n@@\n{}*** End Patch\n", text("-+ ", 1));
            let edits = read(&patch.replace('\n', if is_crlf { "\r\n" } else { "\n" }), Path::new("/p")).unwrap();
            prop_assert_eq!(edits.len(), 1);
            prop_assert_eq!((&edits[0].added, &edits[0].removed), (&text("+", 0), &text("-", 0)));
            prop_assert_eq!(edits[0].applied_to(&text("- ", 0)), Some(text("+ ", 0)));
        }
    }

    #[test]
    fn context_that_looks_like_a_header_is_context() {
        let patch = "*** Begin Patch\r\n*** Update File: a\r\n@@\r\n *** Delete File: b\r\n-old\r\n+new\r\n*** End Patch";
        let [edit] = &read(patch, Path::new("/p")).unwrap()[..] else { panic!("not one edit") };
        assert_eq!((edit.added.as_str(), edit.removed.as_str()), ("new\n", "old\n"));
        assert_eq!(
            edit.applied_to("old\n  *** Delete File: b\r\nold\nend").unwrap(),
            "old\n*** Delete File: b\nnew\nend\n"
        );
    }
}
