//! Protected files that changed during a turn in which the agent ran commands.

use std::path::PathBuf;

use super::Hook;
use crate::git;
use crate::hooks::conversation::{Opening, Turn};
use crate::project::policy::Policy;
use crate::project::protection;
use crate::state::user_writes;
use crate::util::paths::RelPath;
use crate::work::{Baseline, Difference};

/// Their names. Git shows the committed ones; the others are compared with how the prompt found them.
pub(super) fn changed(
    hook: &Hook<'_>,
    turn: &Turn,
    policy: &Policy,
    baseline: &Baseline,
    difference: &Difference,
) -> Vec<String> {
    if !turn.ran_unseen || turn.directives.configure || turn.opening != Opening::Prompt {
        return Vec::new();
    }
    let root = &hook.project.root;
    let is_protected = |path: &&RelPath| protection::is_policy(path, &policy.scripts);
    let mut changed: Vec<PathBuf> =
        difference.work.keys().filter(is_protected).map(|path| root.join(path)).collect();

    let is_anothers = |path: &RelPath| {
        let brought_by_git = || git::is_tracked(root, path.as_str()).unwrap_or(false);
        difference.by_others.contains(path)
            || !difference.work.contains_key(path) && brought_by_git()
    };
    let now = protection::fingerprints(&hook.guarded());
    let differing = now.into_iter().filter(|(path, content)| {
        baseline.guarded.get(path).is_some_and(|before| before != content)
    });
    changed.extend(
        differing
            .map(|(path, _)| path)
            .filter(|path| !hook.project.relative(path).is_some_and(|path| is_anothers(&path))),
    );
    changed.sort();
    changed.dedup();
    changed.retain(|path| !user_writes::is_users(&hook.setup.environment.home_store(), path));
    changed.iter().map(|path| hook.name(path)).collect()
}
