//! What is left of a text when its white space does not count.

use crate::util::digest::ShortHash;

/// A larger file is never taken for one that was only formatted.
pub(super) const LIMIT: u64 = 1 << 20;

/// Languages in which line ends and indentation carry meaning.
const LAID_OUT: &[&str] = &[
    "coffee", "elm", "fs", "haml", "hs", "Makefile", "mk", "nim", "pug", "py", "pyi", "sass", "sh",
    "slim", "yaml", "yml",
];

/// Equal for two texts of the file `name` that differ only in white space. A gap between two words
/// still counts.
pub(crate) fn of(name: &str, text: &[u8]) -> ShortHash {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    let is_laid_out = name.rsplit(['.', '/']).next().is_some_and(|kind| LAID_OUT.contains(&kind));
    let (mut shape, mut indents, mut brackets) =
        (Vec::with_capacity(text.len()), Vec::new(), 0_usize);
    let lines = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text).split(|&byte| byte == b'\n');
    for line in lines.filter(|line| !line.trim_ascii().is_empty()) {
        if is_laid_out && brackets == 0 {
            let indent = line.len() - line.trim_ascii_start().len();
            indents.truncate(indents.partition_point(|&outer| outer < indent));
            indents.push(indent);
            shape.extend(format!("\n{}\n", indents.len()).bytes());
        }
        for piece in line.split(u8::is_ascii_whitespace) {
            if shape.last().is_some_and(is_word) && piece.first().is_some_and(is_word) {
                shape.push(b' ');
            }
            shape.extend(piece);
        }
        for byte in line.iter().take_while(|_| is_laid_out) {
            brackets = (brackets + usize::from(b"([".contains(byte)))
                .saturating_sub(usize::from(b")]".contains(byte)));
        }
    }
    ShortHash::of(shape)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layout_does_not_count_and_words_do() {
        assert_eq!(of("a.rs", b"fn a(){b+ c}"), of("a.rs", b"fn  a() {\r\n\tb + c\r\n}\n"));
        assert_ne!(of("a.rs", b"return x"), of("a.rs", b"returnx"));
        let python = |text: &str| of("a.py", text.as_bytes());
        assert_eq!(python("if a:\n  b(1)\nc()"), python("if a:\r\n    b(\n1\n    )\n\nc()\n"));
        assert_ne!(python("if a:\n  b()\n  c()"), python("if a:\n  b()\nc()"));
    }
}
