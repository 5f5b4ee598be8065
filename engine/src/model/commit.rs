//! A commit's name.

use serde::{Deserialize, Serialize};

/// A commit's object name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Commit(String);

impl Commit {
    /// Reads an object name. Git's name for "none", all zeros, is not one.
    pub(crate) fn parse(name: &str) -> Option<Self> {
        let is_valid = name.bytes().all(|byte| byte.is_ascii_hexdigit())
            && name.bytes().any(|byte| byte != b'0');
        is_valid.then(|| Self(name.to_owned()))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}
