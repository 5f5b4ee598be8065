//! How a message names paths and commands, so that they work for the one who reads it.

use std::path::Path;

use crate::model::artifact::Artifact;
use crate::model::change_id::ChangeId;
use crate::util::layout;
use crate::util::paths::RelPath;

#[derive(Debug, Clone, Copy)]
pub(crate) struct MessageContext<'a> {
    /// The root of the project that the message is about.
    pub(crate) root: &'a Path,
    /// Where the agent started, and can write.
    pub(crate) workdir: &'a Path,
    /// Paqad's absolute path, quoted for the agent's shell.
    pub(crate) program: &'a str,
}

impl MessageContext<'_> {
    /// From a subfolder or another worktree a relative path could mean two places, so there it is
    /// given in full.
    pub(crate) fn path_in(&self, root: &Path, path: &RelPath) -> String {
        if self.workdir == root && root == self.root {
            path.to_string()
        } else {
            root.join(path).display().to_string()
        }
    }

    pub(crate) fn path(&self, path: &RelPath) -> String {
        self.path_in(self.root, path)
    }

    /// The folder for new changes.
    pub(crate) fn changes(&self) -> String {
        self.path(
            &RelPath::within(self.root, self.workdir).unwrap_or_default().join(layout::CHANGES),
        )
    }

    /// What to write, and where. A change is given with the root of the project that holds it.
    pub(crate) fn artifact(
        &self,
        change: Option<(&Path, &ChangeId)>,
        artifact: Artifact,
    ) -> String {
        let file = match change {
            Some((root, id)) => self.path_in(root, &id.file(artifact)),
            None => format!("{}/<name>/{}", self.changes(), artifact.file_name()),
        };
        let requirement = match artifact {
            Artifact::Plan => "a `# title` and a list of steps that name the files to change",
            Artifact::Spec => "testable criteria, one to a line, labelled `AC-1:`, `AC-2:`, …",
            Artifact::Review => {
                "a line `Verdict:` with one of safe-to-merge, needs-attention or inconclusive"
            }
        };
        format!("{file} needs {requirement}")
    }
}
