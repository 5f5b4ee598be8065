//! Decides what each part of the file system is inside the sandbox. All that is not named is read-only.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use paqad_engine::util::{files, paths, text};
use rustix::fs::Access;

use super::Home;
use super::mount::{Mount, MountPoint, mount_points};
use crate::run::environment::Environment;
use crate::run::sandbox::policy::Policy;

/// A check gets empty ones of its own, since the host's hold its sockets.
const TEMPORARY: [&str; 2] = ["/tmp", "/var/tmp"];
const RUNTIME: [&str; 2] = ["/run", "/var/run"];
/// Endings of the names of variables that move a tool's cache or output, such as `CARGO_TARGET_DIR`.
const FOLDER_VARIABLES: &str = "CACHE DIR ENV ENVIRONMENT FOLDER GOPATH HOME PACKAGES PREFIX ROOT";
/// Starts of the names of the devices that tests compute on.
const DEVICES: &str = "dri dxg kfd kvm nvidia";
/// How many levels are rebuilt around a mount that lies below an overlay. Deeper ones are read-only.
const MAX_REBUILT: usize = 3;

/// The mounts by their target. In this order a folder comes before all that is in it.
struct Plan<'a> {
    mounts: BTreeMap<PathBuf, Mount>,
    policy: &'a Policy,
    scratch: &'a Path,
}

/// `scratch` is an empty folder, for the files that stand in for hidden ones.
pub fn mounts(
    policy: &Policy,
    environment: &Environment,
    home: Home,
    scratch: &Path,
) -> io::Result<Vec<Mount>> {
    let root = Path::new("/");
    let base = [("/", Mount::read_only(root)), ("/dev", Mount::Dev), ("/proc", Mount::Proc)];
    let mut plan =
        Plan { mounts: base.map(|(path, mount)| (path.into(), mount)).into(), policy, scratch };
    plan.add_private_folders(environment);
    plan.add_overlays(environment);
    plan.add_project();
    plan.hide_secrets()?;
    match home {
        Home::Overlaid => plan.rebuild_around_mounts(&mount_points()?),
        Home::ReadOnly => plan.make_overlays_read_only(),
    }
    plan.cover_sockets()?;
    Ok(plan.mounts.into_values().collect())
}

/// Version managers put links in `/run` on `PATH`, which the sandbox does not have.
pub fn resolve_search_path(environment: &mut Environment) {
    let folders = environment.search_path();
    if folders.iter().any(|folder| is_in(&RUNTIME, folder)) {
        let resolved =
            |folder: PathBuf| if is_in(&RUNTIME, &folder) { paths::real(&folder) } else { folder };
        environment.set_search_path(folders.into_iter().map(resolved).collect());
    }
}

fn is_in(folders: &[&str], path: &Path) -> bool {
    folders.iter().any(|folder| path.starts_with(folder))
}

/// For a path in a temporary folder, the entry of that folder that holds it.
fn temporary_entry(path: &Path) -> Option<&Path> {
    path.ancestors().find(|above| {
        above
            .parent()
            .is_some_and(|parent| TEMPORARY.iter().any(|folder| parent == Path::new(folder)))
    })
}

