//! Compares texts as bags of lines, which is linear and does not mind moved code or indentation.

use std::collections::BTreeMap;

/// How often each line occurs, without its surrounding white space.
#[derive(Debug, Default)]
pub(crate) struct LineCounts<'a>(BTreeMap<&'a str, usize>);

impl<'a> LineCounts<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let mut counts = Self::default();
        for line in text.lines() {
            *counts.0.entry(line.trim()).or_default() += 1;
        }
        counts
    }

    /// Takes one occurrence of `line` away, and says whether there was one.
    pub(crate) fn take(&mut self, line: &str) -> bool {
        match self.0.get_mut(line.trim()) {
            Some(count) if *count > 0 => {
                *count -= 1;
                true
            }
            _ => false,
        }
    }
}

/// The lines that `new` has and `old` has not.
pub(crate) fn added<'a>(old: &str, new: &'a str) -> Vec<&'a str> {
    let mut old = LineCounts::new(old);
    new.lines().map(str::trim).filter(|line| !old.take(line)).collect()
}

/// Whether `text` still has some of the edit that turned `before` into `after`. `None` if the edit
/// added or removed no line that could tell, as when it only reordered them.
pub(crate) fn contains_edit(text: &str, before: &str, after: &str) -> Option<bool> {
    // A lone bracket or an empty line turns up in any edit.
    let is_telling = |line: &&str| line.contains(char::is_alphanumeric);
    let shares_a_line = |lines: Vec<&str>, others: Vec<&str>| {
        let others: std::collections::BTreeSet<_> = others.into_iter().collect();
        lines.into_iter().filter(is_telling).any(|line| others.contains(line))
    };
    let (new_lines, lost_lines) = (added(before, after), added(after, before));
    if new_lines.iter().any(is_telling) {
        Some(shares_a_line(new_lines, added(before, text)))
    } else if lost_lines.iter().any(is_telling) {
        Some(shares_a_line(lost_lines, added(text, before)))
    } else {
        None
    }
}

/// The lines, counted from 1, where a whole merge conflict begins.
pub(crate) fn conflict_starts(text: &str) -> Vec<usize> {
    // The `conflict-marker-size` attribute can make the markers longer.
    let is_marker = |line: &str, marker: &str| {
        line.strip_prefix(marker)
            .is_some_and(|rest| rest.trim_start_matches(&marker[..1]).starts_with(' '))
    };
    let (mut starts, mut open) = (Vec::new(), None);
    for (number, line) in (1..).zip(text.lines()) {
        if is_marker(line, "<<<<<<<") {
            open = Some(number);
        } else if is_marker(line, ">>>>>>>") {
            starts.extend(open.take());
        }
    }
    starts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_is_found_again_after_a_merge_and_not_on_another_branch() {
        let (before, after) = ("a\nb\nc\n", "a\nmine\n}\nc\n");
        assert_eq!(contains_edit("theirs\r\n  mine\r\nc", before, after), Some(true));
        assert_eq!(contains_edit("theirs\n}\nb\nc\n", before, after), Some(false));
        assert_eq!(contains_edit("theirs\nc\n", before, "a\nc\n"), Some(true));
        assert_eq!(contains_edit("theirs\nb\nc\n", before, "a\nc\n"), Some(false));
        assert_eq!(contains_edit("a\n", before, "c\nb\na\n"), None);
    }
}
