//! Finds the simple commands of a check's line, with their places in it.
//!
//! The engine's shell reader tells what a line does. This tells only where its programs are named, in
//! what `sh` and `cmd` have in common. It stops where that ends, and the rest stays unknown.

use std::ops::Range;

/// Words that come before a command's program.
const PREFIXES: &str = "! call command do elif else env exec if then time until while {";

/// A program with its arguments.
#[derive(Debug)]
pub struct SimpleCommand<'a> {
    /// Each `NAME=value` before the program.
    pub assignments: Vec<Word<'a>>,
    /// Never empty.
    pub words: Vec<Word<'a>>,
}

#[derive(Debug, Clone)]
pub struct Word<'a> {
    /// As it is written, quotes included.
    pub text: &'a str,
    pub place: Range<usize>,
}

impl<'a> Word<'a> {
    /// Its value, unless only the shell could tell that.
    pub fn literal(&self) -> Option<&'a str> {
        let unquoted = |quote| self.text.strip_prefix(quote)?.strip_suffix(quote);
        let value = unquoted('"').or_else(|| unquoted('\'')).unwrap_or(self.text);
        (!value.contains(|c| "$%*?~'\"<>".contains(c))).then_some(value)
    }

    fn is_assignment(&self) -> bool {
        let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        self.text.split_once('=').is_some_and(|(name, _)| is_name(name))
    }
}

/// The commands in their order.
pub fn commands(line: &str) -> Vec<SimpleCommand<'_>> {
    let mut commands = Vec::new();
    for words in split(line) {
        let mut command = SimpleCommand { assignments: Vec::new(), words: Vec::new() };
        for word in words {
            if !command.words.is_empty() {
                command.words.push(word);
            } else if word.is_assignment() {
                command.assignments.push(word);
            } else if !PREFIXES.split(' ').any(|prefix| prefix == word.text) {
                command.words.push(word);
            }
        }
        let sets_path = command.assignments.iter().any(|word| word.text.starts_with("PATH="));
        match command.words.first() {
            _ if sets_path => break,
            Some(first) if first.text == "case" => break,
            Some(first) if !first.text.starts_with('-') => commands.push(command),
            _ => {}
        }
    }
    commands
}

/// The words of each command. A backslash is an ordinary character, as in a Windows path.
fn split(line: &str) -> Vec<Vec<Word<'_>>> {
    let (mut commands, mut words) = (Vec::new(), Vec::new());
    let mut at = 0;
    while let Some(rest) = line.get(at..).filter(|rest| !rest.is_empty()) {
        if rest.starts_with([' ', '\t', '\r']) {
            at += 1;
        } else if let Some(after) =
            rest.strip_prefix("\\\n").or_else(|| rest.strip_prefix("\\\r\n"))
        {
            at = line.len() - after.len();
        } else if rest.starts_with('#') {
            at += rest.find('\n').unwrap_or(rest.len());
        } else if rest.starts_with([';', '&', '|', '\n']) {
            commands.push(std::mem::take(&mut words));
            at += 1;
        } else if let Some(length) = word_length(rest) {
            words.push(Word { text: &rest[..length], place: at..at + length });
            at += length;
        } else {
            break;
        }
    }
    commands.push(words);
    commands
}

/// `None` at a subshell, a substitution, a function, a here-document or an escape that hides a boundary.
fn word_length(text: &str) -> Option<usize> {
    let (mut quote, mut previous) = (None, ' ');
    for (at, c) in text.char_indices() {
        match (quote, c) {
            (None | Some('"'), '`') | (None, '(' | ')') => return None,
            (None | Some('"'), '"' | '\'' | ';' | ' ') if previous == '\\' => return None,
            (Some('"'), '(') if previous == '$' => return None,
            (Some(open), _) if c == open => quote = None,
            (None, '"' | '\'') => quote = Some(c),
            (None, '<') if previous == '<' => return None,
            (None, ' ' | '\t' | '\r' | '\n' | ';' | '|') => return Some(at),
            // But not that of `2>&1`.
            (None, '&') if previous != '>' => return Some(at),
            _ => {}
        }
        previous = c;
    }
    quote.is_none().then_some(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_surely_a_program_is_taken_for_one() {
        for (line, expected) in [
            ("a x && B=1 b 2>&1 | c; d", "a b c d"),
            ("if ! env A=b a; then b; fi", "a b fi"),
            ("a \\\r\n  x # b; c\r\n'd é' \"; e\"", "a 'd é'"),
            (r".venv\Scripts\python -m x", r".venv\Scripts\python"),
            ("a $(b; c); d", "a"),
            ("a <<END\nb\nEND", "a"),
            ("f() { a; }; f", ""),
            ("a; PATH=bin b; c", "a"),
            (r"find -exec a {} \; b", "find"),
            ("a 'open; b", "a"),
        ] {
            let programs: Vec<_> =
                commands(line).iter().map(|command| command.words[0].text).collect();
            assert_eq!(programs.join(" "), expected, "{line}");
        }
    }
}
