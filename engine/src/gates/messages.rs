//! What the agent is told. Each refusal names a way out that works while its gate is closed.

use std::path::Path;

use crate::change::ChangeId;
use crate::change::artifact::Artifact;
use crate::change::decision::Decision;
use crate::gates::edit::Gate;
use crate::model::event::{Reply, Verdict};
use crate::model::ticket::Ticket;
use crate::project::Project;
use crate::project::protection::Breach;
use crate::project::rules::Finding;
use crate::util::paths::RelPath;
use crate::util::text;
use crate::util::text::join;

/// The most decisions or findings that one message spells out.
const SHOWN: usize = 5;

/// What the messages must know to name paths and commands that work for this agent.
#[derive(Debug)]
pub(crate) struct MessageContext<'a> {
    pub(crate) project: &'a Project,
    /// Where the agent started, and can write.
    pub(crate) workdir: &'a Path,
    /// Paqad's absolute path, quoted for the agent's shell.
    pub(crate) program: &'a str,
}

impl MessageContext<'_> {
    /// From a subfolder a relative path could mean two places, so there it is given in full.
    fn path(&self, path: &RelPath) -> String {
        if self.workdir == self.project.root {
            path.to_string()
        } else {
            self.project.root.join(path).display().to_string()
        }
    }

    /// The folder for new changes.
    pub(crate) fn changes(&self) -> String {
        self.path(&self.project.relative(self.workdir).unwrap_or_default().join(".paqad/changes"))
    }

    /// What to write, and where.
    pub(crate) fn artifact(&self, change: Option<&ChangeId>, artifact: Artifact) -> String {
        let file = change.map_or_else(
            || format!("{}/<name>/{}", self.changes(), artifact.file_name()),
            |id| self.path(&id.file(artifact)),
        );
        format!("{file} needs {}", artifact.requirement())
    }

    pub(crate) fn missing_stages(
        &self,
        features: &[&RelPath],
        change: Option<&ChangeId>,
        missing: &[Artifact],
    ) -> String {
        let stages = join(missing.iter().map(|artifact| artifact.stage()), " and ");
        let files = join(
            missing.iter().map(|&artifact| format!("- {}", self.artifact(change, artifact))),
            "\n",
        );
        format!("Feature work ({}) needs {stages} first:\n{files}", text::some_of(features))
    }

    /// How to take up a change that another conversation left open, if this agent can write there.
    pub(crate) fn other_change(&self, change: &ChangeId) -> Option<String> {
        let plan = change.file(Artifact::Plan);
        let hint = || {
            format!(
                "If you are continuing the open change `{}`, update {} instead.",
                change.name(),
                self.path(&plan)
            )
        };
        self.project.root.join(&plan).starts_with(self.workdir).then(hint)
    }

    pub(crate) fn open_change(&self, change: &ChangeId) -> String {
        format!(
            "Paqad: your open change is {}. Keep its files true as you go on; unrelated work gets \
             a new folder.",
            self.path(change.folder())
        )
    }

    pub(crate) fn pending(&self, decisions: &[Decision]) -> String {
        let lines =
            decisions.iter().take(SHOWN).map(|decision| format!("- {}", question(decision)));
        format!(
            "Edits are paused until the user has decided:\n{}\nOnce they have answered, run \
             `{} decision resolve ID KEY \"their reason\"` (or `ID --other \"their answer\"`). \
             Until then, ask them and end your turn. Never answer for them.",
            join(lines, "\n"),
            self.program,
        )
    }

    pub(crate) fn tickets(&self, tickets: &[Ticket]) -> String {
        let how = |ticket: &Ticket| match ticket {
            Ticket::GitHub { .. } => format!("- `{} intake fetch '{ticket}'`", self.program),
            Ticket::Other(_) => format!("- {ticket}, with your tracker's tool"),
        };
        format!(
            "Paqad: read the ticket first, and take the spec's criteria from it. If you cannot, \
             ask the user for its text; do not guess.\n{}",
            join(tickets.iter().map(how), "\n")
        )
    }
}

pub(crate) fn question(decision: &Decision) -> String {
    format!(
        "{}: {} ({})",
        decision.id,
        text::one_line(&decision.title, 200),
        text::one_line(&decision.choices(), 400)
    )
}

pub(crate) fn findings(findings: &[Finding]) -> String {
    let more = findings.len().checked_sub(SHOWN + 1).map(|rest| format!("- and {} more", rest + 1));
    join(findings.iter().take(SHOWN).map(|finding| format!("- {finding}")).chain(more), "\n")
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
