//! Where Codex is installed.

use std::path::{Path, PathBuf};

use paqad_engine::project::Project;

use crate::machine::Machine;

/// The Codex program, from a part of `PATH` that the project's agent cannot write.
pub fn program(machine: &Machine, project: &Project) -> Option<PathBuf> {
    let is_outside = |path: &Path| path.is_absolute() && !path.starts_with(&project.repository.top);
    let is_usable = |path: &Path| {
        path.is_file() && dunce::canonicalize(path).is_ok_and(|real| is_outside(&real))
    };
    let folders: Vec<_> =
        std::env::split_paths(&machine.search_path).filter(|folder| is_outside(folder)).collect();

    // A running Codex puts symlinks to itself on its hooks' `PATH`, even when it is not there by name.
    for folder in &folders {
        let Ok(target) = std::fs::read_link(folder.join("apply_patch")) else { continue };
        let name = target.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with("codex") && is_usable(&target) {
            return Some(target);
        }
    }
    let names: &[&str] = if cfg!(windows) { &["codex.exe", "codex.cmd"] } else { &["codex"] };
    for folder in &folders {
        for name in names {
            let path = folder.join(name);
            if is_usable(&path) {
                return Some(path);
            }
        }
    }
    None
}
