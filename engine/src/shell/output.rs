//! What a program prints, for the few whose output the line itself spells out.

use super::{Input, Invocation, Word, find};
use crate::git::Repository;
use crate::util::files;

pub(super) fn of(invocation: &Invocation) -> Option<Word> {
    let arguments = invocation.arguments();
    let texts: Vec<_> = arguments.iter().map(Word::text).collect();
    let somewhere = |name: &str| Some(Word::new(format!("{}/{name}", Word::unknown().text())));
    match (invocation.name(), &texts[..], &invocation.input) {
        (_, _, _) if arguments.iter().any(|word| word.is_pattern) => None,
        ("echo", ["-n", ..], _) => Some(Word::join(&arguments[1..])),
        ("echo", ["-e", ..], _) => {
            Some(Word::new(unescape(Word::join(&arguments[1..]).text()) + "\n"))
        }
        ("echo", ..) => Some(Word::new(format!("{}\n", Word::join(arguments).text()))),
        ("printf", ["--", format, values @ ..] | [format, values @ ..], _) => {
            printf(format, values)
        }
        ("cat", [] | ["-"], Input::Text(text)) | ("tee", _, Input::Text(text)) => {
            Some(text.clone())
        }
        ("cat", [name], _) if matches!(name.rsplit('.').next(), Some("patch" | "diff")) => {
            files::read_text(&arguments[0].path_from(invocation.folder.as_deref())?)
                .ok()?
                .map(Word::new)
        }
        ("find", ..) if !texts.iter().any(|word| find::ACTIONS.contains(word)) => {
            find::patterns(invocation)?.into_iter().next()
        }
        ("sort" | "head" | "tail", _, Input::Text(found)) if found.is_pattern => {
            Some(found.clone())
        }
        ("git", ["rev-parse", part @ ("--show-toplevel" | "--git-dir")], _) => {
            let Repository { top, git_dir } = Repository::find(invocation.folder.as_ref()?).ok()?;
            Some(Word::new(if *part == "--git-dir" { git_dir } else { top }.to_str()?))
        }
        ("true" | ":", ..) => Some(Word::default()),
        ("pwd", ..) => Some(Word::new(invocation.folder.as_ref()?.to_str()?)),
        ("command" | "type" | "which" | "realpath" | "readlink", [.., name], _) => somewhere(name),
        ("paqad" | "paqad-ai", ["policy", "companion"], _) => {
            somewhere(crate::util::layout::CODEX_COMPANION)
        }
        _ => None,
    }
}

fn unescape(text: &str) -> String {
    text.split("\\\\")
        .map(|piece| piece.replace("\\n", "\n").replace("\\t", "\t"))
        .collect::<Vec<_>>()
        .join("\\")
}

/// Only `%s` is followed. The format is used again until the values run out.
fn printf(format: &str, values: &[&str]) -> Option<Word> {
    let format = unescape(format);
    let pieces: Vec<_> = format.split("%s").collect();
    if pieces.iter().any(|piece| piece.contains('%'))
        || format.starts_with("-v")
        || format.len() * values.len() > super::SIZE_LIMIT
    {
        return None;
    }
    let (mut text, mut values) = (String::new(), values.iter().peekable());
    loop {
        text.push_str(pieces[0]);
        pieces[1..].iter().for_each(|piece| text.extend([*values.next().unwrap_or(&""), piece]));
        if pieces.len() == 1 || values.peek().is_none() {
            return Some(Word::new(text));
        }
    }
}
