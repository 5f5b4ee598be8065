//! Which of several changes a file belongs to.

use std::collections::BTreeMap;

use super::ChangeStatus;
use crate::model::artifact::Artifact;
use crate::model::change_id::ChangeId;
use crate::project::{Project, rules};
use crate::util::paths::RelPath;

/// Changes, and the files that their plans name. A change is known by its index.
#[derive(Debug)]
pub(crate) struct Assignment {
    by_id: BTreeMap<ChangeId, usize>,
    by_named_path: BTreeMap<RelPath, Vec<usize>>,
    is_reviewed: Vec<bool>,
    /// Those that answer for a file which no plan names.
    fallback: Vec<usize>,
}

impl Assignment {
    pub(crate) fn new(project: &Project, changes: &[ChangeStatus]) -> Self {
        let mut by_named_path: BTreeMap<RelPath, Vec<usize>> = BTreeMap::new();
        let (mut reviewed, mut under_way) = (Vec::new(), Vec::new());
        let mut is_reviewed = vec![false; changes.len()];
        for (index, change) in changes.iter().enumerate() {
            // A change with a review of earlier work is only being tidied, unless there is no other.
            if change.is_review_void {
                continue;
            }
            let plan = change.counted(Artifact::Plan).unwrap_or_default();
            for path in rules::paths_named(plan, project, &change.id.above()) {
                by_named_path.entry(path).or_default().push(index);
            }
            if change.counted(Artifact::Review).is_some() || change.files.is_quick {
                is_reviewed[index] = true;
                reviewed.push(index);
            } else if change.texts.missing_before_edit(false).is_empty() {
                under_way.push(index);
            }
        }
        // Unreviewed work must not pass under another change's review.
        // A change whose folder was deleted or renamed answers for nothing.
        let existing: Vec<_> =
            (0..changes.len()).filter(|&index| !changes[index].texts.is_empty()).collect();
        let fallback = [under_way, reviewed].into_iter().find(|indices| !indices.is_empty());
        Self {
            by_id: existing.iter().map(|&index| (changes[index].id.clone(), index)).collect(),
            by_named_path,
            is_reviewed,
            fallback: fallback.unwrap_or(existing),
        }
    }

    /// The changes that `path` may belong to. `observed` is the one that was open when it was written.
    pub(crate) fn candidates(&self, path: &RelPath, observed: Option<&ChangeId>) -> Vec<usize> {
        let spellings = path.descent().chain([RelPath::new(path.name())]);
        let mut naming: Vec<_> =
            spellings.filter_map(|name| self.by_named_path.get(&name)).flatten().copied().collect();
        if let Some(&observed) = observed.and_then(|id| self.by_id.get(id))
            && (naming.is_empty() || naming.contains(&observed))
        {
            return vec![observed];
        }
        if naming.iter().any(|&index| self.is_reviewed[index]) {
            naming.retain(|&index| self.is_reviewed[index]);
        }
        if naming.is_empty() { self.fallback.clone() } else { naming }
    }
}
