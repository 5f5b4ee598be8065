//! Backups of files from before Paqad wrote to them, for a byte-exact `offboard`. One is kept only
//! where removing Paqad's part would not restore the file.

use std::collections::BTreeMap;
use std::path::Path;

use paqad_engine::project::Project;
use paqad_engine::state::Store;
use paqad_engine::util::digest::ShortHash;
use serde::{Deserialize, Serialize};

use crate::sys::lock::Lock;

const FILE: &str = "files.json";

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Original {
    /// `None` if there was no file.
    before: Option<String>,
    /// What Paqad last left there. Once the file is anything else, `before` is out of date.
    after: ShortHash,
}

/// By path from the project's root.
#[derive(Debug)]
pub(super) struct Originals {
    project: Project,
    files: BTreeMap<String, Original>,
}

impl Originals {
    fn store(project: &Project) -> Store {
        Store::at(project.store().folder().join("originals"))
    }

    /// An unreadable record counts as empty, since Paqad's part can be removed without it.
    pub(super) fn load(project: &Project) -> Self {
        Self {
            files: Self::store(project).read(FILE).ok().flatten().unwrap_or_default(),
            project: project.clone(),
        }
    }

    fn key(&self, path: &Path) -> String {
        path.strip_prefix(&self.project.root).unwrap_or(path).to_string_lossy().into_owned()
    }

    /// The file as it would be without Paqad, given what taking Paqad's part out of `current` leaves.
    pub(super) fn before(
        &self,
        path: &Path,
        current: &str,
        without: Option<String>,
    ) -> Option<String> {
        match self.files.get(&self.key(path)) {
            Some(original) if original.after == ShortHash::of(current) => original.before.clone(),
            _ => without,
        }
    }

    pub(super) fn record(&mut self, path: &Path, before: Option<String>, after: &str) {
        self.files.insert(self.key(path), Original { before, after: ShortHash::of(after) });
    }

    /// Saves them, and gives a lock that keeps any other run out of the project's files.
    pub(super) fn save(&self) -> anyhow::Result<Lock> {
        let store = Self::store(&self.project);
        fs_err::create_dir_all(store.folder())?;
        // A host's settings can hold secrets.
        #[cfg(unix)]
        fs_err::set_permissions(
            store.folder(),
            std::os::unix::fs::PermissionsExt::from_mode(0o700),
        )?;
        let lock = Lock::wait(&store.folder().join("lock"))?;
        store
            .update(FILE, |files: &mut BTreeMap<String, Original>| files.clone_from(&self.files))?;
        Ok(lock)
    }

    pub(super) fn root(&self) -> &Path {
        &self.project.root
    }
}
