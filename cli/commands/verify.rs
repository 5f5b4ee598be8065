//! `verify`.

use paqad_engine::report;

use super::Exit;
use crate::args::Verify;
use crate::context::Context;
use crate::output::{self, say};
use crate::render;
use crate::run::Direct;

pub fn run(context: &Context, options: &Verify) -> anyhow::Result<Exit> {
    let settings = context.settings();
    let request = context.request(&settings)?;
    let report = match &options.base {
        Some(base) => report::verify_branch(request, base, &Direct)?,
        None => report::verify_uncommitted(request, &Direct)?,
    };
    if options.markdown {
        say(render::markdown::receipt(&report));
    } else if options.format.json {
        output::json(&report)?;
    } else {
        say(render::text::report(&report, options.base.as_deref().unwrap_or("the last commit")));
    }
    Ok(Exit::for_outcome(report.outcome, options.fail_on))
}
