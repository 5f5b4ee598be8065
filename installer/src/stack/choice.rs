//! Chooses one package's checks from those of its stack, by its files and by what its CI runs.

use anyhow::Context;
use paqad_engine::project::Project;
use paqad_engine::util::glob::Glob;
use paqad_engine::util::paths::RelPath;

use super::catalog::{Catalog, Command, TEST};
use super::evidence::Evidence;
use super::folder::Folder;
use super::packages::Package;
use super::scripts::Scripts;
use super::{python, safety};
use crate::templates::fill;

/// Any other script that CI runs is a check if its name has one of these words.
const CHECK_WORDS: &str =
    "check checks eslint fmt format knip lint prettier stylelint tsc tsd typecheck types";
/// Starts of options that only say how to report, often through a plugin that only CI installs.
const REPORTING_OPTIONS: &str =
    "--color --cov --durations --format --junit --message-format --output-format --verbose -v";
/// Starts of options that run only one part (shard) of a suite.
const SHARDING_OPTIONS: &str = "--group --num-shards --shard --splits --test-group";

/// A check that has been chosen for a package.
#[derive(Debug, Clone, Default)]
pub(super) struct Chosen {
    pub(super) name: String,
    pub(super) run: String,
    /// The manifest's script that it runs.
    pub(super) script: Option<String>,
    /// The commands by which another is seen to run it.
    pub(super) signs: Vec<String>,
    pub(super) covers: Vec<Glob>,
    pub(super) is_run_by_ci: bool,
    /// Whether it builds or takes a lock.
    pub(super) is_serial: bool,
}

impl Chosen {
    /// Whether the command that this is evidence of runs the check too.
    pub(super) fn is_part_of(&self, whole: &Evidence, folder: &RelPath) -> bool {
        match &self.script {
            Some(script) => whole.runs_named(folder, script),
            None => whole.runs(folder, &self.signs).next().is_some(),
        }
    }
}

/// The package's checks, in the stack's order.
pub(super) fn for_package(package: &Package<'_>, ci: &Evidence) -> Vec<Chosen> {
    let scripts = package.scripts();
    let mut chosen: Vec<Chosen> = Vec::new();
    let mut has_visible_tests = false;
    for command in &package.stack.checks {
        let Some(check) = candidate(package, &scripts, command, ci) else { continue };
        has_visible_tests |= check.name == TEST && check.is_run_by_ci;
        match chosen.iter_mut().find(|other| other.name == check.name) {
            // CI's own variant of a script often adds only coverage.
            Some(first) if check.is_run_by_ci && !first.is_run_by_ci && first.script.is_none() => {
                *first = check
            }
            Some(_) => {}
            None => chosen.push(check),
        }
    }
    if has_visible_tests {
        chosen.retain(|check| {
            let signs = [&check.signs[..], check.script.as_slice()].concat();
            check.name == TEST || check.is_run_by_ci || signs.is_empty() || ci.may_run(&signs)
        });
    }
    if chosen.iter().any(|check| check.run.starts_with("tox ")) {
        lint_through_tox(package, ci, &mut chosen);
    }
    add_other_scripts(package, &scripts, ci, &mut chosen);
    drop_repeats(package, &mut chosen);
    chosen
}

