//! `status` and `log`.

use paqad_engine::report;
use paqad_engine::state::ledger::{self, Row};

use crate::args::Format;
use crate::context::Context;
use crate::output::{self, note, say};
use crate::process::Direct;

pub fn status(context: &Context, format: Format) -> anyhow::Result<()> {
    let project = context.project()?;
    let status = context.with_engine(&Direct, |setup| report::status(project, setup))?;
    if format.json {
        return output::json(&status);
    }
    if !status.enabled {
        say("Paqad is disabled here. `paqad enable` turns it on.\n");
    }
    match &status.change {
        None => say("No open change."),
        Some(change) => {
            say(format_args!("Open change: {} ({})", change.name, change.path));
            change.stages.iter().for_each(|stage| {
                say(format_args!("  [{}] {}", if stage.recorded { 'x' } else { ' ' }, stage.stage))
            });
        }
    }
    for decision in &status.decisions {
        say(format_args!("\n{}", super::decision::describe(decision)));
    }
    if let Some(receipt) = &status.receipt {
        let age = if status.receipt_is_current { "" } else { "; the tree has changed since" };
        say(format_args!("\nLast receipt ({:.0}{age}):\n{receipt}", receipt.time));
    }
    Ok(())
}

pub fn log(context: &Context, format: Format) -> anyhow::Result<()> {
    let store = context.project()?.store();
    if format.json {
        return output::json(&intact(ledger::read::<serde_json::Value>(&store)?));
    }
    match &intact(ledger::read::<Row>(&store)?)[..] {
        [] => note("The ledger is empty."),
        rows => say(paqad_engine::text::join(rows, "\n")),
    }
    Ok(())
}

fn intact<T>(rows: Vec<Option<T>>) -> Vec<T> {
    let all = rows.len();
    let rows: Vec<_> = rows.into_iter().flatten().collect();
    if rows.len() < all {
        note(format_args!("warning: {} corrupt rows were skipped", all - rows.len()));
    }
    rows
}
