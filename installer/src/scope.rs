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
