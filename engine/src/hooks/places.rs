//! Where the files of an edit really lie. Each meets the gates of the project that holds it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::pre_edit::{self, Source};
use super::{Hook, Setup};
use crate::Result;
use crate::model::edit::{FileEdit, Operation};
use crate::model::event::{Reply, Verdict};
use crate::project::Project;

/// One file of the edit, where it really is.
pub(super) struct Located<'a> {
    pub(super) edit: &'a FileEdit,
    pub(super) real: PathBuf,
    /// The root of the project that it lies in.
    pub(super) root: Option<PathBuf>,
}

pub(super) fn locate<'a>(project: &Project, edits: &'a [FileEdit]) -> Vec<Located<'a>> {
    let follow = |path: &Path| project.follow(path);
    let locate = |edit: &'a FileEdit| {
        // Deleting a link removes the link, not its target.
        let path = &edit.path;
        let link =
            path.parent().zip(path.file_name()).filter(|_| edit.operation == Operation::Delete);
        let real = link.map_or_else(|| follow(path), |(folder, name)| follow(folder).join(name));
        let own = real.starts_with(&project.root).then_some(project.root.as_path());
        let root = real.parent().and_then(Project::root_above).or(own).map(Path::to_owned);
        Located { edit, real, root }
    };
    edits.iter().map(locate).collect()
}

/// The verdict of the other projects that hold any of the files. The caller must hold no lock.
pub(super) fn elsewhere(hook: &Hook<'_>, files: &[Located<'_>], source: Source) -> Result<Verdict> {
    let roots = files.iter().filter_map(|file| file.root.as_ref());
    let mut verdict = Verdict::default();
    for root in roots.filter(|root| **root != hook.project.root).collect::<BTreeSet<_>>() {
        let project = Project::at(root)?;
        let other = Hook::new(&project, hook.caller, Setup { workdir: root, ..hook.setup });
        if !other.is_enabled() {
            continue;
        }
        let mut theirs = pre_edit::in_project(&other, files, source)?;
        if let Reply::Context(text) | Reply::Refuse(text) = &mut theirs.reply {
            text.insert_str(
                0,
                &format!("The paths below are in another project, {}.\n", root.display()),
            );
        }
        verdict = verdict.and(theirs);
        if verdict.refuses() {
            break;
        }
    }
    Ok(verdict)
}
