//! Puts a project's checks together: each package's, those of its monorepo and its task runner, the paths
//! that each depends on, and which may run side by side.

use std::collections::BTreeSet;
use std::ops::Range;

use paqad_engine::project::Project;
use paqad_engine::project::config::Check;
use paqad_engine::util::glob::Glob;
use paqad_engine::util::paths::RelPath;

use super::catalog::{Catalog, TEST};
use super::choice::{self, Chosen};
use super::evidence::Evidence;
use super::folder::Folder;
use super::monorepo::BuildSystem;
use super::packages::{self, Package};
use super::targets::Targets;

/// A package that uses more than this many is checked at every change.
const MAX_INPUTS: usize = 50;
/// The files above a package, besides manifests, that decide what it is built with.
const LOCKFILES: [&str; 2] = ["*{.lock,.lockb,-lock.json,-lock.yaml}", "{go.work,tsconfig*.json}"];
/// The tasks that a monorepo's build system is asked for, each with its check's name.
const TASKS: [(&str, &str); 5] = [
    ("lint", "lint"),
    ("typecheck", "types"),
    ("type-check", "types"),
    ("check-types", "types"),
    ("test", TEST),
];

/// A check with its place.
struct Placed {
    check: Chosen,
    folder: RelPath,
    /// The index of its package. A target that runs several packages' checks, or none's, has none.
    package: Option<usize>,
}

