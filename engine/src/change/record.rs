//! What is recorded about a change, and how the record follows its files.

use std::collections::BTreeMap;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::{ChangeId, Texts};
use crate::change::artifact::Artifact;
use crate::git::Commit;
use crate::model::event::Caller;
use crate::model::stage::Stage;
use crate::project::Project;
use crate::state::ledger::Entry;
use crate::state::pointers::Pointers;
use crate::state::{Doc, Store, ledger};
use crate::util::digest::{Digest, ShortHash};
use crate::util::files;
use crate::util::paths::RelPath;
use crate::work::{ChangeSet, Tree};
use crate::{Result, work};

/// The folder of the records. The names of a change's files start with its tag.
pub(crate) const FOLDER: &str = "changes";

/// The small part of the record, which every tool call reads.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Progress {
    pub(crate) closed: bool,
    /// The hash in each stage's last ledger row.
    pub(crate) recorded: BTreeMap<Stage, Digest>,
    /// Who was allowed to write an artifact whose new text has not been seen yet.
    writers: BTreeMap<Artifact, Caller>,
    /// How many times a conversation has claimed it.
    claims: u64,
    /// A review of earlier work, which does not count for what follows.
    void_review: Option<Digest>,
    pub(crate) edited: bool,
    pub(crate) edited_since_review: bool,
    /// Feature files in the same patch as the review, until the next call sees them written.
    with_review: Vec<RelPath>,
    /// When the last of those was written. The review covers them, though they may be newer.
    pub(crate) reviewed_through: Option<SystemTime>,
}

impl Progress {
    pub(super) fn file_name(id: &ChangeId) -> String {
        format!("{FOLDER}/{}.json", id.tag())
    }

    pub(super) fn with_void_review(void_review: Option<Digest>) -> Self {
        Self { void_review, ..Self::default() }
    }

    pub(super) fn is_void(&self, artifact: Artifact, texts: &Texts) -> bool {
        artifact == Artifact::Review && texts.digest(artifact) == self.void_review.as_ref()
    }
}

/// The files of a change, over all its turns.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct ChangedFiles {
    /// Whether any feature file has changed, and `HEAD` before the first did.
    pub(crate) developed: bool,
    pub(crate) base: Option<Commit>,
    pub(crate) features: ChangeSet,
    pub(crate) docs: bool,
    /// Whether its last feature work was in the quick lane.
    pub(crate) is_quick: bool,
    /// The last that the review was known to cover.
    pub(crate) reviewed: Option<ContentSnapshot>,
    /// The last that was verified, whether or not a review covered it.
    pub(crate) verified: Option<ContentSnapshot>,
}

/// The content of a change's feature files at one moment.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ContentSnapshot {
    /// When `review.md` had been written, if it was there.
    pub(super) review: Option<SystemTime>,
    pub(super) content: BTreeMap<RelPath, ShortHash>,
}

impl ChangedFiles {
    pub(crate) fn file_name(id: &ChangeId) -> String {
        format!("{FOLDER}/{}.files.json", id.tag())
    }

    /// Work that was undone leaves the tree clean too, but `HEAD` where it was. A file may have been
    /// edited anew since its commit.
    pub(crate) fn is_committed(&self, project: &Project, tree: &Tree) -> bool {
        let Some(head) = tree.head.as_ref().filter(|_| self.developed && tree.head != self.base)
        else {
            return false;
        };
        let dirty: Vec<_> = self.features.iter().filter(|(path, _)| tree.is_dirty(path)).collect();
        dirty.is_empty()
            || dirty.iter().all(|(path, trace)| tree.content(path) != Some(trace.content))
                && work::between(project, self.base.as_ref(), head)
                    .is_ok_and(|committed| dirty.iter().all(|(path, _)| committed.contains(path)))
    }
}

/// A change as it was when a shell command mentioned it.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Watch {
    pub(crate) id: ChangeId,
    pub(crate) by: Caller,
    texts: ShortHash,
    claims: u64,
}

/// A change whose record is locked.
#[derive(Debug)]
pub(crate) struct Change<'a> {
    project: &'a Project,
    store: &'a Store,
    pub(crate) id: ChangeId,
    pub(crate) texts: Texts,
    pub(crate) progress: Doc<Progress>,
}

