//! `verify`.

use paqad_engine::report;

use super::Exit;
use crate::args::Verify;
use crate::context::Context;
use crate::output::{self, say};
use crate::render;
use crate::run::{CheckRunner, WithProgress};

pub fn run(context: &Context, options: &Verify) -> anyhow::Result<Exit> {
    let settings = context.settings();
    let request = context.request(&settings)?;
    let runner = WithProgress::new(CheckRunner::direct(context));
    let report = match &options.base {
        Some(base) => report::verify_branch(request, base, &runner)?,
        None => report::verify_uncommitted(request, &runner)?,
    };
    if options.markdown {
        say(render::markdown::receipt(&report));
    } else if options.format.json {
        output::json(&report)?;
    } else {
        say(render::text::report(&report, options.base.as_deref().unwrap_or("the last commit")));
    }
    Ok(Exit::for_outcome(
        report.receipt().map(|receipt| receipt.outcome_less_waivers()),
        options.fail_on,
    ))
}
