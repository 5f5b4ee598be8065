//! Keeps a change's record, and the ledger, in step with its files.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::artifact::Texts;
use super::progress::{ChangedFiles, ComingReview, Progress, Rewrite, SeenReview};
use crate::Result;
use crate::model::artifact::Artifact;
use crate::model::change_id::ChangeId;
use crate::model::event::Caller;
use crate::model::stage::Stage;
use crate::project::Project;
use crate::state::ledger::{self, Entry};
use crate::state::pointers::Pointers;
use crate::state::{Doc, Store, faults};
use crate::util::digest::{Digest, ShortHash};
use crate::util::paths::RelPath;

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
pub(crate) struct Change {
    store: Store,
    pub(crate) id: ChangeId,
    pub(crate) texts: Texts,
    pub(crate) progress: Doc<Progress>,
}

impl Change {
    pub(crate) fn open(project: &Project, id: ChangeId) -> Result<Self> {
        let store = project.store();
        let mut progress: Doc<Progress> = store.open(&Progress::file_name(&id))?;
        let texts = Texts::read(project, &id)?;
        // It came from a teammate, or from before Paqad watched this tree.
        if progress.is_new() {
            progress.void(&texts);
        }
        Ok(Self { store, id, texts, progress })
    }

    /// Locks the list of its files.
    pub(crate) fn files(&self) -> Result<Doc<ChangedFiles>> {
        let mut files: Doc<ChangedFiles> = self.store.open(&ChangedFiles::file_name(&self.id))?;
        files.coverage.follow(self.progress.review.as_ref());
        Ok(files)
    }

    /// Records each artifact that has changed since the last look. Says whether there is a new review.
    pub(crate) fn observe(&mut self, observer: &Caller) -> Result<bool> {
        let review = self.progress.current_review(&self.texts, Some(SystemTime::now()));
        let until = |review: Option<&SeenReview>| review.map(|seen| seen.covers_until);
        let is_new_review =
            review.is_some() && until(review.as_ref()) != until(self.progress.review.as_ref());
        let has_review = review.is_some();
        if has_review {
            self.progress.review = review;
        }
        if is_new_review {
            // Any other void text stays void, since a stash or a switch can bring it back.
            if self.progress.void_review.as_ref() == self.texts.digest(Artifact::Review) {
                self.accept_review();
            }
            self.progress.coming_review = None;
            self.progress.with_review.clear();
            self.progress.edited_since_review = false;
        }
        for &artifact in Artifact::VARIANTS {
            let Some(digest) = self.texts.digest(artifact) else { continue };
            let is_known = self.progress.recorded.get(&artifact.stage()) == Some(digest);
            let is_void = artifact == Artifact::Review && !has_review;
            if !is_known && !is_void && self.texts.met(artifact).is_some() {
                let writer = self.progress.writers.remove(&artifact);
                self.record(writer.as_ref().unwrap_or(observer), artifact.stage(), digest.clone());
            }
        }
        self.progress.save()?;
        Ok(is_new_review)
    }

    fn log(&self, caller: &Caller, entry: Entry) {
        faults::or_log(&self.store, ledger::record(&self.store, caller, Some(&self.id), entry));
    }

    /// Adds a stage's row to the ledger, unless the last one says the same.
    pub(crate) fn record(&mut self, caller: &Caller, stage: Stage, sha256: Digest) {
        if self.progress.recorded.insert(stage, sha256.clone()).as_ref() != Some(&sha256) {
            self.log(caller, Entry::Stage { stage, sha256 });
        }
    }

    /// Notes that `writer` is about to write these artifacts, which reopens a closed change.
    pub(crate) fn claim(&mut self, writer: &Caller, artifacts: &[(Artifact, Rewrite)]) {
        self.progress.claims += 1;
        if std::mem::take(&mut self.progress.closed) {
            self.log(writer, Entry::ChangeReopened);
        }
        for &(artifact, rewrite) in artifacts {
            self.progress.writers.insert(artifact, writer.clone());
            if artifact == Artifact::Spec && self.progress.edited {
                self.note_criteria();
            }
            if artifact == Artifact::Review {
                let written_before = self.texts.review_written;
                self.progress.coming_review = Some(ComingReview { rewrite, written_before });
            }
        }
        let point = |pointers: &mut Pointers| pointers.change = Some(self.id.clone());
        faults::or_log(&self.store, Pointers::update(&self.store, point));
    }

    /// Notes that the review which is there is this conversation's own, though no hook saw it written.
    pub(crate) fn accept_review(&mut self) {
        self.progress.void_review = None;
        self.progress.void_words = None;
    }

    /// Notes that these feature files are about to be edited.
    pub(crate) fn note_edit(&mut self, paths: &[&RelPath], is_with_review: bool) {
        if !std::mem::replace(&mut self.progress.edited, true) {
            self.note_criteria();
        }
        self.progress.edited_since_review = !is_with_review && self.texts.review_written.is_some();
        if is_with_review {
            self.progress.with_review = paths.iter().copied().cloned().collect();
        }
    }

    /// Keeps the spec's criteria, so that it shows if one is dropped later.
    fn note_criteria(&self) {
        let spec = self.texts.get(Artifact::Spec).unwrap_or_default();
        let note = |files: &mut ChangedFiles| files.history.note_criteria(spec);
        faults::or_log(&self.store, self.store.update(&ChangedFiles::file_name(&self.id), note));
    }

    pub(crate) fn watch(&self, by: &Caller) -> Watch {
        Watch {
            id: self.id.clone(),
            by: by.clone(),
            texts: self.texts.hash(),
            claims: self.progress.claims,
        }
    }

    /// Whether anyone has claimed the change since the watch began.
    pub(crate) fn was_claimed_since(&self, watch: &Watch) -> bool {
        self.progress.claims != watch.claims
    }

    pub(crate) fn was_written_since(&self, watch: &Watch) -> bool {
        self.texts.hash() != watch.texts
    }

    /// Forgets its files and voids its review, so that later work in the folder starts afresh.
    pub(crate) fn close(&mut self, caller: &Caller) -> Result<()> {
        self.store.update(&ChangedFiles::file_name(&self.id), |files: &mut ChangedFiles| {
            *files = ChangedFiles::default();
        })?;
        let mut recorded = std::mem::take(&mut self.progress.recorded);
        recorded.retain(|&stage, _| stage <= Stage::Specification);
        *self.progress = Progress {
            closed: true,
            recorded,
            claims: self.progress.claims,
            ..Progress::default()
        };
        self.progress.void(&self.texts);
        self.progress.save()?;
        Pointers::update(&self.store, |pointers| {
            pointers.change.take_if(|id| *id == self.id);
        })?;
        self.log(caller, Entry::ChangeClosed);
        Ok(())
    }
}