impl<'a> Change<'a> {
    pub(crate) fn open(project: &'a Project, store: &'a Store, id: ChangeId) -> Result<Self> {
        let mut progress: Doc<Progress> = store.open(&Progress::file_name(&id))?;
        let texts = Texts::read(project, &id)?;
        // It came from a teammate, or from before Paqad watched this tree.
        if progress.is_new() {
            progress.void_review = texts.digest(Artifact::Review).cloned();
        }
        Ok(Self { project, store, id, texts, progress })
    }

    /// Records each artifact that has changed since the last look.
    pub(crate) fn observe(&mut self, observer: &Caller) -> Result<()> {
        for &artifact in Artifact::VARIANTS {
            let Some(digest) = self.texts.digest(artifact) else { continue };
            let known = self.progress.recorded.get(&artifact.stage()) == Some(digest);
            if known
                || self.progress.is_void(artifact, &self.texts)
                || self.texts.met(artifact).is_none()
            {
                continue;
            }
            let writer = self.progress.writers.remove(&artifact);
            self.record(writer.as_ref().unwrap_or(observer), artifact.stage(), digest.clone())?;
            if artifact == Artifact::Review {
                self.progress.edited_since_review = false;
            }
        }
        let companions = std::mem::take(&mut self.progress.with_review);
        let written = companions
            .iter()
            .filter_map(|path| files::modified(&self.project.root.join(path)))
            .max();
        self.progress.reviewed_through = self.progress.reviewed_through.max(written);
        self.progress.save()
    }

    /// Adds a stage's row to the ledger, unless the last one says the same.
    pub(crate) fn record(&mut self, caller: &Caller, stage: Stage, sha256: Digest) -> Result<()> {
        if self.progress.recorded.insert(stage, sha256.clone()).as_ref() == Some(&sha256) {
            return Ok(());
        }
        ledger::record(self.store, caller, Some(&self.id), Entry::Stage { stage, sha256 })
    }

    /// Notes that `writer` writes in the change's folder, which reopens a closed change.
    pub(crate) fn claim(
        &mut self,
        writer: &Caller,
        artifacts: impl IntoIterator<Item = Artifact>,
    ) -> Result<()> {
        self.progress.claims += 1;
        if std::mem::take(&mut self.progress.closed) {
            ledger::record(self.store, writer, Some(&self.id), Entry::ChangeReopened)?;
        }
        for artifact in artifacts {
            self.progress.writers.insert(artifact, writer.clone());
            if artifact == Artifact::Review {
                self.progress.void_review = None;
                self.progress.reviewed_through = None;
                self.progress.edited_since_review = false;
            }
        }
        Pointers::update(self.store, |pointers| pointers.change = Some(self.id.clone()))
    }

    /// Notes that these feature files are about to be edited.
    pub(crate) fn note_edit(&mut self, paths: &[&RelPath], with_review: bool) {
        self.progress.edited = true;
        self.progress.edited_since_review = !with_review;
        if with_review {
            self.progress.with_review = paths.iter().copied().cloned().collect();
        }
    }

    pub(crate) fn watch(&self, by: &Caller) -> Watch {
        Watch {
            id: self.id.clone(),
            by: by.clone(),
            texts: self.texts.tag(),
            claims: self.progress.claims,
        }
    }

    /// Whether anyone has claimed the change since the watch began.
    pub(crate) fn was_claimed_since(&self, watch: &Watch) -> bool {
        self.progress.claims != watch.claims
    }

    pub(crate) fn was_written_since(&self, watch: &Watch) -> bool {
        self.texts.tag() != watch.texts
    }

    /// Closes the change if its work has been committed.
    pub(crate) fn close_if_committed(&mut self, caller: &Caller, tree: &Tree) -> Result<()> {
        let mut footprint: Doc<ChangedFiles> =
            self.store.open(&ChangedFiles::file_name(&self.id))?;
        if self.progress.closed || !footprint.is_committed(self.project, tree) {
            return footprint.save();
        }
        *footprint = ChangedFiles::default();
        footprint.save()?;
        let mut recorded = std::mem::take(&mut self.progress.recorded);
        recorded.retain(|&stage, _| stage <= Stage::Specification);
        let void_review = self.texts.digest(Artifact::Review).cloned();
        *self.progress = Progress {
            closed: true,
            recorded,
            void_review,
            claims: self.progress.claims,
            ..Progress::default()
        };
        self.progress.save()?;
        Pointers::update(self.store, |pointers| {
            drop(pointers.change.take_if(|id| *id == self.id))
        })?;
        ledger::record(self.store, caller, Some(&self.id), Entry::ChangeClosed)
    }
}
