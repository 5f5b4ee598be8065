//! The policy of a turn: read when the prompt arrives, and stored in the form that tool calls need.
//!
//! A tool call then parses only the rules that it could deliver or break, and an edit to the rules
//! during the turn loosens nothing.

mod index;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::project::Project;
use crate::project::classify::Classifier;
use crate::project::config::{Check, ProjectFile};
use crate::project::rules::{Haystack, Rule, Rulebook};
use crate::state::Store;
use crate::util::digest::ShortHash;
use crate::util::glob::Glob;
use crate::util::paths::RelPath;
use crate::util::{glob, text};
use crate::{Problem, Result};

#[derive(Debug, Default, Serialize)]
pub(crate) struct Policy {
    pub(crate) exempt: Vec<Glob>,
    pub(crate) checks: Vec<Check>,
    pub(crate) rules: Vec<Rule>,
    /// The files that the rules' programs run.
    pub(crate) scripts: Vec<RelPath>,
    /// Rule files that could not be read.
    pub(crate) unreadable: Vec<String>,
    /// Why `project.toml` could not be read. Then there are no checks, and the rest still holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) project_file_error: Option<String>,
    /// What was ignored in `project.toml`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) warnings: Vec<String>,
}

/// The rules' texts, which are stored apart because few calls need them.
pub(crate) type RuleTexts = BTreeMap<ShortHash, String>;

/// A row of the stored policy. The project's has an empty key.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Row {
    Project {
        exempt: Vec<Glob>,
        checks: Vec<Check>,
        scripts: Vec<RelPath>,
        unreadable: Vec<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        project_file_error: Option<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        warnings: Vec<String>,
    },
    Rule(Rule),
}

/// The folder of the stored policies. The names of a policy's files start with its hash.
pub(crate) const FOLDER: &str = "policies";

fn file(store: &Store, tag: ShortHash, part: &str) -> PathBuf {
    store.folder().join(format!("{FOLDER}/{tag}.{part}"))
}

/// A rule's hash, its triggers, a NUL and its hints, with a tab after each trigger and hint.
fn key(rule: &Rule) -> String {
    let triggers = rule.triggers.iter().map(|trigger| format!("{trigger}\t"));
    let hints =
        rule.forbids.iter().flat_map(|forbid| &forbid.hints).map(|hint| format!("{hint}\t"));
    format!("{}{}\0{}", rule.tag, text::join(triggers, ""), text::join(hints, ""))
}

/// The edit for which a part of the policy is read.
pub(crate) struct RuleQuery<'a> {
    pub(crate) paths: &'a [&'a RelPath],
    pub(crate) added: Haystack,
    pub(crate) delivered: &'a BTreeSet<ShortHash>,
}

impl RuleQuery<'_> {
    /// Tells by a rule's key whether it applies, and is either new to the agent or could be broken.
    fn filter(&self) -> impl FnMut(&str) -> Option<bool> {
        // Rules with the same triggers are stored together.
        let (mut last_triggers, mut applies) = (String::new(), true);
        move |key| {
            let (tag, rest) = key.split_at_checked(ShortHash::DIGITS)?;
            let (triggers, hints) = rest.split_at(memchr::memchr(0, rest.as_bytes())?);
            if triggers != last_triggers {
                let covers = |trigger| self.paths.iter().any(|path| glob::covers(trigger, path));
                applies = triggers.is_empty() || items(triggers).any(covers);
                triggers.clone_into(&mut last_triggers);
            }
            let is_hinted = || items(&hints[1..]).any(|hint| self.added.holds(hint));
            Some(applies && (!self.delivered.contains(&tag.parse().ok()?) || is_hinted()))
        }
    }
}

fn items(mut list: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (item, rest) = list.split_at(list.bytes().position(|byte| byte == b'\t')?);
        list = &rest[1..];
        Some(item)
    })
}

impl Policy {
    pub(crate) fn classifier<'a>(&'a self, host_folders: &'a [&'a str]) -> Classifier<'a> {
        Classifier { exempt: &self.exempt, scripts: &self.scripts, host_folders }
    }

    /// Every command line that a verification may run.
    pub(crate) fn commands(&self) -> BTreeSet<String> {
        let programs = self.rules.iter().flat_map(|rule| &rule.programs);
        self.checks.iter().map(|check| &check.run).chain(programs).cloned().collect()
    }

    pub(crate) fn read(project: &Project) -> (Self, RuleTexts) {
        let Rulebook { rules, texts, unreadable } = Rulebook::load(project);
        let mut policy = Self {
            scripts: rules.iter().flat_map(|rule| rule.scripts(project)).collect(),
            rules,
            unreadable: unreadable.iter().map(Problem::to_string).collect(),
            ..Self::default()
        };
        match ProjectFile::load(project) {
            Ok(ProjectFile { exempt, checks, warnings, .. }) => {
                policy = Self { exempt, checks, warnings, ..policy }
            }
            Err(error) => policy.project_file_error = Some(error.to_string()),
        }
        (policy, texts)
    }

    /// Stores it under the hash of its content, so that turns with the same policy share the files.
    pub(crate) fn save(self, texts: RuleTexts, store: &Store) -> Result<ShortHash> {
        let tag = ShortHash::of(serde_json::to_vec(&self)?);
        index::write(
            &file(store, tag, "texts"),
            texts.into_iter().map(|row| (row.0.to_string(), row)),
        )?;
        let Self { exempt, checks, mut rules, scripts, unreadable, project_file_error, warnings } =
            self;
        rules.sort_by(|a, b| a.triggers.cmp(&b.triggers));
        let keyed = |rule: Rule| (key(&rule), Row::Rule(rule));
        let project = (
            String::new(),
            Row::Project { exempt, checks, scripts, unreadable, project_file_error, warnings },
        );
        index::write(
            &file(store, tag, "policy"),
            [project].into_iter().chain(rules.into_iter().map(keyed)),
        )?;
        Ok(tag)
    }

    pub(crate) fn stored(store: &Store, tag: ShortHash) -> Result<Self> {
        Self::stored_where(store, tag, |_| true)
    }

    /// With only the rules that bear on the edit.
    pub(crate) fn stored_for(store: &Store, tag: ShortHash, edit: &RuleQuery<'_>) -> Result<Self> {
        let mut is_needed = edit.filter();
        Self::stored_where(store, tag, |key| is_needed(key).unwrap_or(true))
    }

    fn stored_where(
        store: &Store,
        tag: ShortHash,
        wanted: impl FnMut(&str) -> bool,
    ) -> Result<Self> {
        let mut policy = Self::default();
        for row in index::read(&file(store, tag, "policy"), wanted)? {
            match row {
                Row::Project {
                    exempt,
                    checks,
                    scripts,
                    unreadable,
                    project_file_error,
                    warnings,
                } => {
                    policy = Self {
                        exempt,
                        checks,
                        scripts,
                        unreadable,
                        project_file_error,
                        warnings,
                        ..policy
                    }
                }
                Row::Rule(rule) => policy.rules.push(rule),
            }
        }
        policy.rules.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(policy)
    }

    pub(crate) fn stored_texts(
        store: &Store,
        tag: ShortHash,
        rules: &[&Rule],
    ) -> Result<RuleTexts> {
        let keys: BTreeSet<_> = rules.iter().map(|rule| rule.tag.to_string()).collect();
        Ok(index::read(&file(store, tag, "texts"), |key| keys.contains(key))?.into_iter().collect())
    }
}
