//! The checks that a package's maintainers would run, and the paths that each depends on.

use anyhow::Context;
use paqad_engine::project::Project;
use paqad_engine::project::config::Check;
use paqad_engine::util::glob::Glob;
use paqad_engine::util::paths::RelPath;

use super::catalog::Command;
use super::folder::Folder;
use super::packages::{self, Package};
use super::scripts::{Scripts, is_safe_unattended};
use super::{Stack, python};
use crate::templates::fill;

/// A package that uses more than this many is checked at every change.
const MAX_INPUTS: usize = 50;
/// The files above a package, besides manifests, that decide what it is built with.
const LOCKFILES: [&str; 2] = ["*{.lock,.lockb,-lock.json,-lock.yaml}", "{go.work,tsconfig*.json}"];

pub(super) fn for_packages(packages: &[Package<'_>]) -> Vec<Check> {
    let dependencies = packages::dependencies(packages);
    let mut checks = Vec::new();
    for (index, package) in packages.iter().enumerate() {
        let path = &package.folder.path;
        let stack = &package.stack.name;
        let shares_folder =
            packages.iter().any(|other| other.folder.path == *path && other.stack.name != *stack);
        let paths =
            if path.is_root() { Vec::new() } else { inputs(index, packages, &dependencies) };
        for command in commands(package) {
            if command.is_recursive && is_checked_below(package, &command.name, packages) {
                continue;
            }
            let mut name = command.name;
            if shares_folder {
                name = format!("{stack}-{name}");
            }
            let mut dir = None;
            if !path.is_root() {
                name = format!("{path}: {name}");
                dir = Some(path.to_string());
            }
            checks.push(Check {
                name,
                run: command.run,
                dir,
                paths: paths.clone(),
                ..Check::default()
            });
        }
    }
    checks
}

/// Whether a package of the same stack below this one has a check of this name.
fn is_checked_below(package: &Package<'_>, name: &str, all: &[Package<'_>]) -> bool {
    let below = all
        .iter()
        .filter(|other| other.stack.name == package.stack.name && other.is_below(package));
    below.flat_map(commands).any(|command| command.name == name)
}

/// A command for the project's root, with the right package manager if it runs a script. `None` if
/// it could not be a check.
pub(crate) fn as_check_command(project: &Project, command: &str) -> anyhow::Result<Option<String>> {
    if !is_safe_unattended(command) {
        return Ok(None);
    }
    let words: Vec<_> = command.split_whitespace().collect();
    let ["npm" | "pnpm" | "yarn" | "bun", after_manager @ ..] = &words[..] else {
        return Ok(Some(command.to_owned()));
    };
    let (["run", script, arguments @ ..] | [script, arguments @ ..]) = after_manager else {
        return Ok(Some(command.to_owned()));
    };
    let stacks = Stack::all()?;
    let node = stacks.iter().find(|stack| stack.name == "node").context("no stack is `node`")?;
    let package = Package { folder: Folder::at(project, RelPath::default()), stack: node };
    if !scripts(&package).can_check(script) {
        return Ok(None);
    }
    let tool = tool(&package);
    // `bun test` is Bun's own test runner, not the script.
    let run = if *script == "test" && tool != "bun" { "" } else { " run" };
    Ok(Some(format!("{tool}{run} {script} {}", arguments.join(" ")).trim_end().to_owned()))
}

struct CheckCommand {
    name: String,
    run: String,
    /// It only runs the same check of the packages below.
    is_recursive: bool,
}

fn applies(package: &Package<'_>, command: &Command) -> bool {
    command.when.is_empty() || package.folder.meets_any(&command.when)
}

fn tool<'a>(package: &Package<'a>) -> &'a str {
    match package.stack.tools.iter().find(|tool| applies(package, tool)) {
        Some(tool) if cfg!(windows) && tool.run == "python3" => "python",
        Some(tool) => &tool.run,
        None => "",
    }
}

fn scripts(package: &Package<'_>) -> Scripts {
    Scripts::parse(&package.folder.text(&package.stack.manifests[0]))
}

/// Of the stack's checks with one name, the first that is possible in this package.
fn commands(package: &Package<'_>) -> Vec<CheckCommand> {
    let tool = tool(package);
    let scripts = scripts(package);
    let mut found: Vec<CheckCommand> = Vec::new();
    for check in &package.stack.checks {
        if found.iter().any(|other| other.name == check.name) || !applies(package, check) {
            continue;
        }
        let script = match check.scripts.iter().find(|script| scripts.can_check(script)) {
            Some(script) => script,
            None if check.scripts.is_empty() => "",
            None => continue,
        };
        let mut runner = String::new();
        if check.run.contains("{{python_runner}}") {
            let Some(python_runner) = python::runner(&package.folder) else { continue };
            runner = python_runner;
        }
        let values = [("tool", tool), ("script", script), ("python_runner", &runner)];
        found.push(CheckCommand {
            name: check.name.clone(),
            run: fill(&check.run, &values),
            is_recursive: scripts.is_recursive(script),
        });
    }
    found
}

/// What can break a package: its folder, those of its dependencies, and the manifests and lockfiles
/// above it.
fn inputs(index: usize, all: &[Package<'_>], dependencies: &[Vec<usize>]) -> Vec<Glob> {
    let used = reachable_from(index, dependencies);
    // A longer list would say little, and `project.toml` would grow with its square.
    if used.len() > MAX_INPUTS {
        return Vec::new();
    }
    let mut paths: Vec<_> = used.into_iter().map(|used| all[used].folder.path.clone()).collect();
    let package = &all[index];
    for above in all {
        if above.stack.name == package.stack.name && package.is_below(above) {
            let Package { folder, stack } = above;
            let names = folder.matching(&stack.manifests).chain(folder.matching(&LOCKFILES));
            paths.extend(names.map(|name| folder.path.join(name)));
        }
    }
    paths.iter().map(Glob::exactly).collect()
}

/// A package and its transitive dependencies, in breadth-first order.
fn reachable_from(start: usize, dependencies: &[Vec<usize>]) -> Vec<usize> {
    let mut reached = vec![start];
    let mut is_reached = vec![false; dependencies.len()];
    is_reached[start] = true;
    let mut next = 0;
    while let Some(&package) = reached.get(next) {
        next += 1;
        for &dependency in &dependencies[package] {
            if !is_reached[dependency] {
                is_reached[dependency] = true;
                reached.push(dependency);
            }
        }
    }
    reached
}
