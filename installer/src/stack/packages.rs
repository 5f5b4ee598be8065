//! Finds the packages of a project.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;

use paqad_engine::git;
use paqad_engine::project::Project;
use paqad_engine::util::paths::RelPath;

use super::Stack;
use super::folder::Folder;
use super::monorepo::Workspace;
use super::scripts::Scripts;

/// How far down, and in how many folders, packages are sought.
const MAX_DEPTH: usize = 3;
const MAX_FOLDERS: usize = 2000;
/// What is in these is not the project's own product.
const SKIPPED: &[&str] = &[
    "__fixtures__",
    "_build",
    "__tests__",
    "bench",
    "benches",
    "benchmark",
    "benchmarks",
    "build",
    "demo",
    "deps",
    "dist",
    "doc",
    "docs",
    "example",
    "examples",
    "fixtures",
    "fuzz",
    "node_modules",
    "obj",
    "playground",
    "sample",
    "samples",
    "spec",
    "target",
    "template",
    "templates",
    "testdata",
    "third_party",
    "vendor",
    "venv",
];
/// These are part of a package above them, if there is one.
const PARTS: &[&str] = &["android", "ios", "test", "tests"];

#[derive(Debug, Clone)]
pub(super) struct Package<'a> {
    pub(super) folder: Folder<'a>,
    pub(super) stack: &'a Stack,
}

impl Package<'_> {
    pub(super) fn scripts(&self) -> Scripts {
        let manifest = self.folder.matching(&self.stack.manifests).next();
        Scripts::parse(&manifest.map_or_default(|name| self.folder.text(name)))
    }

    /// Whether its folder is strictly inside the other's.
    pub(super) fn is_below(&self, other: &Self) -> bool {
        if other.folder.path.is_root() {
            return !self.folder.path.is_root();
        }
        let rest = self.folder.path.as_str().strip_prefix(other.folder.path.as_str());
        rest.is_some_and(|rest| rest.starts_with('/'))
    }
}

/// The dependency graph: for each package, the indices of the others of its stack that its manifests
/// name, by package name or as `../folder`.
pub(super) fn dependencies(all: &[Package<'_>]) -> Vec<Vec<usize>> {
    let mut by_name: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (index, Package { folder, .. }) in all.iter().enumerate() {
        if folder.path.is_root() {
            continue;
        }
        let manifest: serde_json::Value =
            serde_json::from_str(&folder.text("package.json")).unwrap_or_default();
        if let Some(name) = manifest["name"].as_str() {
            by_name.entry(name.to_owned()).or_default().push(index);
        }
        by_name.entry(format!("../{}", folder.path.name())).or_default().push(index);
    }

    let mut graph = Vec::new();
    for Package { folder, stack } in all {
        let manifests: String =
            folder.matching(&stack.manifests).map(|name| folder.text(name)).collect();
        let manifests = manifests.replace('\\', "/");
        let mut named = BTreeSet::<usize>::new();
        for name in manifests.split('"').chain(sibling_paths(&manifests)) {
            if let Some(indices) = by_name.get(name) {
                named.extend(indices);
            }
        }
        named.retain(|&other| all[other].stack.name == stack.name);
        graph.push(named.into_iter().collect());
    }
    graph
}

/// Each `../name` in the text.
fn sibling_paths(text: &str) -> impl Iterator<Item = &str> {
    let is_in_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
    text.match_indices("../").map(move |(start, dots)| {
        let name_start = start + dots.len();
        let name = text[name_start..].split(|c| !is_in_name(c)).next().unwrap_or_default();
        &text[start..name_start + name.len()]
    })
}

/// The packages that need checks of their own. Those nearest the root come first.
pub(super) fn find<'a>(project: &'a Project, stacks: &'a [Stack]) -> Vec<Package<'a>> {
    let workspace = Workspace::read(&Folder::at(project, RelPath::default()));
    let mut all = search(project, stacks, &workspace);
    all.retain(|package| !workspace.leaves_out(package));
    let mut found: Vec<_> =
        all.iter().filter(|package| !is_covered(package, &all)).cloned().collect();
    let nested: Vec<_> =
        found.iter().map(|package| &package.folder.path).filter(|path| !path.is_root()).collect();
    let ignored = git::ignored(&project.root, &nested);
    found.retain(|package| !ignored.contains(&package.folder.path));
    found
}

/// Whether the checks of a package above, such as a Cargo workspace, include this one.
fn is_covered(package: &Package<'_>, all: &[Package<'_>]) -> bool {
    all.iter().any(|above| {
        above.stack.name == package.stack.name
            && package.is_below(above)
            && above.folder.meets_any(&above.stack.workspace)
    })
}

/// A breadth-first search for folders with a manifest.
fn search<'a>(
    project: &'a Project,
    stacks: &'a [Stack],
    workspace: &Workspace,
) -> Vec<Package<'a>> {
    let mut found = Vec::new();
    let mut to_visit = VecDeque::from([(RelPath::default(), 0)]);
    for _ in 0..MAX_FOLDERS {
        let Some((path, depth)) = to_visit.pop_front() else { break };
        let folder = Folder::at(project, path);
        if depth > 0 && is_other_project(&folder) {
            continue;
        }
        let mut is_package = false;
        for stack in stacks {
            let has_manifest = folder.matching(&stack.manifests).next().is_some();
            if has_manifest && (stack.when.is_empty() || folder.meets_any(&stack.when)) {
                found.push(Package { folder: folder.clone(), stack });
                is_package = true;
            }
        }
        if depth >= MAX_DEPTH && !workspace.may_have_member_below(&folder.path) {
            continue;
        }
        for name in subfolders(&project.root.join(&folder.path)) {
            let is_skipped = name.starts_with('.')
                || SKIPPED.contains(&name.as_str())
                || (is_package && PARTS.contains(&name.as_str()));
            if !is_skipped {
                to_visit.push_back((folder.path.join(&name), depth + 1));
            }
        }
    }
    found
}

/// Whether the folder is a virtual environment, or a repository or a Paqad project of its own.
fn is_other_project(folder: &Folder<'_>) -> bool {
    let lists = |wanted: &str| folder.names.iter().any(|name| name == wanted);
    let is_virtualenv = lists("pyvenv.cfg") || lists("conda-meta");
    is_virtualenv || lists(".git") || (lists(".paqad") && folder.has(".paqad/project.toml"))
}

/// The sorted names of the folders in `folder`, without symlinks.
fn subfolders(folder: &Path) -> Vec<String> {
    let Ok(entries) = std::fs::read_dir(folder) else { return Vec::new() };
    let mut names = Vec::new();
    for entry in entries.flatten() {
        // `file_type` comes with the listing, and needs no stat call.
        if entry.file_type().is_ok_and(|kind| kind.is_dir())
            && let Ok(name) = entry.file_name().into_string()
        {
            names.push(name);
        }
    }
    names.sort();
    names
}
