//! Decisions: questions that pause the work until a person has answered.

mod pending_index;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use jiff::Timestamp;
use pending_index::{OnDisk, PendingIndex, SeenDecision};
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::project::Project;
use crate::state::pointers::Pointers;
use crate::util::digest::ShortHash;
use crate::util::layout::DECISIONS;
use crate::util::paths::RelPath;
use crate::util::{files, text};
use crate::{Error, Result};

/// The `chosen` of an answer that is none of the options.
const OTHER: &str = "other";

/// Whether a decision has been answered. It is also the name of its folder.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    /// It pauses changes.
    #[default]
    Pending,
    /// It has an answer.
    Resolved,
}

/// One possible answer.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Choice {
    /// What is typed to choose it.
    pub option_key: String,
    /// What it means.
    #[serde(default)]
    pub label: String,
    /// Fields that another tool wrote.
    #[serde(flatten)]
    pub rest: serde_json::Map<String, serde_json::Value>,
}

/// The content of a `D-<ULID>.json` file.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Decision {
    /// The file's name, without `.json`.
    pub id: String,
    /// What kind of question it is.
    pub category: Option<String>,
    /// The question.
    pub title: String,
    /// What a person needs to know to answer.
    pub context: Option<String>,
    /// The possible answers.
    pub options: Vec<Choice>,
    /// The key that the agent would choose.
    pub recommendation: Option<String>,
    /// When it was raised.
    pub created_at: Option<String>,
    /// Which folder the file is in decides this, whatever the file says.
    #[serde(skip_deserializing)]
    pub status: Status,
    /// The key of the answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chosen: Option<String>,
    /// Why, or the answer itself if it is none of the options.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rationale: Option<String>,
    /// When it was answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resolved_at: Option<String>,
    /// Fields that another tool wrote.
    #[serde(flatten)]
    pub rest: serde_json::Map<String, serde_json::Value>,
}

impl Decision {
    /// A file that is not a valid decision still pauses the work, and can be answered with `--other`.
    pub(crate) fn parse(id: &str, text: &str, status: Status) -> Self {
        let invalid = |error| Self {
            title: format!("Its file is not a valid decision: {error}"),
            context: Some(text.to_owned()),
            ..Self::default()
        };
        let mut decision = serde_json::from_str(text).unwrap_or_else(invalid);
        decision.rest.remove("status");
        Self { id: id.to_owned(), status, ..decision }
    }

    /// The options on one line.
    pub fn choices(&self) -> String {
        text::join(
            self.options.iter().map(|choice| format!("{} = {}", choice.option_key, choice.label)),
            "; ",
        )
    }

    fn key(&self, typed: &str) -> Result<String> {
        let found =
            self.options.iter().find(|choice| choice.option_key.eq_ignore_ascii_case(typed.trim()));
        let unknown =
            || Error::Decision(format!("`{typed}` is not one of the options: {}", self.choices()));
        Ok(found.ok_or_else(unknown)?.option_key.clone())
    }
}

/// What a person answered.
#[derive(Debug)]
pub enum Answer {
    /// One of the options.
    Key {
        /// Its key.
        key: String,
        /// Why.
        rationale: Option<String>,
    },
    /// Something else.
    Other(String),
}

/// The decisions in all of a project's `.paqad/` folders.
#[derive(Debug)]
pub struct Decisions<'a> {
    project: &'a Project,
    folders: BTreeSet<RelPath>,
    workdir: RelPath,
}

impl<'a> Decisions<'a> {
    /// As seen from `workdir`: its own, those above it, and those where an agent has started.
    pub fn new(project: &'a Project, workdir: &Path) -> Self {
        // Without its state, a project still has the decisions that can be seen from here.
        Self::among(project, workdir, Pointers::read(&project.store()).unwrap_or_default().folders)
    }

    pub(crate) fn among(
        project: &'a Project,
        workdir: &Path,
        mut folders: BTreeSet<RelPath>,
    ) -> Self {
        let workdir = project.relative(workdir).unwrap_or_default();
        folders.extend(workdir.descent());
        Self { project, folders, workdir }
    }

    fn file(folder: &RelPath, status: Status, id: &str) -> RelPath {
        folder.join(&format!("{DECISIONS}/{status}/{id}.json"))
    }

    /// The content of each file with this status, by id.
    fn files(&self, status: Status) -> Result<BTreeMap<String, String>> {
        let mut found = BTreeMap::new();
        for folder in &self.folders {
            for name in self.project.names(folder.join(&format!("{DECISIONS}/{status}")))? {
                if let Some(id) = name.strip_suffix(".json").filter(|id| id.starts_with("D-")) {
                    found.insert(
                        id.to_owned(),
                        self.project.read_text(Self::file(folder, status, id))?.unwrap_or_default(),
                    );
                }
            }
        }
        Ok(found)
    }

    fn on_disk(&self, id: &str, pending: &BTreeMap<String, String>) -> OnDisk {
        let resolution = |folder| {
            self.project
                .read_text(Self::file(folder, Status::Resolved, id))
                .ok()
                .flatten()
                .map(ShortHash::of)
        };
        OnDisk {
            is_pending: pending.contains_key(id),
            resolutions: self.folders.iter().filter_map(resolution).collect(),
        }
    }

    fn open(&self, mut index: PendingIndex, pending: &BTreeMap<String, String>) -> Vec<Decision> {
        for (id, text) in pending {
            index.0.entry(id.clone()).or_default().text.clone_from(text);
        }
        let open = index.0.iter().filter(|(id, entry)| entry.is_open(&self.on_disk(id, pending)));
        open.map(|(id, entry)| Decision::parse(id, &entry.text, Status::Pending)).collect()
    }

