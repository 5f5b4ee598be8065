//! `decision create`, `list` and `resolve`.

use paqad_engine::change::decision::{Answer, Choice, Decision, Decisions, Status};

use crate::args;
use crate::context::Context;
use crate::output::{self, note, say};

pub fn run(context: &Context, command: args::Decision) -> anyhow::Result<()> {
    let decisions = Decisions::new(context.project()?, &context.workdir);
    match command {
        args::Decision::Create { title, options, context, category, recommendation } => {
            let options = options
                .into_iter()
                .map(|(option_key, label)| Choice {
                    option_key,
                    label,
                    rest: serde_json::Map::new(),
                })
                .collect();
            say(decisions.create(Decision {
                category,
                title,
                context,
                options,
                recommendation,
                ..Decision::default()
            })?);
        }
        args::Decision::List(format) => {
            let all =
                [decisions.list(Status::Pending)?, decisions.list(Status::Resolved)?].concat();
            if format.json {
                output::json(&all)?;
            } else if all.is_empty() {
                note("There are no decisions.");
            } else {
                say(paqad_engine::util::text::join(all.iter().map(describe), "\n\n"));
            }
        }
        args::Decision::Resolve { id, key, rationale, other } => {
            let answer = key.map_or_else(
                || Answer::Other(other.unwrap_or_default()),
                |key| Answer::Key { key, rationale },
            );
            say(describe(&decisions.resolve(&id, answer, context.machine.is_agent_shell)?));
        }
    }
    Ok(())
}

pub fn describe(decision: &Decision) -> String {
    let mut details = Vec::new();
    if decision.status == Status::Resolved
        && let Some(chosen) = &decision.chosen
    {
        details.push(format!("chosen: {chosen}"));
        details.extend(decision.rationale.clone());
    } else {
        details.extend(decision.context.clone());
        details.extend(decision.options.iter().map(|choice| {
            let advice = if decision.recommendation.as_ref() == Some(&choice.option_key) {
                " (recommended)"
            } else {
                ""
            };
            format!("{}: {}{advice}", choice.option_key, choice.label)
        }));
    }
    format!(
        "{} [{}] {}\n{}",
        decision.id,
        decision.status,
        decision.title,
        output::indented(&details.join("\n"), 2)
    )
}
