//! The few of git's settings that Paqad must follow.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Repository, Running};
use crate::Result;
use crate::util::text;

const KEYS: &str =
    r"^(core\.(excludesfile|untrackedcache)|feature\.manyfiles|status\.showuntrackedfiles)$";

#[derive(Debug)]
pub(crate) struct Config {
    /// The user's own ignore file, if they have named one.
    named_ignore_file: Option<PathBuf>,
    /// Whether git keeps a cache of untracked files, which serves only a status that names a new
    /// folder rather than the files in it.
    pub(crate) caches_folders: bool,
}

/// Git is reading them.
#[derive(Debug)]
pub(crate) struct PendingConfig(Running);

impl Config {
    /// The user's own ignore file, which is `default` unless they have named another.
    pub(crate) fn ignore_file(&self, repository: &Repository, default: &Path) -> PathBuf {
        self.named_ignore_file
            .as_ref()
            .map_or_else(|| default.to_owned(), |named| repository.top.join(named))
    }

    pub(crate) fn start(folder: &Path) -> Result<PendingConfig> {
        super::start(folder, &["config", "--path", "--null", "--get-regexp", KEYS])
            .map(PendingConfig)
    }
}

impl PendingConfig {
    /// Git fails when none is set.
    pub(crate) fn finish(self) -> Config {
        let listing = self.0.finish().unwrap_or_default();
        let values: BTreeMap<_, _> =
            listing.split('\0').filter_map(|entry| entry.split_once('\n')).collect();
        let cache = values.get("core.untrackedcache").or(values.get("feature.manyfiles"));
        Config {
            named_ignore_file: values.get("core.excludesfile").map(PathBuf::from),
            caches_folders: cache.and_then(|value| text::parse_bool(value)) == Some(true)
                && values.get("status.showuntrackedfiles") != Some(&"all"),
        }
    }
}
