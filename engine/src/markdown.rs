//! Markdown as models write it: a line's role, and its words without the dress.

/// What a line is in its document.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// A `#` heading, or a line that is all bold.
    Heading,
    /// A list item, numbered or not, or a numbered heading.
    Item,
    /// `===` or `---`, which makes a heading of the line above.
    Underline,
    Plain,
}

/// One line, without quote marks, bullets, numbers, check boxes or emphasis.
#[derive(Debug)]
pub(crate) struct Line {
    pub(crate) role: Role,
    pub(crate) text: String,
}

impl Line {
    pub(crate) fn new(raw: &str) -> Self {
        let raw = raw.trim().trim_start_matches(['>', '|', ' ']);
        if raw.len() >= 3 && raw.chars().all(|c| c == '=' || c == '-') {
            return Self { role: Role::Underline, text: String::new() };
        }
        let bold = raw.starts_with("**") && raw.ends_with("**");
        let mut role = if raw.starts_with('#') || bold { Role::Heading } else { Role::Plain };
        let mut rest = raw.trim_start_matches('#').trim_start();
        if let Some(item) = ["- ", "* ", "+ ", "• ", "-\t", "*\t"]
            .iter()
            .find_map(|bullet| rest.strip_prefix(bullet))
        {
            (role, rest) = (Role::Item, item);
        }
        let bare = rest.replace(['*', '`'], "").replace("__", "");
        let mut rest = bare.trim();
        if let Some(item) = after_number(rest) {
            (role, rest) = (Role::Item, item);
        }
        let rest =
            ["[ ]", "[x]", "[X]"].iter().find_map(|tick| rest.strip_prefix(tick)).unwrap_or(rest);
        Self { role, text: rest.trim_matches(|c: char| c.is_whitespace() || c == '_').to_owned() }
    }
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

/// The lines outside fenced code, each with its number from 1.
pub(crate) fn outside_fences(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut open: Option<&str> = None;
    (1..).zip(text.lines()).filter(move |(_, line)| {
        let line = line.trim();
        let mark = if line.starts_with('~') { '~' } else { '`' };
        let after = line.trim_start_matches(mark);
        let fence = Some(&line[..line.len() - after.len()])
            .filter(|run| run.len() >= 3 && !after.contains(mark));
        match (open, fence) {
            (None, None) => return true,
            (None, fence) => open = fence,
            (Some(opening), Some(closing)) if after.is_empty() && closing.starts_with(opening) => {
                open = None
            }
            (Some(_), _) => {}
        }
        false
    })
}

/// The lines that a reader sees as prose: no comments, fenced code or blank lines.
pub(crate) fn prose(text: &str) -> impl Iterator<Item = Line> {
    let mut in_comment = false;
    outside_fences(text)
        .map(move |(_, mut line)| {
            let mut visible = String::new();
            loop {
                let delimiter = if in_comment { "-->" } else { "<!--" };
                // One that follows a backtick is being talked about.
                let split = line
                    .split_once(delimiter)
                    .filter(|(before, _)| in_comment || !before.ends_with('`'));
                let (before, after) = split.unwrap_or((line, ""));
                if !in_comment {
                    visible.push_str(before);
                }
                if split.is_none() {
                    return Line::new(&visible);
                }
                (in_comment, line) = (!in_comment, after);
            }
        })
        .filter(|line| !line.text.is_empty() || line.role == Role::Underline)
}
