//! The commands that something really runs, followed through scripts, targets, tox and shell scripts.
//! For CI, that is the evidence of which checks a project keeps passing.

use std::collections::{BTreeSet, VecDeque};

use paqad_engine::project::Project;
use paqad_engine::shell;
use paqad_engine::util::paths::RelPath;

use super::folder::Folder;
use super::safety;
use super::scripts::{self, Scripts};
use super::targets::Targets;
use super::workflows::Workflows;

/// The most scripts that are read. Each is read once.
const MAX_SCRIPTS: usize = 2000;
/// A command with one of these words fetches or describes a tool, rather than runs it.
const NOT_A_RUN: &str = "--help --version add component echo install printf which";
/// Programs whose settings name more programs, each with the files that hold those settings.
const DELEGATES: [(&str, &str); 6] = [
    ("hatch", "hatch.toml pyproject.toml"),
    ("nox", "noxfile.py"),
    ("pre-commit", ".pre-commit-config.yaml"),
    ("prek", ".pre-commit-config.yaml"),
    ("rake", "Rakefile"),
    ("tox", "tox.ini tox.toml pyproject.toml"),
];

/// One program that is run.
#[derive(Debug)]
struct Step {
    folder: RelPath,
    /// `None` for a word that depends on a variable.
    words: Vec<Option<String>>,
}

#[derive(Debug, Default)]
pub(super) struct Evidence {
    steps: Vec<Step>,
    /// The scripts and targets that are run, each with its folder.
    named: BTreeSet<(RelPath, String)>,
    /// The settings of tools such as tox, which may run any program that they name.
    delegated: String,
    is_partial: bool,
    /// Whether a command that is allowed to fail is left out, as no evidence that it passes.
    wants_only_required: bool,
    /// Every command line that was read, with its folder.
    lines: BTreeSet<(RelPath, String)>,
}

impl Step {
    fn is_a_run(&self) -> bool {
        !self.words.iter().flatten().any(|word| NOT_A_RUN.split(' ').any(|known| known == word))
    }

    /// The words that follow `sign`, if the step has its words in their order. A step for another
    /// toolchain or processor says nothing of this machine.
    fn after(&self, sign: &str) -> Option<&[Option<String>]> {
        let is_foreign = |word: &String| word.starts_with('+') || word.starts_with("--target");
        // In `tox -e mypy`, the last word is not a program.
        let is_delegate = |word: &&String| DELEGATES.iter().any(|(name, _)| name == word);
        if self.words.iter().flatten().find(is_delegate).is_some_and(|name| !sign.starts_with(name))
        {
            return None;
        }
        let mut rest = &self.words[..];
        for wanted in sign.split(' ') {
            let is_it = |word: &Option<String>| {
                word.as_ref().is_some_and(|word| {
                    word.split(',').any(|item| item.rsplit('/').next() == Some(wanted))
                })
            };
            rest = &rest[rest.iter().position(is_it)? + 1..];
        }
        (!self.words.iter().flatten().any(is_foreign)).then_some(rest)
    }
}

impl Evidence {
    pub(super) fn of_ci(project: &Project) -> Self {
        let Workflows { scripts, is_partial } = Workflows::read(project);
        let mut evidence = Self { is_partial, wants_only_required: true, ..Self::default() };
        evidence.read(project, scripts);
        // Its hooks may run in a service that has no workflow.
        evidence.delegated +=
            &Folder::at(project, RelPath::default()).text(".pre-commit-config.yaml");
        evidence
    }

    pub(super) fn of_command(folder: &Folder<'_>, command: &str) -> Self {
        let mut evidence = Self::default();
        evidence.read(folder.project, vec![(folder.path.clone(), command.to_owned())]);
        evidence
    }

    fn read(&mut self, project: &Project, scripts: Vec<(RelPath, String)>) {
        let mut to_read = VecDeque::from(scripts);
        while let Some((folder, mut script)) = to_read.pop_front() {
            if !self.lines.insert((folder.clone(), script.clone())) {
                continue;
            }
            if self.wants_only_required {
                script = without_tolerated_failures(&script);
            }
            let reading = shell::read(&script, &project.root.join(&folder), &project.root);
            let Some(reading) = reading.ok().filter(|_| self.lines.len() <= MAX_SCRIPTS) else {
                self.is_partial = true;
                continue;
            };
            for call in &reading.invocations {
                let Some(folder) = call.folder.as_ref().and_then(|folder| project.relative(folder))
                else {
                    self.is_partial = true;
                    continue;
                };
                let words = call.words.iter().map(|word| word.known().map(str::to_owned)).collect();
                let step = Step { folder, words };
                if step.is_a_run() {
                    to_read.extend(self.follow(project, &step));
                    self.steps.push(step);
                }
            }
        }
    }

