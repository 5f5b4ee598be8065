//! The user's word: a line of their prompt that changes the rules for that turn.

use serde::{Deserialize, Serialize};

use crate::markdown;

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
        let given = |word| {
            let mut rests = markdown::outside_fences(prompt)
                .filter_map(|(_, line)| markdown::strip_word(line.trim_start(), word));
            rests.any(|rest| {
                !rest.starts_with(|c: char| c.is_alphanumeric() || c == '-' || c == '_')
            })
        };
        Self { configure: given("paqad:configure"), quick: given("paqad:quick") }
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
