//! Copies a work tree, with its installed packages and build output, so that checks can run in the copy
//! and neither see nor harm the original.
//!
//! A shared `target` would leave the user with stale binaries, and a shared `.venv` or `node_modules`
//! leads back to the original's code. So these are copied too, and paths in them are rewritten.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::paths::{self, RelPath};
use super::{files, text};

/// The most that is copied in all.
const LIMIT: Size = Size { files: 200_000, bytes: 2 << 30 };
/// An ignored folder that is larger is linked, where that is safe.
const LINK_ABOVE: Size = Size { files: 5000, bytes: 100 << 20 };
/// Git's own files, and caches that would be stale or are not worth their size.
const LEFT_OUT: &str =
    ".git .jj .mypy_cache .pytest_cache .ruff_cache .vite .vite-temp __pycache__";
/// Each entry of these folders is an installed package.
const PACKAGE_FOLDERS: [&str; 2] = ["node_modules", "site-packages"];
/// The small files in these may name the project by its path: scripts, and editable installs.
const REWRITTEN_IN: [&str; 4] = [".bin", "Scripts", "bin", "site-packages"];
const REWRITE_LIMIT: u64 = 64 << 10;

#[derive(Debug, Clone, Copy, Default)]
struct Size {
    files: u64,
    bytes: u64,
}

impl Size {
    fn exceeds(self, other: Self) -> bool {
        self.files > other.files || self.bytes > other.bytes
    }
}

/// What is made at a path of the copy.
#[derive(Debug)]
enum Step {
    Folder,
    File,
    Link(PathBuf),
}

/// The steps for one tree, which are listed first so that nothing too large is begun.
#[derive(Debug, Default)]
struct Plan {
    steps: Vec<(PathBuf, Step)>,
    size: Size,
    /// Links to folders outside the original, which are dealt with as ignored folders are.
    outward_links: Vec<PathBuf>,
}

/// Whether writes through a link can reach the original.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Links {
    /// They can, so everything is copied.
    Unsafe,
    /// A sandbox discards them, so what is large and holds none of the project's code is linked.
    Safe,
}

#[derive(Debug)]
pub(crate) struct Copier<'a> {
    from: &'a Path,
    to: &'a Path,
    links: Links,
    room: Size,
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn parent_name(path: &Path) -> &str {
    path.parent().map_or("", name_of)
}

/// Whether this is a folder where Cargo builds.
pub(crate) fn is_cargo_target(folder: &Path) -> bool {
    folder.join(".rustc_info.json").exists()
}

impl<'a> Copier<'a> {
    /// Both folders have their links resolved.
    pub(crate) fn new(from: &'a Path, to: &'a Path, links: Links) -> Self {
        Self { from, to, links, room: LIMIT }
    }

    /// Copies everything, and gives the files that are not ignored. Only those must fit.
    pub(crate) fn copy_all(&mut self, ignored: &BTreeSet<PathBuf>) -> io::Result<Vec<RelPath>> {
        let Some(plan) = self.plan(Path::new(""), ignored, self.room) else {
            let (files, gigabytes) = (LIMIT.files, LIMIT.bytes >> 30);
            return Err(io::Error::other(format!(
                "it has more than {files} files or {gigabytes} GB"
            )));
        };
        self.carry_out(&plan, false)?;
        for path in ignored.iter().chain(&plan.outward_links) {
            self.copy_ignored(path)?;
        }
        let files = plan.steps.iter().filter(|(_, step)| matches!(step, Step::File));
        Ok(files.filter_map(|(path, _)| RelPath::within(self.to, &self.to.join(path))).collect())
    }

    /// Copies one ignored file or folder. Says whether it is dealt with, which one that is too large is not.
    pub(crate) fn copy_ignored(&mut self, path: &Path) -> io::Result<bool> {
        let source = self.from.join(path);
        // CMake's cache names the original's sources, and another repository is not this project.
        let is_unwanted = ["CMakeCache.txt", ".git"].iter().any(|name| source.join(name).exists());
        if is_unwanted || !self.to.join(path).parent().is_some_and(Path::is_dir) {
            return Ok(true);
        }
        // Composer's autoloader finds the project from its own real path.
        let may_link = self.links == Links::Safe && name_of(path) != "vendor";
        let limit = if may_link { LINK_ABOVE } else { self.room };
        let plan = if may_link && is_cargo_target(&source) {
            None
        } else {
            self.plan(path, &BTreeSet::new(), limit)
        };
        match plan {
            Some(plan) => self.carry_out(&plan, true)?,
            None if may_link => link(&source, &self.to.join(path))?,
            None => return Ok(false),
        }
        Ok(true)
    }