impl Plan<'_> {
    fn set(&mut self, path: &Path, mount: Mount) {
        self.mounts.insert(path.to_owned(), mount);
    }

    /// The mount that decides what `path` is, so far.
    fn above(&self, path: &Path) -> Option<&Mount> {
        path.ancestors().find_map(|above| self.mounts.get(above))
    }

    fn add_private_folders(&mut self, environment: &Environment) {
        let named =
            ["TMPDIR", "XDG_RUNTIME_DIR"].into_iter().filter_map(|name| environment.get(name));
        for folder in TEMPORARY.iter().chain(&RUNTIME).map(Path::new).chain(named.map(Path::new)) {
            let real = paths::real(folder);
            if folder.is_absolute()
                && real.is_dir()
                && real != Path::new("/")
                && !real.starts_with(&self.policy.project)
            {
                self.set(&real, Mount::Tmpfs(real.clone()));
            }
        }
        // NixOS has its programs and drivers behind links there.
        for path in entries(Path::new("/run")) {
            if let Ok(content) = path.read_link() {
                self.set(&path, Mount::Link { content, path: path.clone() });
            }
        }
        let resolver = paths::real(Path::new("/etc/resolv.conf"));
        if self.policy.has_network && is_in(&RUNTIME, &resolver) {
            self.set(&resolver, Mount::read_only(&resolver));
        }
        for path in entries(Path::new("/dev")) {
            if DEVICES
                .split(' ')
                .any(|name| path.to_string_lossy()["/dev/".len()..].starts_with(name))
            {
                self.set(&path, Mount::Device(path.clone()));
            }
        }
    }

    /// The home, the checkout and the tools' folders can be written, but not for good. What a check needs
    /// from a temporary folder is shown in the same way.
    fn add_overlays(&mut self, environment: &Environment) {
        let policy = self.policy;
        let mut folders = vec![policy.home.clone()];
        folders.extend(policy.checkouts.iter().chain(&policy.account_home).cloned());
        let mut named: Vec<_> = entries(&policy.home).filter(|path| is_dot_link(path)).collect();
        // A project's `build` or `node_modules` may be a link to another disk.
        named.extend(entries(&policy.project).filter(|path| path.is_symlink() && path.is_dir()));
        for (name, value) in environment.all() {
            let name = name.to_string_lossy().to_ascii_uppercase();
            let is_a_tools = FOLDER_VARIABLES.split(' ').any(|ending| name.ends_with(ending));
            if name != "TMPDIR" && (is_a_tools || name.ends_with("PATH")) {
                let paths = std::env::split_paths(&value).filter(|path| path.is_absolute());
                named.extend(paths.filter(|path| is_a_tools || is_in(&TEMPORARY, path)));
            }
        }
        for path in named.iter().map(|path| paths::real(path)) {
            // A cache may not have been made yet.
            let existing = path.ancestors().find(|above| above.exists()).unwrap_or(&path);
            let is_own =
                existing.is_dir() && rustix::fs::access(existing, Access::WRITE_OK).is_ok();
            let is_special =
                is_in(&RUNTIME, existing) || is_in(&["/dev", "/proc", "/sys"], existing);
            if (is_own || temporary_entry(existing).is_some())
                && !is_special
                && !self.mounts.contains_key(existing)
            {
                folders.push(existing.to_owned());
            }
        }
        folders.sort();
        for folder in &folders {
            let folder = temporary_entry(folder).unwrap_or(folder);
            let is_overlaid = matches!(self.above(folder), Some(Mount::Overlay(_)));
            let is_secret = policy.hidden.iter().any(|hidden| folder.starts_with(hidden));
            let is_projects = folder.starts_with(&policy.project) && folder != policy.home;
            if !is_overlaid
                && !is_secret
                && !is_projects
                && folder.is_dir()
                && folder != Path::new("/")
            {
                self.set(folder, Mount::Overlay(folder.to_owned()));
            }
        }
    }

    fn add_project(&mut self) {
        let Policy { project, home, guarded, .. } = self.policy;
        // Where the project is the home, no write lasts.
        if project == home {
            self.set(project, Mount::Overlay(project.clone()));
        } else {
            self.set(project, Mount::Writable { source: project.clone(), target: project.clone() });
        }
        let mut guarded: Vec<_> = guarded.iter().collect();
        guarded.sort();
        for path in guarded {
            let is_inside =
                |plan: &Self, path: &Path| matches!(plan.above(path), Some(Mount::Writable { .. }));
            if path.is_symlink() && is_inside(self, path) {
                self.set(path, Mount::PinnedLink(path.clone()));
            }
            let Ok(real) = path.canonicalize() else { continue };
            if real != *project && !matches!(self.above(&real), Some(Mount::ReadOnly { .. })) {
                self.set(&real, Mount::read_only(&real));
            }
        }
    }

    fn hide_secrets(&mut self) -> io::Result<()> {
        let policy = self.policy;
        for path in policy
            .hidden
            .iter()
            .filter(|path| **path != policy.project && !policy.shown.contains(*path))
        {
            if path.is_dir() && path != Path::new("/") {
                self.mounts.retain(|inner, mount| {
                    !inner.starts_with(path)
                        || inner.starts_with(&policy.project) && policy.project.starts_with(path)
                        || matches!(mount, Mount::Tmpfs(_))
                });
                self.set(path, Mount::Tmpfs(path.clone()));
            } else if path.is_file() {
                self.replace(path, "")?;
            }
        }
        for path in &policy.shown {
            if matches!(self.above(path), Some(Mount::Tmpfs(folder)) if policy.hidden.contains(folder))
            {
                self.set(
                    path,
                    if path.is_dir() {
                        Mount::Overlay(path.clone())
                    } else {
                        Mount::read_only(path)
                    },
                );
            }
        }
        for (path, text) in policy.masked.iter().filter(|(path, _)| !policy.hidden.contains(*path))
        {
            self.replace(path, text)?;
        }
        Ok(())
    }

    /// Shows a scratch file with this text in place of a file, unless its folder is empty anyway.
    fn replace(&mut self, path: &Path, text: &str) -> io::Result<()> {
        if !matches!(
            path.parent().and_then(|folder| self.above(folder)),
            Some(Mount::Tmpfs(_) | Mount::Dev)
        ) || self.mounts.contains_key(path)
        {
            let source = self.scratch.join(format!(
                "file-{}",
                paqad_engine::util::digest::ShortHash::of(path.as_os_str().as_encoded_bytes())
            ));
            fs_err::write(&source, text)?;
            self.set(path, Mount::Writable { source, target: path.to_owned() });
        }
        Ok(())
    }

    fn overlays(&self) -> Vec<PathBuf> {
        let overlays = self.mounts.iter().filter(|(_, mount)| matches!(mount, Mount::Overlay(_)));
        overlays.map(|(path, _)| path.clone()).collect()
    }

    fn make_overlays_read_only(&mut self) {
        for path in self.overlays() {
            self.set(&path, Mount::read_only(&path));
        }
    }

    fn rebuild_around_mounts(&mut self, points: &[MountPoint]) {
        for path in self.overlays() {
            self.rebuild(&path, points, 0);
        }
    }

    /// The kernel refuses an overlay on a folder with a mount below it. Such a folder is made anew in
    /// memory, with each of its entries mounted on its own.
    fn rebuild(&mut self, folder: &Path, points: &[MountPoint], depth: usize) {
        let has_mount =
            points.iter().any(|point| point.path != folder && point.path.starts_with(folder));
        let is_remote =
            depth > 0 && points.iter().any(|point| point.is_fuse && point.path == folder);
        if is_remote || has_mount && depth == MAX_REBUILT {
            return self.set(folder, Mount::read_only(folder));
        }
        if !has_mount {
            return self.set(folder, Mount::Overlay(folder.to_owned()));
        }
        self.set(folder, Mount::Tmpfs(folder.to_owned()));
        for path in entries(folder) {
            let Ok(file) = path.symlink_metadata() else { continue };
            if self.mounts.contains_key(&path) {
                continue;
            }
            if let Ok(content) = path.read_link() {
                self.set(&path, Mount::Link { content, path: path.clone() });
            } else if file.is_dir() {
                self.rebuild(&path, points, depth + 1);
            } else if file.is_file() {
                self.set(&path, Mount::read_only(&path));
            }
        }
    }

    /// A read-only mount does not stop a connection, so each socket that is listening is covered.
    fn cover_sockets(&mut self) -> io::Result<()> {
        for socket in bound_sockets() {
            let Ok(path) = socket.canonicalize() else { continue };
            let is_in_reach =
                matches!(self.above(&path), Some(Mount::ReadOnly { .. } | Mount::Writable { .. }));
            if is_in_reach && path.metadata().is_ok_and(|file| file.file_type().is_socket()) {
                self.replace(&path, "")?;
            }
        }
        Ok(())
    }
}

/// The paths that Unix sockets are bound to. A relative one is given from each process's folder.
fn bound_sockets() -> BTreeSet<PathBuf> {
    let table = std::fs::read("/proc/net/unix").unwrap_or_default();
    let (mut found, mut relative) = (BTreeSet::new(), BTreeSet::new());
    // The name comes after seven columns. An abstract one starts with `@`.
    for line in String::from_utf8_lossy(&table).lines().skip(1) {
        let name = text::join(line.split_whitespace().skip(7), " ");
        if name.starts_with('/') {
            found.insert(PathBuf::from(name));
        } else if !name.is_empty() && !name.starts_with('@') {
            relative.insert(name);
        }
    }
    if !relative.is_empty() {
        let links = entries(Path::new("/proc")).map(|process| process.join("cwd"));
        let folders: BTreeSet<_> = links.filter_map(|link| link.read_link().ok()).collect();
        for folder in folders {
            found.extend(relative.iter().map(|name| folder.join(name)));
        }
    }
    found
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    files::names(folder).unwrap_or_default().into_iter().map(move |name| folder.join(name))
}

/// People move `~/.cache` or `~/.cargo` to another disk with a link.
fn is_dot_link(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
        && path.is_symlink()
        && path.is_dir()
}
