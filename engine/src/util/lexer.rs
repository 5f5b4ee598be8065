//! Decides whether two versions of a file differ only in formatting.
//!
//! The lexer writes the text again without the white space that cannot matter. Strings and comments
//! stay as they are. Wherever it is in doubt it keeps the text, so it may take formatting for a real
//! change, but not the other way round.

use std::ops::Range;

use super::digest::ShortHash;
use super::language::{Layout, Quirk, Syntax};

/// Equal for two texts of the file at `path` that differ only in formatting.
pub(crate) fn fingerprint(path: &str, text: &str) -> ShortHash {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let text = text.trim_end_matches('\n');
    let normal = Syntax::of_file(path, text).and_then(|syntax| Lexer::new(syntax, text).run());
    ShortHash::of(normal.as_deref().unwrap_or(text.as_bytes()))
}

/// Where each token starts and ends: a string, a comment, or any other single byte that is not white
/// space. `None` if the text cannot be lexed.
pub(crate) fn tokens(path: &str, text: &str) -> Option<Vec<Range<usize>>> {
    let (mut lexer, mut found) = (Lexer::new(Syntax::of_file(path, text)?, text), Vec::new());
    loop {
        lexer.rest = lexer.rest.trim_ascii_start();
        if lexer.rest.is_empty() {
            return Some(found);
        }
        let (start, length) = (text.len() - lexer.rest.len(), lexer.token_length(true)?);
        lexer.rest = &lexer.rest[length..];
        found.push(start..start + length);
    }
}

struct Lexer<'a> {
    syntax: Syntax,
    rest: &'a [u8],
    output: Vec<u8>,
    open_brackets: usize,
    /// The indentation of each enclosing block.
    indents: Vec<usize>,
    is_after_line_comment: bool,
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_$\"'`\\".contains(&byte) || !byte.is_ascii()
}

fn is_operator(byte: u8) -> bool {
    b"+-*/%&|^<>=!?:.~@#".contains(&byte)
}

/// Whether two tokens would read as one without a gap between them.
fn would_fuse(before: u8, after: u8) -> bool {
    let is_sign_after_assignment = before == b'=' && b"-+!&*~.".contains(&after);
    let is_number = |a: u8, b: u8| a.is_ascii_digit() && b == b'.';
    (is_word(before) && is_word(after))
        || (is_operator(before) && is_operator(after) && !is_sign_after_assignment)
        || is_number(before, after)
        || is_number(after, before)
}

fn line_length(text: &[u8]) -> usize {
    memchr::memchr(b'\n', text).unwrap_or(text.len())
}

impl<'a> Lexer<'a> {
    fn new(syntax: Syntax, text: &'a str) -> Self {
        Self {
            syntax,
            rest: text.as_bytes(),
            output: Vec::with_capacity(text.len()),
            open_brackets: 0,
            indents: vec![0],
            is_after_line_comment: false,
        }
    }

    /// `None` if a string or comment does not end, which means that the text was misread.
    fn run(mut self) -> Option<Vec<u8>> {
        loop {
            let gap_length = self.rest.len() - self.rest.trim_ascii_start().len();
            let gap;
            (gap, self.rest) = self.rest.split_at(gap_length);
            let Some(&next) = self.rest.first() else { return Some(self.output) };
            if !gap.is_empty() {
                self.write_gap(gap, next);
            }
            let starts_word = !gap.is_empty() || self.output.is_empty();
            let token;
            (token, self.rest) = self.rest.split_at(self.token_length(starts_word)?);
            match token {
                b"(" | b"[" | b"{" => self.open_brackets += 1,
                b")" | b"]" | b"}" => self.open_brackets = self.open_brackets.saturating_sub(1),
                _ => {}
            }
            self.output.extend_from_slice(token);
        }
    }