    /// `None` if it is larger than `limit`. What cannot be read, or vanishes meanwhile, is left out.
    fn plan(&self, start: &Path, ignored: &BTreeSet<PathBuf>, limit: Size) -> Option<Plan> {
        let (mut plan, mut to_visit) = (Plan::default(), vec![start.to_owned()]);
        while let Some(path) = to_visit.pop() {
            let source = self.from.join(&path);
            let is_followed =
                path == start && source.is_dir() && !paths::real(&source).starts_with(self.from);
            let metadata = if is_followed { source.metadata() } else { source.symlink_metadata() };
            let Ok(metadata) = metadata else { continue };
            if ignored.contains(&path)
                || is_left_out(&source, metadata.is_dir()) && source != self.from
            {
                continue;
            }
            let step = if metadata.is_symlink() {
                let Some(step) = self.plan_link(&path, &mut plan) else { continue };
                step
            } else if metadata.is_file() {
                plan.size.files += 1;
                plan.size.bytes += metadata.len();
                Step::File
            } else if !metadata.is_dir() {
                continue;
            } else if self.links == Links::Safe && is_package(&path) {
                Step::Link(source)
            } else {
                let entries = source.read_dir().into_iter().flatten().flatten();
                to_visit.extend(entries.map(|entry| path.join(entry.file_name())));
                Step::Folder
            };
            plan.steps.push((path, step));
            if plan.size.exceeds(limit) {
                return None;
            }
        }
        Some(plan)
    }

    /// A link within the original becomes one within the copy, as a workspace's packages need.
    fn plan_link(&self, path: &Path, plan: &mut Plan) -> Option<Step> {
        let source = self.from.join(path);
        let content = source.read_link().ok()?;
        let target = paths::normalize(&source.parent()?.join(&content));
        match target.strip_prefix(self.from) {
            Ok(_) if content.is_relative() => Some(Step::Link(content)),
            Ok(inside) => Some(Step::Link(self.to.join(inside))),
            Err(_) if self.links == Links::Unsafe && target.is_dir() && !is_package(path) => {
                plan.outward_links.push(path.to_owned());
                None
            }
            Err(_) => Some(Step::Link(target)),
        }
    }

    fn carry_out(&mut self, plan: &Plan, is_ignored: bool) -> io::Result<()> {
        self.room.files = self.room.files.saturating_sub(plan.size.files);
        self.room.bytes = self.room.bytes.saturating_sub(plan.size.bytes);
        for (path, step) in &plan.steps {
            let (source, target) = (self.from.join(path), self.to.join(path));
            let made = match step {
                Step::Folder => fs_err::create_dir_all(&target),
                Step::Link(content) => link(content, &target),
                Step::File if is_ignored && REWRITTEN_IN.contains(&parent_name(path)) => {
                    copy_file(&source, &target).and_then(|()| self.rewrite(&target))
                }
                Step::File => copy_file(&source, &target),
            };
            match made.as_ref().map_err(io::Error::kind) {
                Err(
                    io::ErrorKind::NotFound
                    | io::ErrorKind::PermissionDenied
                    | io::ErrorKind::AlreadyExists,
                ) => {}
                _ => made?,
            }
        }
        Ok(())
    }

    /// Puts the copy's path in place of the original's.
    fn rewrite(&self, file: &Path) -> io::Result<()> {
        let bytes = files::read(file, REWRITE_LIMIT).ok().flatten().unwrap_or_default();
        let (from, to) = (self.from.to_string_lossy(), self.to.to_string_lossy());
        match text::decode_unless_binary(&bytes) {
            Some(text) if text.contains(&*from) => {
                fs_err::write(file, paths::replace(&text, &from, &to))
            }
            _ => Ok(()),
        }
    }
}

fn is_left_out(source: &Path, is_folder: bool) -> bool {
    let name = name_of(source);
    if LEFT_OUT.split(' ').any(|listed| listed == name) {
        return true;
    }
    let is_worktree = || {
        let marker = source.join(".git");
        marker.is_file()
            && files::read_text(&marker)
                .ok()
                .flatten()
                .is_some_and(|text| text.contains("/worktrees/") && !text.contains("/modules/"))
    };
    // Of Cargo's output, tests need only the debug build.
    let is_spare_build = || match name {
        "incremental" => source.ancestors().nth(2).is_some_and(is_cargo_target),
        _ => name != "debug" && source.parent().is_some_and(is_cargo_target),
    };
    is_folder
        && (name == ".cache" && parent_name(source) == "node_modules"
            || is_worktree()
            || is_spare_build())
}

/// Whether the path is that of an installed package, which for npm may lie in a scope's folder.
fn is_package(path: &Path) -> bool {
    let (name, parent) = (name_of(path), parent_name(path));
    let is_in_scope =
        parent.starts_with('@') && path.parent().map_or("", parent_name) == "node_modules";
    is_in_scope || PACKAGE_FOLDERS.contains(&parent) && !name.starts_with('@') && name != ".bin"
}

/// The time is kept, so that build tools take their output for fresh. The file system clones where it can.
fn copy_file(source: &Path, target: &Path) -> io::Result<()> {
    let written = source.metadata()?.modified()?;
    std::fs::copy(source, target)?;
    File::options().read(true).write(cfg!(windows)).open(target)?.set_modified(written)
}

/// Makes a symbolic link. Windows allows that only in developer mode, and otherwise it is done without.
pub(crate) fn link(content: &Path, path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    std::os::unix::fs::symlink(content, path)?;
    #[cfg(windows)]
    {
        _ = if path.with_file_name("").join(content).is_dir() {
            std::os::windows::fs::symlink_dir(content, path)
        } else {
            std::os::windows::fs::symlink_file(content, path)
        };
    }
    Ok(())
}
