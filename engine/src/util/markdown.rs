//! Markdown as models write it: each line's role, and its text with the Markdown syntax stripped.

/// What a line is in its document.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// It starts with `#`.
    Heading,
    /// It is all bold, which may be meant as a heading.
    Bold,
    /// `===` or `---`, which makes a heading of the line above.
    Underline,
    /// It is inside a fence.
    Code,
    Plain,
}

/// One line, without quote marks, bullets, numbers, check boxes, emphasis or what is struck out.
#[derive(Debug)]
pub(crate) struct Line {
    pub(crate) role: Role,
    /// Whether it had a bullet or a number.
    pub(crate) is_item: bool,
    /// Whether a blank line or the start of the text lies just above it.
    pub(crate) starts_paragraph: bool,
    pub(crate) text: String,
    /// What it has between backticks, as it is written.
    pub(crate) code_spans: Vec<String>,
}

impl Line {
    pub(crate) fn new(raw: &str) -> Self {
        let raw = raw.trim().trim_start_matches(['>', '|', ' ']);
        if raw.len() >= 3 && raw.chars().all(|c| c == '=' || c == '-') {
            return Self {
                role: Role::Underline,
                is_item: false,
                starts_paragraph: false,
                text: String::new(),
                code_spans: Vec::new(),
            };
        }
        let role = match raw {
            _ if raw.starts_with('#') => Role::Heading,
            _ if raw.starts_with("**") && raw.ends_with("**") => Role::Bold,
            _ => Role::Plain,
        };
        let rest = raw.trim_start_matches('#').trim_start();
        let bulleted = ["- ", "* ", "+ ", "• ", "-\t", "*\t"]
            .iter()
            .find_map(|bullet| rest.strip_prefix(bullet));
        let bare = bulleted
            .unwrap_or(rest)
            .split("~~")
            .step_by(2)
            .collect::<String>()
            .replace(['*', '`'], "")
            .replace("__", "");
        let numbered = after_number(bare.trim());
        let rest = numbered.unwrap_or(bare.trim());
        let rest =
            ["[ ]", "[x]", "[X]"].iter().find_map(|tick| rest.strip_prefix(tick)).unwrap_or(rest);
        Self {
            role,
            is_item: bulleted.or(numbered).is_some(),
            starts_paragraph: false,
            text: rest.trim_matches(|c: char| c.is_whitespace() || c == '_').to_owned(),
            code_spans: code_spans(raw),
        }
    }
}

/// A span that starts with two backticks may hold single ones.
fn code_spans(line: &str) -> Vec<String> {
    let mark = if line.contains("``") { "``" } else { "`" };
    line.split(mark).skip(1).step_by(2).map(|span| span.trim().to_owned()).collect()
}

/// What follows `1.`, `1)` or `Step 1:`.
fn after_number(text: &str) -> Option<&str> {
    let text = strip_word(text, "step ").unwrap_or(text);
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let item = rest.trim_start().strip_prefix(['.', ')', ':', '-', '–', '—'])?;
    (rest.len() < text.len() && !item.starts_with(|c: char| c.is_ascii_digit()))
        .then(|| item.trim_start())
}

/// `text` after `word`, in any letter case.
pub(crate) fn strip_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(word.len())?;
    head.eq_ignore_ascii_case(word).then_some(rest)
}

/// Each line but the fences themselves, with its number from 1 and whether it is inside one.
fn fenced(text: &str) -> impl Iterator<Item = (usize, &str, bool)> {
    let mut open: Option<&str> = None;
    (1..).zip(text.lines()).filter_map(move |(number, raw)| {
        let line = raw.trim();
        let mark = if line.starts_with('~') { '~' } else { '`' };
        let after = line.trim_start_matches(mark);
        let run = &line[..line.len() - after.len()];
        let fence = (run.len() >= 3 && !after.contains(mark)).then_some(run);
        match (open, fence) {
            (None, Some(_)) => open = fence,
            (Some(opening), Some(closing)) if after.is_empty() && closing.starts_with(opening) => {
                open = None
            }
            _ => return Some((number, raw, open.is_some())),
        }
        None
    })
}

/// The lines outside fenced code, each with its number from 1.
pub(crate) fn outside_fences(text: &str) -> impl Iterator<Item = (usize, &str)> {
    fenced(text).filter(|(.., inside)| !inside).map(|(number, line, _)| (number, line))
}

/// The lines that a reader sees: no comments, and no blank lines.
pub(crate) fn visible(text: &str) -> Vec<Line> {
    // A `<!--` that nothing closes is only text.
    let last_comment_end = text.rfind("-->").map_or(0, |at| super::text::line_of(text, at));
    let (mut lines, mut in_comment, mut is_after_blank) = (Vec::new(), false, true);
    for (number, raw, is_fenced) in fenced(text) {
        let mut line = if is_fenced && !in_comment {
            let text = raw.trim().to_owned();
            Line {
                role: Role::Code,
                is_item: false,
                starts_paragraph: false,
                text,
                code_spans: Vec::new(),
            }
        } else if number > last_comment_end {
            Line::new(raw)
        } else {
            Line::new(&without_comments(raw, &mut in_comment))
        };
        let is_blank = line.text.is_empty() && line.role != Role::Underline;
        line.starts_paragraph = std::mem::replace(&mut is_after_blank, is_blank);
        if !is_blank {
            lines.push(line);
        }
    }
    lines
}

/// `in_comment` says whether a comment is open, before the line and after it.
fn without_comments(mut line: &str, in_comment: &mut bool) -> String {
    let mut visible = String::new();
    loop {
        if *in_comment {
            let Some((_, after)) = line.split_once("-->") else { return visible };
            line = after;
        } else {
            match line.split_once("<!--") {
                // One that follows a backtick is being talked about.
                Some((before, after)) if !before.ends_with('`') => {
                    visible.push_str(before);
                    line = after;
                }
                _ => return visible + line,
            }
        }
        *in_comment = !*in_comment;
    }
}
