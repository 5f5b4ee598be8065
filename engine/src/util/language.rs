//! What Paqad knows of programming languages: which files are source code, and how each is lexed.

const SOURCE_EXTENSIONS: &[&str] = &[
    "astro", "bash", "bat", "c", "cc", "cjs", "clj", "cpp", "cs", "cts", "cxx", "dart", "erl",
    "ex", "exs", "fs", "go", "groovy", "h", "hpp", "hs", "java", "jl", "js", "jsx", "kt", "kts",
    "lua", "m", "mjs", "ml", "mts", "php", "pl", "ps1", "py", "r", "rb", "rs", "scala", "sh",
    "sql", "svelte", "swift", "tf", "ts", "tsx", "vue", "zig",
];

/// Whether the file's extension is that of a programming language.
pub fn is_source(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| {
        SOURCE_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension))
    })
}

/// Which white space between tokens carries meaning.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    /// None, beyond keeping two tokens apart.
    Free,
    /// A line end can end a statement.
    Lines,
    /// So can a line end outside brackets, and indentation makes blocks.
    Indented,
    /// Every gap and line end counts, though not its width: `rm a /b` is not `rm a/b`.
    Spaced,
    /// Every gap counts, except beside a brace, comma or semicolon: `.a .b` is not `.a.b`.
    Stylesheet,
}

/// A form of literal text that the common rules would misread.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Quirk {
    None,
    /// C's `#` lines.
    Preprocessor,
    /// Lifetimes, raw strings and nested comments.
    Rust,
    /// `/a b/`.
    RegexLiterals,
    /// No escapes in `'…'`, and `#` starts a comment only at the start of a word.
    Shell,
}

/// What the lexer must know of a language.
#[derive(Debug, Clone, Copy)]
pub(super) struct Syntax {
    pub(super) layout: Layout,
    pub(super) line_comment: Option<&'static str>,
    pub(super) has_block_comments: bool,
    /// Whether `'…'` and `"…"` may hold a line end.
    pub(super) has_multiline_strings: bool,
    /// Here-documents, raw strings and the like, whose end the lexer cannot find. From one of these on,
    /// the rest of the file is taken literally.
    pub(super) literal_from: &'static [&'static str],
    pub(super) quirk: Quirk,
}

const C_LIKE: Syntax = Syntax {
    layout: Layout::Free,
    line_comment: Some("//"),
    has_block_comments: true,
    has_multiline_strings: false,
    literal_from: &[],
    quirk: Quirk::None,
};
const SCRIPT: Syntax = Syntax {
    layout: Layout::Spaced,
    line_comment: Some("#"),
    has_block_comments: false,
    has_multiline_strings: true,
    ..C_LIKE
};

impl Syntax {
    /// `None` for a language that is not known, or in which nearly all white space counts, such as YAML.
    pub(super) fn of_file(path: &str, text: &str) -> Option<Self> {
        let (_, extension) = path.rsplit_once('.')?;
        Some(match extension.to_ascii_lowercase().as_str() {
            "c" | "cc" | "cpp" | "cxx" | "h" | "hpp" => {
                Self { quirk: Quirk::Preprocessor, literal_from: &["R\""], ..C_LIKE }
            }
            "cs" => Self { quirk: Quirk::Preprocessor, literal_from: &["@\"", "@$\""], ..C_LIKE },
            "dart" | "java" | "json" | "jsonc" | "proto" => C_LIKE,
            "rs" => Self { quirk: Quirk::Rust, has_multiline_strings: true, ..C_LIKE },
            "go" | "kt" | "kts" => Self { layout: Layout::Lines, ..C_LIKE },
            "swift" => Self { layout: Layout::Spaced, literal_from: &["#\""], ..C_LIKE },
            "cjs" | "cts" | "js" | "jsx" | "mjs" | "mts" | "ts" | "tsx" => {
                // The gaps in JSX are text.
                let has_markup = text.contains("</") || text.contains("/>");
                let layout = if has_markup { Layout::Spaced } else { Layout::Lines };
                Self { layout, quirk: Quirk::RegexLiterals, ..C_LIKE }
            }
            "php" if text.starts_with("<?php") => {
                Self { has_multiline_strings: true, literal_from: &["<<<", "?>", "#"], ..C_LIKE }
            }
            "css" | "less" | "scss" => Self { layout: Layout::Stylesheet, ..C_LIKE },
            "py" | "pyi" => {
                Self { layout: Layout::Indented, has_multiline_strings: false, ..SCRIPT }
            }
            "toml" => Self { layout: Layout::Lines, has_multiline_strings: false, ..SCRIPT },
            "bash" | "sh" | "zsh" => Self { quirk: Quirk::Shell, literal_from: &["<<"], ..SCRIPT },
            "rb" => Self {
                quirk: Quirk::RegexLiterals,
                literal_from: &[
                    "<<~", "<<-", "<<E", "<<'", "<<\"", "%q", "%Q", "%r", "%(", "%{", "__END__",
                ],
                ..SCRIPT
            },
            _ => return None,
        })
    }
}
