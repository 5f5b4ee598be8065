//! What is left of a text when its white space does not count.

use crate::digest::Tag;

/// A larger file is never taken for one that was only formatted.
pub(super) const LIMIT: usize = 1 << 20;

/// Equal for two texts that differ only in white space. A gap between two words still counts.
pub(crate) fn of(text: &[u8]) -> Tag {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    let mut shape = Vec::with_capacity(text.len());
    for piece in text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text).split(u8::is_ascii_whitespace) {
        if shape.last().is_some_and(is_word) && piece.first().is_some_and(is_word) {
            shape.push(b' ');
        }
        shape.extend(piece);
    }
    Tag::of(shape)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layout_does_not_count_and_words_do() {
        assert_eq!(of(b"fn a(){b+ c}"), of(b"fn  a() {\r\n\tb + c\r\n}\n"));
        assert_ne!(of(b"return x"), of(b"returnx"));
    }
}
