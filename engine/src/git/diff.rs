//! Which files differ between commits.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::Result;
use crate::model::commit::Commit;
use crate::util::paths::RelPath;
use crate::util::text;

const DIFF_TREE: [&str; 6] =
    ["diff-tree", "-r", "-z", "--relative", "--no-commit-id", "--ignore-submodules=none"];
const SUBMODULE_MODE: &str = "160000";

/// What lies at a path in a commit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Entry {
    File,
    Submodule,
}

/// The paths below `folder` that differ between two commits. With no `old`, those are all that `new` has.
pub(crate) fn between(
    folder: &Path,
    old: Option<&Commit>,
    new: &Commit,
) -> Result<BTreeMap<RelPath, Entry>> {
    let entry = |modes: &str| {
        let is_submodule = modes.split([':', ' ']).any(|mode| mode == SUBMODULE_MODE);
        if is_submodule { Entry::Submodule } else { Entry::File }
    };
    let Some(old) = old else {
        // Each record is `<mode> <type> <object>\t<path>`.
        let listing = super::run(folder, &["ls-tree", "-r", "-z", new.as_str()])?;
        let records = listing.split_terminator('\0').filter_map(|record| record.split_once('\t'));
        return Ok(records.map(|(modes, path)| (RelPath::new(path), entry(modes))).collect());
    };
    // Each record is `:<mode> <mode> <old> <new> <status>`, and then its path.
    let listing = super::run(folder, &[&DIFF_TREE[..], &[old.as_str(), new.as_str()]].concat())?;
    let fields: Vec<_> = listing.split_terminator('\0').collect();
    let records = fields.as_chunks().0.iter();
    Ok(records.map(|[modes, path]| (RelPath::new(*path), entry(modes))).collect())
}

/// The paths that any of these commits changed, from one git process. Each is compared with the commit
/// beside it, or else with its parents. A merge changes the files that differ from all of those.
pub(crate) fn changed_by<'a>(
    folder: &Path,
    commits: impl IntoIterator<Item = (&'a Commit, Option<&'a Commit>)>,
) -> Result<BTreeSet<RelPath>> {
    let mut input = String::new();
    for (commit, before) in commits {
        input.push_str(commit.as_str());
        if let Some(before) = before {
            input.extend([" ", before.as_str()]);
        }
        input.push('\n');
    }
    if input.is_empty() {
        return Ok(BTreeSet::new());
    }
    let arguments = [&DIFF_TREE[..], &["--stdin", "--root", "--name-only", "-c"]].concat();
    let listing = super::run_with_stdin(folder, &arguments, &input)?;
    Ok(text::decode(&listing).split_terminator('\0').map(RelPath::new).collect())
}
