//! The user's word: a line of their prompt that changes the rules for that turn.

use serde::{Deserialize, Serialize};
use strum::Display;

use crate::util::markdown;

#[derive(Debug, Clone, Copy, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Directive {
    #[strum(to_string = "paqad:configure")]
    Configure,
    #[strum(to_string = "paqad:quick")]
    Quick,
}

impl Directive {
    /// What the agent is told of it.
    pub(crate) fn effect(self) -> &'static str {
        match self {
            Self::Configure => {
                "Paqad: in this turn you may change its settings, checks, rules and hooks, as far \
                 as the user asks."
            }
            Self::Quick => {
                "Paqad: this turn is in the quick lane. Write plan.md alone, with no spec or \
                 review. The checks still run."
            }
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Directives {
    /// The agent may edit protected files.
    pub(crate) configure: bool,
    /// The plan alone is asked for.
    pub(crate) quick: bool,
}

impl Directives {
    /// Only at the start of a line, and not in a fence or a quotation, where it is being talked about.
    pub(crate) fn of(prompt: &str) -> Self {
        let given = |directive: Directive| {
            let word = &directive.to_string();
            let mut rests = markdown::outside_fences(prompt)
                .filter_map(|(_, line)| markdown::strip_word(line.trim_start(), word));
            rests.any(|rest| {
                !rest.starts_with(|c: char| c.is_alphanumeric() || c == '-' || c == '_')
            })
        };
        Self { configure: given(Directive::Configure), quick: given(Directive::Quick) }
    }

    pub(crate) fn given(self) -> impl Iterator<Item = Directive> {
        self.configure
            .then_some(Directive::Configure)
            .into_iter()
            .chain(self.quick.then_some(Directive::Quick))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_directive_starts_a_line() {
        assert_eq!(
            Directives::of("Hi.\r\n  Paqad:Configure add a rule\npaqad:quick"),
            Directives { configure: true, quick: true }
        );
        assert_eq!(
            Directives::of(
                "What is paqad:configure?\n> paqad:quick\n```\npaqad:quick\n```\npaqad:quickly"
            ),
            Directives::default()
        );
    }
}
