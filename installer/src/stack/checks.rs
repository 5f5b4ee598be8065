//! The checks that a package's maintainers would run, and the paths that each depends on.

use paqad_engine::project::Project;
use paqad_engine::project::config::Check;
use paqad_engine::util::glob::Glob;
use paqad_engine::util::paths::RelPath;

use super::catalog::Command;
use super::folder::Folder;
use super::packages::{self, Package};
use super::scripts::{Scripts, is_fit};
use super::{Stack, python};
use crate::templates::fill;

/// A package that uses more than this many is checked at every change.
const MAX_INPUTS: usize = 50;
/// The files above a package, besides manifests, that decide what it is built with.
const LOCKFILES: [&str; 2] = ["*{.lock,.lockb,-lock.json,-lock.yaml}", "{go.work,tsconfig*.json}"];

pub(super) fn of(packages: &[Package<'_>]) -> Vec<Check> {
    let (uses, mut checks) = (packages::uses(packages), Vec::new());
    for (index, package) in packages.iter().enumerate() {
        let (path, stack) = (&package.folder.path, &package.stack.name);
        let is_mixed =
            packages.iter().any(|other| other.folder.path == *path && other.stack.name != *stack);
        let is_done_below = |name: &str| {
            let below = packages
                .iter()
                .filter(|other| other.stack.name == *stack && other.lies_in(package));
            below.flat_map(commands).any(|other| other.name == name)
        };
        let paths = if path.is_root() { Vec::new() } else { inputs(index, packages, &uses) };
        for found in commands(package)
            .into_iter()
            .filter(|found| !(found.fans_out && is_done_below(&found.name)))
        {
            let name = if is_mixed { format!("{stack}-{}", found.name) } else { found.name };
            let dir = (!path.is_root()).then(|| path.to_string());
            let name = dir.as_ref().map_or_else(|| name.clone(), |dir| format!("{dir}: {name}"));
            checks.push(Check { name, run: found.run, dir, paths: paths.clone(), timeout: None });
        }
    }
    checks
}

/// A command for the project's root, with the right package manager if it runs a script. `None` if
/// it could not be a check.
pub(crate) fn adapt(project: &Project, command: &str) -> anyhow::Result<Option<String>> {
    let (stacks, folder) = (Stack::all()?, Folder::at(project, RelPath::default()));
    let words: Vec<_> = command.split_whitespace().collect();
    let node = stacks.iter().find(|stack| stack.name == "node");
    let (
        Some(stack),
        ["npm" | "pnpm" | "yarn" | "bun", "run", script, rest @ ..]
        | ["npm" | "pnpm" | "yarn" | "bun", script, rest @ ..],
    ) = (node, &words[..])
    else {
        return Ok(is_fit(command).then(|| command.to_owned()));
    };
    let package = Package { folder, stack };
    let tool = tool(&package);
    let run = if *script == "test" && tool != "bun" { "" } else { " run" };
    let can_check = is_fit(command) && scripts(&package).can_check(script);
    Ok(can_check.then(|| format!("{tool}{run} {script} {}", rest.join(" ")).trim_end().to_owned()))
}

struct Found {
    name: String,
    run: String,
    /// It only runs the same check of the packages below.
    fans_out: bool,
}

fn holds(package: &Package<'_>, command: &Command) -> bool {
    command.when.is_empty() || package.folder.shows(&command.when)
}

fn tool<'a>(package: &Package<'a>) -> &'a str {
    let found = package.stack.tools.iter().find(|tool| holds(package, tool));
    match found.map_or("", |tool| &tool.run) {
        "python3" if cfg!(windows) => "python",
        tool => tool,
    }
}

fn scripts(package: &Package<'_>) -> Scripts {
    Scripts::of(&package.folder.text(&package.stack.manifests[0]))
}

fn commands(package: &Package<'_>) -> Vec<Found> {
    let (tool, scripts) = (tool(package), scripts(package));
    let mut found: Vec<Found> = Vec::new();
    for check in package.stack.checks.iter().filter(|check| holds(package, check)) {
        let script = check.scripts.iter().find(|script| scripts.can_check(script));
        let runner =
            check.run.contains("{{python_runner}}").then(|| python::runner(&package.folder));
        let is_possible = (script.is_some() || check.scripts.is_empty()) && runner != Some(None);
        if is_possible && found.iter().all(|other| other.name != check.name) {
            let (script, runner) =
                (script.map_or("", String::as_str), runner.flatten().unwrap_or_default());
            let run =
                fill(&check.run, &[("tool", tool), ("script", script), ("python_runner", &runner)]);
            found.push(Found { name: check.name.clone(), run, fans_out: scripts.fans_out(script) });
        }
    }
    found
}

/// What can break a package: its folder, those of the packages that it uses, and the manifests and
/// lockfiles above it.
fn inputs(index: usize, all: &[Package<'_>], edges: &[Vec<usize>]) -> Vec<Glob> {
    let (mut used, mut is_used, mut next) = (vec![index], vec![false; all.len()], 0);
    is_used[index] = true;
    while let Some(&user) = used.get(next) {
        next += 1;
        used.extend(
            edges[user].iter().filter(|&&other| !std::mem::replace(&mut is_used[other], true)),
        );
    }
    let package = &all[index];
    // A longer list would say little, and `project.toml` would grow with its square.
    if used.len() > MAX_INPUTS {
        return Vec::new();
    }
    let above =
        all.iter().filter(|above| above.stack.name == package.stack.name && package.lies_in(above));
    let shared = above.flat_map(|Package { folder, stack }| {
        let names = folder.matching(&stack.manifests).chain(folder.matching(&LOCKFILES));
        names.map(|name| folder.path.join(name))
    });
    let folders = used.into_iter().map(|index| all[index].folder.path.clone());
    folders.chain(shared).map(|path| Glob::exactly(&path)).collect()
}
