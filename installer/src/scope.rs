//! Whom a file that Paqad writes is for.

/// Whom a file is for, which decides the commands that may change it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileScope {
    /// The team: it is committed.
    Shared,
    /// This clone: git ignores it.
    Local,
    /// This user, in all projects.
    Home,
}

impl FileScope {
    /// The scope of a project's file that the team may or may not have committed.
    pub(crate) fn in_project(is_tracked: bool) -> Self {
        if is_tracked { Self::Shared } else { Self::Local }
    }
}
