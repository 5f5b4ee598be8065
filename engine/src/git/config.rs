//! The few of git's settings that Paqad must follow.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Running;
use crate::Result;
use crate::project::settings::switch;

const KEYS: &str =
    r"^(core\.(excludesfile|untrackedcache)|feature\.manyfiles|status\.showuntrackedfiles)$";

#[derive(Debug)]
pub(crate) struct Config {
    /// The user's own ignore file, if they have named one.
    pub(crate) ignore_file: Option<PathBuf>,
    /// Whether git keeps a cache of untracked files, which serves only a status that names a new
    /// folder rather than the files in it.
    pub(crate) caches_folders: bool,
}

/// Git is reading them.
#[derive(Debug)]
pub(crate) struct Asked(Running);

impl Config {
    pub(crate) fn ask(folder: &Path) -> Result<Asked> {
        super::start(folder, &["config", "--path", "--null", "--get-regexp", KEYS]).map(Asked)
    }
}

impl Asked {
    /// Git fails when none is set.
    pub(crate) fn finish(self) -> Config {
        let listing = self.0.finish().unwrap_or_default();
        let values: BTreeMap<_, _> =
            listing.split('\0').filter_map(|entry| entry.split_once('\n')).collect();
        let cache = values.get("core.untrackedcache").or(values.get("feature.manyfiles"));
        Config {
            ignore_file: values.get("core.excludesfile").map(PathBuf::from),
            caches_folders: cache.and_then(|value| switch(value)) == Some(true)
                && values.get("status.showuntrackedfiles") != Some(&"all"),
        }
    }
}
