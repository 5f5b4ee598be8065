//! A word after expansion, parts of which may be unknown.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::util::paths;

/// Stands for what only running the line could tell. No real word can hold it.
const UNKNOWN: char = '\0';

/// One argument.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Word {
    text: String,
    /// It has a `*`, `?` or `[` that the shell would match against files.
    pub(super) is_pattern: bool,
}

impl Word {
    pub(crate) fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_pattern: false }
    }

    pub(super) fn pattern(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_pattern: true }
    }

    pub(super) fn unknown() -> Self {
        Self::new(UNKNOWN)
    }

    /// The whole word, if all of it is known.
    pub fn known(&self) -> Option<&str> {
        (!self.text.contains(UNKNOWN)).then_some(&self.text)
    }

    /// The word with a NUL for each unknown part, so that its known ends can be looked at.
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// The bytes that a copy of it takes.
    pub(super) fn cost(&self) -> usize {
        self.text.len() + size_of::<Self>()
    }

    pub(super) fn push(&mut self, text: &str) {
        self.text.push_str(text);
    }

    pub(super) fn with_text(&self, text: impl Into<String>) -> Self {
        Self { text: text.into(), is_pattern: self.is_pattern }
    }

    /// The words as one text, with a space between each two.
    pub(super) fn join(words: &[Self]) -> Self {
        Self::new(words.iter().map(Self::text).collect::<Vec<_>>().join(" "))
    }

    /// The word as source for an inner shell, where an unknown part is an unset variable.
    pub(super) fn as_source(&self) -> String {
        self.text.replace(UNKNOWN, "${paqad_unknown}")
    }

    pub(super) fn program_name(&self) -> &str {
        let name = self.text.rsplit('/').next().unwrap_or_default();
        [".exe", ".cmd"].iter().find_map(|extension| name.strip_suffix(extension)).unwrap_or(name)
    }

    /// The absolute path that it names, if that is known.
    pub(super) fn path_from(&self, folder: Option<&Path>) -> Option<PathBuf> {
        let path = Path::new(self.known().filter(|text| !text.is_empty())?);
        Some(paths::normalize(&if path.is_absolute() {
            path.to_owned()
        } else {
            folder?.join(path)
        }))
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text.replace(UNKNOWN, "…"))
    }
}
