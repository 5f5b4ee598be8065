//! What a call would do to one file, and the text that would come of it.

use std::path::PathBuf;

/// The most lines that are compared to foresee one edit. Past it, the result is unknown.
const EFFORT_LIMIT: usize = 1 << 20;

/// What a call would do to one file. A move is two of these.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileEdit {
    /// Absolute, with `..` removed.
    pub path: PathBuf,
    /// What happens to the file.
    pub operation: Operation,
    /// The lines that are written.
    pub added: String,
    /// The lines that are taken out.
    pub removed: String,
    /// For an update, the same changes in their places.
    pub replacements: Vec<Replacement>,
}

/// What happens to a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    /// The added lines become its whole content.
    Write,
    /// Some of its lines change.
    Update,
    /// It goes away.
    Delete,
    /// It is written, but what it will hold cannot be told.
    Unseen,
}

/// One change within a file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Replacement {
    /// What is there. If it is empty, the new text goes at the end.
    pub old: String,
    /// What takes its place.
    pub new: String,
    /// Where the old text is sought.
    pub place: Place,
}

/// Where a replacement applies.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Place {
    /// At the first whole lines below the replacement before it, whatever their indentation.
    #[default]
    NextLines,
    /// At the first match in the file.
    First,
    /// At every match.
    Everywhere,
}

impl FileEdit {
    /// An edit with no text.
    pub fn new(path: PathBuf, operation: Operation) -> Self {
        let (added, removed, replacements) = Default::default();
        Self { path, operation, added, removed, replacements }
    }

    /// The file's text after the edit, if that can be told.
    pub(crate) fn applied_to(&self, before: &str) -> Option<String> {
        let changes = &self.replacements[..];
        match (self.operation, changes) {
            (Operation::Write, _) => Some(self.added.clone()),
            (Operation::Delete, _) => Some(String::new()),
            (Operation::Unseen, _) => None,
            (Operation::Update, []) => Some(format!("{before}{}", self.added)),
            (Operation::Update, [Replacement { place: Place::NextLines, .. }, ..]) => {
                in_order(changes, before)
            }
            _ if changes.len() * before.lines().count() > EFFORT_LIMIT => None,
            _ => changes
                .iter()
                .try_fold(before.replace("\r\n", "\n"), |text, change| change.anywhere_in(&text)),
        }
    }
}

impl Replacement {
    fn anywhere_in(&self, text: &str) -> Option<String> {
        let count = if self.place == Place::Everywhere { usize::MAX } else { 1 };
        if self.old.is_empty() || !text.contains(&self.old) {
            return in_order(std::slice::from_ref(self), text);
        }
        let growth = text.matches(&self.old).take(count).count().checked_mul(self.new.len())?;
        (text.len() + growth <= 16 << 20).then(|| text.replacen(&self.old, &self.new, count))
    }
}

/// Applies a patch's hunks in one pass.
fn in_order(hunks: &[Replacement], text: &str) -> Option<String> {
    let lines: Vec<_> = text.lines().collect();
    let (mut rest, mut done, mut appended) = (&lines[..], Vec::new(), Vec::new());
    let mut effort = EFFORT_LIMIT;
    for Replacement { old, new, .. } in hunks {
        let old: Vec<_> = old.lines().map(str::trim).collect();
        if old.is_empty() {
            appended.extend(new.lines());
            continue;
        }
        let mut is_same = |(line, old): (&&str, &&str)| {
            effort = effort.saturating_sub(1);
            effort > 0 && line.trim() == *old
        };
        let at =
            rest.windows(old.len()).position(|window| window.iter().zip(&old).all(&mut is_same))?;
        done.extend(rest[..at].iter().copied().chain(new.lines()));
        rest = &rest[at + old.len()..];
    }
    Some([&done, rest, &appended].into_iter().flatten().flat_map(|line| [line, "\n"]).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn applied(place: Place, changes: &[(&str, &str)], text: &str) -> Option<String> {
        let change =
            |&(old, new): &(&str, &str)| Replacement { old: old.into(), new: new.into(), place };
        let replacements = changes.iter().map(change).collect();
        FileEdit { replacements, ..FileEdit::new(PathBuf::new(), Operation::Update) }
            .applied_to(text)
    }

    #[test]
    fn each_hunk_applies_below_the_one_before() {
        let hunks = [("b\n", "B\n"), ("", "end\n"), ("a\n", "A\n")];
        assert_eq!(applied(Place::NextLines, &hunks, "a\r\n b\na").unwrap(), "a\nB\nA\nend\n");
        assert_eq!(applied(Place::NextLines, &hunks, "a\nb\n"), None);
    }

    #[test]
    fn a_text_is_replaced_once_or_everywhere() {
        assert_eq!(applied(Place::First, &[("b", "c"), ("a", "b")], "a a b").unwrap(), "b a c");
        assert_eq!(applied(Place::Everywhere, &[("a", "b")], "a a").unwrap(), "b b");
    }

    #[test]
    fn a_result_that_would_take_too_much_is_unknown() {
        assert_eq!(applied(Place::Everywhere, &[("a", "aaaaaaaaaa"); 12], "a"), None);
        let (text, old) = ("a\n".repeat(100_000) + "b\n", "a\n".repeat(50_000) + "b\n");
        assert_eq!(applied(Place::NextLines, &[(&old, "")], &text), None);
    }
}
