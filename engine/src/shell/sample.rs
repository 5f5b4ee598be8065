//! A few of the files that a pattern or a folder stands for.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use crate::util::paths;

/// The most files that one pattern or folder stands for. A few show what kind of work it is.
const SAMPLE: usize = 16;
/// The most names that are looked at to find those.
const MAX_ENTRIES: usize = 2000;

fn entries(folder: &Path) -> impl Iterator<Item = std::fs::DirEntry> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().take(MAX_ENTRIES)
}

/// Some of the paths that a pattern matches.
pub(super) fn matching(pattern: &Path) -> Vec<PathBuf> {
    let mut found = vec![PathBuf::new()];
    for part in pattern {
        let text = part.to_string_lossy();
        if text == "**" {
            found = with_subfolders(found);
            continue;
        }
        // The folder that the line starts in may have such characters in its own name.
        if !text.contains(['*', '?', '[']) || found.iter().any(|path| path.join(part).exists()) {
            found = found.iter().map(|path| path.join(part)).collect();
            continue;
        }
        let is_match = |name: &str| {
            (text.starts_with('.') || !name.starts_with('.')) && fast_glob::glob_match(&*text, name)
        };
        let matches = found
            .iter()
            .flat_map(|folder| entries(folder))
            .filter(|entry| is_match(&entry.file_name().to_string_lossy()));
        found = matches.take(4 * SAMPLE).map(|entry| entry.path()).collect();
    }
    found
        .into_iter()
        // A search by `find` mostly asks for files alone.
        .filter(|path| {
            path.symlink_metadata()
                .is_ok_and(|found| !found.is_dir() || !pattern.iter().any(|part| part == "**"))
        })
        .take(SAMPLE)
        .map(|path| paths::normalize(&path))
        .collect()
}

/// Some of the files below a folder, from it. A link to a folder has none.
pub(super) fn files_in(folder: &Path) -> Vec<PathBuf> {
    let (mut files, mut to_visit) = (Vec::new(), vec![PathBuf::new()]);
    for _ in 0..if folder.is_symlink() { 0 } else { SAMPLE } {
        if files.len() >= SAMPLE {
            break;
        }
        let Some(below) = to_visit.pop() else { break };
        for entry in entries(&folder.join(&below)).take(SAMPLE) {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                &mut to_visit
            } else {
                &mut files
            }
            .push(below.join(entry.file_name()));
        }
    }
    files
}

/// The nearest folders at or below these, but not hidden ones.
fn with_subfolders(folders: Vec<PathBuf>) -> Vec<PathBuf> {
    let (mut found, mut to_visit) = (Vec::new(), VecDeque::from(folders));
    while found.len() < 4 * SAMPLE
        && let Some(folder) = to_visit.pop_front()
    {
        let is_wanted = |entry: &std::fs::DirEntry| {
            entry.file_type().is_ok_and(|kind| kind.is_dir())
                && !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        to_visit
            .extend(entries(&folder).filter(is_wanted).take(4 * SAMPLE).map(|entry| entry.path()));
        found.push(folder);
    }
    found
}
