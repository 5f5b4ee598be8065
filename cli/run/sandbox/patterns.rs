//! Turns the path patterns of a host's settings into the paths that they match now.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use paqad_engine::util::language::is_source;
use paqad_engine::util::paths::{self, RelPath};
use paqad_installer::rights::PathPattern;

/// The most folders that are searched from one starting point. The nearest come first.
const MAX_FOLDERS: usize = 50_000;

/// Installed packages, build output and git's own folder. People deny these to keep them out of the
/// agent's context, not because they are secret, and no suite runs without them.
const BUILD_FOLDERS: &str = ".build .dart_tool .git .gradle .next .nuxt .pnpm-store .tox .turbo .venv .yarn \
    __pycache__ _build build coverage deps dist node_modules obj out target vendor venv";

fn is_build_folder(name: &str) -> bool {
    BUILD_FOLDERS.split(' ').any(|known| known == name)
}

pub fn is_needed_by_builds(path: &RelPath) -> bool {
    let name = path.name();
    let is_lockfile =
        name == "go.sum" || name.split(['.', '-']).any(|word| matches!(word, "lock" | "lockb"));
    is_lockfile || path.as_str().split('/').any(is_build_folder)
}

/// Whether it is a source file, or a folder with one.
pub fn holds_source(path: &Path) -> bool {
    let mut has_one = is_source(&path.to_string_lossy());
    search(path, usize::MAX, |name| {
        has_one |= is_source(name);
        has_one
    });
    has_one
}

/// `projects` are the folders that a pattern with no base starts from. Links are resolved.
pub fn expand(patterns: &[PathPattern], projects: &BTreeSet<&Path>) -> BTreeSet<PathBuf> {
    let mut found = Vec::new();
    // Each starting point is searched once, for all of its globs.
    let mut globs_by_start = std::collections::BTreeMap::<PathBuf, Vec<&str>>::new();
    for pattern in patterns {
        let (literal, glob) = split(&pattern.glob);
        for base in pattern.base.as_deref().map_or_else(|| projects.clone(), |base| [base].into()) {
            let start = paths::normalize(&base.join(literal));
            if glob.is_empty() {
                found.push(start);
            } else {
                globs_by_start.entry(start).or_default().push(glob);
            }
        }
    }
    for (start, globs) in globs_by_start {
        let depth_of =
            |glob: &&str| if glob.contains("**") { usize::MAX } else { glob.split('/').count() };
        search(&start, globs.iter().map(depth_of).max().unwrap_or(0), |path| {
            let is_match = globs.iter().any(|glob| matches(glob, path));
            if is_match {
                found.push(start.join(path));
            }
            is_match
        });
    }
    found
        .iter()
        .filter(|path| path.is_file() || path.is_dir())
        .map(|path| paths::real(path))
        .collect()
}

/// Most globs are for a name at any depth, and a name alone is quicker to match.
fn matches(glob: &str, path: &str) -> bool {
    match glob.strip_prefix("**/").filter(|name| !name.contains('/')) {
        Some(name) => fast_glob::glob_match(name, path.rsplit('/').next().unwrap_or(path)),
        None => fast_glob::glob_match(glob, path),
    }
}

/// The leading folders that hold no wildcard, and the rest. `folder/**` is just the folder.
fn split(pattern: &str) -> (&str, &str) {
    let pattern = pattern.trim_end_matches("/**/*").trim_end_matches("/**");
    if pattern == "**" {
        return ("", "");
    }
    match pattern.find(['*', '?', '[', '{']) {
        None => (pattern, ""),
        Some(wildcard) => {
            pattern.split_at(pattern[..wildcard].rfind('/').map_or(0, |slash| slash + 1))
        }
    }
}

/// A breadth-first search. `visit` gets each path from `start`, and says whether to skip what is below it.
fn search(start: &Path, max_depth: usize, mut visit: impl FnMut(&str) -> bool) {
    let mut folders = VecDeque::from([(String::new(), 1)]);
    for _ in 0..MAX_FOLDERS {
        let Some((folder, depth)) = folders.pop_front() else { return };
        for entry in std::fs::read_dir(start.join(&folder)).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let name = name.to_string_lossy();
            let path = format!("{folder}{name}");
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            if !visit(&path) && is_folder && depth < max_depth && !is_build_folder(&name) {
                folders.push_back((path + "/", depth + 1));
            }
        }
    }
}
