//! What a reviewer would look for among the added lines: secrets, suppressions and stubs.

use std::collections::BTreeMap;

use super::concerns::Concern;
use super::evidence::Note;
use super::input::Input;
use super::proof::roles::{self, Role};
use super::result::Item;
use crate::project::classify::Kind;
use crate::util::content::Content;
use crate::util::lines::LineCounts;
use crate::util::paths::RelPath;
use crate::util::{language, leaks};

/// These turn a linter, a type checker, a coverage tool or a doctest off.
const SUPPRESSIONS: [&str; 19] = [
    "```ignore",
    "```no_run",
    "type: ignore",
    "pyright: ignore",
    "noqa",
    "pylint: disable",
    "pragma: no cover",
    "eslint-disable",
    "biome-ignore",
    "@ts-ignore",
    "@ts-nocheck",
    "@ts-expect-error",
    "#[allow(",
    "nolint",
    "rubocop:disable",
    "@SuppressWarnings",
    "@phpstan-ignore",
    "pragma warning disable",
    "swiftlint:disable",
];
const STUBS: [&str; 7] = [
    "NotImplementedError",
    "NotImplementedException",
    "todo!(",
    "unimplemented!(",
    "not implemented",
    "Not implemented",
    "TODO",
];

enum Finding {
    Secret,
    Marker(Note, &'static str),
}

pub(super) fn scan(input: &mut Input<'_>) -> (Vec<Item>, Vec<Concern>) {
    let (mut notes, mut concerns) = (BTreeMap::<Note, Vec<String>>::new(), Vec::new());
    for (path, file) in input.files.iter().filter(|(_, file)| file.kind != Kind::Free) {
        let Content::Text(text) = input.versions.current(path) else { continue };
        let found = findings(path, &text);
        if found.is_empty() {
            continue;
        }
        // Only now is the old text worth reading. A line that has moved from another file is no news.
        let Ok(Some(old)) = input.versions.foreign_lines(path, &file.change) else { continue };
        let mut old_texts = vec![old];
        if old_texts[0].is_empty() {
            let deleted = input
                .files
                .iter()
                .filter(|(other, _)| other.name() == path.name() && *other != path);
            for (other, file) in deleted.take(1) {
                old_texts.extend(input.versions.foreign_lines(other, &file.change).ok().flatten());
            }
        }
        let old = old_texts.join("\n");
        let mut old = LineCounts::new(&old);
        for (number, _, finding) in found.into_iter().filter(|(_, line, _)| !old.take(line)) {
            match finding {
                Finding::Secret => concerns.push(Concern::of_secret(path, number)),
                Finding::Marker(note, marker) => notes
                    .entry(note)
                    .or_default()
                    .push(format!("`{}` at {path}:{number}", marker.trim_matches('`'))),
            }
        }
    }
    (notes.into_iter().map(|(note, places)| Item::Note(note, places)).collect(), concerns)
}

/// Each with its line, and that line's number.
fn findings<'a>(path: &RelPath, text: &'a str) -> Vec<(usize, &'a str, Finding)> {
    let is_code = language::is_source(path.as_str());
    let is_test = matches!(roles::of(path), Role::Test | Role::Support);
    let mut markers = Vec::new();
    for (note, list) in [(Note::Suppressions, &SUPPRESSIONS[..]), (Note::Stubs, &STUBS[..])] {
        markers.extend(
            list.iter()
                .filter(|marker| is_code && text.contains(**marker))
                .map(|marker| (note, *marker)),
        );
    }
    let (mut found, mut previous) = (Vec::new(), "");
    for (number, line) in (1..).zip(text.lines()) {
        // Tests are full of made-up passwords, but have no need of a real key's form.
        if leaks::has_key(previous, line) || !is_test && leaks::assigns_secret(line) {
            found.push((number, line, Finding::Secret));
        } else if let Some(&(note, marker)) =
            markers.iter().find(|(_, marker)| line.contains(marker))
        {
            found.push((number, line, Finding::Marker(note, marker)));
        }
        previous = line;
    }
    found
}
