//! The work tree at one moment: `HEAD`, and the content of each file that differs from it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::shape;
use crate::git::Commit;
use crate::project::Project;
use crate::state::pointers::Pointers;
use crate::util::digest::ShortHash;
use crate::util::files;
use crate::util::paths::RelPath;
use crate::{Result, git};

/// A larger file is known by its size and time, not by its bytes.
const HASH_LIMIT: u64 = 8 << 20;
/// So are the files that are left once one look at the tree has read this much.
const READING_LIMIT: u64 = 256 << 20;
/// A file written this recently could be written again without its time changing.
pub(super) const CLOCK_GRAIN: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Tree {
    /// `None` before the first commit.
    pub(crate) head: Option<Commit>,
    dirty: BTreeMap<RelPath, File>,
    /// The files in which a merge has left a conflict.
    pub(super) unmerged: BTreeSet<RelPath>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct File {
    content: ShortHash,
    /// Its size, time and mode, if they can vouch for the content at a later look.
    look: Option<ShortHash>,
    shape: Option<ShortHash>,
}

/// A `git status` under way.
#[derive(Debug)]
pub(crate) struct Survey<'a> {
    project: &'a Project,
    status: git::Running,
    /// Whether it names a new folder in place of the files in it.
    names_folders: bool,
}

impl Survey<'_> {
    /// `earlier` saves reading files that have not been touched since.
    pub(crate) fn finish(self, earlier: Option<&Tree>) -> Result<Tree> {
        let (mut tree, mut status) = (Tree::default(), self.status.finish()?);
        if self.names_folders {
            status += &files_in_new_folders(self.project, &status)?;
        }
        tree.head = status
            .split('\0')
            .find_map(|record| Commit::parse(record.strip_prefix("# branch.oid ")?));
        let mut reader = Reader { earlier, budget: READING_LIMIT };
        tree.add(self.project, &RelPath::default(), &status, &mut reader)?;
        Ok(tree)
    }
}

const STATUS: [&str; 6] =
    ["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"];
const EACH_FILE: &str = "--untracked-files=all";
/// The most folders that are named on a command line. Past it, git searches them all.
const MAX_NAMED: usize = 100;

/// The records that a status would have for each file in the untracked folders that it names.
fn files_in_new_folders(project: &Project, status: &str) -> Result<String> {
    let untracked = status.split('\0').filter_map(|record| record.strip_prefix("? "));
    // It does not name a folder that has taken the place of a tracked file.
    let deleted = status
        .split('\0')
        .filter(|record| record.get(3..4) == Some("D") && record.starts_with('1'));
    let replaced = deleted
        .filter_map(|record| record.splitn(9, ' ').last())
        .filter(|name| project.root.join(name).is_dir());
    let folders: Vec<_> = untracked.filter(|name| name.ends_with('/')).chain(replaced).collect();
    let named = match folders.len() {
        0 => return Ok(String::new()),
        1..=MAX_NAMED => &folders[..],
        _ => &[],
    };
    let listing = [&["ls-files", "-z", "--others", "--exclude-standard", "--"], named].concat();
    Ok(git::run(&project.root, &listing)?
        .split_terminator('\0')
        .flat_map(|name| ["? ", name, "\0"])
        .collect())
}

