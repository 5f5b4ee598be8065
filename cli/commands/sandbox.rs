//! `sandbox`, and the question that `onboard` and `join` ask where no sandbox starts.

use anyhow::ensure;
use dialoguer::Confirm;
use paqad_engine::project::Project;
use paqad_engine::project::config::ProjectFile;
use paqad_engine::project::settings::Key;
use paqad_engine::util::text;
use paqad_installer::{Host, Provider, managed};
use serde_json::json;

use super::picker;
use crate::args::{Format, Grant, Sandbox};
use crate::context::Context;
use crate::output::{self, note, say};
use crate::run::sandbox::grants::{Consent, Grants};
use crate::run::{describe_sandbox, has_no_sandbox};

pub fn run(context: &Context, command: Sandbox) -> anyhow::Result<()> {
    let (project, machine) = (context.project()?, &context.machine);
    let grant = match command {
        Sandbox::Status(format) => return status(context, project, format),
        Sandbox::Allow(grant) => Some(grant),
        Sandbox::Revoke => None,
    };
    ensure!(
        !machine.is_agent_shell,
        "this is an agent's shell, and grants are the user's to set, in a terminal of their own"
    );
    Grants::update(machine, project, |grants| match grant {
        Some(Grant::Port { ports }) => grants.ports.extend(ports),
        Some(Grant::Network) => grants.network = true,
        Some(Grant::All) => grants.all = true,
        None => *grants = Grants::default(),
    })?;
    say(describe(&Grants::load(machine, project)));
    if !context.settings().is_on(Key::ChecksSandbox) {
        note(
            "Checks run with your own rights all the same, because you have set checks_sandbox=false.",
        );
    }
    Ok(())
}

fn hosts(project: &Project) -> anyhow::Result<Vec<Host>> {
    Ok(managed::providers(&ProjectFile::load(project)?)
        .into_iter()
        .filter_map(Provider::host)
        .collect())
}

fn status(context: &Context, project: &Project, format: Format) -> anyhow::Result<()> {
    let (sandbox, grants) = (
        describe_sandbox(context, project, &hosts(project)?),
        Grants::load(&context.machine, project),
    );
    if format.json {
        return output::json(&json!({ "version": 1, "sandbox": sandbox, "grants": grants }));
    }
    say(format_args!("Sandbox: {sandbox}\n{}", describe(&grants)));
    Ok(())
}

fn describe(grants: &Grants) -> String {
    let mut granted: Vec<_> = grants.ports.iter().map(|port| format!("port {port}")).collect();
    for (is_granted, name) in [
        (grants.network, "network"),
        (grants.all, "all"),
        (grants.consent == Consent::Given, "your own rights, where no sandbox starts"),
    ] {
        granted.extend(is_granted.then(|| name.to_owned()));
    }
    let list = if granted.is_empty() { "none".to_owned() } else { text::join(granted, ", ") };
    format!("Grants for this project: {list}")
}

/// Where no sandbox starts, asks once whether checks may run without. With nobody to ask, it says what to run.
pub fn ask_if_unavailable(
    context: &Context,
    project: &Project,
    may_ask: bool,
) -> anyhow::Result<()> {
    let machine = &context.machine;
    // An agent's own sandbox keeps another from starting, but not a hook's.
    if machine.is_agent_shell {
        return Ok(());
    }
    let Some(reason) = has_no_sandbox(context, project, &hosts(project)?) else {
        return Ok(());
    };
    note(format_args!("\nNo sandbox starts here: {reason}."));
    if may_ask
        && picker::has_terminal()
        && Grants::load(machine, project).consent == Consent::NotAsked
    {
        let question =
            "Checks run code that the agent wrote. Run them with your own rights in this project?";
        let is_allowed = Confirm::new().with_prompt(question).default(false).interact()?;
        let consent = if is_allowed { Consent::Given } else { Consent::Refused };
        Grants::update(machine, project, |grants| grants.consent = consent)?;
        if is_allowed {
            return Ok(());
        }
    }
    note(
        "Until you run `paqad sandbox allow all`, no check runs at the end of a turn, and receipts are Inconclusive.",
    );
    Ok(())
}
