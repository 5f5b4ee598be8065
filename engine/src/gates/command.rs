//! The gate for what a command line runs: Paqad's own commands, and calls of Codex.

use std::collections::BTreeSet;

use super::codex_flags::{self, Override};
use super::messages;
use crate::change::decision::Decision;
use crate::model::tool::Gate;
use crate::project::settings::Mode;
use crate::report::MessageContext;
use crate::shell::{Invocation, Syntax};
use crate::util::text;

/// A call of Paqad, or about it, that is not simply the agent's to make.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum PaqadCommand {
    /// It changes settings or the installation.
    Reconfigures(String),
    /// It would let the agent speak as the host or the user.
    Hook,
    /// It changes what checks may do outside the sandbox.
    Grants,
    Raises,
    /// The decision's id, if it is known.
    Resolves(Option<String>),
}

impl PaqadCommand {
    pub(crate) fn recognise(call: &Invocation) -> Option<Self> {
        if !matches!(call.name(), "paqad" | "paqad-ai" | "codex" | "chmod" | "chown") {
            return None;
        }
        let options = Syntax::mixed("-C --other").split(call.arguments());
        let words: Vec<_> = options.operands.iter().map(|word| word.known()).collect();
        let is_program = |word: &&str| word.contains(".paqad-ai/");
        let reconfigures = |name: &str| Some(Self::Reconfigures(name.to_owned()));
        match (call.name(), &words[..]) {
            ("codex", [Some("features"), Some("disable"), Some("hooks" | "codex_hooks")]) => {
                return reconfigures("codex features disable hooks");
            }
            ("chmod" | "chown", _) if words.iter().flatten().any(is_program) => {
                return reconfigures(call.name());
            }
            ("paqad" | "paqad-ai", _) => {}
            _ => return None,
        }
        match words[..] {
            [Some("hook"), ..] => Some(Self::Hook),
            _ if options.has("-h --help") => None,
            [Some("offboard"), ..] if options.has("--dry-run") => None,
            [Some("self"), Some("update"), ..] if options.has("--check") => None,
            [Some(command @ ("disable" | "offboard" | "self")), ..] => {
                reconfigures(&format!("paqad {command}"))
            }
            [Some("config"), Some("set"), ..] => reconfigures("paqad config set"),
            [Some("sandbox"), Some("allow" | "revoke"), ..] => Some(Self::Grants),
            [Some("decision"), Some("create"), ..] => Some(Self::Raises),
            [Some("decision"), Some("resolve"), id, ..] => {
                Some(Self::Resolves(id.map(|id| text::one_line(id, 80).to_uppercase())))
            }
            _ => None,
        }
    }
}

/// What is known about a command line.
#[derive(Debug)]
pub(crate) struct Facts<'a> {
    pub(crate) commands: &'a [PaqadCommand],
    pub(crate) overrides: &'a [Override],
    pub(crate) codex_mode: Mode,
    /// Whether the user has said `paqad:configure`.
    pub(crate) may_configure: bool,
    pub(crate) pending: &'a [Decision],
    /// The decisions that the user has spoken since.
    pub(crate) answerable: &'a BTreeSet<String>,
}

/// The gate that refuses the line, if one does, and why.
pub(crate) fn judge(facts: &Facts<'_>, context: MessageContext<'_>) -> Option<(Gate, String)> {
    if let Some(reason) = facts.commands.iter().find_map(|command| refusal(command, facts, context))
    {
        return Some((Gate::Protection, reason));
    }
    let reason = codex_flags::refusal(facts.overrides)?;
    (facts.codex_mode == Mode::Strict).then_some((Gate::CodexPolicy, reason))
}

fn refusal(
    command: &PaqadCommand,
    facts: &Facts<'_>,
    context: MessageContext<'_>,
) -> Option<String> {
    match command {
        PaqadCommand::Hook => {
            Some("Only the host calls `paqad hook`. Go on without it.".to_owned())
        }
        PaqadCommand::Grants => Some(
            "Only the user sets the sandbox's grants, in a terminal of their own. Go on without it, \
             and tell them which grant the checks need, and why."
                .to_owned(),
        ),
        PaqadCommand::Reconfigures(name) if !facts.may_configure => {
            Some(messages::users_alone(&format!("`{name}` is the user's to run.")))
        }
        PaqadCommand::Reconfigures(_) | PaqadCommand::Raises => None,
        PaqadCommand::Resolves(id) => {
            let mut unanswered = facts.pending.to_vec();
            unanswered.retain(|decision| {
                id.as_ref().is_none_or(|id| decision.id.eq_ignore_ascii_case(id))
                    && !facts.answerable.contains(&decision.id)
            });
            let is_its_own = id.is_none() && facts.commands.contains(&PaqadCommand::Raises);
            if !is_its_own && unanswered.is_empty() {
                return None;
            }
            Some(format!(
                "Only the user can answer a decision, and they have not spoken since it was raised.\n{}",
                messages::pending(context, &unanswered)
            ))
        }
    }
}
