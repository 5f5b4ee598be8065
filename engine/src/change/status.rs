//! Where a change stands, judged from its artifacts as they are now.

use std::collections::BTreeMap;

use strum::VariantArray;

use super::{ChangeId, ChangedFiles, ContentSnapshot, Progress};
use crate::Result;
use crate::change::artifact;
use crate::change::artifact::{Artifact, ReviewVerdict};
use crate::model::edit::FileEdit;
use crate::project::Project;
use crate::util::digest::{Digest, ShortHash};
use crate::util::paths::RelPath;
use crate::util::{files, text};
use crate::work::FileChange;

/// The text of each artifact that is there.
#[derive(Debug, Clone, Default)]
pub(crate) struct Texts(BTreeMap<Artifact, Text>);

#[derive(Debug, Clone)]
struct Text {
    content: String,
    /// Of the bytes on disk, so that `sha256sum` agrees with the ledger.
    digest: Digest,
}

impl Texts {
    pub(crate) fn read(project: &Project, id: &ChangeId) -> Result<Self> {
        let (folder, mut texts) = (project.locate(id.folder())?, BTreeMap::new());
        for &artifact in Artifact::VARIANTS {
            let mut file = folder.join(artifact.file_name());
            if file.is_symlink() {
                file = project.locate(id.file(artifact))?;
            }
            if let Some(bytes) = files::read(&file, files::TEXT_LIMIT)? {
                let content = text::decode(&bytes).into_owned();
                texts.insert(artifact, Text { content, digest: Digest::of(&bytes) });
            }
        }
        Ok(Self(texts))
    }

    /// The artifact's text, if it meets its stage.
    pub(crate) fn met(&self, artifact: Artifact) -> Option<&str> {
        self.0
            .get(&artifact)
            .map(|text| text.content.as_str())
            .filter(|content| artifact.is_met_by(content))
    }

    pub(crate) fn digest(&self, artifact: Artifact) -> Option<&Digest> {
        self.0.get(&artifact).map(|text| &text.digest)
    }

    pub(crate) fn tag(&self) -> ShortHash {
        ShortHash::of(text::join(self.0.values().map(|text| &text.digest), " "))
    }

    /// Which of the artifacts that come before any feature edit are not there.
    pub(crate) fn missing_before_edit(&self, is_quick: bool) -> Vec<Artifact> {
        Artifact::required(is_quick)
            .iter()
            .copied()
            .filter(|&artifact| artifact != Artifact::Review && self.met(artifact).is_none())
            .collect()
    }

    /// Looks ahead to the artifact after `edit`. If that cannot be told, it stays as it is.
    pub(crate) fn anticipate(&mut self, artifact: Artifact, edit: &FileEdit) {
        if let Some(content) =
            edit.applied_to(self.0.get(&artifact).map_or("", |text| &text.content))
        {
            self.0.insert(
                artifact,
                Text {
                    digest: Digest::of(&content),
                    content: content.trim_start_matches('\u{feff}').to_owned(),
                },
            );
        }
    }
}

/// All that is known of one change.
#[derive(Debug)]
pub(crate) struct ChangeStatus {
    pub(crate) id: ChangeId,
    pub(crate) texts: Texts,
    pub(crate) progress: Progress,
    pub(crate) footprint: ChangedFiles,
}

impl ChangeStatus {
    /// Reads it without writing anything.
    pub(crate) fn read(project: &Project, id: &ChangeId) -> Result<Self> {
        let store = project.store();
        Ok(Self {
            id: id.clone(),
            texts: Texts::read(project, id)?,
            progress: store.read(&Progress::file_name(id))?.unwrap_or_default(),
            footprint: store.read(&ChangedFiles::file_name(id))?.unwrap_or_default(),
        })
    }

    /// From its files alone. Its review covers this content, or with `None` is of earlier work.
    pub(crate) fn of_files(
        project: &Project,
        id: ChangeId,
        covered: Option<BTreeMap<RelPath, ShortHash>>,
    ) -> Result<Self> {
        let (texts, written) = (
            Texts::read(project, &id)?,
            files::modified(&project.root.join(id.file(Artifact::Review))),
        );
        let progress = Progress::with_void_review(
            texts.digest(Artifact::Review).filter(|_| covered.is_none()).cloned(),
        );
        let reviewed = covered.map(|content| ContentSnapshot { review: written, content });
        Ok(Self {
            id,
            texts,
            progress,
            footprint: ChangedFiles { reviewed, developed: true, ..ChangedFiles::default() },
        })
    }

    /// The artifact's text, if it counts.
    pub(crate) fn counted(&self, artifact: Artifact) -> Option<&str> {
        self.texts.met(artifact).filter(|_| !self.progress.is_void(artifact, &self.texts))
    }

    pub(crate) fn verdict(&self) -> Option<ReviewVerdict> {
        artifact::verdict(self.counted(Artifact::Review)?)
    }

    pub(crate) fn docs_are_synced(&self) -> bool {
        let review = self
            .texts
            .0
            .get(&Artifact::Review)
            .filter(|_| !self.progress.is_void(Artifact::Review, &self.texts));
        self.footprint.docs || review.is_some_and(|review| artifact::explains_docs(&review.content))
    }

    /// These feature files and the review, as they are now.
    pub(crate) fn sight<'a>(
        &self,
        project: &Project,
        features: impl Iterator<Item = (&'a RelPath, &'a FileChange)>,
    ) -> ContentSnapshot {
        ContentSnapshot {
            review: files::modified(&project.root.join(self.id.file(Artifact::Review))),
            content: features.map(|(path, trace)| (path.clone(), trace.content)).collect(),
        }
    }

    /// Whether there is a review, and no feature work went on after it.
    ///
    /// When it is first seen, only the order of events can tell. From then on the content does.
    pub(crate) fn is_reviewed(&self, project: &Project, now: &ContentSnapshot) -> bool {
        if self.verdict().is_none() {
            return false;
        }
        let ChangedFiles { reviewed, verified, .. } = &self.footprint;
        if let Some(known) = reviewed.as_ref().filter(|known| known.review == now.review) {
            return now.content.iter().all(|(path, tag)| known.content.get(path) == Some(tag));
        }
        // What was verified before this review was written is older than it, whatever the clock says.
        let before = verified.as_ref().filter(|seen| seen.review != now.review);
        let is_older = |(path, tag): (&RelPath, &ShortHash)| {
            before.is_some_and(|seen| seen.content.get(path) == Some(tag))
                || files::modified(&project.root.join(path))
                    <= self.progress.reviewed_through.max(now.review)
        };
        !self.progress.edited_since_review && now.content.iter().all(is_older)
    }
}
