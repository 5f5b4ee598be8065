//! The rest of the Codex invocation policy: the team's pinned model, the plugin's companion script,
//! and skills that call Codex. The rule about options is the engine's `codex_flags`.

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
    let mut found = Vec::new();
    let mut to_visit = vec![folder];
    for _ in 0..MAX_FOLDERS {
        let Some(folder) = to_visit.pop() else { break };
        for name in files::names(&folder).unwrap_or_default() {
            if name == "node_modules" || name == ".git" {
                continue;
            }
            let path = folder.join(name);
            if path.is_dir() {
                to_visit.push(path);
            } else {
                found.push(path);
            }
        }
    }
    found.sort();
    found
}
