//! Paths within a project, and where a path really leads.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::digest::ShortHash;

/// The most links followed for one path, as on Linux.
const MAX_LINKS: usize = 40;

/// A path from the project's root, with `/` between its parts. The root itself is empty.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RelPath(String);

impl RelPath {
    /// Takes `path` as it is; it must already have this form.
    pub fn new(path: impl Into<String>) -> Self {
        Self(path.into())
    }

    /// `path` as seen from `root`, if it lies there.
    pub fn within(root: &Path, path: &Path) -> Option<Self> {
        let parts: Vec<_> =
            path.strip_prefix(root).ok()?.iter().map(|part| part.to_string_lossy()).collect();
        Some(Self(parts.join("/")))
    }

    /// The path as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether this is the project's root.
    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// The last part.
    pub fn name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    /// `rest` below this folder.
    pub fn join(&self, rest: &str) -> Self {
        Self(if self.is_root() { rest.to_owned() } else { format!("{}/{rest}", self.0) })
    }

    /// This path as seen from `folder`, if it lies below that.
    pub(crate) fn below(&self, folder: &Self) -> Option<Self> {
        if folder.is_root() {
            return Some(self.clone());
        }
        self.0.strip_prefix(&folder.0)?.strip_prefix('/').map(Self::new)
    }

    /// The root, then each folder down to this path, then the path.
    pub fn descent(&self) -> impl Iterator<Item = Self> {
        let folders = self.0.match_indices('/').map(|(end, _)| Self::new(&self.0[..end]));
        std::iter::once(Self::default())
            .chain(folders)
            .chain((!self.is_root()).then(|| self.clone()))
    }
}

impl fmt::Display for RelPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl AsRef<Path> for RelPath {
    fn as_ref(&self) -> &Path {
        Path::new(&self.0)
    }
}

/// `text` with the path `to` wherever it has the path `from`, and not just a name that starts alike.
pub fn replace(text: &str, from: &str, to: &str) -> String {
    let is_in_name = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    let (mut replaced, mut copied) = (String::new(), 0);
    for (start, _) in text.match_indices(from) {
        let end = start + from.len();
        if !text[..start].ends_with(is_in_name) && !text[end..].starts_with(is_in_name) {
            replaced.extend([&text[copied..start], to]);
            copied = end;
        }
    }
    replaced + &text[copied..]
}

/// `path` with `.` and `..` removed as text, without a look at the disk.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(normal.pop()),
            part => normal.push(part),
        }
    }
    normal
}

/// Whether the absolute `path` lies below `root`, with no link or `..` on the way.
pub(crate) fn is_direct(root: &Path, path: &Path) -> bool {
    let Ok(below) = path.strip_prefix(root) else { return false };
    let mut walked = root.to_owned();
    // Below a folder that is not there, there are no links either.
    let mut kinds = below.iter().map_while(|part| {
        walked.push(part);
        walked.symlink_metadata().ok()
    });
    below.iter().all(|part| part != "..") && !kinds.any(|kind| kind.is_symlink())
}

/// [`real`], but quicker for a path below `root`, whose own links must be resolved.
pub(crate) fn real_near(root: &Path, path: &Path) -> PathBuf {
    // On other systems, only the disk knows a name's true letter case.
    let is_real = cfg!(target_os = "linux") && is_direct(root, path);
    if is_real { path.components().collect() } else { real(path) }
}

/// Where a write to the absolute `path` would land: every link is followed, even one whose target
/// does not exist yet.
pub fn real(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let known = path.ancestors().find(|above| above.exists());
        let Some((known, resolved)) =
            known.and_then(|known| Some((known, dunce::canonicalize(known).ok()?)))
        else {
            break;
        };
        let mut rest = path.components().skip(known.components().count());
        let Some(next) = rest.next() else { return resolved };
        let next = resolved.join(next);
        let followed = std::fs::read_link(&next).map(|target| resolved.join(target));
        let dangling = followed.is_ok();
        let mut onward = followed.unwrap_or(next);
        onward.extend(rest);
        path = onward;
        if !dangling {
            break;
        }
    }
    normalize(&path)
}

pub(crate) fn hash(path: &Path) -> ShortHash {
    ShortHash::of(path.as_os_str().as_encoded_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn descent_runs_from_the_root() {
        let names: Vec<_> = RelPath::new("a/b").descent().map(|path| path.0).collect();
        assert_eq!(names, ["", "a", "a/b"]);
        assert_eq!(RelPath::default().descent().count(), 1);
    }

    #[cfg(unix)]
    #[test]
    fn links_are_followed_even_when_they_dangle_or_loop() {
        use std::os::unix::fs::symlink;
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        std::fs::create_dir(root.join("src")).unwrap();
        symlink("src", root.join("dir")).unwrap();
        symlink("dir/new.rs", root.join("notes.md")).unwrap();
        symlink("loop", root.join("loop")).unwrap();
        assert_eq!(real(&root.join("dir/a/b.rs")), root.join("src/a/b.rs"));
        assert_eq!(real(&root.join("notes.md")), root.join("src/new.rs"));
        assert_eq!(real(&root.join("loop")), root.join("loop"));
    }
}
