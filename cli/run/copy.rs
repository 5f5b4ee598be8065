//! Points a check at a scratch copy of the work tree, in place of the user's own.

use std::path::{Path, PathBuf};

use paqad_engine::util::paths;
use paqad_engine::verify::Isolation;

use super::environment::Environment;

/// The tops of the two work trees.
#[derive(Debug, Clone, Copy)]
pub struct Relocation<'a> {
    pub original: &'a Path,
    pub copy: &'a Path,
}

impl Relocation<'_> {
    /// `None` for a path outside the original.
    pub fn path(self, path: &Path) -> Option<PathBuf> {
        Some(self.copy.join(path.strip_prefix(self.original).ok()?).components().collect())
    }

    pub fn text(self, text: &str) -> String {
        paths::replace(text, &self.original.to_string_lossy(), &self.copy.to_string_lossy())
    }

    /// `folder` is the check's, in the copy.
    pub fn environment(self, environment: &mut Environment, folder: &Path, isolation: Isolation) {
        for (name, value) in environment.all() {
            if let Some(moved) =
                value.to_str().map(|value| self.text(value)).filter(|moved| value != **moved)
            {
                environment.set(name, moved);
            }
        }
        environment.virtualenv =
            environment.virtualenv.take().and_then(|programs| self.path(&programs));
        environment.set("PAQAD_ORIGINAL", self.original);
        environment.set("PAQAD_COPY", self.copy);
        // Bytecode is reused where a file's size and time match, and uv would install the copy in place
        // of the user's project.
        environment.set("PYTHONDONTWRITEBYTECODE", "1");
        environment.set("UV_NO_SYNC", "1");
        // These would outlive the run, or install the packages anew.
        environment.set("NX_DAEMON", "false");
        environment.set("pnpm_config_verify_deps_before_run", "false");
        // A build folder that is shared would leave the user with the old code's binaries.
        if isolation == Isolation::None {
            let inside = || folder.ancestors().take_while(|above| above.starts_with(self.copy));
            let target = inside()
                .map(|above| above.join("target"))
                .find(|target| target.exists())
                .unwrap_or_else(|| folder.join("target"));
            environment.set("CARGO_TARGET_DIR", &target);
            environment.set("CARGO_BUILD_BUILD_DIR", &target);
        }
    }
}
