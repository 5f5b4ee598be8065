//! The stages that the agent's own files record, and what the review concluded.

use super::{Grade, Item, Subject};
use crate::change::ChangeStatus;
use crate::change::artifact::{Artifact, ReviewVerdict};
use crate::model::stage::Stage;

pub(super) fn items(subject: &Subject<'_>) -> Vec<Item> {
    if subject.features().next().is_none() {
        return Vec::new();
    }
    let id = subject.change.map(|change| &change.id);
    let mut missing: Vec<_> = Artifact::required(subject.is_quick)
        .iter()
        .filter(|&&artifact| subject.change.and_then(|change| change.counted(artifact)).is_none())
        .map(|&artifact| {
            let earlier = subject.change.is_some_and(|change| change.texts.met(artifact).is_some());
            let note =
                if earlier { "; the one there is of earlier work, so write it anew" } else { "" };
            (artifact.stage(), format!("missing: {}{note}", subject.voice.artifact(id, artifact)))
        })
        .collect();
    if !subject.is_quick && !subject.change.is_some_and(ChangeStatus::docs_are_synced) {
        let remedy = "missing: update the docs that this work affects, or add a line `Docs:` to \
            review.md that says why none need it";
        missing.push((Stage::DocumentationSync, remedy.to_owned()));
    }

    let mut items = Vec::new();
    if missing.is_empty() {
        items.push(Item::new(
            "stages",
            Grade::Pass,
            if subject.is_quick {
                "planned, in the quick lane"
            } else {
                "planned, specified, reviewed, docs considered"
            },
        ));
    } else if let Some(grade) = Grade::under(subject.modes.stages) {
        items.extend(
            missing.into_iter().map(|(stage, remedy)| Item::new(stage.to_string(), grade, remedy)),
        );
    }
    items.extend(subject.change.and_then(|change| review(subject, change)));
    items
}

fn review(subject: &Subject<'_>, change: &ChangeStatus) -> Option<Item> {
    let verdict = change.verdict()?;
    let stale =
        !change.is_reviewed(subject.project, &change.sight(subject.project, subject.features()));
    let grade = match verdict {
        ReviewVerdict::NeedsAttention => Grade::Attention,
        ReviewVerdict::SafeToMerge if !stale => Grade::Pass,
        ReviewVerdict::SafeToMerge | ReviewVerdict::Inconclusive => Grade::Inconclusive,
    };
    let detail = if stale {
        format!(
            "older than the last feature edit, so review.md must be updated (it says {verdict})"
        )
    } else {
        verdict.to_string()
    };
    Some(Item::new("review", grade, detail))
}