    /// Whether nothing that is run rewrites files or waits.
    pub(super) fn is_safe_unattended(&self) -> bool {
        self.lines
            .iter()
            .all(|(_, line)| line.trim().is_empty() || safety::is_safe_unattended(line))
    }

    pub(super) fn is_self_contained(&self) -> bool {
        self.lines.iter().all(|(_, line)| safety::is_self_contained(line))
    }

    /// The scripts that a step runs in turn.
    fn follow(&mut self, project: &Project, step: &Step) -> Vec<(RelPath, String)> {
        let words: Vec<_> = step.words.iter().flatten().map(String::as_str).collect();
        let Some(&program) = words.first() else { return Vec::new() };
        let moved =
            words.windows(2).find(|pair| matches!(pair[0], "-C" | "--prefix" | "--dir" | "--cwd"));
        let path = moved.map_or_else(
            || step.folder.clone(),
            |pair| step.folder.join(pair[1].trim_start_matches("./").trim_end_matches('/')),
        );
        let folder = Folder::at(project, path.clone());
        let mut found = Vec::new();
        if scripts::is_runner(program) {
            let manifest = match program {
                "composer" => "composer.json",
                "deno" => "deno.json{,c}",
                _ => "package.json",
            };
            let scripts = Scripts::parse(
                &folder.matching(&[manifest]).map(|name| folder.text(name)).collect::<String>(),
            );
            for (name, body) in words[1..]
                .iter()
                .flat_map(|word| scripts.with_all_called(if *word == "t" { "test" } else { word }))
            {
                self.named.insert((path.clone(), name.to_owned()));
                found.push(body.to_owned());
            }
        } else if matches!(program, "make" | "just" | "task") {
            for targets in
                Targets::read(&folder).iter().filter(|targets| targets.program == program)
            {
                let run: Vec<_> =
                    words[1..].iter().flat_map(|word| targets.with_prerequisites(word)).collect();
                // The default target, or one from an included file.
                self.is_partial |= run.is_empty();
                for (name, recipe) in run {
                    self.named.insert((path.clone(), format!("{program} {name}")));
                    found.extend_from_slice(recipe);
                }
            }
        }
        for (_, files) in DELEGATES.iter().filter(|(name, _)| words.contains(name)) {
            self.delegated.extend(files.split(' ').map(|name| folder.text(name)));
        }
        let script = if matches!(program, "sh" | "bash") {
            words[1..].iter().find(|word| !word.starts_with('-')).copied()
        } else {
            Some(program).filter(|name| name.contains('/'))
        };
        let text = script.map_or_default(|name| folder.text(name.trim_start_matches("./")));
        if text.lines().next().is_some_and(|first| !first.starts_with("#!") || first.contains("sh"))
        {
            found.push(text);
        }
        found.into_iter().map(|script| (path.clone(), script)).collect()
    }

    /// For each step in `folder` that shows one of the signs, the words that follow the sign's program.
    pub(super) fn runs<'a>(
        &'a self,
        folder: &'a RelPath,
        signs: &'a [String],
    ) -> impl Iterator<Item = &'a [Option<String>]> {
        let here = self.steps.iter().filter(move |step| step.folder == *folder);
        here.filter_map(|step| {
            let sign = signs.iter().find(|sign| step.after(sign).is_some())?;
            step.after(sign.split(" -").next()?)
        })
    }

    /// Whether a script, or a target such as `make test`, is run in `folder`.
    pub(super) fn runs_named(&self, folder: &RelPath, name: &str) -> bool {
        self.named.contains(&(folder.clone(), name.to_owned()))
    }

    /// Whether a command with one of these signs could be run, in any folder and by any route.
    pub(super) fn may_run(&self, signs: &[String]) -> bool {
        let is_delegated = |sign: &String| {
            self.delegated
                .contains(sign.split(" -").next().unwrap_or_default().trim_start_matches("cargo "))
        };
        let is_run = |sign: &String| {
            self.steps.iter().any(|step| step.after(sign).is_some())
                || self.named.iter().any(|(_, name)| name == sign)
        };
        self.is_partial || signs.iter().any(|sign| is_run(sign) || is_delegated(sign))
    }
}

/// The script without its lines such as `mypy . || true`.
fn without_tolerated_failures(script: &str) -> String {
    let is_tolerated = |line: &str| {
        let otherwise = line.rsplit_once("||").map_or("", |(_, otherwise)| otherwise);
        let words: Vec<_> = safety::words(otherwise).collect();
        matches!(words[..], ["true" | ":" | "echo", ..] | ["exit", "0"])
            || line.contains("--exit-zero")
    };
    let joined = script.replace("\\\n", " ");
    joined.split_inclusive('\n').filter(|line| !is_tolerated(line)).collect()
}