pub(super) fn for_packages(
    project: &Project,
    catalog: &Catalog,
    packages: &[Package<'_>],
) -> Vec<Check> {
    let ci = Evidence::of_ci(project);
    let mut all = Vec::new();
    for (index, package) in packages.iter().enumerate() {
        let place =
            |check| Placed { check, folder: package.folder.path.clone(), package: Some(index) };
        all.extend(choice::for_package(package, &ci).into_iter().map(place));
    }
    for index in 0..packages.len() {
        settle_monorepo(index, packages, &mut all);
    }
    let folders: BTreeSet<_> = packages
        .iter()
        .map(|package| package.folder.path.clone())
        .chain([RelPath::default()])
        .collect();
    for path in folders {
        add_targets(&Folder::at(project, path), catalog, packages, &ci, &mut all);
    }
    let together = arrange(&mut all);
    let dependencies = packages::dependencies(packages);
    let mut checks: Vec<_> =
        all.iter().map(|placed| finish(placed, packages, &dependencies)).collect();
    for check in &mut checks[together] {
        check.parallel = true;
    }
    checks
}

/// Puts the linters before the tests, and gives the checks that may run side by side: the linters that
/// build nothing, and one such suite. Two suites could share a port or a database.
fn arrange(all: &mut [Placed]) -> Range<usize> {
    let is_test = |placed: &Placed| placed.check.name == TEST;
    all.sort_by_key(is_test);
    let light = all.iter().filter(|placed| !placed.check.is_serial);
    let count = light.clone().filter(|placed| !is_test(placed)).count()
        + usize::from(light.clone().any(is_test));
    if count < 2 {
        return 0..0;
    }
    // The light linters go last, and the light suites first, so that they meet.
    all.sort_by_key(|placed| (is_test(placed), placed.check.is_serial == is_test(placed)));
    let start = all.iter().take_while(|placed| placed.check.is_serial).count();
    start..start + count
}

fn finish(placed: &Placed, packages: &[Package<'_>], dependencies: &[Vec<usize>]) -> Check {
    let Placed { check: Chosen { name, run, covers, .. }, folder, package } = placed;
    let mut check =
        Check { name: name.clone(), run: run.clone(), covers: covers.clone(), ..Check::default() };
    if let Some(stack) = package.map(|index| &packages[index].stack.name)
        && packages.iter().any(|other| other.folder.path == *folder && other.stack.name != *stack)
    {
        check.name = format!("{stack}-{name}");
    }
    if !folder.is_root() {
        check.name = format!("{folder}: {}", check.name);
        check.dir = Some(folder.to_string());
        check.paths = package.map_or_else(
            || vec![Glob::exactly(folder)],
            |index| inputs(index, packages, dependencies),
        );
    }
    check
}

/// A root script that only runs each package's own gives way to those, which run only when they are
/// needed. But turbo and nx build what a task depends on first, so there the packages' give way.
fn settle_monorepo(index: usize, packages: &[Package<'_>], all: &mut Vec<Placed>) {
    let root = &packages[index];
    if root.stack.name != "node"
        || !packages.iter().any(|other| other.is_below(root))
            && BuildSystem::of(&root.folder).is_none()
    {
        return;
    }
    let is_member =
        |package: &Package<'_>| package.stack.name == root.stack.name && package.is_below(root);
    let is_members =
        |placed: &Placed| placed.package.is_some_and(|other| is_member(&packages[other]));
    let (scripts, system) = (root.scripts(), BuildSystem::of(&root.folder));
    let members: Vec<_> =
        packages.iter().filter(|package| is_member(package)).map(Package::scripts).collect();
    let is_safe_everywhere =
        |task: &str| members.iter().all(|own| own.body(task).is_empty() || own.can_check(task));
    for (task, name) in TASKS {
        let has_own = all.iter().any(|placed| {
            placed.package == Some(index)
                && placed.check.name == name
                && placed.check.script.is_some()
        });
        if let Some(run) = system
            .and_then(|system| system.command(&root.folder, task))
            .filter(|_| !has_own && is_safe_everywhere(task))
        {
            let check = Chosen {
                name: name.to_owned(),
                run,
                script: None,
                signs: Vec::new(),
                covers: root.stack.sources.clone(),
                is_run_by_ci: false,
                is_serial: true,
            };
            all.retain(|placed| {
                placed.check.name != name || !is_members(placed) && placed.package != Some(index)
            });
            all.push(Placed { check, folder: root.folder.path.clone(), package: Some(index) });
        }
    }
    let own = all.iter().filter(|placed| placed.package == Some(index));
    let recursive: Vec<_> = own
        .filter_map(|placed| Some((placed.check.name.clone(), placed.check.script.clone()?)))
        .filter(|(_, script)| scripts.is_recursive(script))
        .collect();
    for (name, script) in recursive {
        if system.is_some() && is_safe_everywhere(&script) {
            all.retain(|placed| placed.check.name != name || !is_members(placed));
        } else if all.iter().any(|placed| placed.check.name == name && is_members(placed))
            || !is_safe_everywhere(&script)
        {
            all.retain(|placed| placed.check.name != name || placed.package != Some(index));
        }
    }
}

/// A target takes the place of the checks that it runs, since it has the maintainers' options.
fn add_targets(
    folder: &Folder<'_>,
    catalog: &Catalog,
    packages: &[Package<'_>],
    ci: &Evidence,
    all: &mut Vec<Placed>,
) {
    let runners = Targets::read(folder);
    let is_run =
        |runner: &Targets| ci.runs_named(&folder.path, &format!("{} {TEST}", runner.program));
    let has_visible_tests = runners.iter().any(is_run)
        || all.iter().any(|placed| placed.check.name == TEST && placed.check.is_run_by_ci);
    // In this order the tests come after the linters that they may take in.
    let (tests, linters): (Vec<_>, Vec<_>) =
        catalog.targets.iter().partition(|(name, _)| *name == TEST);
    for (name, candidates) in linters.into_iter().chain(tests) {
        let mut commands = Vec::new();
        for target in candidates {
            commands.extend(
                runners
                    .iter()
                    .filter(|runner| runner.does_something(target))
                    .map(|runner| format!("{} {target}", runner.program)),
            );
        }
        commands.sort_by_key(|command| !ci.runs_named(&folder.path, command));
        let mut with_evidence =
            commands.into_iter().map(|command| (Evidence::of_command(folder, &command), command));
        let Some((evidence, run)) = with_evidence
            .find(|(evidence, _)| evidence.is_safe_unattended() && evidence.is_self_contained())
        else {
            continue;
        };

        let is_part = |placed: &Placed| placed.check.is_part_of(&evidence, &placed.folder);
        let is_run_by_ci = ci.runs_named(&folder.path, &run);
        let has_rival =
            all.iter().any(|placed| placed.folder == folder.path && placed.check.name == *name);
        let replaces_rival = all.iter().any(|placed| {
            is_part(placed) && placed.check.name == *name && !placed.check.is_run_by_ci
        });
        let is_unused =
            *name != TEST && has_visible_tests && !ci.may_run(std::slice::from_ref(&run));
        if !is_run_by_ci && (has_rival || is_unused) && !replaces_rival {
            continue;
        }
        let parts: Vec<_> = all.extract_if(.., |placed| is_part(placed)).collect();
        let runs_stack = |package: &&Package<'_>| {
            package
                .stack
                .checks
                .iter()
                .any(|check| evidence.runs(&package.folder.path, &check.ci).next().is_some())
        };
        let mut covers: Vec<_> = parts.iter().flat_map(|part| part.check.covers.clone()).collect();
        covers.extend(
            packages.iter().filter(runs_stack).flat_map(|package| package.stack.sources.clone()),
        );
        covers.sort();
        covers.dedup();
        let name = if all
            .iter()
            .any(|placed| placed.folder == folder.path && placed.check.name == *name)
        {
            run.clone()
        } else {
            name.clone()
        };
        let check = Chosen {
            name,
            script: Some(run.clone()),
            run,
            signs: Vec::new(),
            covers,
            is_run_by_ci,
            is_serial: true,
        };
        all.push(Placed { check, folder: folder.path.clone(), package: None });
    }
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