fn candidate(
    package: &Package<'_>,
    scripts: &Scripts,
    command: &Command,
    ci: &Evidence,
) -> Option<Chosen> {
    let folder = &package.folder;
    let mut usable = command
        .scripts
        .iter()
        .flat_map(|pattern| scripts.named(pattern))
        .filter(|name| can_check(folder, scripts, name));
    let script = if command.scripts.is_empty() { None } else { Some(usable.next()?) };
    let is_run_by_ci = match script {
        Some(script) => ci.runs_named(&folder.path, script),
        None => ci.runs(&folder.path, &command.ci).next().is_some(),
    };
    let is_set_up = !command.ci_only && applies(package, command);
    let is_installed =
        command.package.as_ref().is_none_or(|name| !python::is_only_in_pre_commit(folder, name));
    if !(is_set_up || is_run_by_ci && script.is_none()) || !is_installed {
        return None;
    }
    let mut run = command.run.clone();
    if run.contains("{{arguments}}") {
        run = fill(
            &run,
            &[(
                "arguments",
                &arguments_in_ci(&folder.path, command, ci)
                    .unwrap_or_else(|| command.arguments.clone()),
            )],
        );
    }
    let runner =
        if run.contains("{{python_runner}}") { python::runner(folder)? } else { String::new() };
    let mypy_paths = if run.contains("{{mypy_paths}}") { python::mypy_paths(folder) } else { "" };
    let values = [
        ("tool", tool(package)),
        ("script", script.unwrap_or_default()),
        ("python_runner", &runner),
        ("mypy_paths", mypy_paths),
    ];
    Some(Chosen {
        name: command.name.clone(),
        run: fill(&run, &values).trim_end().to_owned(),
        script: script.map(str::to_owned),
        signs: command.ci.clone(),
        covers: package.stack.sources.clone(),
        is_run_by_ci,
        is_serial: command.serial || script.is_some_and(|script| builds(scripts, script)),
    })
}

/// Whether a script is fit to run unattended, with the shell scripts and targets that it runs.
fn can_check(folder: &Folder<'_>, scripts: &Scripts, name: &str) -> bool {
    let is_safe = |body: &&str| Evidence::of_command(folder, body).is_safe_unattended();
    scripts.can_check(name) && scripts.with_all_called(name).values().all(is_safe)
}

fn builds(scripts: &Scripts, script: &str) -> bool {
    scripts.with_all_called(script).values().any(|body| safety::builds(body))
}

/// The arguments that CI gives the tool. Tests that it runs in several parts are run whole.
fn arguments_in_ci(folder: &RelPath, command: &Command, ci: &Evidence) -> Option<String> {
    let all: Vec<_> = ci.runs(folder, &command.ci).map(portable_arguments).collect();
    if command.name == TEST && all.iter().any(|arguments| *arguments != all[0]) {
        return None;
    }
    all.into_iter().flatten().next().filter(|arguments| !arguments.is_empty())
}

/// `None` if they depend on CI, or cannot be written the same for `sh` and `cmd`.
fn portable_arguments(words: &[Option<String>]) -> Option<String> {
    let words: Vec<_> = words.iter().map(Option::as_deref).collect::<Option<_>>()?;
    let mut kept = Vec::new();
    for (index, word) in words.iter().enumerate() {
        if SHARDING_OPTIONS.split(' ').any(|option| word.starts_with(option)) {
            return None;
        }
        if REPORTING_OPTIONS.split(' ').any(|option| word.starts_with(option)) {
            let may_take_value =
                word.starts_with("--") && !word.contains('=') && *word != "--verbose";
            if may_take_value && words.get(index + 1).is_some_and(|next| !next.starts_with('-')) {
                return None;
            }
        } else if word.chars().all(|c| c.is_ascii_alphanumeric() || "-_=./:, ".contains(c)) {
            kept.push(if word.contains(' ') { format!("\"{word}\"") } else { (*word).to_owned() });
        } else {
            return None;
        }
    }
    let arguments = kept.join(" ");
    (arguments.is_empty() || safety::is_safe_unattended(&arguments)).then_some(arguments)
}

/// Where tox runs the tests, the linters too are installed only in its environments.
fn lint_through_tox(package: &Package<'_>, ci: &Evidence, chosen: &mut Vec<Chosen>) {
    chosen.retain(|check| check.name == TEST || check.is_run_by_ci);
    let runs_tox = ci.runs(&package.folder.path, &["tox".to_owned()]).next().is_some();
    for name in python::tox_linters(&package.folder) {
        let is_run_by_ci = ci.runs(&package.folder.path, &[format!("tox {name}")]).next().is_some();
        if is_run_by_ci || !runs_tox {
            let (run, covers) = (format!("tox -e {name}"), package.stack.sources.clone());
            chosen.push(Chosen {
                name: name.to_owned(),
                run,
                covers,
                is_run_by_ci,
                ..Chosen::default()
            });
        }
    }
    // Its environments share one build of the package.
    for check in chosen.iter_mut().filter(|check| check.run.starts_with("tox ")) {
        check.is_serial = true;
    }
}

