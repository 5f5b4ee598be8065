//! What can go wrong, always with its subject.

use std::fmt;
use std::path::PathBuf;

/// A result whose error is the engine's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure that stops the operation at hand.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file operation failed. The message names the path.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// A value could not be written as JSON.
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    /// The folder has no repository at or above it.
    #[error("{} is not in a git repository; run `git init` first", .0.display())]
    NoRepository(PathBuf),
    /// Git could not be started, or failed.
    #[error("`git {command}` failed: {message}")]
    Git {
        /// The subcommand.
        command: String,
        /// What git or the system said.
        message: String,
    },
    /// A file cannot be used as it is.
    #[error("{0}")]
    Invalid(Problem),
    /// What was asked of a decision does not fit it.
    #[error("{0}")]
    Decision(String),
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Invalid(problem)
    }
}

/// Something wrong in a file or variable that a person can correct.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    place: String,
    message: String,
}

impl Problem {
    /// A problem with `place` as a whole.
    pub fn new(place: impl fmt::Display, message: impl fmt::Display) -> Self {
        Self { place: place.to_string(), message: message.to_string() }
    }

    /// A problem on one line, counted from 1.
    pub fn at(file: impl fmt::Display, line: usize, message: impl fmt::Display) -> Self {
        Self::new(format_args!("{file}:{line}"), message)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.message)
    }
}
