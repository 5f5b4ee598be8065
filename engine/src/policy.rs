//! The policy of a turn: read when the prompt arrives, and stored in the form that tool calls need.
//!
//! A tool call then parses only the rules that could be for its paths, and an edit to the rules
//! during the turn loosens nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::classify::Classifier;
use crate::digest::Tag;
use crate::glob::Glob;
use crate::paths::RelPath;
use crate::project::Project;
use crate::project_file::{Check, ProjectFile};
use crate::rules::{Rule, Rulebook};
use crate::state::{Store, table};
use crate::{Problem, Result, text};

#[derive(Debug, Default, Serialize)]
pub(crate) struct Policy {
    pub(crate) exempt: Vec<Glob>,
    pub(crate) checks: Vec<Check>,
    pub(crate) rules: Vec<Rule>,
    /// The files that the rules' programs run.
    pub(crate) scripts: Vec<RelPath>,
    /// Rule files that could not be read.
    pub(crate) unreadable: Vec<String>,
}

/// The rules' texts, which are stored apart because few calls need them.
pub(crate) type RuleTexts = BTreeMap<Tag, String>;

/// A line of the stored policy. Its key lists, between tabs, texts of which a path that it bears
/// on must hold one. Every path holds the empty text.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Row {
    Project {
        exempt: Vec<Glob>,
        checks: Vec<Check>,
        scripts: Vec<RelPath>,
        unreadable: Vec<String>,
    },
    Rule(Rule),
}

fn file(store: &Store, tag: Tag, part: &str) -> PathBuf {
    store.folder().join(format!("policies/{tag}.{part}"))
}

impl Policy {
    pub(crate) fn classifier<'a>(&'a self, host_folders: &'a [&'a str]) -> Classifier<'a> {
        Classifier { exempt: &self.exempt, scripts: &self.scripts, host_folders }
    }

    pub(crate) fn read(project: &Project) -> Result<(Self, RuleTexts)> {
        let ProjectFile { exempt, checks, .. } = ProjectFile::load(project)?;
        let Rulebook { rules, texts, unreadable } = Rulebook::load(project);
        let scripts = rules.iter().flat_map(|rule| rule.scripts(project)).collect();
        Ok((
            Self {
                exempt,
                checks,
                rules,
                scripts,
                unreadable: unreadable.iter().map(Problem::to_string).collect(),
            },
            texts,
        ))
    }

    /// Stores it under a tag of its content, so that turns with the same policy share the files.
    pub(crate) fn save(self, texts: RuleTexts, store: &Store) -> Result<Tag> {
        let tag = Tag::of(serde_json::to_vec(&self)?);
        table::write(
            &file(store, tag, "texts"),
            texts.into_iter().map(|row| (row.0.to_string(), row)),
        )?;
        let Self { exempt, checks, rules, scripts, unreadable } = self;
        let keyed = |rule: Rule| {
            (text::join(rule.triggers.iter().map(Glob::required_text), "\t"), Row::Rule(rule))
        };
        let project = (String::new(), Row::Project { exempt, checks, scripts, unreadable });
        table::write(
            &file(store, tag, "policy"),
            [project].into_iter().chain(rules.into_iter().map(keyed)),
        )?;
        Ok(tag)
    }

    pub(crate) fn stored(store: &Store, tag: Tag) -> Result<Self> {
        Self::stored_where(store, tag, |_| true)
    }

    /// With at least the rules that apply to one of `paths`.
    pub(crate) fn stored_for(store: &Store, tag: Tag, paths: &[&RelPath]) -> Result<Self> {
        let all = text::join(paths, "\n");
        Self::stored_where(store, tag, |key| key.split('\t').any(|required| all.contains(required)))
    }

    fn stored_where(store: &Store, tag: Tag, wanted: impl Fn(&str) -> bool) -> Result<Self> {
        let mut policy = Self::default();
        for row in table::read(&file(store, tag, "policy"), wanted)? {
            match row {
                Row::Project { exempt, checks, scripts, unreadable } => {
                    policy = Self { exempt, checks, scripts, unreadable, ..policy }
                }
                Row::Rule(rule) => policy.rules.push(rule),
            }
        }
        Ok(policy)
    }

    pub(crate) fn stored_texts(store: &Store, tag: Tag, rules: &[&Rule]) -> Result<RuleTexts> {
        let keys: BTreeSet<_> = rules.iter().map(|rule| rule.tag.to_string()).collect();
        Ok(table::read(&file(store, tag, "texts"), |key| keys.contains(key))?.into_iter().collect())
    }
}
