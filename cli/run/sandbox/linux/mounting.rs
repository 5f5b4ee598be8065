//! Builds the sandbox's file system in a new mount namespace, and makes it the root.
//!
//! Meanwhile the root is a scratch folder with the host's tree at `/old` and the new one at `/new`. So
//! no mount hides what a later one needs.

use std::ffi::CString;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::Context;
use paqad_engine::util::{files, paths};
use rustix::fs::CWD;
use rustix::io::Errno;
use rustix::mount::{
    MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags, UnmountFlags, mount,
    mount_bind_recursive, mount_change, mount_remount, move_mount, open_tree, unmount,
};
use rustix::process::{chdir, pivot_root};

use super::mount::{Mount, MountPoint, mount_points};

const NO_PRIVILEGES: MountFlags = MountFlags::NOSUID.union(MountFlags::NODEV);

struct Builder {
    points: Vec<MountPoint>,
    home: PathBuf,
    layers: usize,
}

pub fn build(mounts: &[Mount]) -> anyhow::Result<()> {
    let home = paths::real(&std::env::home_dir().unwrap_or_default());
    let mut builder = Builder { points: mount_points()?, home, layers: 0 };
    enter_scratch_root().context("mounts are not allowed in a user namespace")?;
    for mount in mounts {
        let describe = || mount.arguments().join(std::ffi::OsStr::new(" ")).display().to_string();
        builder.apply(mount).with_context(describe)?;
    }
    // This stacks the scratch root on the new one, from where it can be taken away whole.
    chdir("/new")?;
    pivot_root(".", ".")?;
    unmount(".", UnmountFlags::DETACH)?;
    Ok(chdir("/")?)
}

fn enter_scratch_root() -> io::Result<()> {
    mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
    tmpfs(Path::new("/tmp"))?;
    std::fs::create_dir("/tmp/old")?;
    pivot_root("/tmp", "/tmp/old")?;
    Ok(chdir("/")?)
}

fn below(root: &str, path: &Path) -> PathBuf {
    Path::new(root).join(path.strip_prefix("/").unwrap_or(path))
}

fn tmpfs(folder: &Path) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    Ok(mount("tmpfs", folder, "tmpfs", NO_PRIVILEGES, c"mode=0755")?)
}

/// Mounts `source` with all that is mounted below it. The target is made if it is not there.
fn bind(source: &Path, target: &Path) -> io::Result<()> {
    let (source, target) = (below("/old", source), below("/new", target));
    if source.metadata()?.is_dir() {
        std::fs::create_dir_all(&target)?;
    } else if !target.exists() {
        std::fs::create_dir_all(target.parent().unwrap_or(&target))?;
        std::fs::File::create_new(&target)?;
    }
    Ok(mount_bind_recursive(source, target)?)
}

/// A user namespace may not lift `noexec`, so where that is refused it is kept.
pub fn remount_read_only(path: &Path) -> rustix::io::Result<()> {
    let flags = MountFlags::BIND | MountFlags::RDONLY | NO_PRIVILEGES;
    match mount_remount(path, flags, "") {
        Err(Errno::PERM) => mount_remount(path, flags | MountFlags::NOEXEC, ""),
        result => result,
    }
}

impl Builder {
    fn apply(&mut self, step: &Mount) -> io::Result<()> {
        match step {
            Mount::ReadOnly { source, target } => self.bind_read_only(source, target),
            Mount::Writable { source, target } => bind(source, target),
            Mount::Device(path) => files::optional(bind(path, path)).map(drop),
            Mount::Overlay(path) => match self.overlay(path) {
                // Without its home, this way is worse than the next.
                Err(_) if !self.home.starts_with(path) => self.bind_read_only(path, path),
                result => result,
            },
            Mount::Tmpfs(path) => tmpfs(&below("/new", path)),
            Mount::Link { content, path } => symlink(content, below("/new", path)),
            Mount::PinnedLink(path) => pin(&below("/new", path)),
            Mount::Dev => dev(),
            // The init mounts a new one on top, which needs this one to be writable and in sight.
            Mount::Proc => bind(Path::new("/proc"), Path::new("/proc")),
        }
    }

    fn bind_read_only(&self, source: &Path, target: &Path) -> io::Result<()> {
        if files::optional(bind(source, target))?.is_none() {
            return Ok(());
        }
        let target = below("/new", target);
        remount_read_only(&target)?;
        for inner in self.points.iter().filter_map(|point| point.path.strip_prefix(source).ok()) {
            match remount_read_only(&target.join(inner)) {
                // It lies below another mount, or where the user cannot go, and so is out of reach.
                Ok(())
                | Err(
                    Errno::ACCESS
                    | Errno::INVAL
                    | Errno::NOENT
                    | Errno::NOTDIR
                    | Errno::NOTCONN
                    | Errno::STALE,
                ) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    fn overlay(&mut self, path: &Path) -> io::Result<()> {
        self.layers += 1;
        let (upper, work) = (format!("/upper-{}", self.layers), format!("/work-{}", self.layers));
        let target = below("/new", path);
        for folder in [Path::new(&upper), Path::new(&work), &target] {
            std::fs::create_dir_all(folder)?;
        }
        // As `.`, the lower folder's name needs no escaping.
        chdir(below("/old", path))?;
        let options =
            CString::new(format!("lowerdir=.,upperdir={upper},workdir={work},userxattr"))?;
        Ok(mount("overlay", target, "overlay", NO_PRIVILEGES, &*options)?)
    }
}

/// Mounts a link on itself, since a mount point cannot be removed or renamed.
fn pin(link: &Path) -> io::Result<()> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE
        | OpenTreeFlags::OPEN_TREE_CLOEXEC
        | OpenTreeFlags::AT_SYMLINK_NOFOLLOW;
    Ok(move_mount(
        open_tree(CWD, link, flags)?,
        "",
        CWD,
        link,
        MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH,
    )?)
}

fn dev() -> io::Result<()> {
    let inside = |name: &str| Path::new("/new/dev").join(name);
    tmpfs(&inside(""))?;
    for name in ["full", "null", "random", "tty", "urandom", "zero"] {
        let device = Path::new("/dev").join(name);
        files::optional(bind(&device, &device))?;
    }
    for (name, content) in [
        ("fd", "/proc/self/fd"),
        ("stdin", "/proc/self/fd/0"),
        ("stdout", "/proc/self/fd/1"),
        ("stderr", "/proc/self/fd/2"),
        ("ptmx", "pts/ptmx"),
    ] {
        symlink(content, inside(name))?;
    }
    std::fs::create_dir(inside("shm"))?;
    std::fs::create_dir(inside("pts"))?;
    let flags = MountFlags::NOSUID | MountFlags::NOEXEC;
    Ok(mount("devpts", inside("pts"), "devpts", flags, c"newinstance,ptmxmode=0666,mode=620")?)
}
