//! A program's arguments, split into options and operands as `getopt` would.

use super::Word;

/// What must be known of a program's options to tell them from its operands.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Syntax {
    /// The options that take a value, between spaces: `-o --output`. With `?` after it, a short
    /// one takes only a value that is attached.
    valued: &'static str,
    /// Whether options may follow operands.
    mixes: bool,
}

impl Syntax {
    /// Options may stand anywhere.
    pub(crate) const fn mixed(valued: &'static str) -> Self {
        Self { valued, mixes: true }
    }

    /// Options end at the first operand.
    pub(crate) const fn leading(valued: &'static str) -> Self {
        Self { valued, mixes: false }
    }

    fn lists(self, name: &str) -> bool {
        self.valued.split(' ').any(|listed| listed == name)
    }

    pub(crate) fn split(self, arguments: &[Word]) -> Options {
        let mut split = Options::default();
        let mut rest = arguments.iter();
        while let Some(word) = rest.next() {
            let text = word.text();
            if text == "--" {
                break;
            } else if text.starts_with("--") {
                let (name, attached) = text
                    .split_once('=')
                    .map_or((text, None), |(name, value)| (name, Some(word.with_text(value))));
                let value =
                    attached.or_else(|| self.lists(name).then(|| rest.next().cloned()).flatten());
                split.options.push((name.to_owned(), value));
            } else if text.starts_with('-') && text.len() > 1 {
                for (at, letter) in text.char_indices().skip(1) {
                    let name = format!("-{letter}");
                    let value =
                        Some(&text[at + letter.len_utf8()..]).filter(|value| !value.is_empty());
                    let attached = || value.map(|value| word.with_text(value));
                    if self.lists(&name) {
                        split.options.push((name, attached().or_else(|| rest.next().cloned())));
                        break;
                    } else if self.lists(&format!("{name}?")) {
                        split.options.push((name, attached()));
                        break;
                    }
                    split.options.push((name, None));
                }
            } else {
                split.operands.push(word.clone());
                if !self.mixes {
                    break;
                }
            }
        }
        split.operands.extend(rest.cloned());
        split
    }
}

#[derive(Debug, Default)]
pub(crate) struct Options {
    options: Vec<(String, Option<Word>)>,
    pub(crate) operands: Vec<Word>,
}

impl Options {
    /// Whether any of these options, named between spaces, is given.
    pub(crate) fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(given, _)| names.split(' ').any(|name| name == given))
    }

    pub(crate) fn values(&self, names: &str) -> impl Iterator<Item = &Word> {
        self.options
            .iter()
            .filter(move |(given, _)| names.split(' ').any(|name| name == given))
            .filter_map(|(_, value)| value.as_ref())
    }

    pub(crate) fn value(&self, names: &str) -> Option<&Word> {
        self.values(names).last()
    }

    /// The first operand, which for many programs is a subcommand, and the words after it.
    pub(crate) fn subcommand(&self) -> (&str, &[Word]) {
        self.operands.split_first().map_or(("", &[]), |(first, rest)| (first.text(), rest))
    }
}
