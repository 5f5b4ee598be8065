//! What an agent may not change: the things that hold it to the process.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::git;
use crate::model::edit::{FileEdit, Operation};
use crate::project::Project;
use crate::project::settings::Environment;
use crate::shell::Sweep;
use crate::util::digest::ShortHash;
use crate::util::paths::RelPath;
use crate::util::{files, layout};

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
    /// It would go with all else that git ignores.
    Swept,
}

/// Whether `path` is a setting, a rule or its script, or a decision, in any `.paqad/` of the project.
pub(crate) fn is_policy_file(path: &RelPath, scripts: &[RelPath]) -> bool {
    // Some file systems take any letter case.
    let lower = path.as_str().to_ascii_lowercase();
    let mut in_paqad = lower.split('/').skip_while(|part| *part != layout::PAQAD).skip(1);
    matches!(
        in_paqad.next(),
        Some(
            ".config" | "configs" | "project.toml" | "framework-path.txt" | "scripts" | "decisions"
        )
    ) || Path::new(&lower).starts_with(layout::RULES)
        || scripts.contains(path)
}

/// The same without decisions, which have their own safeguard, since answering one is allowed.
pub(crate) fn is_policy(path: &RelPath, scripts: &[RelPath]) -> bool {
    is_policy_file(path, scripts) && layout::below(layout::DECISIONS, path.as_str()).is_none()
}

impl Guarded {
    fn content(&self, text: &str) -> String {
        match &self.extent {
            Extent::Part(part) => part(text),
            Extent::Managed | Extent::Whole => text.to_owned(),
        }
    }

    /// Whether the file holds Paqad's hooks, or another part that is protected.
    fn has_protected_part(&self) -> bool {
        matches!(self.extent, Extent::Part(_)) && !self.content(&self.read()).trim().is_empty()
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

/// The protected files besides those that [`is_policy_file`] knows by name: Paqad's own, and `hosts`.
pub(crate) fn guarded(
    project: &Project,
    environment: &Environment,
    hosts: Vec<Guarded>,
) -> Vec<Guarded> {
    let own = [
        (project.root.join(layout::LOCAL_SETTINGS), Extent::Whole),
        (environment.home_settings(), Extent::Whole),
        (environment.paqad_home(), Extent::Managed),
        (project.repository.git_dir.join("paqad"), Extent::Managed),
        (project.shared_store().folder().to_owned(), Extent::Managed),
    ];
    own.into_iter().map(|(path, extent)| Guarded { path, extent }).chain(hosts).collect()
}

/// The hook files that these commands would take away, by name.
pub(crate) fn swept(
    sweeps: &[Sweep],
    project: &Project,
    guarded: &[Guarded],
) -> Vec<(String, Breach)> {
    let mut taken = Vec::new();
    for file in guarded {
        if sweeps.iter().any(|sweep| sweep.takes(&project.repository.top, &file.path))
            && let Some(path) = project.relative(&file.path)
            && file.path.exists()
            && file.has_protected_part()
            && !git::is_tracked(&project.root, path.as_str()).unwrap_or(false)
        {
            taken.push((path.to_string(), Breach::Swept));
        }
    }
    taken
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
        [layout::MARKER, layout::RULES]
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
