//! `status` and `log`.

use paqad_engine::state::ledger;
use paqad_engine::state::ledger::Row;
use paqad_engine::{hooks, report};
use serde_json::value::RawValue;

use super::Exit;
use crate::args::{Format, Status};
use crate::context::Context;
use crate::output::{self, note, say};
use crate::render;

pub fn status(context: &Context, options: &Status) -> anyhow::Result<Exit> {
    let settings = context.settings();
    let mut status = report::status(context.request(&settings)?)?;
    if !status.receipt_is_current && hooks::has_unfinished_turn(context.project()?) {
        status.unverified.get_or_insert_with(|| "the last turn has not come to its end".to_owned());
    }
    if options.format.json {
        output::json(&status)?;
    } else {
        say(render::text::status(&status));
    }
    Ok(options.fail_on.map_or(Exit::Success, |line| Exit::for_outcome(status.outcome(), line)))
}

pub fn log(context: &Context, format: Format) -> anyhow::Result<()> {
    let store = context.project()?.store();
    let mut damaged = 0;
    let mut note_damage = |is_intact: bool| damaged += usize::from(!is_intact);
    if format.json {
        let rows = ledger::read::<Box<RawValue>>(&store)?.inspect(|row| note_damage(row.is_some()));
        output::json_list(rows.flatten().map(ledger::with_true_outcome));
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
