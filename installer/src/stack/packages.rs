//! Finds the packages of a project.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use paqad_engine::git;
use paqad_engine::project::Project;
use paqad_engine::util::paths::RelPath;

use super::Stack;
use super::folder::Folder;

/// How far down, and in how many folders, packages are sought.
const MAX_DEPTH: usize = 3;
const MAX_FOLDERS: usize = 2000;
/// What is in these is not the project's own product.
const SKIPPED: &[&str] = &[
    "__fixtures__",
    "__tests__",
    "bench",
    "benches",
    "benchmark",
    "benchmarks",
    "build",
    "demo",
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

#[derive(Debug)]
pub(super) struct Package<'a> {
    pub(super) folder: Folder<'a>,
    pub(super) stack: &'a Stack,
}

impl Package<'_> {
    pub(super) fn lies_in(&self, other: &Self) -> bool {
        let (own, other) = (self.folder.path.as_str(), other.folder.path.as_str());
        own.strip_prefix(other)
            .is_some_and(|rest| rest.starts_with('/') || other.is_empty() && !rest.is_empty())
    }
}

/// For each package, the places of the others of its stack that its manifests name, as a package or
/// by their folder.
pub(super) fn uses(all: &[Package<'_>]) -> Vec<Vec<usize>> {
    let mut by_name: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (index, Package { folder, .. }) in
        all.iter().enumerate().filter(|(_, package)| !package.folder.path.is_root())
    {
        let manifest: serde_json::Value =
            serde_json::from_str(&folder.text("package.json")).unwrap_or_default();
        let names = manifest["name"].as_str().map(str::to_owned);
        for name in names.into_iter().chain([format!("../{}", folder.path.name())]) {
            by_name.entry(name).or_default().push(index);
        }
    }
    let of = |Package { folder, stack }: &Package<'_>| {
        let manifests: String =
            folder.matching(&stack.manifests).map(|name| folder.text(name)).collect();
        let manifests = manifests.replace('\\', "/");
        let is_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
        let folders = manifests.match_indices("../").map(|(at, up)| {
            let name = manifests[at + up.len()..].split(|c| !is_name(c)).next().unwrap_or_default();
            &manifests[at..at + up.len() + name.len()]
        });
        let named =
            manifests.split('"').chain(folders).filter_map(|name| by_name.get(name)).flatten();
        let kin: BTreeSet<_> =
            named.copied().filter(|&other| all[other].stack.name == stack.name).collect();
        kin.into_iter().collect()
    };
    all.iter().map(of).collect()
}

/// Those nearest the root come first.
pub(super) fn find<'a>(project: &'a Project, stacks: &'a [Stack]) -> Vec<Package<'a>> {
    let mut found: Vec<Package<'a>> = Vec::new();
    let mut to_visit = VecDeque::from([(RelPath::default(), 0)]);
    for _ in 0..MAX_FOLDERS {
        let Some((path, depth)) = to_visit.pop_front() else { break };
        let folder = Folder::at(project, path);
        if depth > 0
            && folder
                .names
                .iter()
                .any(|name| name == ".git" || name == ".paqad" && folder.has(".paqad/project.toml"))
        {
            continue;
        }
        for stack in
            stacks.iter().filter(|stack| folder.matching(&stack.manifests).next().is_some())
        {
            found.push(Package { folder: folder.clone(), stack });
        }
        let is_package = found.last().is_some_and(|last| last.folder.path == folder.path);
        let is_skipped = |name: &str| {
            name.starts_with('.') || SKIPPED.contains(&name) || is_package && PARTS.contains(&name)
        };
        // The listing tells folders from files without a look at each.
        let entries = std::fs::read_dir(project.root.join(&folder.path))
            .into_iter()
            .flatten()
            .flatten()
            .take_while(|_| depth < MAX_DEPTH);
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        let mut names: Vec<_> = folders
            .filter_map(|entry| entry.file_name().into_string().ok())
            .filter(|name| !is_skipped(name))
            .collect();
        names.sort();
        to_visit.extend(names.iter().map(|name| (folder.path.join(name), depth + 1)));
    }

    let is_covered = |package: &Package<'_>| {
        found.iter().any(|above| {
            above.stack.name == package.stack.name
                && package.lies_in(above)
                && above.folder.shows(&above.stack.covers)
        })
    };
    let covered: Vec<_> = found.iter().map(is_covered).collect();
    let mut found: Vec<_> = found
        .into_iter()
        .zip(covered)
        .filter_map(|(package, is_covered)| (!is_covered).then_some(package))
        .collect();
    let nested: Vec<_> =
        found.iter().map(|package| &package.folder.path).filter(|path| !path.is_root()).collect();
    let ignored = git::ignored(&project.root, &nested);
    found.retain(|package| !ignored.contains(&package.folder.path));
    found
}
