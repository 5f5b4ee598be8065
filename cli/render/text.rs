//! Results as plain text, for a terminal.

use paqad_engine::gates::explain::{CommandExplanation, FileExplanation, Needs};
use paqad_engine::report::{Report, Status};
use paqad_engine::util::text::join;

use crate::output::indented;

/// `base` is what the work was compared with.
pub fn report(report: &Report, base: &str) -> String {
    let Some(receipt) = report.receipt() else {
        let mut lines = vec![format!("Nothing to verify: no feature file differs from {base}.")];
        lines.extend(report.items.iter().map(|item| format!("  {item}")));
        return lines.join("\n");
    };
    let mut parts = vec![receipt.to_string()];
    for item in receipt.items.iter().filter(|item| !item.output.is_empty()) {
        parts.push(format!("Output of {}:\n{}", item.name, indented(&item.output, 2)));
    }
    parts.join("\n\n")
}

pub fn status(status: &Status) -> String {
    let mut parts = Vec::new();
    if !status.enabled {
        parts.push("Paqad is disabled here. `paqad enable` turns it on.".to_owned());
    }
    parts.push(match &status.change {
        None => "No open change.".to_owned(),
        Some(change) => {
            let stages = change.stages.iter().map(|stage| {
                format!("  [{}] {}", if stage.recorded { 'x' } else { ' ' }, stage.stage)
            });
            format!("Open change: {} ({})\n{}", change.name, change.path, join(stages, "\n"))
        }
    });
    parts.extend(status.decisions.iter().map(crate::commands::describe_decision));
    if let Some(receipt) = &status.receipt {
        let age = if status.receipt_is_current { "" } else { "; the tree has changed since" };
        parts.push(format!("Last receipt ({:.0}{age}):\n{receipt}", receipt.time));
    }
    parts.extend(status.unverified.iter().map(|reason| format!("Not verified: {reason}")));
    parts.join("\n\n")
}

pub fn file_explanation(file: &FileExplanation) -> String {
    let needs = match file.needs {
        Needs::Permission => "a change is refused, unless your prompt has a line `paqad:configure`",
        Needs::Stages => "a change needs a plan and a spec first, then a review and the checks",
        Needs::Checks => "a change needs only the checks",
        Needs::Nothing => "a change needs nothing",
    };
    let mut lines = vec![format!("{}: {needs}.", file.path), format!("  it is: {}", file.because)];
    if matches!(file.needs, Needs::Stages | Needs::Checks) {
        let checks = if file.checks.is_empty() {
            "none covers it".to_owned()
        } else {
            file.checks.join(", ")
        };
        lines.push(format!("  checks: {checks}"));
    }
    if !file.rules.is_empty() {
        lines.push(format!("  rules: {}", join(&file.rules, ", ")));
    }
    lines.join("\n")
}

pub fn command_explanation(command: &CommandExplanation) -> String {
    let programs = if command.programs.is_empty() {
        "nothing that Paqad can see".to_owned()
    } else {
        command.programs.join(", ")
    };
    let mut parts = vec![format!("It runs: {programs}")];
    parts.push(match &command.refusal {
        Some(reason) => format!("It is refused. The agent is told:\n{}", indented(reason, 2)),
        None => command.effect.to_owned(),
    });
    if !command.writes.is_empty() {
        let files = join(command.writes.iter().map(file_explanation), "\n");
        parts.push(format!("It visibly writes:\n{}", indented(&files, 2)));
    }
    parts.join("\n")
}
