//! The scripts of a `package.json` or `composer.json`, and which can be checks.

use std::collections::{BTreeMap, BTreeSet};

use paqad_engine::util::text::join;
use serde_json::Value;

/// Words of a command that rewrites files, waits, or is npm's "no test specified".
const UNSAFE_WORDS: &[&str] = &[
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
const UNSAFE_WITHOUT: &[(&str, &[&str])] = &[
    ("ng test", &["--watch=false", "--no-watch"]),
    ("karma start", &["--single-run"]),
    ("php-cs-fixer", &["--dry-run", "check"]),
    ("pint", &["--test"]),
    ("gts fix", &[]),
    ("fmt", &["--check"]),
];
/// Words of a command that runs the script of each package.
const RECURSIVE_WORDS: &[&str] =
    &["--filter", "--recursive", "--workspaces", "-r", "-ws", "lerna", "nx", "turbo", "workspaces"];

#[derive(Debug, Default)]
pub(super) struct Scripts(BTreeMap<String, String>);

fn words(command: &str) -> impl Iterator<Item = &str> {
    command
        .split(|c: char| c.is_whitespace() || "\"';&|()".contains(c))
        .filter(|word| !word.is_empty())
}

/// Whether a command, as it is written, neither rewrites files nor waits.
pub(super) fn is_safe_unattended(command: &str) -> bool {
    let has = |wanted: &str| {
        words(command).any(|word| word == wanted || word.strip_suffix("=true") == Some(wanted))
    };
    if command.trim().is_empty() || UNSAFE_WORDS.iter().copied().any(has) {
        return false;
    }
    // For these, `-w` is `--write` or `--watch`.
    if has("-w") && ["prettier", "tsc", "mocha", "ava"].into_iter().any(has) {
        return false;
    }
    let base_names = words(command).filter_map(|word| word.rsplit('/').next());
    let padded = format!(" {} ", join(base_names, " "));
    for (program, safe_options) in UNSAFE_WITHOUT {
        if padded.contains(&format!(" {program} ")) && !safe_options.iter().copied().any(has) {
            return false;
        }
    }
    true
}

impl Scripts {
    pub(super) fn parse(manifest: &str) -> Self {
        let manifest: Value = serde_json::from_str(manifest).unwrap_or_default();
        let mut scripts = BTreeMap::new();
        for (name, value) in manifest["scripts"].as_object().into_iter().flatten() {
            let body = match value {
                Value::Array(steps) => join(steps.iter().filter_map(Value::as_str), " && "),
                other => other.as_str().unwrap_or_default().to_owned(),
            };
            scripts.insert(name.clone(), body);
        }
        Self(scripts)
    }

    /// Whether the script exists and is safe to run unattended, with all the scripts that it runs.
    pub(super) fn can_check(&self, name: &str) -> bool {
        let mut seen = BTreeSet::from([name]);
        let mut to_visit = vec![name];
        while let Some(script) = to_visit.pop() {
            let Some(body) = self.0.get(script) else { return false };
            if !is_safe_unattended(body) {
                return false;
            }
            let (pre, post) = (format!("pre{script}"), format!("post{script}"));
            for pattern in called_by(body).chain([pre.as_str(), post.as_str()]) {
                for other in self.0.keys() {
                    if fast_glob::glob_match(pattern, other) && seen.insert(other) {
                        to_visit.push(other);
                    }
                }
            }
        }
        true
    }

    /// Whether the script runs a script of each package in a workspace.
    pub(super) fn is_recursive(&self, name: &str) -> bool {
        let is_runner =
            |word: &str| matches!(word, "npm" | "pnpm" | "yarn" | "bun" | "lerna" | "nx" | "turbo");
        self.0.get(name).is_some_and(|body| {
            words(body).any(is_runner) && words(body).any(|word| RECURSIVE_WORDS.contains(&word))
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
