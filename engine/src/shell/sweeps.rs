//! Commands that take away the files that git ignores, such as the hosts' hook files.

use std::path::{Path, PathBuf};

use super::effect::{GIT_OPTIONS, working_folder};
use super::{Invocation, Reading, Syntax};
use crate::util::glob;
use crate::util::paths::RelPath;

/// A `git clean -x` or a `git stash --all`.
#[derive(Debug)]
pub(crate) struct Sweep {
    /// The files and folders that it is for.
    targets: Vec<PathBuf>,
    /// The patterns of the files that it leaves.
    spared: Vec<String>,
}

impl Sweep {
    /// Whether it would take this ignored file of the work tree at `top`.
    pub(crate) fn takes(&self, top: &Path, file: &Path) -> bool {
        let Some(path) = RelPath::within(top, file) else { return false };
        self.targets.iter().any(|target| target.starts_with(top) && file.starts_with(target))
            && !self.spared.iter().any(|pattern| glob::covers(pattern, &path))
    }
}

impl Reading {
    pub(crate) fn sweeps(&self) -> Vec<Sweep> {
        self.invocations.iter().filter(|call| call.name() == "git").filter_map(sweep).collect()
    }
}

fn sweep(git: &Invocation) -> Option<Sweep> {
    let global = GIT_OPTIONS.split(git.arguments());
    let (subcommand, rest) = global.subcommand();
    if !matches!(subcommand, "clean" | "stash") {
        return None;
    }
    let (options, folder) = (Syntax::mixed("-e -m --exclude").split(rest), working_folder(git)?);
    let excludes = options.values("-e --exclude").map(super::Word::text);
    let mut paths = &options.operands[..];
    let spared = match subcommand {
        _ if options.has("-n --dry-run") => return None,
        "clean" if options.has("-x") => excludes.map(str::to_owned).collect(),
        // With `-X`, which takes only ignored files, a pattern spares by `!`.
        "clean" if options.has("-X") => {
            excludes.filter_map(|pattern| pattern.strip_prefix('!')).map(str::to_owned).collect()
        }
        "stash" if options.has("-a --all") => {
            paths = if options.subcommand().0 == "push" { &paths[1..] } else { &[] };
            Vec::new()
        }
        _ => return None,
    };
    let targets = if paths.is_empty() {
        vec![folder]
    } else {
        paths.iter().filter_map(|word| word.path_from(Some(&folder))).collect()
    };
    Some(Sweep { targets, spared })
}
