//! The work tree at one moment: `HEAD`, and the content of each file that differs from it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::git::history::Position;
use crate::git::status::{self, PendingStatus, State, Status};
use crate::git::{self, Repository};
use crate::model::commit::Commit;
use crate::model::file_change::{ChangeSet, Evidence, FileChange};
use crate::project::Project;
use crate::state::Document;
use crate::state::contents::Contents;
use crate::state::pointers::Pointers;
use crate::util::digest::ShortHash;
use crate::util::paths::RelPath;
use crate::util::{content, files};

/// Once one snapshot has read this much, the other files are known by their size and time.
const READING_LIMIT: u64 = 256 << 20;
/// The most new copies, and bytes of them, that one snapshot keeps.
const KEEPING_LIMIT: (usize, usize) = (2000, 32 << 20);
/// A file written this recently could be written again without its time changing.
const CLOCK_GRAIN: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Snapshot {
    /// `None` before the first commit.
    pub(crate) head: Option<Commit>,
    dirty: BTreeMap<RelPath, DirtyFile>,
    /// The files in which a merge has left a conflict.
    pub(super) unmerged: BTreeSet<RelPath>,
    /// The submodules and nested repositories whose files are among `dirty`.
    pub(super) inner: BTreeMap<RelPath, Position>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct DirtyFile {
    content: ShortHash,
    /// Of its size and times, if they can vouch for the content at a later look.
    #[serde(rename = "look")]
    stat_hash: Option<ShortHash>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    untracked: bool,
}

/// A snapshot whose `git status` is under way.
#[derive(Debug)]
pub(crate) struct PendingSnapshot(PendingStatus);

impl PendingSnapshot {
    pub(crate) fn start(project: &Project) -> Result<Self> {
        let pointers = Pointers::read(&project.store()).unwrap_or_default();
        status::start(&project.root, project.prefix(), pointers.git_caches_folders).map(Self)
    }

    pub(super) fn finish(self, project: &Project, reader: &mut FileReader<'_>) -> Result<Snapshot> {
        reader.look_ahead(&project.root);
        let status = self.0.finish()?;
        let mut snapshot = Snapshot { head: status.head.clone(), ..Snapshot::default() };
        snapshot.add(project, &RelPath::default(), status, reader)?;
        Ok(snapshot)
    }

    /// For a command. The project's last prompt saves it reading the files that are untouched since.
    pub(crate) fn read(self, project: &Project) -> Result<Snapshot> {
        self.finish(project, &mut FileReader::new(Snapshot::latest(project).as_ref(), None))
    }

    /// The same, and keeps copies of the texts where the state can be written.
    pub(crate) fn read_and_keep(self, project: &Project) -> Result<Snapshot> {
        let copies = Contents::new(&project.shared_store());
        self.finish(
            project,
            &mut FileReader::new(Snapshot::latest(project).as_ref(), Some(&copies)),
        )
    }
}

/// The name of the file that holds a conversation's snapshot of the project where it started.
pub(crate) fn file_name(conversation: ShortHash) -> String {
    format!("conversations/{conversation}.baseline.json")
}

/// The part of that file which anyone may use.
#[derive(Default, Serialize, Deserialize)]
struct Stored {
    tree: Snapshot,
}

impl Document for Stored {
    const FORMAT: u32 = 1;
}

impl Snapshot {
    /// That of the conversation which last had a prompt. The caller must hold no tracker's lock.
    pub(crate) fn latest(project: &Project) -> Option<Self> {
        let store = project.store();
        let conversation = Pointers::read(&store).ok()?.conversation?;
        let stored: Option<Stored> = store.read(&file_name(conversation)).ok()?;
        stored.map(|stored| stored.tree)
    }

    /// Takes in the status of the project, or of the repository at `within`.
    fn add(
        &mut self,
        project: &Project,
        within: &RelPath,
        status: Status,
        reader: &mut FileReader<'_>,
    ) -> Result<()> {
        for (name, state) in status.entries {
            let path = within.join(name.as_str());
            if matches!(state, State::Submodule { .. } | State::Repository) {
                self.include(project, &path, reader)?;
            }
            if matches!(state, State::Submodule { has_moved: false } | State::Repository) {
                continue;
            }
            if state == State::Unmerged {
                self.unmerged.insert(path.clone());
            }
            let file = reader.read(&project.root, &path);
            self.dirty.insert(path, DirtyFile { untracked: state == State::Untracked, ..file });
        }
        Ok(())
    }

    /// Adds the files of the repository at `path`, unless that is a project or worktree of its own.
    pub(super) fn include(
        &mut self,
        project: &Project,
        path: &RelPath,
        reader: &mut FileReader<'_>,
    ) -> Result<()> {
        let top = project.root.join(path);
        let repository = Repository::find(&top)?;
        let is_apart = Project::root_above(&top) == Some(&top)
            || repository.common_dir() == project.repository.common_dir();
        if self.inner.contains_key(path) || repository.top != top || is_apart {
            return Ok(());
        }
        // Git refuses a repository that another user owns. Nothing in it is then known to have changed.
        let Ok(status) = status::start(&top, RelPath::default(), false)?.finish() else {
            return Ok(());
        };
        self.inner.insert(path.clone(), Position::read(&repository, status.head.clone()));
        self.add(project, path, status, reader)
    }

    /// Each inner repository costs a `git status` for as long as it is listed.
    pub(super) fn forget_clean_repositories(&mut self) {
        let dirty = &self.dirty;
        self.inner.retain(|folder, _| {
            dirty.keys().any(|path| path == folder || path.below(folder).is_some())
        });
    }

    /// The folder of the innermost repository that holds `path`: the root, or one of `inner`.
    pub(super) fn repository_of(&self, path: &RelPath) -> RelPath {
        let above = self.inner.keys().rfind(|folder| path.below(folder).is_some());
        above.cloned().unwrap_or_default()
    }

    /// `HEAD` of the repository that holds `path`.
    pub(super) fn head_for(&self, path: &RelPath) -> Option<&Commit> {
        let inner = self.inner.get(&self.repository_of(path));
        inner.map_or(&self.head, |position| &position.head).as_ref()
    }

    pub(crate) fn dirty(&self) -> impl Iterator<Item = &RelPath> {
        self.dirty.keys()
    }

    /// The files that are dirty in only one of the two, or with other content.
    pub(super) fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a RelPath> {
        let unlike = |one: &'a Self, two: &'a Self| {
            one.dirty
                .iter()
                .filter(|(path, file)| two.content(path) != Some(file.content))
                .map(|(path, _)| path)
        };
        unlike(self, other).chain(unlike(other, self))
    }

    pub(crate) fn is_dirty(&self, path: &RelPath) -> bool {
        self.dirty.contains_key(path)
    }

    pub(crate) fn is_untracked(&self, path: &RelPath) -> bool {
        self.dirty.get(path).is_some_and(|file| file.untracked)
    }

    /// A dirty file's content at this snapshot's moment.
    pub(crate) fn content(&self, path: &RelPath) -> Option<ShortHash> {
        self.dirty.get(path).map(|file| file.content)
    }

    /// Any file's content, given that this snapshot is the present one.
    pub(crate) fn content_now(&self, root: &Path, path: &RelPath) -> ShortHash {
        self.content(path).unwrap_or_else(|| Self::content_on_disk(root, path))
    }

    pub(crate) fn content_on_disk(root: &Path, path: &RelPath) -> ShortHash {
        FileReader::new(None, None).read(root, path).content
    }

    /// All that is not committed, as if it were one piece of work.
    pub(crate) fn uncommitted(&self, root: &Path) -> ChangeSet {
        let describe = |(path, file): (&RelPath, &DirtyFile)| {
            let change = FileChange {
                is_chore: self.unmerged.contains(path) || is_submodule(root, path),
                evidence: Evidence::Timing,
                is_untracked: file.untracked,
                ..FileChange::new(self.head_for(path).cloned(), file.content)
            };
            (path.clone(), change)
        };
        self.dirty.iter().map(describe).collect()
    }
}

pub(super) fn is_submodule(root: &Path, path: &RelPath) -> bool {
    root.join(path).join(".git").exists()
}

fn stat_hash(metadata: &Metadata) -> ShortHash {
    ShortHash::of(format!(
        "{} {}",
        metadata.len(),
        content::nanoseconds(files::change_time(metadata))
    ))
}

/// Hashes the files of one snapshot, and keeps copies of the texts.
pub(super) struct FileReader<'a> {
    earlier: Option<&'a Snapshot>,
    /// Those of its files that had not been touched, when they were looked at ahead of git's answer.
    untouched: BTreeMap<&'a RelPath, DirtyFile>,
    copies: Option<&'a Contents>,
    bytes_left: u64,
    copies_left: (usize, usize),
}

