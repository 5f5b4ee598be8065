//! One step in building the sandbox's file system, and its form as bubblewrap's arguments.

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Mount {
    ReadOnly {
        source: PathBuf,
        target: PathBuf,
    },
    Writable {
        source: PathBuf,
        target: PathBuf,
    },
    /// The same path, with its devices usable.
    Device(PathBuf),
    /// The same folder under an overlay: writes vanish, and no socket in it can be reached.
    Overlay(PathBuf),
    /// An empty folder in memory.
    Tmpfs(PathBuf),
    Link {
        content: PathBuf,
        path: PathBuf,
    },
    /// An existing link that cannot be replaced. Bubblewrap has no such option.
    PinnedLink(PathBuf),
    /// A `/dev` with no disk and no terminal of the user's.
    Dev,
    Proc,
}

impl Mount {
    pub fn read_only(path: &Path) -> Self {
        Self::ReadOnly { source: path.to_owned(), target: path.to_owned() }
    }

    pub fn arguments(&self) -> Vec<OsString> {
        let (option, paths): (_, &[&Path]) = match self {
            Self::ReadOnly { source, target } => ("--ro-bind-try", &[source, target]),
            Self::Writable { source, target } => ("--bind", &[source, target]),
            Self::Device(path) => ("--dev-bind-try", &[path, path]),
            Self::Overlay(path) => ("--overlay-src", &[path, Path::new("--tmp-overlay"), path]),
            Self::Tmpfs(path) => ("--tmpfs", &[path]),
            Self::Link { content, path } => ("--symlink", &[content, path]),
            Self::PinnedLink(path) => ("--pin-link", &[path]),
            Self::Dev => ("--dev", &[Path::new("/dev")]),
            Self::Proc => ("--proc", &[Path::new("/proc")]),
        };
        [option.into()].into_iter().chain(paths.iter().map(OsString::from)).collect()
    }

    /// The mount that these arguments start with, and the arguments after it.
    pub fn parse(arguments: &[OsString]) -> Option<(Self, &[OsString])> {
        let path = |index: usize| arguments.get(index).map(PathBuf::from);
        let mount = match arguments.first()?.to_str()? {
            "--ro-bind-try" => Self::ReadOnly { source: path(1)?, target: path(2)? },
            "--bind" => Self::Writable { source: path(1)?, target: path(2)? },
            "--dev-bind-try" => Self::Device(path(1)?),
            "--overlay-src" => Self::Overlay(path(1)?),
            "--tmpfs" => Self::Tmpfs(path(1)?),
            "--symlink" => Self::Link { content: path(1)?, path: path(2)? },
            "--pin-link" => Self::PinnedLink(path(1)?),
            "--dev" => Self::Dev,
            "--proc" => Self::Proc,
            _ => return None,
        };
        let rest = arguments.get(mount.arguments().len()..)?;
        Some((mount, rest))
    }
}

/// A line of `/proc/self/mountinfo`.
pub struct MountPoint {
    pub path: PathBuf,
    pub is_fuse: bool,
}

pub fn mount_points() -> io::Result<Vec<MountPoint>> {
    let table = fs_err::read("/proc/self/mountinfo")?;
    let mut points = Vec::new();
    for line in table.split(|&byte| byte == b'\n') {
        let mut fields = line.split(|&byte| byte == b' ');
        let Some(path) = fields.nth(4) else { continue };
        let kind = fields.skip_while(|field| *field != b"-").nth(1).unwrap_or_default();
        points.push(MountPoint { path: unescape(path), is_fuse: kind.starts_with(b"fuse") });
    }
    Ok(points)
}

/// The kernel writes a space, a tab, a line end or a backslash as `\` and three octal digits.
fn unescape(field: &[u8]) -> PathBuf {
    let mut parts = field.split(|&byte| byte == b'\\');
    let mut bytes = parts.next().unwrap_or_default().to_vec();
    for part in parts {
        let (digits, rest) = part.split_at(part.len().min(3));
        bytes.extend(u8::from_str_radix(&String::from_utf8_lossy(digits), 8));
        bytes.extend(rest);
    }
    OsString::from_vec(bytes).into()
}
