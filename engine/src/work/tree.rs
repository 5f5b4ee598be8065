//! The work tree at one moment: `HEAD`, and the content of each file that differs from it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::shape;
use crate::digest::Tag;
use crate::git::{self, Commit};
use crate::paths::RelPath;
use crate::project::Project;
use crate::{Result, files};

/// A larger file is known by its size and time, not by its bytes.
const HASH_LIMIT: u64 = 8 << 20;
/// A file written this recently could be written again without its time changing.
const CLOCK_GRAIN: Duration = Duration::from_secs(2);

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
    content: Tag,
    /// Its size, time and mode, if they can vouch for the content at a later look.
    look: Option<Tag>,
    shape: Option<Tag>,
}

/// A `git status` under way.
#[derive(Debug)]
pub(crate) struct Survey<'a> {
    project: &'a Project,
    status: git::Running,
}

impl Survey<'_> {
    /// `earlier` saves reading files that have not been touched since.
    pub(crate) fn finish(self, earlier: Option<&Tree>) -> Result<Tree> {
        let (mut tree, status) = (Tree::default(), self.status.finish()?);
        tree.head = status
            .split('\0')
            .find_map(|record| Commit::parse(record.strip_prefix("# branch.oid ")?));
        tree.add(self.project, &RelPath::default(), &status, earlier)?;
        Ok(tree)
    }
}

const STATUS: [&str; 8] = [
    "status",
    "--porcelain=v2",
    "-z",
    "--branch",
    "--no-ahead-behind",
    "--no-renames",
    "--untracked-files=all",
    ".",
];

impl Tree {
    pub(crate) fn survey(project: &Project) -> Result<Survey<'_>> {
        // A path would keep git from using its cache of untracked files.
        let arguments = &STATUS[..STATUS.len() - usize::from(project.prefix().is_root())];
        Ok(Survey { project, status: git::start(&project.root, arguments)? })
    }

    /// Takes in the status of the project, or of the submodule at `within`.
    fn add(
        &mut self,
        project: &Project,
        within: &RelPath,
        status: &str,
        earlier: Option<&Self>,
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
                    self.add(project, &path, &git::run(&place, &STATUS)?, earlier)?;
                }
                continue;
            }
            self.unmerged.extend(record.starts_with('u').then(|| path.clone()));
            let file = examine(&place, earlier.and_then(|tree| tree.dirty.get(&path)));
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
    pub(crate) fn content(&self, path: &RelPath) -> Option<Tag> {
        self.dirty.get(path).map(|file| file.content)
    }

    pub(super) fn shape(&self, path: &RelPath) -> Option<Tag> {
        self.dirty.get(path)?.shape
    }

    /// Any file's content, given that this tree is the present one.
    pub(crate) fn content_now(&self, project: &Project, path: &RelPath) -> Tag {
        self.content(path).unwrap_or_else(|| examine(&project.root.join(path), None).content)
    }

    /// Names all the content that a check could depend on. Artifacts and decisions are not such.
    pub(crate) fn tag(&self) -> Result<Tag> {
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
        Ok(Tag::of(serde_json::to_vec(&(&self.head, files))?))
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

/// Never follows a link, and takes a file that cannot be read for what its size and time say.
fn examine(path: &Path, earlier: Option<&File>) -> File {
    let Ok(metadata) = std::fs::symlink_metadata(path) else {
        return File { content: Tag::of("\0absent"), look: None, shape: None };
    };
    let written = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
    let look = Tag::of(format!("{} {written:?} {:?}", metadata.len(), metadata.permissions()));
    if let Some(earlier) = earlier.filter(|earlier| earlier.look == Some(look)) {
        return *earlier;
    }
    let bytes = if metadata.is_symlink() {
        std::fs::read_link(path).ok().map(|target| target.into_os_string().into_encoded_bytes())
    } else {
        files::read(path, HASH_LIMIT).ok().flatten()
    };
    File {
        shape: bytes
            .as_deref()
            .filter(|bytes| bytes.len() <= shape::LIMIT)
            .map(|bytes| shape::of(&path.file_name().unwrap_or_default().to_string_lossy(), bytes)),
        content: bytes.map_or(look, Tag::of),
        look: written.elapsed().is_ok_and(|age| age > CLOCK_GRAIN).then_some(look),
    }
}