impl Tree {
    pub(crate) fn survey(project: &Project) -> Result<Survey<'_>> {
        // A path, too, would keep git from using its cache.
        let options: &[&str] = if !project.prefix().is_root() {
            &[EACH_FILE, "."]
        } else if Pointers::read(&project.store()).is_ok_and(|pointers| pointers.git_caches_folders)
        {
            &["--untracked-files=normal"]
        } else {
            &[EACH_FILE]
        };
        let status = git::start(&project.root, &[&STATUS, options].concat())?;
        Ok(Survey { project, status, names_folders: !options.contains(&EACH_FILE) })
    }

    /// Takes in the status of the project, or of the submodule at `within`.
    fn add(
        &mut self,
        project: &Project,
        within: &RelPath,
        status: &str,
        reader: &mut Reader<'_>,
    ) -> Result<()> {
        let prefix = if within.is_root() { project.prefix().join("") } else { RelPath::default() };
        for record in status.split('\0') {
            let fields_before_path = match record.as_bytes().first() {
                Some(b'1') => 8,
                Some(b'u') => 10,
                Some(b'?') => 1,
                _ => continue,
            };
            let name = record
                .splitn(fields_before_path + 1, ' ')
                .last()
                .and_then(|path| path.strip_prefix(prefix.as_str()));
            // A name that ends in `/` is a repository of its own.
            let Some(path) = name
                .filter(|name| !name.is_empty() && !name.ends_with('/'))
                .map(|name| within.join(name))
            else {
                continue;
            };
            let place = project.root.join(&path);
            // A submodule's field says whether its commit, its files and its untracked files differ.
            if let Some(state) =
                record.get(5..9).filter(|state| fields_before_path > 1 && state.starts_with('S'))
            {
                if !state.ends_with("..") && Project::root_above(&place) != Some(&place) {
                    self.add(
                        project,
                        &path,
                        &git::run(&place, &[&STATUS[..], &[EACH_FILE]].concat())?,
                        reader,
                    )?;
                }
                continue;
            }
            self.unmerged.extend(record.starts_with('u').then(|| path.clone()));
            let file = reader.examine(project, &path);
            self.dirty.insert(path, file);
        }
        Ok(())
    }

    pub(crate) fn read(project: &Project, earlier: Option<&Self>) -> Result<Self> {
        Self::survey(project)?.finish(earlier)
    }

    pub(crate) fn without_changes(&self) -> Self {
        Self { head: self.head.clone(), ..Self::default() }
    }

    pub(crate) fn dirty(&self) -> impl Iterator<Item = &RelPath> {
        self.dirty.keys()
    }

    pub(crate) fn is_dirty(&self, path: &RelPath) -> bool {
        self.dirty.contains_key(path)
    }

    /// A dirty file's content at this tree's moment.
    pub(crate) fn content(&self, path: &RelPath) -> Option<ShortHash> {
        self.dirty.get(path).map(|file| file.content)
    }

    pub(super) fn shape(&self, path: &RelPath) -> Option<ShortHash> {
        self.dirty.get(path)?.shape
    }

    /// Any file's content, given that this tree is the present one.
    pub(crate) fn content_now(&self, project: &Project, path: &RelPath) -> ShortHash {
        let mut reader = Reader { earlier: None, budget: HASH_LIMIT };
        self.content(path).unwrap_or_else(|| reader.examine(project, path).content)
    }

    /// Names all the content that a check could depend on. Artifacts and decisions are not such.
    pub(crate) fn tag(&self) -> Result<ShortHash> {
        let is_process = |path: &RelPath| {
            [".paqad/changes/", ".paqad/decisions/"]
                .iter()
                .any(|folder| path.as_str().contains(folder))
        };
        let files: Vec<_> = self
            .dirty
            .iter()
            .filter(|(path, _)| !is_process(path))
            .map(|(path, file)| (path, file.content))
            .collect();
        Ok(ShortHash::of(serde_json::to_vec(&(&self.head, files))?))
    }

    /// Takes what changed between `before` and `after`, where `wanted`, as if it had always been so.
    pub(crate) fn absorb(
        &mut self,
        before: &Self,
        after: &Self,
        wanted: impl Fn(&RelPath) -> bool,
    ) {
        let changed = after
            .dirty
            .iter()
            .filter(|(path, file)| wanted(path) && before.content(path) != Some(file.content));
        self.dirty.extend(changed.map(|(path, file)| (path.clone(), *file)));
    }
}

/// Reads the files for one look at the tree.
struct Reader<'a> {
    earlier: Option<&'a Tree>,
    budget: u64,
}

impl Reader<'_> {
    /// Never follows a link, and takes a file that is not read for what its size and time say.
    fn examine(&mut self, project: &Project, path: &RelPath) -> File {
        let place = project.root.join(path);
        let Ok(metadata) = std::fs::symlink_metadata(&place) else {
            return File { content: ShortHash::of("\0absent"), look: None, shape: None };
        };
        let written = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        let look =
            ShortHash::of(format!("{} {written:?} {:?}", metadata.len(), metadata.permissions()));
        let earlier = self.earlier.and_then(|tree| tree.dirty.get(path));
        if let Some(earlier) = earlier.filter(|earlier| earlier.look == Some(look)) {
            return *earlier;
        }
        // One that was read before is read again, or the two could not be compared.
        let limit = if earlier.is_some() { HASH_LIMIT } else { HASH_LIMIT.min(self.budget) };
        let bytes = if metadata.is_symlink() {
            std::fs::read_link(place)
                .ok()
                .map(|target| target.into_os_string().into_encoded_bytes())
        } else {
            files::read(&place, limit).ok().flatten()
        };
        let Some(bytes) = bytes else {
            return File { content: look, look: Some(look), shape: None };
        };
        self.budget = self.budget.saturating_sub(metadata.len());
        let is_text = metadata.len() <= shape::LIMIT && !bytes.contains(&0);
        File {
            content: ShortHash::of(&bytes),
            look: written.elapsed().is_ok_and(|age| age > CLOCK_GRAIN).then_some(look),
            shape: is_text.then(|| shape::of(path.as_str(), &bytes)),
        }
    }
}
