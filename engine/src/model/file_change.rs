//! What an agent's work did to each file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::change_id::ChangeId;
use super::commit::Commit;
use crate::util::digest::ShortHash;
use crate::util::paths::RelPath;

/// Some work, file by file.
pub(crate) type ChangeSet = BTreeMap<RelPath, FileChange>;

/// What some work did to one file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct FileChange {
    /// The commit that has the file as the work found it, unless it was dirty.
    pub(crate) base: Option<Commit>,
    /// The file's content then, if it held changes that were not committed.
    pub(crate) dirty_before: Option<ShortHash>,
    /// Its content at the last look.
    pub(crate) content: ShortHash,
    /// The work only resolved a merge in it, or moved a submodule, so it needs no stages.
    pub(crate) is_chore: bool,
    #[serde(default)]
    pub(crate) evidence: Evidence,
    #[serde(default)]
    pub(crate) is_untracked: bool,
    /// The change that the work is part of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) change: Option<ChangeId>,
    /// The content before and after each time that somebody else has changed the file since.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) foreign_edits: Vec<(ShortHash, ShortHash)>,
    /// The file's meaning as the agent left it, if only git has changed it since. A review of that
    /// still holds after a pull or a rebase.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) meaning_before_merge: Option<ShortHash>,
    /// Whether its change's review covers this content.
    #[serde(default)]
    pub(crate) is_reviewed: bool,
    #[serde(default)]
    pub(crate) told: Told,
}

/// Who has heard the verdict on a file since the agent last wrote it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Told {
    #[default]
    Nobody,
    /// It has been sent back, and is not sent back again for the same content.
    Agent,
    User,
}

/// How Paqad knows that a file is the agent's work, from the weakest sign to the strongest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Evidence {
    /// It changed while a command ran, but git or the user may have done it.
    Unclear,
    /// It changed while a command ran.
    Timing,
    /// A call named it.
    #[default]
    Named,
}

impl FileChange {
    pub(crate) fn new(base: Option<Commit>, content: ShortHash) -> Self {
        Self {
            base,
            dirty_before: None,
            content,
            is_chore: false,
            evidence: Evidence::Named,
            is_untracked: false,
            change: None,
            foreign_edits: Vec::new(),
            meaning_before_merge: None,
            is_reviewed: false,
            told: Told::Nobody,
        }
    }

    /// The file's content when the agent last wrote it.
    pub(crate) fn last_own_content(&self) -> ShortHash {
        let mut content = self.content;
        for &(before, after) in self.foreign_edits.iter().rev() {
            if after != content {
                break;
            }
            content = before;
        }
        content
    }
}
