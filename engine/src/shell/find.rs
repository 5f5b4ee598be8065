//! `find`, as far as a pattern can stand for the files that it finds.

use super::{Invocation, Word};

/// What a `find` runs for each file.
pub(super) const ACTIONS: [&str; 4] = ["-exec", "-execdir", "-ok", "-okdir"];

/// The most starting points that are followed.
const MAX_STARTS: usize = 8;

/// A pattern for each starting point, if the search asks for nothing but a name and regular files.
pub(super) fn patterns(find: &Invocation) -> Option<Vec<Word>> {
    let arguments = find.arguments();
    let (starts, mut tests) =
        arguments.split_at(arguments.iter().position(|word| word.text().starts_with('-'))?);
    let mut name = None;
    while let [test, rest @ ..] = tests {
        tests = match (test.text(), rest) {
            ("-name", [pattern, rest @ ..]) if name.is_none() => {
                name = Some(pattern.known()?);
                rest
            }
            ("-type", [kind, rest @ ..]) if kind.text() == "f" => rest,
            ("-print" | "-print0" | "-quit" | "-delete", _) => rest,
            (action, _) if ACTIONS.contains(&action) => break,
            _ => return None,
        };
    }
    let here = [Word::new(".")];
    let below = |start: &Word| {
        let start = Some(start.text()).filter(|start| !matches!(*start, "(" | "!"))?;
        Some(Word::pattern(format!("{}/**/{}", start.trim_end_matches('/'), name.unwrap_or("*"))))
    };
    if starts.is_empty() { &here } else { starts }.iter().take(MAX_STARTS).map(below).collect()
}
