//! How a change is named, and found in paths and commands.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::change::artifact::Artifact;
use crate::project::Project;
use crate::util::digest::ShortHash;
use crate::util::paths;
use crate::util::paths::RelPath;

const FOLDER: &str = ".paqad/changes/";

/// The change's folder, in the root's `.paqad/` or in a subfolder's.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct ChangeId(RelPath);

impl ChangeId {
    /// The change that a file belongs to, and which of its artifacts the file is, if any.
    pub(crate) fn of(path: &RelPath) -> Option<(Self, Option<Artifact>)> {
        let (above, below) = path.as_str().split_once(FOLDER)?;
        let (name, file) = below.split_once('/')?;
        let artifact =
            Artifact::VARIANTS.iter().copied().find(|artifact| artifact.file_name() == file);
        (above.is_empty() || above.ends_with('/'))
            .then(|| (Self(RelPath::new(format!("{above}{FOLDER}{name}"))), artifact))
    }

    /// The changes whose folders a command line, run in `folder`, spells out.
    pub(crate) fn mentioned(
        command: &str,
        folder: &Path,
        project: &Project,
    ) -> impl Iterator<Item = Self> {
        let ends_word = |c: char| c.is_whitespace() || "\"'`;&|<>(){}=$*".contains(c);
        command.match_indices(FOLDER).filter_map(move |(at, _)| {
            let start = command[..at].rsplit(ends_word).next()?;
            let name = command[at + FOLDER.len()..].split(|c| c == '/' || ends_word(c)).next()?;
            // What stands before it may be a variable or half a quoted path: then it is the usual place.
            let within = |start: &str| {
                let above = paths::real(&paths::normalize(&folder.join(start)));
                project.relative(&above).filter(|_| above.is_dir())
            };
            let above = within(start).or_else(|| within("."))?;
            (!matches!(name, "" | "." | "..")).then(|| Self(above.join(&format!("{FOLDER}{name}"))))
        })
    }

    pub(crate) fn name(&self) -> &str {
        self.0.name()
    }

    /// Names the change in a way that is safe in a file name.
    pub(crate) fn tag(&self) -> ShortHash {
        ShortHash::of(self.0.as_str())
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