    fn write_gap(&mut self, gap: &[u8], next: u8) {
        let Some(&last) = self.output.last() else { return };
        let line_start = memchr::memrchr(b'\n', gap).map(|line_end| line_end + 1);
        let ends_comment = std::mem::take(&mut self.is_after_line_comment);
        let starts_directive = next == b'#' && self.syntax.quirk == Quirk::Preprocessor;
        let line_end_counts = match self.syntax.layout {
            Layout::Free | Layout::Stylesheet => starts_directive,
            Layout::Lines => !b"([{,;=".contains(&last) && !b")]}.".contains(&next),
            Layout::Indented => self.open_brackets == 0,
            Layout::Spaced => true,
        };
        if let Some(line_start) = line_start
            && (line_end_counts || ends_comment)
        {
            self.output.push(b'\n');
            if self.syntax.layout == Layout::Indented && line_end_counts {
                self.write_block_depth(gap.len() - line_start);
            }
            return;
        }
        let gap_counts = match self.syntax.layout {
            Layout::Spaced => true,
            Layout::Stylesheet => !b"{};,:>".contains(&last) && !b"{};,>".contains(&next),
            Layout::Free | Layout::Lines | Layout::Indented => would_fuse(last, next),
        };
        if gap_counts {
            self.output.push(b' ');
        }
    }

    /// The depth counts, and the width of the indentation does not.
    fn write_block_depth(&mut self, indent: usize) {
        self.indents.truncate(self.indents.partition_point(|&outer| outer < indent));
        self.indents.push(indent);
        self.output.extend(std::iter::repeat_n(b'\t', self.indents.len()));
    }

    fn token_length(&mut self, starts_word: bool) -> Option<usize> {
        let (rest, syntax) = (self.rest, self.syntax);
        let starts_with = |text: &str| rest.starts_with(text.as_bytes());
        if syntax.literal_from.iter().copied().any(starts_with) {
            return Some(rest.len());
        }
        let is_comment = syntax.line_comment.is_some_and(starts_with)
            && (starts_word || syntax.quirk != Quirk::Shell);
        if is_comment || (rest[0] == b'#' && syntax.quirk == Quirk::Preprocessor) {
            self.is_after_line_comment = true;
            return Some(self.rest_of_line());
        }
        if syntax.has_block_comments && starts_with("/*") {
            return self.block_comment();
        }
        match (rest[0], syntax.quirk) {
            (b'\\', _) => Some(rest.len().min(2)),
            (b'\'', Quirk::Rust) => Some(rust_char_or_lifetime(rest)),
            (b'r', Quirk::Rust) => Some(rust_raw_string(rest).unwrap_or(1)),
            (b'/', Quirk::RegexLiterals) => Some(self.regex_literal().unwrap_or(1)),
            (b'\'' | b'"' | b'`', _) => self.string(),
            _ => Some(1),
        }
    }

    /// Without trailing white space, and with the lines that a backslash joins to it in C.
    fn rest_of_line(&self) -> usize {
        let mut end = line_length(self.rest);
        while self.syntax.quirk == Quirk::Preprocessor
            && self.rest[..end].ends_with(b"\\")
            && end < self.rest.len()
        {
            end += 1 + line_length(&self.rest[end + 1..]);
        }
        self.rest[..end].trim_ascii_end().len()
    }

    fn block_comment(&self) -> Option<usize> {
        let (mut depth, mut at) = (1, 2);
        while depth > 0 {
            match self.rest.get(at..at + 2)? {
                b"*/" => (depth, at) = (depth - 1, at + 2),
                b"/*" if self.syntax.quirk == Quirk::Rust => (depth, at) = (depth + 1, at + 2),
                _ => at += 1,
            }
        }
        Some(at)
    }

