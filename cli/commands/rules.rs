//! `rules list` and `rules check`.

use paqad_engine::project::rules;
use paqad_engine::project::rules::Rulebook;
use paqad_engine::report;
use paqad_engine::util::text;
use paqad_engine::verify::Grade;

use super::Exit;
use crate::args::Format;
use crate::context::Context;
use crate::output::{self, note, say};
use crate::run::CheckRunner;

pub fn list(context: &Context, format: Format) -> anyhow::Result<()> {
    let book = Rulebook::load(context.project()?);
    book.problems().iter().for_each(|problem| note(format_args!("warning: {problem}")));
    if format.json {
        let describe = |rule: &rules::Rule| {
            let forbid: Vec<_> = rule.forbids.iter().map(ToString::to_string).collect();
            serde_json::json!({ "path": rule.path, "trigger": rule.triggers, "forbid": forbid, "check": rule.programs })
        };
        return output::json(&book.rules.iter().map(describe).collect::<Vec<_>>());
    }
    if book.rules.is_empty() {
        note(format_args!("There are no rules in {}/.", rules::FOLDER));
    }
    for rule in &book.rules {
        let scope = if rule.triggers.is_empty() {
            "all feature work".to_owned()
        } else {
            text::join(&rule.triggers, ", ")
        };
        say(format_args!("{}\n  for: {scope}", rule.path));
        rule.forbids.iter().for_each(|pattern| say(format_args!("  forbid: {pattern}")));
        rule.programs.iter().for_each(|program| say(format_args!("  check: {program}")));
    }
    Ok(())
}

pub fn check(context: &Context) -> anyhow::Result<Exit> {
    let project = context.project()?;
    let problems = Rulebook::load(project).problems();
    let mut items = report::rule_findings(
        context.request(&context.settings())?,
        &CheckRunner::direct(context),
    )?;
    items.retain(|item| !problems.contains(&item.detail));
    for problem in &problems {
        say(format_args!("[fail] {problem}"));
    }
    items.iter().for_each(say);
    if items.is_empty() && problems.is_empty() {
        say("No findings in the work that is not committed.");
    }
    Ok(Exit::failure_if(!problems.is_empty() || items.iter().any(|item| item.grade == Grade::Fail)))
}
