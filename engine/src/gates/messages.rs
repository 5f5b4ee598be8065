//! What the agent is told. Each refusal names a way out that works while its gate is closed.

use std::path::Path;

use crate::change::decision::Decision;
use crate::model::artifact::Artifact;
use crate::model::change_id::ChangeId;
use crate::model::event::{Reply, Verdict};
use crate::model::ticket::Ticket;
use crate::model::tool::Gate;
use crate::project::protection::Breach;
use crate::report::MessageContext;
use crate::util::paths::RelPath;
use crate::util::text::{self, join};

/// The most decisions that one message spells out.
const SHOWN: usize = 5;

/// `change` is given with the root of the project that holds it.
pub(crate) fn missing_stages(
    context: MessageContext<'_>,
    features: &[&RelPath],
    change: Option<(&Path, &ChangeId)>,
    missing: &[Artifact],
) -> String {
    let stages = join(missing.iter().map(|artifact| artifact.stage()), " and ");
    let files = join(
        missing.iter().map(|&artifact| format!("- {}", context.artifact(change, artifact))),
        "\n",
    );
    format!("Feature work ({}) needs {stages} first:\n{files}", text::some_of(features))
}

/// How to take up a change that another conversation left open, if this agent can write there.
pub(crate) fn other_change(context: MessageContext<'_>, change: &ChangeId) -> Option<String> {
    let plan = change.file(Artifact::Plan);
    if !context.root.join(&plan).starts_with(context.workdir) {
        return None;
    }
    let (name, plan) = (change.name(), context.path(&plan));
    Some(format!("If you are continuing the open change `{name}`, update {plan} instead."))
}

pub(crate) fn open_change(context: MessageContext<'_>, change: &ChangeId) -> String {
    format!(
        "Paqad: your open change is {}. Keep its files true as you go on; unrelated work gets a \
         new folder.",
        context.path(change.folder())
    )
}

pub(crate) fn pending(context: MessageContext<'_>, decisions: &[Decision]) -> String {
    let lines = decisions.iter().take(SHOWN).map(|decision| format!("- {}", question(decision)));
    format!(
        "Edits are paused until the user has decided:\n{}\nOnce they have answered, run \
         `{} decision resolve ID KEY \"their reason\"` (or `ID --other \"their answer\"`). \
         Until then, ask them and end your turn. Never answer for them.",
        join(lines, "\n"),
        context.program,
    )
}

pub(crate) fn tickets(context: MessageContext<'_>, tickets: &[Ticket]) -> String {
    let how = |ticket: &Ticket| match ticket {
        Ticket::GitHub { .. } => format!("- `{} intake fetch '{ticket}'`", context.program),
        Ticket::Other(_) => format!("- {ticket}, with your tracker's tool"),
    };
    format!(
        "Paqad: read the ticket first, and take the spec's criteria from it. If you cannot, ask \
         the user for its text; do not guess.\n{}",
        join(tickets.iter().map(how), "\n")
    )
}

pub(crate) fn question(decision: &Decision) -> String {
    format!(
        "{}: {} ({})",
        decision.id,
        text::one_line(&decision.title, 200),
        text::one_line(&decision.choices(), 400)
    )
}

pub(crate) fn rules<'a>(rules: impl Iterator<Item = (&'a RelPath, &'a str)>) -> String {
    let texts = join(rules.map(|(path, text)| format!("--- {path}\n{text}")), "\n\n");
    format!("The team's rules for this work. Follow them:\n\n{texts}")
}

/// The way out when something is not the agent's to change.
pub(crate) fn users_alone(what: &str) -> String {
    format!(
        "{what} Go on without it. If the task needs it, tell the user: they can do it themselves, \
         or start a line of their prompt with `paqad:configure`."
    )
}

pub(crate) fn breaches(breaches: &[(String, Breach)]) -> String {
    let names = text::some_of(breaches.iter().map(|(name, _)| name));
    if breaches.iter().all(|(_, breach)| *breach == Breach::Swept) {
        let spared = join(breaches.iter().map(|(name, _)| format!("-e '{name}'")), " ");
        return format!(
            "This would take away {names}, and so switch the team's hooks off. Name the folders \
             that you mean, or with `git clean -x` add `{spared}`."
        );
    }
    if breaches.iter().all(|(_, breach)| *breach == Breach::Unclear) {
        return format!(
            "Part of {names} is protected, and Paqad cannot see what this would do to it. Make \
             the change with your edit tool."
        );
    }
    users_alone(&format!(
        "This changes what is protected in {names}, which holds you to the team's process."
    ))
}

/// What `warn` mode says to the agent, and in short to the user.
pub(crate) fn warning(gates: &[Gate], reasons: &[String]) -> Verdict {
    let notice = format!(
        "Paqad warning: this goes ahead, but strict mode would have refused it ({}).",
        join(gates, ", ")
    );
    Verdict {
        reply: Reply::Context(format!("{notice}\n\n{}", reasons.join("\n\n"))),
        notice: Some(notice),
    }
}