    fn string(&self) -> Option<usize> {
        let (rest, quote) = (self.rest, self.rest[0]);
        let is_triple = rest.starts_with(&[quote; 3]) && self.syntax.quirk != Quirk::Shell;
        let delimiter = &rest[..if is_triple { 3 } else { 1 }];
        let is_multiline = is_triple || quote == b'`' || self.syntax.has_multiline_strings;
        let has_escapes = match quote {
            b'\'' => self.syntax.quirk != Quirk::Shell,
            b'`' => self.syntax.quirk != Quirk::None,
            _ => true,
        };
        // Within `${…}`, `#{…}` and `$(…)` a quote starts a string of its own.
        let (mut at, mut interpolations) = (delimiter.len(), 0_usize);
        let interpolates = quote != b'\'' && self.syntax.quirk != Quirk::Rust;
        while interpolations > 0 || !rest.get(at..)?.starts_with(delimiter) {
            match *rest.get(at)? {
                b'\\' if has_escapes => at += 1,
                b'\n' if !is_multiline => return None,
                b'{' | b'(' if interpolations > 0 => interpolations += 1,
                b'{' | b'(' if interpolates && b"$#".contains(&rest[at - 1]) => interpolations = 1,
                b'}' | b')' => interpolations = interpolations.saturating_sub(1),
                _ => {}
            }
            at += 1;
        }
        let end = at + delimiter.len();
        // An open bracket may be another language's interpolation, as in `f"{s.split(" ")}"`. Then the
        // string is taken to last until the line's last quote.
        let count = |bytes: &[u8]| rest[..end].iter().filter(|byte| bytes.contains(byte)).count();
        if is_multiline || count(b"({[") <= count(b")}]") {
            return Some(end);
        }
        let line = &rest[..end + line_length(&rest[end..])];
        memchr::memrchr(quote, line).map(|last| last + 1)
    }

    /// A `/` that could start a regular expression lasts until the next on its line.
    fn regex_literal(&self) -> Option<usize> {
        const KEYWORDS: [&[u8]; 9] =
            [b"return", b"case", b"typeof", b"in", b"of", b"yield", b"await", b"else", b"void"];
        let before = self.output.trim_ascii_end();
        let is_division = self.syntax.layout != Layout::Spaced
            && before.last().is_some_and(|&last| is_word(last) || last == b']')
            && !KEYWORDS.iter().any(|keyword| before.ends_with(keyword));
        if is_division {
            return None;
        }
        let (mut at, mut is_in_class) = (1, false);
        loop {
            match *self.rest.get(at)? {
                b'\n' => return Some(at),
                b'\\' => at += 1,
                b'[' => is_in_class = true,
                b']' => is_in_class = false,
                b'/' if !is_in_class => return Some(at + 1),
                _ => {}
            }
            at += 1;
            if at == self.rest.len() {
                return Some(at);
            }
        }
    }
}

/// The length of `'x'` or `'\n'`, or 1 for the quote of a lifetime.
fn rust_char_or_lifetime(text: &[u8]) -> usize {
    match text {
        [_, b'\\', _, rest @ ..] => memchr::memchr(b'\'', rest).map_or(1, |end| end + 4),
        [_, _, b'\'', ..] => 3,
        _ => 1,
    }
}

