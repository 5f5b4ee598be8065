//! Where the work has drifted from its plan, its spec or its review. None of it changes the headline.

use std::collections::{BTreeMap, BTreeSet};

use super::evidence::Note;
use super::input::Input;
use super::proof::roles::{self, Role};
use super::result::Item;
use crate::change::History;
use crate::change::review::{Conclusion, Verdict};
use crate::model::artifact::Artifact;
use crate::model::change_id::ChangeId;
use crate::project::rules;
use crate::util::digest::ShortHash;
use crate::util::paths::RelPath;
use crate::util::{content, language, text};

/// Also gives each change's history as it now stands, with `learnt` added.
pub(super) fn find(
    input: &Input<'_>,
    learnt: &History,
) -> (Vec<Item>, BTreeMap<ChangeId, History>) {
    let (mut notes, mut histories) = (BTreeMap::<Note, Vec<String>>::new(), BTreeMap::new());
    let mut by_change: BTreeMap<usize, Vec<_>> = BTreeMap::new();
    for (path, file) in input.features() {
        if let Some(owner) = file.owner {
            by_change.entry(owner).or_default().push((path, file.change.content));
        }
    }
    for (index, files) in by_change {
        let change = &input.changes[index];
        let mut note = |note, subject: String| notes.entry(note).or_default().push(subject);
        if let Some(plan) = change.counted(Artifact::Plan) {
            let named: BTreeSet<_> =
                rules::paths_named(plan, input.project, &change.id.above()).into_iter().collect();
            for &(path, content) in &files {
                let mut spellings = path.descent().skip(1).chain([RelPath::new(path.name())]);
                if spellings.any(|name| named.contains(&name)) || plan.contains(path.name()) {
                    continue;
                }
                if content == content::absent() {
                    note(Note::Unplanned, format!("{path} (deleted)"));
                } else if language::is_source(path.as_str()) && roles::of(path) == Role::Source {
                    note(Note::Unplanned, path.to_string());
                }
            }
        }
        let mut history = change.files.history.clone();
        if let Some(spec) = change.counted(Artifact::Spec) {
            for (id, words) in history.lost_criteria(spec) {
                note(Note::LostCriteria, format!("{id} ({})", text::one_line(words, 80)));
            }
            history.note_criteria(spec);
        }
        let work = ShortHash::of(format!("{files:?}"));
        match change.conclusion() {
            Some(Conclusion::Bare(Verdict::SafeToMerge)) if history.unapproved == Some(work) => {
                note(Note::ImprovedVerdict, change.id.name().to_owned());
            }
            Some(
                Conclusion::Bare(Verdict::NeedsAttention | Verdict::Inconclusive)
                | Conclusion::Unreadable { objects: true, .. },
            ) => {
                history.unapproved = Some(work);
            }
            _ => {}
        }
        history.failures.extend(&learnt.failures);
        history.fitted.extend(&learnt.fitted);
        if history != change.files.history {
            histories.insert(change.id.clone(), history);
        }
    }
    (notes.into_iter().map(|(note, subjects)| Item::Note(note, subjects)).collect(), histories)
}
