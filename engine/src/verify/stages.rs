//! The stages that the agent's own files record, and what each review concluded.

use super::input::{File, Input};
use super::result::{ChangeFolder, Grade, Item, Missing, ReviewResult};
use crate::change::ChangeStatus;
use crate::model::artifact::Artifact;
use crate::model::file_change::Evidence;
use crate::project::classify::Kind;
use crate::project::settings::Mode;
use crate::util::paths::RelPath;

pub(super) fn judge(input: &mut Input<'_>) -> Vec<Item> {
    let items = judge_as_classified(input);
    let is_about_files = |item: &Item| match item {
        Item::Review(review) => !review.stale.is_empty(),
        item => matches!(item, Item::MissingStage { .. } | Item::UnclearAuthor(_)),
    };
    // Finding what was only formatted takes the old texts, so it waits until it could matter.
    if !items.iter().any(is_about_files) {
        return items;
    }
    for (path, file) in &mut input.files {
        if file.kind == Kind::Feature && input.versions.is_formatting(path, &file.change) {
            file.kind = Kind::ChecksOnly;
        }
    }
    judge_as_classified(input)
}

fn judge_as_classified(input: &Input<'_>) -> Vec<Item> {
    let mut by_change: Vec<Vec<(&RelPath, &File)>> = vec![Vec::new(); input.changes.len()];
    let (mut has_unplanned, mut unclear) = (false, Vec::new());
    for (path, file) in input.features() {
        match file.owner {
            Some(index) => by_change[index].push((path, file)),
            None if file.change.evidence == Evidence::Unclear => unclear.push(path.clone()),
            None => has_unplanned = true,
        }
    }
    let has_features = input.features().next().is_some();
    let mut items = Vec::new();
    if has_unplanned {
        items.extend(missing_stages(input, None));
    }
    if !unclear.is_empty() && input.modes.stages == Mode::Strict {
        items.push(Item::UnclearAuthor(unclear));
    }
    for (change, files) in input.changes.iter().zip(by_change) {
        let conclusion = change.conclusion();
        if !files.is_empty() || (has_features && conclusion.is_some()) {
            items.extend(missing_stages(input, Some(change)));
        } else if has_features && !change.is_review_void && change.counted(Artifact::Plan).is_some()
        {
            items.push(Item::UnfinishedChange(change.id.clone()));
        }
        if let Some(conclusion) = conclusion {
            let stale = files.iter().filter(|(_, file)| !file.change.is_reviewed);
            items.push(Item::Review(ReviewResult {
                change: ChangeFolder::of(change),
                conclusion,
                stale: stale.map(|&(path, _)| path.clone()).collect(),
                is_required: input.modes.stages == Mode::Strict && !change.files.is_quick,
            }));
        }
    }
    items
}

/// What the change lacks, or the one item that says that it lacks nothing.
fn missing_stages(input: &Input<'_>, change: Option<&ChangeStatus>) -> Vec<Item> {
    let is_quick = change.map_or(input.is_quick, |change| change.files.is_quick);
    let mut missing = Vec::new();
    for &artifact in Artifact::required(is_quick) {
        match change {
            Some(change) if change.counted(artifact).is_some() => {}
            Some(change) if change.texts.met(artifact).is_some() => {
                missing.push(Missing::NewReview)
            }
            _ => missing.push(Missing::Artifact(artifact)),
        }
    }
    let has_docs = match change {
        Some(change) => change.docs_are_synced(),
        None => input.files.values().any(|file| file.kind == Kind::Docs),
    };
    if !is_quick && !has_docs {
        missing.push(Missing::Docs);
    }
    let folder = change.map(ChangeFolder::of);
    if missing.is_empty()
        && let Some(change) = folder
    {
        return vec![Item::Stages { change, is_quick }];
    }
    let Some(grade) = Grade::under(input.modes.stages) else { return Vec::new() };
    let item = |missing| Item::MissingStage { change: folder.clone(), missing, grade };
    missing.into_iter().map(item).collect()
}
