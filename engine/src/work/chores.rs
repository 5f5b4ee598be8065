//! Work that needs the checks, but no stages: formatting, and resolving a merge.

use std::collections::BTreeMap;

use super::{Tree, Work, shape};
use crate::digest::Tag;
use crate::event::{FileEdit, Operation};
use crate::paths::RelPath;
use crate::project::Project;
use crate::{Result, files, git, text};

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
    let listed = format!("#\t{}", project.prefix().join(path.as_str()));
    if before.as_ref().is_some_and(|text| !conflict_starts(text).is_empty())
        || read(&message).is_some_and(|text| text.lines().any(|line| line == listed))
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
    let (mut starts, mut open) = (Vec::new(), None);
    for (number, line) in (1..).zip(text.lines()) {
        if line.starts_with("<<<<<<< ") {
            open = Some(number);
        } else if line.starts_with(">>>>>>> ") {
            starts.extend(open.take());
        }
    }
    starts
}

/// Marks the files in which only white space differs from their base, or from how `before` had them.
pub(crate) fn mark_formatting(project: &Project, work: &mut Work, before: &Tree) -> Result<()> {
    let now = |path: &RelPath| {
        let file = Some(project.root.join(path)).filter(|file| !file.is_symlink())?;
        files::read(&file, shape::LIMIT as u64).ok()?.map(|bytes| shape::of(path.as_str(), &bytes))
    };
    let shapes: BTreeMap<RelPath, Tag> =
        work.keys().filter_map(|path| Some((path.clone(), now(path)?))).collect();
    let clean = work.iter().filter(|(path, trace)| {
        trace.dirty_before.is_none() && shapes.contains_key(path) && !path.as_str().contains('\n')
    });
    let wanted: Vec<_> = clean
        .filter_map(|(path, trace)| {
            Some((path.clone(), format!("{}:./{path}", trace.base.as_ref()?.as_str())))
        })
        .collect();
    let mut earlier = BTreeMap::new();
    if !wanted.is_empty() {
        let listing = git::ask(
            &project.root,
            &["cat-file", "--batch=%(objectsize)"],
            &text::join(wanted.iter().map(|(_, name)| name), "\n"),
        )?;
        let mut rest = &listing[..];
        // Each answer is a line with the size, that many bytes and a line end; or a line that says "missing".
        for (path, _) in wanted {
            let Some(end) = memchr::memchr(b'\n', rest) else { break };
            let size = text::decode(&rest[..end]).parse::<usize>().ok();
            earlier.extend(size.and_then(|size| {
                Some((path.clone(), shape::of(path.as_str(), rest.get(end + 1..end + 1 + size)?)))
            }));
            rest = rest.get(end + 1 + size.map_or(0, |size| size + 1)..).unwrap_or_default();
        }
    }
    for (path, shape) in shapes {
        if let Some(trace) = work.get_mut(&path) {
            let was_found_so =
                trace.dirty_before.is_some() && trace.dirty_before == before.content(&path);
            trace.is_chore |= Some(shape)
                == if was_found_so { before.shape(&path) } else { earlier.get(&path).copied() };
        }
    }
    Ok(())
}
