//! The input for all that is not committed, whoever wrote it.

use std::collections::BTreeSet;

use super::input::{Input, Scope};
use super::result::Item;
use crate::change::{ChangeStatus, words_hash};
use crate::model::artifact::Artifact;
use crate::model::change_id::ChangeId;
use crate::model::file_change::FileChange;
use crate::project::Project;
use crate::state::pointers::Pointers;
use crate::work::{self, Snapshot};
use crate::{Result, git};

impl<'a> Input<'a> {
    /// `may_be_quick` says whether the team allows a plan alone.
    pub(crate) fn for_uncommitted(
        scope: Scope<'a>,
        snapshot: &Snapshot,
        may_be_quick: bool,
    ) -> Self {
        let project = scope.project;
        let mut work = snapshot.uncommitted(&project.root);
        let mut ids: BTreeSet<_> =
            work.keys().filter_map(|path| Some(ChangeId::of(path)?.0)).collect();
        let open = Pointers::read(&project.store()).unwrap_or_default().change;
        let only_open = open.filter(|id| ids.insert(id.clone()));

        let (mut changes, mut faults) = (Vec::new(), Vec::new());
        for id in ids {
            match read_change(project, &id, snapshot, may_be_quick) {
                Ok(change)
                    if only_open == Some(id)
                        && work::is_committed(project, &change.files, snapshot) => {}
                Ok(change) => changes.push(change),
                Err(error) => faults.push(Item::fault("stages", &error)),
            }
        }
        // The hooks know more of some files than git does.
        for change in &changes {
            for (path, recorded) in &change.files.features {
                let Some(file) = work.get_mut(path) else { continue };
                file.change = Some(change.id.clone());
                if file.content == recorded.content {
                    let FileChange { evidence, meaning_before_merge, .. } = *recorded;
                    (file.evidence, file.meaning_before_merge) = (evidence, meaning_before_merge);
                }
            }
        }
        let mut input = Self::for_work_tree(scope, work, changes);
        input.share_docs();
        input.found.extend(faults);
        input
    }
}

fn read_change(
    project: &Project,
    id: &ChangeId,
    snapshot: &Snapshot,
    may_be_quick: bool,
) -> Result<ChangeStatus> {
    let mut change = ChangeStatus::read(project, id)?;
    let review = change.texts.get(Artifact::Review).map(words_hash);
    if !change.is_recorded {
        change.files.is_quick = may_be_quick && review.is_none();
    }
    // With no record, a review is of earlier work if the last commit has it already.
    if !change.is_recorded && review.is_some() && snapshot.head.is_some() {
        let path = id.file(Artifact::Review);
        change.is_review_void = !snapshot.is_untracked(&path)
            && git::committed_text(&project.root, "HEAD", &path)?.as_deref().map(words_hash)
                == review;
    }
    Ok(change)
}
