//! Where Codex is installed.

use std::path::{Path, PathBuf};

use paqad_engine::project::Project;

use crate::machine::Machine;

/// The Codex program, from a part of `PATH` that the project's agent cannot write.
pub fn program(machine: &Machine, project: &Project) -> Option<PathBuf> {
    let outside = |path: &Path| path.is_absolute() && !path.starts_with(&project.repository.top);
    let folders: Vec<_> =
        std::env::split_paths(&machine.search_path).filter(|folder| outside(folder)).collect();
    // A running Codex puts links to itself on its hooks' `PATH`, even when it is not there by name.
    let running =
        folders.iter().filter_map(|folder| std::fs::read_link(folder.join("apply_patch")).ok());
    let running = running.filter(|target| {
        target.file_name().is_some_and(|name| name.to_string_lossy().starts_with("codex"))
    });
    let names: &[&str] = if cfg!(windows) { &["codex.exe", "codex.cmd"] } else { &["codex"] };
    let by_name = folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
    running
        .chain(by_name)
        .find(|path| path.is_file() && dunce::canonicalize(path).is_ok_and(|real| outside(&real)))
}
