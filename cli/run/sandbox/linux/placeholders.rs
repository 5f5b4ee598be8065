//! Empty folders in place of the guarded folders that a project lacks. Only what exists can be mounted
//! read-only, and a check could otherwise leave a `.claude/settings.json` for the next session to obey.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;

use crate::run::sandbox::policy::Policy;

/// Lists the folders that were made. Each running sandbox holds a shared lock on it, since removing a
/// folder would lift its guard in all of them.
const FILE: &str = "placeholders";

pub struct Placeholders {
    project: PathBuf,
    /// `None` where the project or its state cannot be written.
    list: Option<File>,
}

impl Placeholders {
    pub fn make(policy: &Policy) -> Self {
        let make = || -> io::Result<File> {
            std::fs::create_dir_all(&policy.state)?;
            let mut list = File::options()
                .read(true)
                .append(true)
                .create(true)
                .open(policy.state.join(FILE))?;
            list.lock_shared()?;
            for folder in &policy.guarded_folders {
                if let Ok(name) = folder.strip_prefix(&policy.project)
                    && std::fs::create_dir(folder).is_ok()
                {
                    list.write_all(format!("{}\n", name.display()).as_bytes())?;
                }
            }
            Ok(list)
        };
        let list = if policy.project == policy.home || policy.guarded_folders.is_empty() {
            None
        } else {
            make().ok()
        };
        Self { project: policy.project.clone(), list }
    }

    /// The last sandbox to end removes those that are still empty, and those that a killed one left.
    fn remove(&mut self) -> io::Result<()> {
        let Some(list) = &mut self.list else { return Ok(()) };
        list.unlock()?;
        list.try_lock()?;
        let mut names = String::new();
        list.rewind()?;
        list.read_to_string(&mut names)?;
        for name in names.lines().rev() {
            _ = std::fs::remove_dir(self.project.join(name));
        }
        list.set_len(0)?;
        list.unlock()
    }
}

impl Drop for Placeholders {
    fn drop(&mut self) {
        _ = self.remove();
    }
}
