//! Rust's inline tests: the items at a file's top level that are marked `#[cfg(test)]` or `#[test]`.

use crate::util::lexer;

/// A file, taken apart.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Parts {
    pub(super) source: String,
    /// Each item with its attributes and doc comments.
    pub(super) tests: String,
}

/// A text that cannot be lexed is all source.
pub(super) fn split(text: &str) -> Parts {
    let mut parts = Parts::default();
    let (mut start, mut depth, mut is_test) = (0, 0_usize, false);
    let mut attribute_start = None;
    for token in lexer::tokens("a.rs", text).unwrap_or_default() {
        let byte = if token.len() == 1 { text.as_bytes()[token.start] } else { b' ' };
        match byte {
            b'#' if depth == 0 => attribute_start = Some(token.start),
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > 0 {
            continue;
        }
        let mut ends_item =
            byte == b';' || byte == b'}' && !text[token.end..].trim_start().starts_with(';');
        if byte == b']'
            && let Some(attribute) = attribute_start.take()
        {
            let attribute: String = text[attribute..token.end].split_whitespace().collect();
            is_test |= marks_a_test(&attribute);
            // An inner attribute belongs to the file, and not to the next item.
            ends_item = attribute.starts_with("#!");
        }
        if ends_item || text.as_bytes()[token.clone()].starts_with(b"//!") {
            let part =
                if std::mem::take(&mut is_test) { &mut parts.tests } else { &mut parts.source };
            part.push_str(&text[start..token.end]);
            start = token.end;
        }
    }
    parts.source.push_str(&text[start..]);
    parts
}

fn marks_a_test(attribute: &str) -> bool {
    ["#[cfg(test)]", "#[test]"].contains(&attribute)
        || attribute.starts_with("#[cfg(all(test,")
        || attribute.ends_with("::test]")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_leave_with_their_comments_and_nothing_else() {
        let before = "//! A crate.\n#![allow(x)]";
        let tests = "\n/// Tests.\n#[cfg( test )]\nmod tests { fn a() { f('}', \"}\", r#\"\"}\"#) } // }\n}\n#[cfg(test)] use a::{b};";
        let after = "\n#[cfg(not(test))] fn é<'a>() {}\nconst A: [u8; 1] = [1];\n";
        let parts = split(&format!("{before}{tests}{after}"));
        assert_eq!(parts, Parts { source: format!("{before}{after}"), tests: tests.to_owned() });
    }
}