/// The length of `r"…"` or `r#"…"#`, if one starts here.
fn rust_raw_string(text: &[u8]) -> Option<usize> {
    let hashes = text[1..].iter().take_while(|&&byte| byte == b'#').count();
    let body = text[1 + hashes..].strip_prefix(b"\"")?;
    let closing = [b"\"", &text[1..=hashes]].concat();
    let end = memchr::memmem::find(body, &closing).map_or(body.len(), |at| at + closing.len());
    Some(2 + hashes + end)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn layout_alone_is_formatting() {
        for (path, old, new) in [
            (
                "a.rs",
                "fn a<'x>(){b+ c;f(\"a\",'\"')}",
                "fn  a<'x>() {\r\n\tb + c;\n f(\"a\", '\"')\n}\n",
            ),
            ("a.py", "if a:\n  b(1)\nc(x=-1)", "if a:\r\n    b(\n1\n    )\n\nc(x = -1)\n"),
            ("a.js", "if(a){b(c/d,'e')}\nf()", "if (a) {\n  b(c / d, 'e')\n}\n\nf()\n"),
            ("a.go", "func a(){b(`\\`,c)}", "func a() {\n\tb(`\\`, c)\n}"),
            ("a.css", "a,b{top:0;left:0}", "a,\nb {\n  top: 0;\n  left: 0\n}\n"),
            (
                "a.sh",
                "if a; then\nb  \"c\"\nfi # it's",
                "if a; then\n    b \"c\"\n\nfi  # it's  \n",
            ),
            ("a.json", "{\"a\":[1,2]}", "{\n  \"a\": [1, 2]\n}\n"),
            ("a.c", "#define A 1\nint a( ){}", "#define A 1\n\nint a()\n{\n}"),
            ("a.yml", "\u{feff}a: 1\r\n", "a: 1"),
        ] {
            assert_eq!(fingerprint(path, old), fingerprint(path, new), "{old}");
        }
    }

    #[test]
    fn white_space_that_carries_meaning_is_not() {
        for (path, old, new) in [
            ("a.js", "s.split(\" \")", "s.split(\"\")"),
            ("a.js", "// why\ncheck();", "// why check();"),
            ("a.js", "return x", "return\nx"),
            ("a.js", "s.split(/, +/)", "s.split(/,+/)"),
            ("a.js", "return /[/] +/", "return /[/]+/"),
            ("a.js", "`${a(`- -`)}`", "`${a(`-  -`)}`"),
            ("a.js", "`a\n  b`", "`a\nb`"),
            ("a.js", "a - -b", "a--b"),
            ("a.jsx", "<p><b>a</b> <i>b</i></p>", "<p><b>a</b><i>b</i></p>"),
            ("a.rs", "return x", "returnx"),
            ("a.rs", "f::<'a>(' ', \"( )\")", "f::<'a>(' ', \"()\")"),
            ("a.rs", "r#\"\" ( \"\"#", "r#\"\"(\"\"#"),
            ("a.py", "if a:\n  b()\n  c()", "if a:\n  b()\nc()"),
            ("a.py", "f\"{s.split(\" \")}\"", "f\"{s.split(\"\")}\""),
            ("a.py", "'''a\n  b'''", "'''a\n    b'''"),
            ("a.py", "x = (1, # (\n2)", "x = (1, # ( 2)"),
            ("a.sh", "rm -rf \"$HOME\"/build", "rm -rf \"$HOME\" /build"),
            ("a.sh", "a=1", "a = 1"),
            ("a.sh", "cat <<E\n a\nE", "cat <<E\na\nE"),
            ("a.sh", "a \\\n b", "a \\ \n b"),
            ("a.sh", "echo \"$(a \"b  c\")\"", "echo \"$(a \"b c\")\""),
            ("a.css", ".nav .item { top: 0 }", ".nav.item { top: 0 }"),
            ("a.css", "a :hover {}", "a:hover {}"),
            ("a.c", "#define A (x)", "#define A(x)"),
            ("a.c", "#if A\nb();\n#endif", "#if A b();\n#endif"),
            ("a.rb", "a -1", "a - 1"),
            ("a.yml", "a:\n  b: 1", "a:\nb: 1"),
            ("Makefile", "a:\n\tb", "a:\n  b"),
            ("a.csv", "a, b", "a,b"),
        ] {
            assert_ne!(fingerprint(path, old), fingerprint(path, new), "{old}");
        }
    }

    const EXTENSIONS: [&str; 10] = ["c", "css", "go", "js", "php", "py", "rb", "rs", "sh", "toml"];

    proptest! {
        #![proptest_config(crate::fuzz::config(2000))]

        #[test]
        fn noise_never_panics_and_a_new_character_always_counts(
            text in r#"(r#|/\*|\*/|//|\$\{|"""|<<|[-'"`\\/#(){}\[\] \t\n\né1a.]){0,24}"#,
            extension in prop::sample::select(&EXTENSIONS[..]),
        ) {
            let path = format!("a.{extension}");
            prop_assert_ne!(fingerprint(&path, &text), fingerprint(&path, &format!("{text}z")));
        }

        #[test]
        fn a_gap_within_a_string_always_counts(
            code in r#"(a = 1;|f\('x', "y"\);|\[1, 2\];|\n| ){0,6}"#,
            inside in "[a,+(){} ]{0,4}",
            extension in prop::sample::select(&EXTENSIONS[..]),
        ) {
            let of = |gap: &str| fingerprint(&format!("a.{extension}"), &format!("{code}g(\"{inside}{gap}\");"));
            prop_assert_ne!(of(" "), of(""));
        }
    }
}
