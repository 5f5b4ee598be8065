//! What an agent may not change: the things that hold it to the process.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::model::edit::{FileEdit, Operation};
use crate::project;
use crate::project::{Project, rules};
use crate::util::digest::ShortHash;
use crate::util::files;
use crate::util::paths::RelPath;

/// A protected file or folder that is not one of the project's Paqad files.
pub struct Guarded {
    /// Where it is.
    pub path: PathBuf,
    /// How much of it is protected.
    pub extent: Extent,
}

/// How much of a file is protected.
pub enum Extent {
    /// All of it, or all that is in it. Paqad itself changes it, so it is not compared after a turn.
    Managed,
    /// All of it.
    Whole,
    /// What this gives for the file's text. It gives nothing for a file that holds nothing of Paqad's.
    Part(Box<dyn Fn(&str) -> String>),
}

/// Why an edit is refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Breach {
    /// It changes what is protected.
    Changes,
    /// Part of the file is protected, and what would become of that cannot be seen.
    Unclear,
}

/// Whether `path` is a setting, a rule or its script, or a decision, in any `.paqad/` of the project.
pub(crate) fn is_policy_file(path: &RelPath, scripts: &[RelPath]) -> bool {
    // Some file systems take any letter case.
    let lower = path.as_str().to_ascii_lowercase();
    let mut in_paqad = lower.split('/').skip_while(|part| *part != ".paqad").skip(1);
    matches!(
        in_paqad.next(),
        Some(
            ".config" | "configs" | "project.toml" | "framework-path.txt" | "scripts" | "decisions"
        )
    ) || Path::new(&lower).starts_with(rules::FOLDER)
        || scripts.contains(path)
}

/// The same without decisions, which have their own safeguard, since answering one is allowed.
pub(crate) fn is_policy(path: &RelPath, scripts: &[RelPath]) -> bool {
    is_policy_file(path, scripts) && !path.as_str().contains(".paqad/decisions/")
}

impl Guarded {
    fn content(&self, text: &str) -> String {
        match &self.extent {
            Extent::Part(part) => part(text),
            Extent::Managed | Extent::Whole => text.to_owned(),
        }
    }

    fn read(&self) -> String {
        files::read_text(&self.path).ok().flatten().unwrap_or_default()
    }

    fn breach(&self, edit: &FileEdit, names: [&Path; 2]) -> Option<Breach> {
        let is_named = names.iter().any(|name| name.starts_with(&self.path));
        let goes_with_folder = edit.operation == Operation::Delete
            && names.iter().any(|name| self.path.starts_with(name))
            && self.path.exists();
        match self.extent {
            _ if !is_named && !goes_with_folder => None,
            Extent::Managed | Extent::Whole => Some(Breach::Changes),
            Extent::Part(_) => {
                let before = self.read();
                match edit.applied_to(&before) {
                    Some(after) => {
                        (self.content(&after) != self.content(&before)).then_some(Breach::Changes)
                    }
                    None => Some(Breach::Unclear),
                }
            }
        }
    }
}

/// Judges one edit, whose path leads to `real`.
pub(crate) fn breach(
    edit: &FileEdit,
    real: &Path,
    project: &Project,
    scripts: &[RelPath],
    guarded: &[Guarded],
) -> Option<Breach> {
    let names = [edit.path.as_path(), real];
    let holds_policy = |folder: &Path| {
        [project::MARKER, rules::FOLDER]
            .iter()
            .map(|inner| project.root.join(inner))
            .any(|inner| inner.starts_with(folder) && inner.exists())
    };
    if names
        .iter()
        .filter_map(|name| project.relative(name))
        .any(|path| is_policy_file(&path, scripts))
        || edit.operation == Operation::Delete && holds_policy(real)
    {
        return Some(Breach::Changes);
    }
    guarded.iter().find_map(|guarded| guarded.breach(edit, names))
}

/// The protected content of each file that git may not show changes to.
pub(crate) type Fingerprints = BTreeMap<PathBuf, ShortHash>;

pub(crate) fn fingerprints(guarded: &[Guarded]) -> Fingerprints {
    let compared = guarded.iter().filter(|guarded| {
        !matches!(guarded.extent, Extent::Managed) && guarded.path.to_str().is_some()
    });
    compared
        .map(|guarded| (guarded.path.clone(), ShortHash::of(guarded.content(&guarded.read()))))
        .collect()
}
