//! Conflict markers that the work has left in a file.

use super::input::Input;
use super::result::Item;
use crate::util::content::Content;
use crate::util::lines::conflict_starts;

pub(super) fn find(input: &mut Input<'_>) -> Vec<Item> {
    let (mut items, mut places) = (Vec::new(), Vec::new());
    for (path, file) in input.files.iter().filter(|(_, file)| file.kind.needs_checks()) {
        let Content::Text(text) = input.versions.current(path) else { continue };
        let starts = conflict_starts(&text);
        let Some(&first) = starts.first() else { continue };
        // A test or a manual may hold markers on purpose. Those that a merge left were never committed.
        let committed = file.change.base.as_ref().map(|base| input.versions.committed(base, path));
        match committed.unwrap_or(Ok(Content::Absent)) {
            Ok(old) if conflict_starts(old.lines().unwrap_or_default()).len() >= starts.len() => {}
            Ok(_) => places.push((path.clone(), first)),
            Err(error) => items.push(Item::fault("conflict markers", &error)),
        }
    }
    if !places.is_empty() {
        items.push(Item::ConflictMarkers(places));
    }
    items
}
