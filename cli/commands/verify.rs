//! `verify`.

use paqad_engine::report;

use super::Exit;
use crate::args::Format;
use crate::context::Context;
use crate::output::{self, say};
use crate::process::Direct;

pub fn run(context: &Context, format: Format) -> anyhow::Result<Exit> {
    let project = context.project()?;
    let receipt = context.with_engine(&Direct, |setup| report::verify(project, setup))?;
    match (&receipt, format.json) {
        (Some(receipt), true) => output::json(receipt)?,
        (None, true) => {
            output::json(&serde_json::json!({ "outcome": null, "change": null, "items": [] }))?
        }
        (Some(receipt), false) => {
            say(receipt);
            for item in receipt.items.iter().filter(|item| !item.output.is_empty()) {
                say(format_args!(
                    "\nOutput of {}:\n{}",
                    item.name,
                    output::indented(&item.output, 2)
                ));
            }
        }
        (None, false) => say("Nothing to verify: no feature file differs from the last commit."),
    }
    Ok(Exit::failure_if(receipt.is_some_and(|receipt| !receipt.failures().is_empty())))
}
