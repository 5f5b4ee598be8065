//! The policy of a turn: read when the prompt arrives, and stored in the form that tool calls need.
//!
//! A tool call then costs the same however many files the rules are spread over, and an edit to
//! them during the turn loosens nothing.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::digest::Tag;
use crate::glob::Glob;
use crate::project::Project;
use crate::project_file::{Check, ProjectFile};
use crate::rules::{Rule, Rulebook};
use crate::state::Store;
use crate::{Problem, Result};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Policy {
    pub(crate) exempt: Vec<Glob>,
    pub(crate) checks: Vec<Check>,
    pub(crate) rules: Vec<Rule>,
    /// Rule files that could not be read.
    pub(crate) unreadable: Vec<String>,
}

/// The rules' texts, which are stored apart because few calls need them.
pub(crate) type RuleTexts = BTreeMap<Tag, String>;

impl Policy {
    pub(crate) fn read(project: &Project) -> Result<(Self, RuleTexts)> {
        let ProjectFile { exempt, checks, .. } = ProjectFile::load(project)?;
        let Rulebook { rules, texts, unreadable } = Rulebook::load(project);
        Ok((
            Self {
                exempt,
                checks,
                rules,
                unreadable: unreadable.iter().map(Problem::to_string).collect(),
            },
            texts,
        ))
    }

    /// Stores it under a tag of its content, so that turns with the same policy share the files.
    pub(crate) fn save(self, texts: RuleTexts, store: &Store) -> Result<Tag> {
        let tag = Tag::of(serde_json::to_vec(&self)?);
        store.update(&format!("policies/{tag}.texts.json"), |stored| *stored = texts)?;
        store.update(&format!("policies/{tag}.json"), |stored| *stored = self)?;
        Ok(tag)
    }

    pub(crate) fn stored(store: &Store, tag: Tag) -> Result<Self> {
        required(store, &format!("policies/{tag}.json"))
    }

    pub(crate) fn stored_texts(store: &Store, tag: Tag) -> Result<RuleTexts> {
        required(store, &format!("policies/{tag}.texts.json"))
    }
}

fn required<T: serde::de::DeserializeOwned>(store: &Store, name: &str) -> Result<T> {
    store
        .read(name)?
        .ok_or_else(|| Problem::new(store.folder().join(name).display(), "is missing").into())
}
