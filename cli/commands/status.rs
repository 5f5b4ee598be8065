//! `status` and `log`.

use paqad_engine::report;
use paqad_engine::state::ledger;
use paqad_engine::state::ledger::Row;
use serde_json::value::RawValue;

use crate::args::Format;
use crate::context::Context;
use crate::output::{self, note, say};
use crate::run::Direct;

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
    let mut damaged = 0;
    let mut note_damage = |is_intact: bool| damaged += usize::from(!is_intact);
    if format.json {
        let rows = ledger::read::<Box<RawValue>>(&store)?.inspect(|row| note_damage(row.is_some()));
        output::json_list(rows.flatten());
    } else {
        let rows = ledger::read::<Row>(&store)?.inspect(|row| note_damage(row.is_some()));
        let mut rows = rows.flatten().peekable();
        if rows.peek().is_none() {
            note("The ledger is empty.");
        }
        output::say_all(rows);
    }
    if damaged > 0 {
        note(format_args!("warning: {damaged} corrupt rows of the ledger were skipped"));
    }
    Ok(())
}
