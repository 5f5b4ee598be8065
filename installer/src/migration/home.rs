//! What the npm Paqad keeps in the home, in places that this one needs too.

use std::path::{Path, PathBuf};

use paqad_engine::util::files;

use crate::machine::Machine;
use crate::templates::stamp;

/// Where a file of the npm Paqad's is kept while this one has its place.
pub(crate) fn backup_path(path: &Path) -> PathBuf {
    path.with_added_extension("npm")
}

/// Puts back what the npm Paqad had at `path`, if the place is free.
pub(crate) fn restore(path: &Path) -> std::io::Result<()> {
    if !path.exists() {
        files::optional(fs_err::rename(backup_path(path), path))?;
    }
    Ok(())
}

/// The npm Paqad's helpers have the same names as ours, and no stamp.
pub(crate) fn is_npm_helper(machine: &Machine, path: &Path) -> bool {
    let framework = machine.framework_folder();
    // The npm Paqad made that folder a symlink into its package.
    let was_installed = framework.is_symlink() || backup_path(&framework).is_symlink();
    if !was_installed || path.starts_with(machine.paqad_home()) || backup_path(path).exists() {
        return false;
    }
    matches!(files::read_text(path), Ok(Some(text)) if !text.contains(stamp::LABEL))
}
