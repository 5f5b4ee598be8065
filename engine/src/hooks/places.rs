//! Where the files and folders of a call really lie. Each meets the gates of the project that holds it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::context::Hook;
use super::conversation::Conversation;
use crate::model::edit::{FileEdit, Operation};
use crate::project::Project;
use crate::util::paths::{self, RelPath};

/// One file of a call, where it really is.
pub(super) struct Located<'a> {
    pub(super) edit: &'a FileEdit,
    pub(super) real: PathBuf,
    /// The root of the project that it lies in.
    pub(super) root: Option<PathBuf>,
}

/// One that lies in the project at hand.
pub(super) struct Target<'a> {
    pub(super) path: RelPath,
    pub(super) edit: &'a FileEdit,
}

pub(super) fn locate<'a>(project: &Project, edits: &'a [FileEdit]) -> Vec<Located<'a>> {
    let follow = |path: &Path| paths::real_near(&project.root, path);
    let locate = |edit: &'a FileEdit| {
        let real = match (edit.operation, edit.path.parent(), edit.path.file_name()) {
            // Deleting a link removes the link, not its target.
            (Operation::Delete, Some(folder), Some(name)) => follow(folder).join(name),
            _ => follow(&edit.path),
        };
        let mut root = real.parent().and_then(Project::root_above);
        // An agent may have deleted the file that marks the project.
        if root.is_none() && real.starts_with(&project.root) {
            root = Some(&project.root);
        }
        Located { edit, root: root.map(Path::to_owned), real }
    };
    edits.iter().map(locate).collect()
}

pub(super) fn targets<'a>(project: &Project, files: &[Located<'a>]) -> Vec<Target<'a>> {
    let own = files.iter().filter(|file| file.root.as_ref() == Some(&project.root));
    own.filter_map(|file| Some(Target { path: project.relative(&file.real)?, edit: file.edit }))
        .collect()
}

/// The roots of the projects that hold these folders. A folder in none counts as the home's.
pub(super) fn roots(home: &Hook<'_>, folders: &[PathBuf]) -> BTreeSet<PathBuf> {
    let root = |folder: &PathBuf| {
        if folder == home.setup.workdir {
            return home.project.root.clone();
        }
        let real = paths::real_near(&home.project.root, folder);
        Project::root_above(&real).unwrap_or(&home.project.root).to_owned()
    };
    folders.iter().map(root).collect()
}

/// The projects besides the home that hold any of these files or folders.
pub(super) fn others<'a>(
    home: &'a Hook<'a>,
    files: &[Located<'_>],
    folders: &[PathBuf],
) -> Vec<Hook<'a>> {
    let mut roots = roots(home, folders);
    roots.extend(files.iter().filter_map(|file| file.root.clone()));
    roots.remove(&home.project.root);
    roots.iter().filter_map(|root| home.visit(root)).collect()
}

/// The other places that the conversation works in, as far as they are still there.
pub(super) fn visited<'a>(home: &'a Hook<'a>, conversation: &Conversation) -> Vec<Hook<'a>> {
    conversation.visits.iter().filter_map(|visit| home.visit(&visit.root)).collect()
}
