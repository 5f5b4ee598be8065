//! What the npm Paqad keeps in the home, in places that this one needs too.

use std::path::{Path, PathBuf};

use paqad_engine::util::files;

use crate::machine::Machine;
use crate::templates::stamp;

/// Where a file of the npm Paqad's is kept while this one has its place.
pub(crate) fn aside(path: &Path) -> PathBuf {
    path.with_added_extension("npm")
}

/// Puts back what the npm Paqad had at `path`, if the place is free.
pub(crate) fn restore(path: &Path) -> std::io::Result<()> {
    if !path.exists() {
        files::optional(fs_err::rename(aside(path), path))?;
    }
    Ok(())
}

/// The npm Paqad's helpers have the same names as ours, and no stamp.
pub(crate) fn is_npm_helper(machine: &Machine, path: &Path) -> bool {
    let framework = machine.framework_folder();
    (framework.is_symlink() || aside(&framework).is_symlink())
        && !path.starts_with(machine.paqad_home())
        && !aside(path).exists()
        && files::read_text(path).ok().flatten().is_some_and(|text| !text.contains(stamp::LABEL))
}