fn add_other_scripts(
    package: &Package<'_>,
    scripts: &Scripts,
    ci: &Evidence,
    chosen: &mut Vec<Chosen>,
) {
    let Some(command) =
        package.stack.checks.iter().find(|command| command.run.contains("{{script}}"))
    else {
        return;
    };
    for script in scripts.named("*") {
        let is_named_like_one = script
            .split([':', '-', '_'])
            .any(|word| CHECK_WORDS.split(' ').any(|known| known == word));
        let is_fit = || {
            can_check(&package.folder, scripts, script)
                && scripts
                    .with_all_called(script)
                    .values()
                    .all(|body| safety::is_self_contained(body))
        };
        let is_new = chosen
            .iter()
            .all(|check| check.script.as_deref() != Some(script) && check.name != script);
        let is_plain = script.chars().all(|c| c.is_ascii_alphanumeric() || ":-_".contains(c));
        if is_named_like_one
            && is_new
            && is_plain
            && ci.runs_named(&package.folder.path, script)
            && is_fit()
        {
            let place = chosen.iter().position(|check| check.name == TEST).unwrap_or(chosen.len());
            let check = Chosen {
                name: script.to_owned(),
                run: fill(&command.run, &[("tool", tool(package)), ("script", script)]),
                script: Some(script.to_owned()),
                signs: Vec::new(),
                covers: package.stack.sources.clone(),
                is_run_by_ci: true,
                is_serial: builds(scripts, script),
            };
            chosen.insert(place, check);
        }
    }
}

/// Drops each check that another one runs anyway, as a `test` script that lints first does.
fn drop_repeats(package: &Package<'_>, chosen: &mut Vec<Chosen>) {
    let scripted: Vec<_> = chosen.iter().filter(|check| check.script.is_some()).cloned().collect();
    for whole in scripted.iter().rev() {
        if chosen.len() > 1 && chosen.iter().any(|check| check.name == whole.name) {
            let evidence = Evidence::of_command(&package.folder, &whole.run);
            chosen.retain(|check| {
                check.name == whole.name || !check.is_part_of(&evidence, &package.folder.path)
            });
        }
    }
}

fn applies(package: &Package<'_>, command: &Command) -> bool {
    command.when.is_empty() || package.folder.meets_any(&command.when)
}

fn tool<'a>(package: &Package<'a>) -> &'a str {
    package.stack.tools.iter().find(|tool| applies(package, tool)).map_or("", |tool| &tool.run)
}

/// A command for the project's root, with the right package manager if it runs a script. `None` if
/// it could not be a check.
pub(crate) fn as_check_command(project: &Project, command: &str) -> anyhow::Result<Option<String>> {
    if !safety::is_safe_unattended(command) {
        return Ok(None);
    }
    let words: Vec<_> = command.split_whitespace().collect();
    let ["npm" | "pnpm" | "yarn" | "bun", after_manager @ ..] = &words[..] else {
        return Ok(Some(command.to_owned()));
    };
    let (["run", script, arguments @ ..] | [script, arguments @ ..]) = after_manager else {
        return Ok(Some(command.to_owned()));
    };
    let stacks = Catalog::load()?.stacks;
    let node = stacks.iter().find(|stack| stack.name == "node").context("no stack is `node`")?;
    let package = Package { folder: Folder::at(project, RelPath::default()), stack: node };
    if !can_check(&package.folder, &package.scripts(), script) {
        return Ok(None);
    }
    let tool = tool(&package);
    // `bun test` is Bun's own test runner, not the script.
    let run = if *script == "test" && tool != "bun" { "" } else { " run" };
    Ok(Some(format!("{tool}{run} {script} {}", arguments.join(" ")).trim_end().to_owned()))
}
