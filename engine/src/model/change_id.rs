//! How a change is named, and found in paths and commands.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::artifact::Artifact;
use crate::util::digest::ShortHash;
use crate::util::paths::RelPath;
use crate::util::{layout, paths};

/// The change's folder, in the root's `.paqad/` or in a subfolder's.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct ChangeId(RelPath);

impl ChangeId {
    /// The change that a file belongs to, and which of its artifacts the file is, if any.
    pub(crate) fn of(path: &RelPath) -> Option<(Self, Option<Artifact>)> {
        let (_, file) = layout::below(layout::CHANGES, path.as_str())?.split_once('/')?;
        let folder = &path.as_str()[..path.as_str().len() - file.len() - 1];
        let artifact =
            Artifact::VARIANTS.iter().copied().find(|artifact| artifact.file_name() == file);
        Some((Self(RelPath::new(folder)), artifact))
    }

    /// The changes of the project at `root` whose folders a command line, run in `folder`, spells out.
    pub(crate) fn mentioned(command: &str, folder: &Path, root: &Path) -> Vec<Self> {
        let ends_word = |c: char| c.is_whitespace() || "\"'`;&|<>(){}=$*".contains(c);
        let mut found = Vec::new();
        for (at, _) in command.match_indices(layout::CHANGES) {
            let Some(rest) = command[at + layout::CHANGES.len()..].strip_prefix('/') else {
                continue;
            };
            let name = rest.split(|c| c == '/' || ends_word(c)).next().unwrap_or_default();
            let start = command[..at].rsplit(ends_word).next().unwrap_or_default();
            // What stands before it may be a variable or half a quoted path: then it is the usual place.
            let named = paths::real(&paths::normalize(&folder.join(start)));
            let above = if named.is_dir() { named } else { paths::real(folder) };
            if let Some(above) = RelPath::within(root, &above)
                && !matches!(name, "" | "." | "..")
            {
                found.push(Self(above.join(layout::CHANGES).join(name)));
            }
        }
        found
    }

    pub(crate) fn name(&self) -> &str {
        self.0.name()
    }

    /// Names the change in a way that is safe in a file name.
    pub(crate) fn hash(&self) -> ShortHash {
        ShortHash::of(self.0.as_str())
    }

    /// The folder whose `.paqad/` holds it: the root, or the subfolder where an agent started.
    pub(crate) fn above(&self) -> RelPath {
        let above = self.0.as_str().rsplit_once(layout::CHANGES).unwrap_or_default().0;
        RelPath::new(above.trim_end_matches('/'))
    }

    pub(crate) fn folder(&self) -> &RelPath {
        &self.0
    }

    pub(crate) fn file(&self, artifact: Artifact) -> RelPath {
        self.0.join(artifact.file_name())
    }
}

impl fmt::Display for ChangeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
