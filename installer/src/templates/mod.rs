//! The texts in `templates/`, embedded at build time, and how they are filled in.

pub(crate) mod stamp;

use paqad_engine::model::stage::Stage;

/// The text of a file in `templates/`.
macro_rules! template {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../templates/", $name))
    };
}
pub(crate) use template;

/// Replaces each `{{name}}` in one pass, so that a value is never read as a placeholder. One
/// without a value stays as it is.
pub fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let mut pieces = template.split("{{");
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        if let Some((name, rest)) = piece.split_once("}}")
            && let Some((_, value)) = values.iter().find(|(key, _)| *key == name)
        {
            filled.push_str(value);
            filled.push_str(rest);
        } else {
            filled.push_str("{{");
            filled.push_str(piece);
        }
    }
    filled
}

/// What an agent is told at its start. `program` starts Paqad, and new changes go in `changes`.
pub fn framework(program: &str, changes: &str, has_helpers: bool) -> String {
    let delegation = if has_helpers { template!("delegation.md") } else { "" };
    fill(
        template!("framework.md"),
        &[("paqad", program), ("changes", changes), ("delegation", delegation)],
    )
}

/// A stage's helper agent, in no host's format.
#[derive(Debug)]
pub(crate) struct Helper {
    pub(crate) name: String,
    pub(crate) description: &'static str,
    pub(crate) instructions: String,
}

/// Each template is a one-line description, a blank line, and the instructions.
pub(crate) fn helper(stage: Stage, program: &str) -> Helper {
    let text = match stage {
        Stage::Planning => template!("helpers/planning.md"),
        Stage::Specification => template!("helpers/specification.md"),
        Stage::Development => template!("helpers/development.md"),
        Stage::Review => template!("helpers/review.md"),
        Stage::Checks => template!("helpers/checks.md"),
        Stage::DocumentationSync => template!("helpers/documentation-sync.md"),
    };
    let (description, own) = text.split_once("\n\n").unwrap_or_default();
    let common = fill(template!("helpers/common.md"), &[("paqad", program)]);
    Helper { name: stage.helper(), description, instructions: format!("{own}\n{common}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_stay_text() {
        assert_eq!(fill("{{a}} {{b}} {{c}} {{", &[("a", "{{b}}"), ("b", "2")]), "{{b}} 2 {{c}} {{");
    }
}
