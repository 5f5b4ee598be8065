//! The scripts of a `package.json` or `composer.json`, or the tasks of a `deno.json`.

use std::collections::{BTreeMap, BTreeSet};

use jsonc_parser::{ParseOptions, parse_to_serde_value};
use paqad_engine::util::text::join;
use serde_json::Value;

use super::safety::{is_safe_unattended, words};

/// Programs that run a script by its name.
const RUNNERS: &str = "bun composer deno npm npm-run-all pnpm run-p run-s yarn";
/// Words of a command that runs the script of each package.
const RECURSIVE_WORDS: &str = "--filter --recursive --workspaces -r -ws lerna nx turbo workspaces";

#[derive(Debug, Default)]
pub(super) struct Scripts(BTreeMap<String, String>);

pub(super) fn is_runner(word: &str) -> bool {
    RUNNERS.split(' ').any(|runner| runner == word)
}

impl Scripts {
    pub(super) fn parse(manifest: &str) -> Self {
        let manifest: Value =
            parse_to_serde_value(manifest, &ParseOptions::default()).unwrap_or_default();
        let mut scripts = BTreeMap::new();
        for (name, value) in
            ["scripts", "tasks"].iter().filter_map(|key| manifest[key].as_object()).flatten()
        {
            let body = match value {
                Value::Array(steps) => join(steps.iter().filter_map(Value::as_str), " && "),
                other => {
                    other.as_str().or(other["command"].as_str()).unwrap_or_default().to_owned()
                }
            };
            scripts.insert(name.clone(), body);
        }
        Self(scripts)
    }

    /// The names that a pattern matches.
    pub(super) fn named(&self, pattern: &str) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str).filter(move |name| fast_glob::glob_match(pattern, name))
    }

    /// A script and all that it runs in turn, by name. It is empty if there is no such script.
    pub(super) fn with_all_called(&self, name: &str) -> BTreeMap<&str, &str> {
        let mut found = BTreeMap::new();
        let mut to_visit: Vec<_> = self.0.get_key_value(name).into_iter().collect();
        while let Some((script, body)) = to_visit.pop() {
            if found.insert(script.as_str(), body.as_str()).is_some() {
                continue;
            }
            let (pre, post) = (format!("pre{script}"), format!("post{script}"));
            let patterns: BTreeSet<_> =
                called_by(body).chain([pre.as_str(), post.as_str()]).collect();
            let is_called =
                |other: &str| patterns.iter().any(|pattern| fast_glob::glob_match(pattern, other));
            to_visit.extend(self.0.iter().filter(|(other, _)| is_called(other)));
        }
        found
    }

    /// Whether the script exists and is safe to run unattended, with all the scripts that it runs.
    pub(super) fn can_check(&self, name: &str) -> bool {
        let all = self.with_all_called(name);
        !all.is_empty() && all.values().all(|body| is_safe_unattended(body))
    }

    pub(super) fn body(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    /// Whether the script runs a script of each package in a workspace.
    pub(super) fn is_recursive(&self, name: &str) -> bool {
        let starts_scripts =
            |word: &str| is_runner(word) || matches!(word, "lerna" | "nx" | "turbo");
        let is_recursive = |word: &str| RECURSIVE_WORDS.split(' ').any(|known| known == word);
        words(self.body(name)).any(starts_scripts) && words(self.body(name)).any(is_recursive)
    }
}

/// The names, or patterns for names, of the scripts that a command may run.
fn called_by(command: &str) -> impl Iterator<Item = &str> {
    command.split(['&', ';', '|']).flat_map(|step| {
        let named =
            words(step).filter_map(|word| word.strip_prefix('@').or(word.strip_prefix("npm:")));
        words(step).skip_while(|word| !is_runner(word)).chain(named)
    })
}
