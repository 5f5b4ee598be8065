//! Work that needs the checks, but no stages: formatting, and resolving a merge.

use super::{ChangeSet, Tree, shape};
use crate::Result;
use crate::git::Blobs;
use crate::model::edit::{FileEdit, Operation};
use crate::project::Project;
use crate::util::files;
use crate::util::paths::RelPath;

/// Why an edit needs no plan.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Chore {
    Formatting,
    Resolving,
}

/// What kind of chore this edit of `path` would be, if any.
pub(crate) fn of_edit(project: &Project, path: &RelPath, edit: &FileEdit) -> Option<Chore> {
    let read = |file| files::read_text(file).ok().flatten();
    let (file, message) = (project.root.join(path), project.repository.git_dir.join("MERGE_MSG"));
    let before = read(&file);
    // Git lists the conflicts in the message, each after a comment mark and a tab.
    let listed = format!("\t{}", project.prefix().join(path.as_str()));
    if before.as_ref().is_some_and(|text| !conflict_starts(text).is_empty())
        || read(&message).is_some_and(|text| text.lines().any(|line| line.ends_with(&listed)))
    {
        return Some(Chore::Resolving);
    }
    let before = before.filter(|_| edit.operation != Operation::Delete)?;
    let after = edit.applied_to(&before)?;
    (after != before
        && shape::of(path.as_str(), after.as_bytes())
            == shape::of(path.as_str(), before.as_bytes()))
    .then_some(Chore::Formatting)
}

/// The lines where a whole conflict begins.
pub(crate) fn conflict_starts(text: &str) -> Vec<usize> {
    // A project's attributes can make the markers longer.
    let is_marker = |line: &str, mark: &str| {
        line.strip_prefix(mark)
            .is_some_and(|rest| rest.trim_start_matches(&mark[..1]).starts_with(' '))
    };
    let (mut starts, mut open) = (Vec::new(), None);
    for (number, line) in (1..).zip(text.lines()) {
        if is_marker(line, "<<<<<<<") {
            open = Some(number);
        } else if is_marker(line, ">>>>>>>") {
            starts.extend(open.take());
        }
    }
    starts
}

/// Marks the files in which only white space differs from their base, or from how `before` had them.
pub(crate) fn mark_formatting(
    project: &Project,
    work: &mut ChangeSet,
    before: &Tree,
) -> Result<()> {
    let mut blobs = Blobs::new(&project.root);
    for (path, trace) in work {
        let shape = |bytes: Vec<u8>| shape::of(path.as_str(), &bytes);
        let file = Some(project.root.join(path)).filter(|file| !file.is_symlink());
        let Some(now) = file.and_then(|file| files::read(&file, shape::LIMIT).ok()?) else {
            continue;
        };
        let earlier = match (trace.dirty_before, &trace.base) {
            (None, Some(base)) => blobs.read(base, path, shape::LIMIT)?.map(shape),
            (found, _) => before.shape(path).filter(|_| found == before.content(path)),
        };
        trace.is_chore |= earlier.is_some_and(|earlier| earlier == shape(now));
    }
    Ok(())
}
