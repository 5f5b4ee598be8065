//! Protected files that changed while the agent's commands ran.

use std::path::{Path, PathBuf};

use super::conversation::Conversation;
use super::settling::Settled;
use super::turn::Opening;
use crate::git;
use crate::project::policy::Policy;
use crate::project::protection;
use crate::state::user_writes;
use crate::util::{files, paths};
use crate::work::Suspect;

/// Their names. Git shows the committed ones; the others are compared with how the prompt found them.
pub(super) fn changed(
    place: &Settled<'_>,
    conversation: &Conversation,
    policy: &Policy,
) -> Vec<String> {
    let Settled { hook, tracker, timeline, .. } = place;
    let Some(turn) = &conversation.turn else { return Vec::new() };
    // Only a prompt could have said `paqad:configure`.
    if turn.directives.configure || turn.opening != Opening::Prompt {
        return Vec::new();
    }
    let root = &hook.project.root;
    let in_work =
        tracker.unverified.keys().filter(|path| protection::is_policy(path, &policy.scripts));
    let mut changed: Vec<PathBuf> = in_work.map(|path| root.join(path)).collect();

    if turn.has_run_commands()
        && let Some(began) = turn.began
    {
        let is_the_agents = |file: &Path| {
            // What git tracks has been given to its author already.
            if let Some(path) = hook.project.relative(file)
                && git::is_tracked(root, path.as_str()).unwrap_or(false)
            {
                return tracker.unverified.contains_key(&path);
            }
            let folder = file.ancestors().find(|above| above.exists()).unwrap_or(file);
            let time = files::changed(&paths::real(folder)).unwrap_or(began);
            let suspect = if folder == file {
                timeline.suspect(file, time, began)
            } else {
                timeline.suspect_until(file, folder, time, began)
            };
            matches!(suspect, Suspect::Edit | Suspect::Command(_) | Suspect::Unclear)
        };
        for (file, content) in protection::fingerprints(&hook.guarded()) {
            if tracker.guarded.get(&file).is_some_and(|before| *before != content)
                && is_the_agents(&file)
            {
                changed.push(file);
            }
        }
    }
    changed.sort();
    changed.dedup();
    changed.retain(|path| !user_writes::is_users(&hook.setup.environment.home_store(), path));
    changed.iter().map(|path| hook.name(path)).collect()
}
