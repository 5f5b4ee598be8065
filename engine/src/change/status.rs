//! Where a change stands, judged from its artifacts as they are now.

use std::path::{Path, PathBuf};

use super::artifact::Texts;
use super::progress::{ChangedFiles, Progress};
use super::review::{self, Conclusion};
use crate::Result;
use crate::model::artifact::Artifact;
use crate::model::change_id::ChangeId;
use crate::model::file_change::FileChange;
use crate::project::Project;
use crate::state::Store;
use crate::util::paths::RelPath;

/// All that is known of one change.
#[derive(Debug)]
pub(crate) struct ChangeStatus {
    pub(crate) id: ChangeId,
    /// The root of the project that holds its folder.
    pub(crate) root: PathBuf,
    pub(crate) texts: Texts,
    pub(crate) files: ChangedFiles,
    /// Whether a hook has a record of it.
    pub(crate) is_recorded: bool,
    pub(crate) is_closed: bool,
    /// Its review is of earlier work, and does not count.
    pub(crate) is_review_void: bool,
}

impl ChangeStatus {
    /// Reads it without writing anything.
    pub(crate) fn read(project: &Project, id: &ChangeId) -> Result<Self> {
        Self::with_record(project, id, Some(&project.store()))
    }

    /// The same from its files alone, whatever the hooks have recorded.
    pub(crate) fn of_files(project: &Project, id: &ChangeId) -> Result<Self> {
        Self::with_record(project, id, None)
    }

    fn with_record(project: &Project, id: &ChangeId, store: Option<&Store>) -> Result<Self> {
        let texts = Texts::read(project, id)?;
        let (mut progress, mut files) = (None::<Progress>, ChangedFiles::default());
        // A record that cannot be read is none. The hook that opens it next logs that.
        if let Some(store) = store {
            progress = store.read(&Progress::file_name(id)).unwrap_or_default();
            files = store.read(&ChangedFiles::file_name(id)).ok().flatten().unwrap_or_default();
        }
        let is_recorded = progress.is_some();
        let progress = progress.unwrap_or_default();
        let review = progress.current_review(&texts, None);
        files.coverage.follow(review.as_ref());
        files.developed |= progress.edited;
        Ok(Self {
            id: id.clone(),
            root: project.root.clone(),
            is_review_void: review.is_none() && texts.get(Artifact::Review).is_some(),
            texts,
            files,
            is_recorded,
            is_closed: progress.closed,
        })
    }

    /// The artifact's text, if it counts.
    pub(crate) fn counted(&self, artifact: Artifact) -> Option<&str> {
        if artifact == Artifact::Review && self.is_review_void {
            return None;
        }
        self.texts.met(artifact)
    }

    pub(crate) fn conclusion(&self) -> Option<Conclusion> {
        review::conclusion(self.counted(Artifact::Review)?)
    }

    /// Whether its review has seen this file of the work tree at `root` as it is now.
    pub(crate) fn covers(&self, root: &Path, path: &RelPath, file: &FileChange) -> bool {
        let coverage = &self.files.coverage;
        // In another worktree the same path may hold other content than the one that was noted.
        !self.is_review_void
            && (coverage.covers(root, path, file.meaning_before_merge)
                || (root != self.root && coverage.is_untouched_since(&root.join(path))))
    }

    pub(crate) fn docs_are_synced(&self) -> bool {
        let is_explained = self.texts.get(Artifact::Review).is_some_and(review::explains_docs);
        self.files.docs || (is_explained && !self.is_review_void)
    }
}