impl<'a> FileReader<'a> {
    pub(super) fn new(earlier: Option<&'a Snapshot>, copies: Option<&'a Contents>) -> Self {
        Self {
            earlier,
            untouched: BTreeMap::new(),
            copies,
            bytes_left: READING_LIMIT,
            copies_left: KEEPING_LIMIT,
        }
    }

    pub(super) fn content(&mut self, root: &Path, path: &RelPath) -> ShortHash {
        self.read(root, path).content
    }

    /// Uses the time that git takes. What was dirty before most likely still is.
    fn look_ahead(&mut self, root: &Path) {
        let Some(earlier) = self.earlier else { return };
        for (path, file) in &earlier.dirty {
            let metadata = root.join(path).symlink_metadata();
            if metadata.is_ok_and(|metadata| file.stat_hash == Some(stat_hash(&metadata))) {
                self.untouched.insert(path, *file);
            }
        }
    }

    /// Never follows a link.
    fn read(&mut self, root: &Path, path: &RelPath) -> DirtyFile {
        if let Some(file) = self.untouched.get(path) {
            return *file;
        }
        let file = |content, stat_hash| DirtyFile { content, stat_hash, untracked: false };
        let place = root.join(path);
        let Ok(metadata) = place.symlink_metadata() else { return file(content::absent(), None) };
        if metadata.is_dir() {
            // A submodule's content is its commit. Any other folder has replaced a deleted file.
            let head = if is_submodule(root, path) { git::resolve(&place, "HEAD") } else { None };
            return file(
                head.map_or_else(content::absent, |head| ShortHash::of(head.as_str())),
                None,
            );
        }
        let (changed, stat_hash) = (files::change_time(&metadata), stat_hash(&metadata));
        let earlier = self.earlier.and_then(|snapshot| snapshot.dirty.get(path));
        // One that was read before is read again, or the two could not be compared.
        let limit = if earlier.is_some() { u64::MAX } else { self.bytes_left };
        let Some(bytes) = content::bytes(&place, &metadata, limit.min(content::SIZE_LIMIT)) else {
            return file(content::size_and_time(&metadata), Some(stat_hash));
        };
        self.bytes_left = self.bytes_left.saturating_sub(metadata.len());
        let hash = ShortHash::of(&bytes);
        let (count, size) = self.copies_left;
        if let Some(copies) = self.copies
            && count > 0
            && size >= bytes.len()
            && copies.keep(hash, &bytes)
        {
            self.copies_left = (count - 1, size - bytes.len());
        }
        let has_settled = changed.elapsed().is_ok_and(|age| age > CLOCK_GRAIN);
        file(hash, has_settled.then_some(stat_hash))
    }
}
