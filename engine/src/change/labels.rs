//! Labelled lines in Markdown, such as `Verdict: …` and `AC-1: …`, in the forms that models write.

use crate::util::markdown::{self, Line, Role};

const SEPARATORS: [char; 9] = [':', '：', '-', '–', '—', '|', '.', ')', ']'];
/// Keeps the cost of a very long line in step with its length.
const MAX_OPENINGS: usize = 50;

/// A label and its value.
#[derive(Debug)]
pub(super) struct Labelled {
    pub(super) label: String,
    pub(super) value: String,
    /// What the value's line has between backticks.
    pub(super) code_spans: Vec<String>,
    /// The same for the few lines after it that have no label of their own.
    pub(super) later_code_spans: Vec<String>,
    /// Whether the label had a line to itself, as a heading does.
    pub(super) is_under_label: bool,
    /// The next line, if it seems to go on with the value's sentence.
    pub(super) continuation: Option<String>,
}

/// Each line that `split` finds a label in. A label that stands alone has its value on the next line.
pub(super) fn labelled(text: &str, split: impl Fn(&str) -> Option<(&str, &str)>) -> Vec<Labelled> {
    let mut lines = markdown::visible(text);
    lines.retain(|line| line.role != Role::Underline);
    let (mut found, mut waiting) = (Vec::new(), None);
    for (index, line) in lines.iter().enumerate() {
        let own = if line.role == Role::Code { None } else { split(&line.text) };
        let (label, value, is_under_label) = match (own, waiting.take()) {
            (Some((label, "")), _) => {
                waiting = Some(label);
                continue;
            }
            (Some((label, value)), _) => (label, value, false),
            (None, Some(label)) if line.role != Role::Heading => (label, line.text.as_str(), true),
            (None, _) => continue,
        };
        let next = lines.get(index + 1).filter(|next| continues_a_sentence(next));
        let is_its_own = |next: &&Line| {
            next.role == Role::Plain
                && split(&next.text).is_none()
                && markdown::strip_word(&next.text, "waived").is_none()
        };
        let later = lines[index + 1..].iter().take(3).take_while(is_its_own);
        found.push(Labelled {
            later_code_spans: later.flat_map(|next| next.code_spans.clone()).collect(),
            label: label.to_owned(),
            value: value.to_owned(),
            code_spans: line.code_spans.clone(),
            is_under_label,
            continuation: next.map(|next| next.text.clone()),
        });
    }
    found
}

fn continues_a_sentence(line: &Line) -> bool {
    line.role == Role::Plain
        && !line.is_item
        && !line.starts_paragraph
        && line.text.starts_with(|c: char| c.is_lowercase() || c == '(')
}

pub(super) fn after_separator(rest: &str) -> &str {
    rest.trim_start_matches(|c: char| c.is_whitespace() || SEPARATORS.contains(&c))
        .trim_end_matches([' ', '|'])
}

/// The line from the start of each of its sentences and table cells, without leading symbols.
pub(super) fn openings(line: &str) -> impl Iterator<Item = &str> {
    let starts = line.match_indices(['.', ';', '|']).map(|(at, _)| at).take(MAX_OPENINGS);
    [0].into_iter()
        .chain(starts)
        .map(|at| line[at..].trim_start_matches(|c: char| !c.is_alphanumeric()))
}

/// A label of one or two words, such as `Docs impact:` or `Final verdict:`, and what follows it.
pub(super) fn split_label<'a>(line: &'a str, labels: &[&str]) -> Option<(&'a str, &'a str)> {
    openings(line).find_map(|opening| {
        let end = opening.find(|c: char| !c.is_alphanumeric() && c != ' ').unwrap_or(opening.len());
        let (label, rest) = opening.split_at(end);
        // Without a separator it is a heading, which has the line to itself.
        let is_whole_line = line.trim_start_matches(|c: char| !c.is_alphanumeric()) == label;
        let is_set_off =
            rest.starts_with([':', '：', '–', '—', '|']) || rest.starts_with("- ") || is_whole_line;
        let mut words = label.split_whitespace();
        let is_label = words.clone().nth(2).is_none()
            && words.any(|word| labels.iter().any(|label| word.eq_ignore_ascii_case(label)));
        (is_set_off && is_label).then(|| (label, after_separator(rest)))
    })
}

/// Whether `text` says something, rather than holding a place.
pub(super) fn is_filled(text: &str) -> bool {
    let text = text.trim().trim_end_matches('.');
    let is_enclosed = [('<', '>'), ('[', ']'), ('{', '}')].iter().any(|&(open, close)| {
        text.starts_with(open)
            && text.trim_end_matches(close).find(close).is_none()
            && text.ends_with(close)
    });
    let word = text.trim_matches(|c: char| !c.is_alphanumeric());
    let blanks = ["", "todo", "tbd", "fixme", "xxx", "placeholder"];
    !is_enclosed && !blanks.iter().any(|blank| word.eq_ignore_ascii_case(blank))
}
