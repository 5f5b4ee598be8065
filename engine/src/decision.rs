//! Decisions: questions that pause the work until a person has answered.

use std::collections::BTreeSet;
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::paths::RelPath;
use crate::project::Project;
use crate::state::latest::Pointers;
use crate::{Error, Result, files, text};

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
        folder.join(&format!(".paqad/decisions/{status}/{id}.json"))
    }

    /// The decisions with this status, oldest first.
    pub fn list(&self, status: Status) -> Result<Vec<Decision>> {
        let mut found = Vec::new();
        for folder in &self.folders {
            for name in self.project.names(folder.join(&format!(".paqad/decisions/{status}")))? {
                let id = name.strip_suffix(".json").filter(|id| id.starts_with("D-"));
                if let Some(id) =
                    id.filter(|id| status == Status::Resolved || !self.is_resolved(id))
                {
                    found.push(self.read(&Self::file(folder, status, id), id, status)?);
                }
            }
        }
        found.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(found)
    }

    fn is_resolved(&self, id: &str) -> bool {
        self.folders
            .iter()
            .any(|folder| self.project.root.join(Self::file(folder, Status::Resolved, id)).exists())
    }

    /// A file that is not a valid decision still pauses the work, and can be answered with `--other`.
    fn read(&self, file: &RelPath, id: &str, status: Status) -> Result<Decision> {
        let content = self.project.read_text(file)?.unwrap_or_default();
        let mut decision = serde_json::from_str(&content).unwrap_or_else(|error| Decision {
            title: format!("{file} is not a valid decision: {error}"),
            context: Some(content),
            ..Decision::default()
        });
        decision.rest.remove("status");
        Ok(Decision { id: id.to_owned(), status, ..decision })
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
        self.write(&decision)?;
        Ok(decision.id)
    }

    /// Answers a pending decision.
    pub fn resolve(&self, id: &str, answer: Answer) -> Result<Decision> {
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
    fn write(&self, decision: &Decision) -> Result<()> {
        for folder in self.workdir.descent() {
            let file = self.project.locate(Self::file(&folder, decision.status, &decision.id))?;
            if file.parent().is_some_and(files::is_writable) {
                let ignore = self.project.locate(folder.join(".paqad/.gitignore"))?;
                if !ignore.exists() {
                    files::write(&ignore, b"/decisions/pending/\n")?;
                }
                return Ok(files::write(
                    &file,
                    format!("{}\n", serde_json::to_string_pretty(decision)?).as_bytes(),
                )?);
            }
        }
        Err(Error::Decision(
            "no `.paqad/` folder here or above can be written; run this where the agent started"
                .to_owned(),
        ))
    }
}