    /// The decisions with this status, oldest first.
    pub fn list(&self, status: Status) -> Result<Vec<Decision>> {
        let open = self.open(
            PendingIndex::read(&self.project.store()).unwrap_or_default(),
            &self.files(Status::Pending)?,
        );
        if status == Status::Pending {
            return Ok(open);
        }
        let resolved = self
            .files(status)?
            .into_iter()
            .filter(|(id, _)| open.iter().all(|decision| decision.id != *id));
        Ok(resolved.map(|(id, text)| Decision::parse(&id, &text, status)).collect())
    }

    /// The pending decisions, after taking note of what has happened to their files. `by_agent` says
    /// whether an agent could have done that.
    pub(crate) fn review(&self, by_agent: bool) -> Result<Vec<Decision>> {
        let (store, pending) = (self.project.store(), self.files(Status::Pending)?);
        if pending.is_empty() && PendingIndex::read(&store).is_ok_and(|index| index.0.is_empty()) {
            return Ok(Vec::new());
        }
        let index = PendingIndex::update(&store, |index| {
            index.0.retain(|id, entry| entry.review(&self.on_disk(id, &pending), by_agent));
            for (id, text) in
                pending.iter().filter(|(id, _)| self.on_disk(id, &pending).resolutions.is_empty())
            {
                index.0.entry(id.clone()).or_insert_with(|| SeenDecision::new(text.clone()));
            }
        })?;
        Ok(self.open(index, &pending))
    }

    /// Notes that a person has had their say on these.
    pub(crate) fn allow_resolving(&self, ids: &BTreeSet<String>) -> Result<()> {
        let allow = |index: &mut PendingIndex| {
            index.0.iter_mut().for_each(|(id, entry)| entry.may_resolve |= ids.contains(id))
        };
        PendingIndex::update(&self.project.store(), allow).map(drop)
    }

    /// Raises a decision, and gives its id.
    pub fn create(&self, mut decision: Decision) -> Result<String> {
        let keys: BTreeSet<_> =
            decision.options.iter().map(|choice| choice.option_key.to_lowercase()).collect();
        if decision.title.trim().is_empty() || keys.len() < 2 || keys.len() < decision.options.len()
        {
            return Err(Error::Decision(
                "a decision needs a title and at least two options, each with its own key"
                    .to_owned(),
            ));
        }
        decision.recommendation =
            decision.recommendation.as_deref().map(|key| decision.key(key)).transpose()?;
        decision.id = format!("D-{}", ulid::Ulid::generate());
        decision.created_at = Some(format!("{:.3}", Timestamp::now()));
        let text = self.write(&decision)?;
        // In a sandbox this cannot be written, and the next hook does it.
        _ = PendingIndex::update(&self.project.store(), |index| {
            drop(index.0.insert(decision.id.clone(), SeenDecision::new(text)))
        });
        Ok(decision.id)
    }

    /// Answers a pending decision. An agent's answer counts only once the user has had their say.
    pub fn resolve(&self, id: &str, answer: Answer, by_agent: bool) -> Result<Decision> {
        let is_it = |decision: &Decision| decision.id.eq_ignore_ascii_case(id.trim());
        let Some(mut decision) = self.list(Status::Pending)?.into_iter().find(is_it) else {
            let state = if self.list(Status::Resolved)?.iter().any(is_it) {
                "is already resolved"
            } else {
                "is not a pending decision"
            };
            return Err(Error::Decision(format!("{id} {state}; see `paqad decision list`")));
        };
        (decision.chosen, decision.rationale) = match answer {
            Answer::Key { key, rationale } => (Some(decision.key(&key)?), rationale),
            Answer::Other(text) if text.trim().is_empty() => {
                return Err(Error::Decision("`--other` needs the answer's text".to_owned()));
            }
            Answer::Other(text) => (Some(OTHER.to_owned()), Some(text)),
        };
        let is_allowed = PendingIndex::read(&self.project.store())
            .unwrap_or_default()
            .0
            .get(&decision.id)
            .is_some_and(|entry| entry.may_resolve);
        if by_agent && !is_allowed {
            return Err(Error::Decision(format!(
                "only the user can answer {id}: in the conversation, or at a terminal of their own"
            )));
        } else if !by_agent {
            // Without its state, nothing remembers the decision either.
            _ = self.allow_resolving(&[decision.id.clone()].into());
        }
        decision.status = Status::Resolved;
        decision.resolved_at = Some(format!("{:.3}", Timestamp::now()));
        self.write(&decision)?;
        for folder in &self.folders {
            // A sandbox may forbid this. The resolution counts all the same.
            _ = std::fs::remove_file(self.project.locate(Self::file(
                folder,
                Status::Pending,
                &decision.id,
            ))?);
        }
        Ok(decision)
    }

    /// Writes to the highest `.paqad/` that allows it. An agent that started in a subfolder cannot
    /// write the root's.
    fn write(&self, decision: &Decision) -> Result<String> {
        for folder in self.workdir.descent() {
            let file = self.project.locate(Self::file(&folder, decision.status, &decision.id))?;
            if file.parent().is_some_and(files::is_writable) {
                let ignore = self.project.locate(folder.join(".paqad/.gitignore"))?;
                if !ignore.exists() {
                    files::write(&ignore, b"/decisions/pending/\n")?;
                }
                let text = serde_json::to_string_pretty(decision)? + "\n";
                files::write(&file, text.as_bytes())?;
                return Ok(text);
            }
        }
        Err(Error::Decision(
            "no `.paqad/` folder here or above can be written; run this where the agent started"
                .to_owned(),
        ))
    }
}
