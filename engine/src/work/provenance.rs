//! Content that git brought from a commit or a stash that the agent did not make in this turn.

use std::collections::{BTreeMap, BTreeSet};

use super::commits::History;
use super::reflog;
use crate::git::Commit;
use crate::project::Project;
use crate::util::paths::RelPath;
use crate::util::text;
use crate::{Result, git};

/// How many of the latest commits are searched for a file's content.
const COMMITS_SEARCHED: &str = "--max-count=300";
const STASHES_SEARCHED: usize = 100;

/// Where the turn started from.
pub(super) struct Start<'a> {
    pub(super) head: Option<&'a Commit>,
    pub(super) stashes: &'a [Commit],
}

/// Those of `paths` whose present content came that way.
pub(super) fn brought(
    project: &Project,
    start: &Start<'_>,
    history: &History,
    paths: &[&RelPath],
) -> Result<BTreeSet<RelPath>> {
    let Some(head) = start.head.filter(|_| !paths.is_empty()) else { return Ok(BTreeSet::new()) };
    let mut brought = merged(project, start);
    if history.own.is_empty() {
        brought.append(&mut as_merged(project));
    }
    brought.retain(|path| !history.committed.contains(path));
    let present = blobs_now(project, paths)?;
    if present.is_empty() {
        return Ok(brought);
    }
    let tips = ["--branches", "--remotes", "--tags", "FETCH_HEAD", head.as_str()];
    let listing = [&["rev-list", COMMITS_SEARCHED, "--ignore-missing"], &tips[..]].concat();
    // A stash is searched however old it is, unless git has pruned it since it was dropped.
    let named = start.stashes.iter().rev().take(STASHES_SEARCHED).map(Commit::as_str);
    let mut stashes = String::new();
    if !start.stashes.is_empty() {
        let existing = ["rev-list", "--no-walk", "--ignore-missing"].into_iter().chain(named);
        stashes = git::run(&project.root, &existing.collect::<Vec<_>>())?;
    }
    let commits = git::run(&project.root, &listing)?;
    let existing =
        commits.lines().filter(|&name| history.own.iter().all(|own| own.as_str() != name));
    let changes = git::run_with_stdin(
        &project.root,
        &["diff-tree", "--stdin", "-r", "-z", "-m", "--root", "--relative", "--no-commit-id"],
        &(text::join(existing.chain(stashes.lines()), "\n") + "\n"),
    )?;
    // Each change is `:<mode> <mode> <old> <new> <status>`, and then its path.
    let changes = text::decode(&changes);
    let fields: Vec<_> = changes.split_terminator('\0').collect();
    for [change, path] in fields.as_chunks().0 {
        let is_it = |blob: &Option<String>| {
            blob.as_ref().map_or(change.ends_with(" D"), |blob| change.contains(blob))
        };
        brought.extend(
            present
                .get_key_value(*path)
                .filter(|(_, blob)| is_it(blob))
                .map(|(path, _)| RelPath::new(*path)),
        );
    }
    Ok(brought)
}

/// The files of a stash that was popped, or of a commit that is being brought in. Git may have merged
/// them, so that they are in no commit as they stand.
fn merged(project: &Project, start: &Start<'_>) -> BTreeSet<RelPath> {
    let remaining = reflog::stashes(project);
    let popped =
        start.stashes.iter().filter(|stash| !remaining.contains(stash)).map(Commit::as_str);
    // Only where the stash's base differs from `HEAD` was there anything to merge.
    let of_stash = |stash| {
        &differing(project, &format!("{stash}^..{stash}"))
            & &differing(project, &format!("{stash}^..HEAD"))
    };
    // The names of these commits may lie in a reftable, and `REBASE_HEAD` outlives its rebase.
    let signs = [
        ("MERGE_HEAD", "HEAD...MERGE_HEAD"),
        ("MERGE_MSG", "CHERRY_PICK_HEAD^..CHERRY_PICK_HEAD"),
        ("MERGE_MSG", "REVERT_HEAD^..REVERT_HEAD"),
        ("rebase-merge", "REBASE_HEAD^..REBASE_HEAD"),
        ("rebase-apply", "REBASE_HEAD^..REBASE_HEAD"),
    ];
    let under_way = signs.iter().filter(|(sign, _)| project.repository.git_dir.join(sign).exists());
    popped
        .flat_map(of_stash)
        .chain(under_way.flat_map(|(_, range)| differing(project, range)))
        .collect()
}

/// After `merge --squash` or `cherry-pick --no-commit`, which name no commit, the files that are still
/// as git made them. A stash leaves no message, and may be the agent's own.
fn as_merged(project: &Project) -> BTreeSet<RelPath> {
    let has = |name| project.repository.git_dir.join(name).exists();
    if !has("SQUASH_MSG") && !has("MERGE_MSG") {
        return BTreeSet::new();
    }
    &differing(project, "HEAD..AUTO_MERGE") - &differing(project, "AUTO_MERGE")
}

/// A first commit has no parent, and git may have pruned a stash that was dropped. Then there are none.
fn differing(project: &Project, range: &str) -> BTreeSet<RelPath> {
    let arguments = [
        "-c",
        "diff.autoRefreshIndex=false",
        "diff",
        "-z",
        "--name-only",
        "--no-renames",
        "--relative",
        range,
        "--",
    ];
    git::paths(&project.root, &arguments).unwrap_or_default()
}

/// Each file's object name, if git has that object already; or `None` if the file is gone.
fn blobs_now<'a>(
    project: &Project,
    paths: &[&'a RelPath],
) -> Result<BTreeMap<&'a str, Option<String>>> {
    let kind = |path: &RelPath| project.root.join(path).symlink_metadata().ok();
    let mut blobs: BTreeMap<_, _> = paths
        .iter()
        .filter(|path| kind(path).is_none())
        .map(|path| (path.as_str(), None))
        .collect();
    let is_plain = |path: &&&RelPath| {
        kind(path).is_some_and(|kind| kind.is_file())
            && !path.as_str().contains(['\n', '\r'])
            && !path.as_str().starts_with('"')
    };
    let files: Vec<_> = paths.iter().filter(is_plain).collect();
    if files.is_empty() {
        return Ok(blobs);
    }
    // A file that cannot be read, or that has just gone, ends this. Then none is known.
    let prefix = project.prefix();
    let listed = text::join(files.iter().map(|path| prefix.join(path.as_str())), "\n");
    let lookup = git::spawn_piped(&project.root, &["cat-file", "--batch-check=%(objectname)"])?;
    let names =
        git::run_with_stdin(&project.repository.top, &["hash-object", "--stdin-paths"], &listed);
    let known = lookup.finish_with_stdin(&text::decode(&names.unwrap_or_default()))?;
    let known = text::decode(&known);
    let pairs = files.into_iter().zip(known.lines()).filter(|(_, name)| !name.ends_with("missing"));
    blobs.extend(pairs.map(|(path, name)| (path.as_str(), Some(name.to_owned()))));
    Ok(blobs)
}
