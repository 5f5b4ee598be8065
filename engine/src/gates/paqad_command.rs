//! The commands that are about Paqad itself.

use crate::shell::{Invocation, Syntax};
use crate::util::text;

/// A call of Paqad, or about it, that is not simply the agent's to make.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum PaqadCommand {
    /// It changes settings or the installation.
    Reconfigures(String),
    /// It would let the agent speak as the host or the user.
    Hook,
    Raises,
    /// The decision's id, if it is known.
    Resolves(Option<String>),
}

impl PaqadCommand {
    pub(crate) fn of(call: &Invocation) -> Option<Self> {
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
            [Some(command @ ("disable" | "offboard" | "self")), ..] => {
                reconfigures(&format!("paqad {command}"))
            }
            [Some("config"), Some("set"), ..] => reconfigures("paqad config set"),
            [Some("decision"), Some("create"), ..] => Some(Self::Raises),
            [Some("decision"), Some("resolve"), id, ..] => {
                Some(Self::Resolves(id.map(|id| text::one_line(id, 80).to_uppercase())))
            }
            _ => None,
        }
    }
}
