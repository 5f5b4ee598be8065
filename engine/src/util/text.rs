//! Small helpers for text that people wrote or will read.

use std::borrow::Cow;
use std::fmt::Display;
use std::str::FromStr;

use strum::VariantArray;

/// Bytes as text, without any byte-order mark. For reading only: it does not round-trip.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The same, unless the bytes hold a NUL, as binary files do.
pub(crate) fn decode_unless_binary(bytes: &[u8]) -> Option<String> {
    memchr::memchr(0, bytes).is_none().then(|| decode(bytes).into_owned())
}

/// The byte-order mark that a text starts with, if any, and the rest.
pub fn split_mark(text: &str) -> (&str, &str) {
    text.split_at(text.len() - text.trim_start_matches('\u{feff}').len())
}

/// Reads `true`, `1`, `yes` or `on`, or their opposites, in any letter case.
pub fn parse_bool(word: &str) -> Option<bool> {
    match word.trim().to_ascii_lowercase().as_str() {
        "true" | "1" | "yes" | "on" => Some(true),
        "false" | "0" | "no" | "off" => Some(false),
        _ => None,
    }
}

/// Reads one of an enum's names, as a person typed it. `what` says what they are names of.
pub fn choice<T: VariantArray + FromStr + Display>(name: &str, what: &str) -> Result<T, String> {
    let unknown = |_| {
        format!(
            "`{name}` is not a {what} that this Paqad knows; it knows {}",
            join(T::VARIANTS, ", ")
        )
    };
    name.trim().parse().map_err(unknown)
}

/// `text` in at most `limit` bytes, ending in an ellipsis if it was cut.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(limit.saturating_sub('…'.len_utf8()))]).into()
}

/// `text` on one line of at most `limit` bytes.
pub fn one_line(text: &str, limit: usize) -> String {
    clip(&join(text.split_whitespace(), " "), limit).into_owned()
}

/// The items with `separator` between them.
pub fn join(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// The first few items, and how many more there are.
pub fn some_of(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut items = items.into_iter();
    let shown = join(items.by_ref().take(5), ", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// The line, counted from 1, that holds the byte at `offset`.
pub fn line_of(text: &str, offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..offset.min(text.len())]).count() + 1
}

/// Whether `word` is one of the words of `list`, which has a space between each two.
pub fn lists(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// The length of the white space that starts a line.
pub fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The words of a name in `camelCase`, `snake_case` or `kebab-case`, in lower case.
pub fn words_of_name(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut was_lower = false;
    for c in name.chars() {
        if was_lower && c.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
        was_lower = c.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clipping_respects_characters_and_the_limit() {
        assert_eq!(clip("ééééé", 8), "éé…");
        assert_eq!(clip("ééééé", 10), "ééééé");
    }

    #[test]
    fn long_lists_are_counted() {
        assert_eq!(some_of(1..=7), "1, 2, 3, 4, 5 and 2 more");
    }
}
