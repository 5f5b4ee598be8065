//! `verify`.

use paqad_engine::report;
use paqad_engine::verify::branch;

use super::Exit;
use crate::args::Verify;
use crate::context::Context;
use crate::output::{self, say};
use crate::render::markdown;
use crate::run::Direct;

pub fn run(context: &Context, options: &Verify) -> anyhow::Result<Exit> {
    let project = context.project()?;
    let report = context.with_engine(&Direct, |setup| match &options.base {
        Some(base) => branch::verify(project, base, setup),
        None => report::verify(project, setup),
    })?;
    match &report.receipt {
        _ if options.markdown => say(markdown::receipt(&report)),
        Some(_) if options.format.json => output::json(&report)?,
        None if options.format.json => {
            output::json(&serde_json::json!({ "outcome": null, "change": null, "items": [] }))?
        }
        Some(receipt) => {
            say(receipt);
            for item in receipt.items.iter().filter(|item| !item.output.is_empty()) {
                say(format_args!(
                    "\nOutput of {}:\n{}",
                    item.name,
                    output::indented(&item.output, 2)
                ));
            }
        }
        None => say(format_args!(
            "Nothing to verify: no feature file differs from {}.",
            options.base.as_deref().unwrap_or("the last commit")
        )),
    }
    Ok(Exit::failure_if(report.receipt.is_some_and(|receipt| !receipt.failures().is_empty())))
}
