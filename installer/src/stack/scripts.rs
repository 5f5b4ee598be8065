//! The scripts of a `package.json` or `composer.json`, and which can be checks.

use std::collections::BTreeMap;

use serde_json::Value;

/// Words of a command that rewrites files, waits, or is npm's "no test specified".
const UNFIT: &[&str] = &[
    "--apply",
    "--fix",
    "--interactive",
    "--ui",
    "--update",
    "--update-snapshots",
    "--updateSnapshot",
    "--watch",
    "--watchAll",
    "--write",
    "-u",
    "nodemon",
    "open",
    "rector",
    "specified",
    "watch",
    "phpcbf",
];
/// Programs that do so unless they are given one of the words that follow.
const UNFIT_WITHOUT: &[(&str, &[&str])] = &[
    ("ng test", &["--watch=false", "--no-watch"]),
    ("karma start", &["--single-run"]),
    ("php-cs-fixer", &["--dry-run", "check"]),
    ("pint", &["--test"]),
    ("gts fix", &[]),
    ("fmt", &["--check"]),
];
/// Words of a command that runs the script of each package.
const FANS_OUT: &[&str] =
    &["--filter", "--recursive", "--workspaces", "-r", "-ws", "lerna", "nx", "turbo", "workspaces"];

#[derive(Debug, Default)]
pub(super) struct Scripts(BTreeMap<String, String>);

fn words(command: &str) -> impl Iterator<Item = &str> {
    command
        .split(|c: char| c.is_whitespace() || "\"';&|()".contains(c))
        .filter(|word| !word.is_empty())
}

/// Whether a command, as it is written, neither rewrites files nor waits.
pub(super) fn is_fit(command: &str) -> bool {
    let has = |wanted: &str| {
        words(command).any(|word| word == wanted || word.strip_suffix("=true") == Some(wanted))
    };
    let spaced = format!(
        " {} ",
        paqad_engine::util::text::join(
            words(command).filter_map(|word| word.rsplit('/').next()),
            " "
        )
    );
    let lacks_guard = |(program, guards): &(&str, &[&str])| {
        spaced.contains(&format!(" {program} ")) && !guards.iter().copied().any(has)
    };
    let writes_by_short_option =
        has("-w") && ["prettier", "tsc", "mocha", "ava"].into_iter().any(has);
    !(command.trim().is_empty()
        || UNFIT.iter().copied().any(has)
        || UNFIT_WITHOUT.iter().any(lacks_guard)
        || writes_by_short_option)
}

impl Scripts {
    pub(super) fn of(manifest: &str) -> Self {
        let manifest: Value = serde_json::from_str(manifest).unwrap_or_default();
        let body = |value: &Value| match value {
            Value::Array(steps) => {
                paqad_engine::util::text::join(steps.iter().filter_map(Value::as_str), " && ")
            }
            other => other.as_str().unwrap_or_default().to_owned(),
        };
        Self(
            manifest["scripts"]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(name, value)| (name.clone(), body(value)))
                .collect(),
        )
    }

    /// Whether the script is there and fit, with all the scripts that it runs.
    pub(super) fn can_check(&self, name: &str) -> bool {
        let (mut run, mut next) = (vec![name], 0);
        while let Some(&script) = run.get(next) {
            next += 1;
            let around = ["pre", "post"].map(|when| format!("{when}{script}"));
            let called = self.0.get(script).into_iter().flat_map(|body| called_by(body));
            for pattern in called.chain(around.iter().map(String::as_str)) {
                let more: Vec<_> = self
                    .0
                    .keys()
                    .map(String::as_str)
                    .filter(|other| fast_glob::glob_match(pattern, other) && !run.contains(other))
                    .collect();
                run.extend(more);
            }
        }
        run.iter().all(|&script| self.0.get(script).is_some_and(|body| is_fit(body)))
    }

    pub(super) fn fans_out(&self, name: &str) -> bool {
        let is_runner =
            |word: &str| matches!(word, "npm" | "pnpm" | "yarn" | "bun" | "lerna" | "nx" | "turbo");
        self.0.get(name).is_some_and(|body| {
            words(body).any(is_runner) && words(body).any(|word| FANS_OUT.contains(&word))
        })
    }
}

/// The names, or patterns for names, of the scripts that a command may run.
fn called_by(command: &str) -> impl Iterator<Item = &str> {
    command.split(['&', ';', '|']).flat_map(|step| {
        let is_runner = |word: &&str| {
            matches!(
                *word,
                "npm" | "pnpm" | "yarn" | "bun" | "composer" | "run-s" | "run-p" | "npm-run-all"
            )
        };
        let named =
            words(step).filter_map(|word| word.strip_prefix('@').or(word.strip_prefix("npm:")));
        words(step).skip_while(move |word| !is_runner(word)).chain(named)
    })
}
