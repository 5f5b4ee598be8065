//! What stands around the Codex invocation policy.

mod companion;
mod pin;
mod skills;

use std::path::PathBuf;

pub use companion::companion;
use paqad_engine::util::files;
pub use pin::{Audit, audit};
pub(crate) use skills::skill_problems;

/// The most folders that are searched for a script or for skills.
const MAX_FOLDERS: usize = 5000;

/// The files below a folder, but not those of installed packages.
fn files_below(folder: PathBuf) -> Vec<PathBuf> {
    let (mut found, mut to_visit) = (Vec::new(), vec![folder]);
    for _ in 0..MAX_FOLDERS {
        let Some(folder) = to_visit.pop() else { break };
        for name in files::names(&folder)
            .unwrap_or_default()
            .iter()
            .filter(|name| !matches!(name.as_str(), "node_modules" | ".git"))
        {
            if folder.join(name).is_dir() { &mut to_visit } else { &mut found }
                .push(folder.join(name));
        }
    }
    found.sort();
    found
}
