//! A worktree that the host has moved the agent into. It is a project of its own, whose gates judge
//! edits to its files anyway. This tells it of the rest of the conversation, so that it verifies too.

use std::path::{Path, PathBuf};

use super::{Hook, Setup};
use crate::hooks::conversation::{DeliveredContext, Record};
use crate::model::event::{Call, EventKind, History, Verdict};
use crate::project::Project;
use crate::{Result, project, shell};

/// What the worktrees are to hear of one event.
pub(super) struct Echo {
    roots: Vec<PathBuf>,
    kind: EventKind,
}

/// Runs `step` for the agent in the worktree at `root`, unless that has been removed.
fn within(
    hook: &Hook<'_>,
    root: &Path,
    step: impl FnOnce(&Hook<'_>) -> Result<Verdict>,
) -> Result<Verdict> {
    if !root.join(project::MARKER).exists() {
        return Ok(Verdict::default());
    }
    let project = Project::at(root)?;
    step(&Hook::new(&project, hook.caller, Setup { workdir: root, worktree: None, ..hook.setup }))
}

/// Notes where the agent is. It must come before the event is answered, with no lock held.
pub(super) fn follow(hook: &Hook<'_>, kind: &EventKind) -> Result<Option<Echo>> {
    let present = hook.setup.worktree.map(|worktree| worktree.root.clone());
    if hook.caller.subagent.is_some() {
        return Ok(None);
    }
    let known = Record::read(&hook.store, hook.caller.conversation()).unwrap_or_default().worktrees;
    // One that the agent has left is still verified at the end of that turn.
    let mut roots = if matches!(kind, EventKind::Prompt(_)) { Vec::new() } else { known.clone() };
    roots.extend(present.clone().filter(|root| !roots.contains(root)));
    if roots != known {
        let mut conversation = hook.conversation()?;
        conversation.worktrees.clone_from(&roots);
        conversation.save()?;
    }
    let is_forgotten = matches!(kind, EventKind::Start(History::Empty));
    for root in roots.iter().filter(|root| is_forgotten || !known.contains(root)) {
        // The framework comes from the project where the agent started.
        within(hook, root, |there| {
            let mut conversation = there.conversation()?;
            *conversation.delivered() =
                DeliveredContext { framework: true, ..DeliveredContext::default() };
            conversation.save().map(|()| Verdict::default())
        })?;
    }

    let only_reads = |line: &str, folder| {
        let reading = shell::read(line, folder, &hook.setup.environment.home);
        reading
            .is_ok_and(|reading| hook.setup.worktree.is_some_and(|there| reading.only_reads(there)))
    };
    let (roots, kind) = match kind {
        EventKind::Prompt(text) => (roots, EventKind::Prompt(text.clone())),
        EventKind::Stop(end) => (roots, EventKind::Stop(end.clone())),
        EventKind::UserAnswered => (roots, EventKind::UserAnswered),
        EventKind::BeforeTool(Call::Shell { command, folder, .. })
            if only_reads(command, folder) =>
        {
            return Ok(None);
        }
        EventKind::BeforeTool(Call::Shell { .. } | Call::Opaque) => {
            (present.into_iter().collect(), EventKind::BeforeTool(Call::Opaque))
        }
        _ => return Ok(None),
    };
    Ok(Some(Echo { roots, kind }))
}

impl Echo {
    /// Adds the worktrees' verdicts to the project's own. They hear nothing of what was refused.
    pub(super) fn tell(self, hook: &Hook<'_>, own: Verdict) -> Result<Verdict> {
        if own.refuses() && !matches!(self.kind, EventKind::Stop(_)) {
            return Ok(own);
        }
        self.roots.iter().try_fold(own, |verdict, root| {
            Ok(verdict.and(within(hook, root, |there| super::answer_in(there, self.kind.clone()))?))
        })
    }
}
