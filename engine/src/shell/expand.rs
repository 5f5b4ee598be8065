//! Turns a word as written into the arguments that a program gets.

use super::evaluate::{Reader, Scope};
use super::syntax::Part;
use super::{GaveUp, Input, Word};

/// The arguments so far, and the one being built.
#[derive(Default)]
struct Fields {
    done: Vec<Word>,
    current: Option<Word>,
}

impl Fields {
    fn push(&mut self, text: &str, is_pattern: bool) {
        let word = self.current.get_or_insert_default();
        word.push(text);
        word.is_pattern |= is_pattern;
    }

    fn end(&mut self) {
        self.done.extend(self.current.take());
    }

    /// Adds a variable's elements. Unquoted, each is split at white space.
    fn push_all(&mut self, values: &[Word], quoted: bool) {
        for (index, value) in values.iter().enumerate() {
            if index > 0 {
                self.end();
            }
            if quoted {
                self.push(value.text(), value.is_pattern);
                continue;
            }
            for (index, piece) in value.text().split([' ', '\t', '\n']).enumerate() {
                if index > 0 {
                    self.end();
                }
                if !piece.is_empty() {
                    self.push(piece, has_wildcard(piece));
                }
            }
        }
    }
}

fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?']) || text.contains('[') && text.contains(']')
}

impl Reader {
    /// The arguments that one word gives.
    pub(super) fn fields(&mut self, parts: &[Part], scope: &Scope) -> Result<Vec<Word>, GaveUp> {
        self.expand(parts, scope, false)
    }

    /// The word as one text, as in an assignment.
    pub(super) fn whole(&mut self, parts: &[Part], scope: &Scope) -> Result<Word, GaveUp> {
        let mut words = self.expand(parts, scope, true)?;
        Ok(if words.len() == 1 { words.remove(0) } else { Word::join(&words) })
    }

    fn expand(
        &mut self,
        parts: &[Part],
        scope: &Scope,
        keeps_whole: bool,
    ) -> Result<Vec<Word>, GaveUp> {
        let mut fields = Fields::default();
        for (index, part) in parts.iter().enumerate() {
            let (values, quoted) = match part {
                Part::Text { text, quoted } => {
                    let text = if index == 0 && !quoted {
                        with_home(text, scope, keeps_whole)
                    } else {
                        text.clone()
                    };
                    self.spend(text.len())?;
                    fields.push(&text, !quoted && !keeps_whole && has_wildcard(&text));
                    continue;
                }
                Part::Variable { name, fallback, quoted } => match (scope.values(name), fallback) {
                    (Some(values), None) => (values, *quoted),
                    (Some(values), Some(_))
                        if values.iter().any(|value| !value.text().is_empty()) =>
                    {
                        (values, *quoted)
                    }
                    (_, Some(fallback)) => (vec![self.whole(fallback, scope)?], *quoted),
                    (None, None) => (vec![Word::unknown()], true),
                },
                Part::Output { command, quoted } => {
                    let output = self
                        .run(command, &mut scope.clone(), &Input::Unknown)?
                        .unwrap_or_else(Word::unknown);
                    (vec![output.with_text(output.text().trim_end_matches('\n'))], *quoted)
                }
                Part::Unknown(command) => {
                    self.run(command, &mut scope.clone(), &Input::Unknown)?;
                    (vec![Word::unknown()], true)
                }
                Part::Array(_) => (vec![Word::unknown()], true),
            };
            self.spend(values.iter().map(Word::cost).sum())?;
            fields.push_all(&values, quoted || keeps_whole);
        }
        fields.end();
        Ok(fields.done)
    }
}

/// Replaces a leading `~`, which in an assignment follows the `=`.
fn with_home(text: &str, scope: &Scope, is_assignment: bool) -> String {
    let start = if is_assignment { text.find('=').map_or(0, |at| at + 1) } else { 0 };
    let (name, value) = text.split_at(start);
    let Some(after) = value.strip_prefix('~') else { return text.to_owned() };
    let (user, rest) = after.split_at(after.find('/').unwrap_or(after.len()));
    let home = match scope.values("HOME") {
        Some(values) if user.is_empty() => Word::join(&values),
        _ => Word::unknown(),
    };
    format!("{name}{}{rest}", home.text())
}
