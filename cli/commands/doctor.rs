//! `doctor`.

use paqad_installer::doctor::{self, Status};

use super::Exit;
use crate::args::Format;
use crate::context::Context;
use crate::output::{self, say};

pub fn run(context: &Context, format: Format, fix: bool) -> anyhow::Result<Exit> {
    // What could not be mended shows in the checks.
    if fix && let Err(error) = super::setup::mend(context) {
        output::note(format_args!("error: {error:#}"));
    }
    let checks =
        doctor::examine(context.project.as_ref(), &context.machine, |project, hosts, checks| {
            crate::run::try_out(context, project, hosts, checks)
        });
    if format.json {
        output::json(&serde_json::json!({ "checks": checks }))?;
    } else {
        for check in &checks {
            say(format_args!(
                "[{}] {}: {}",
                check.status,
                check.name,
                check.detail.replace('\n', "\n         ")
            ));
        }
    }
    Ok(Exit::failure_if(checks.iter().any(|check| check.status == Status::Fail)))
}
