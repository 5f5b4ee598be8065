//! Checks of the project's own files.

use paqad_engine::project::config::{self, ProjectFile};
use paqad_engine::project::rules::Rulebook;
use paqad_engine::project::settings::Key;
use paqad_engine::util::text::{self, join};

use crate::diagnosis::{DoctorContext, Finding};
use crate::hosts::Provider;
use crate::managed::{self, Action, Plan, PlanMode};

pub(super) fn project_file(context: &DoctorContext<'_>) -> anyhow::Result<Finding> {
    let DoctorContext { project, settings, .. } = context;
    let ProjectFile { providers, warnings, .. } = ProjectFile::load(project)?;
    let finding = if providers.is_empty() {
        Finding::fail(format!("{} lists no providers; run `paqad onboard`", config::PATH))
    } else if let Some(unknown) = providers.iter().find_map(|name| Provider::named(name).err()) {
        Finding::warn(format!("{}: {unknown}", config::PATH))
    } else if !warnings.is_empty() {
        Finding::warn(format!("correct these, or update Paqad:\n{}", warnings.join("\n")))
    } else if !settings.is_on(Key::PaqadEnable) {
        let origin = settings.resolve(Key::PaqadEnable).origin.unwrap_or_default();
        Finding::warn(format!("Paqad is disabled by {origin}; `paqad enable` turns it on"))
    } else if let Some(warning) = managed::ignored_by_git(project) {
        Finding::warn(warning)
    } else {
        Finding::pass(format!("{} for {}", project.root.display(), join(&providers, ", ")))
    };
    Ok(finding)
}

pub(super) fn checks(context: &DoctorContext<'_>, obstacles: &[String]) -> anyhow::Result<Finding> {
    let checks = ProjectFile::load(context.project)?.checks;
    if checks.is_empty() {
        return Ok(Finding::warn(format!(
            "there are none, so every receipt is Inconclusive; add a [[check]] to {}",
            config::PATH
        )));
    }
    if !obstacles.is_empty() {
        let lines = obstacles.join("\n");
        return Ok(Finding::warn(format!(
            "these cannot start, and would be Inconclusive:\n{lines}"
        )));
    }
    Ok(Finding::pass(join(checks.iter().map(|check| text::one_line(&check.run, 80)), "; ")))
}

pub(super) fn settings(context: &DoctorContext<'_>) -> Finding {
    let problems = &context.settings.problems;
    if problems.is_empty() {
        return Finding::pass("every key and value is known");
    }
    Finding::warn(format!(
        "these are ignored; correct or remove them:\n{}",
        join(problems.iter().take(100), "\n")
    ))
}

pub(super) fn team_floor(context: &DoctorContext<'_>) -> Finding {
    let lowered = context.settings.uncommitted_lowerings(context.project);
    if lowered.is_empty() {
        return Finding::pass("no mode is lower than in the last commit");
    }
    Finding::warn(format!(
        "{} is lowered in .paqad/configs/ but not committed; commit that, or restore it",
        join(lowered, " and ")
    ))
}

pub(super) fn minimum_version(context: &DoctorContext<'_>) -> Finding {
    let version = &context.machine.version;
    match context.settings.unmet_minimum(version) {
        Some(minimum) => Finding::fail(format!(
            "minimum_version is {minimum}, and this is Paqad {version}; run `paqad self update`"
        )),
        None => Finding::pass(format!("Paqad {version} is new enough")),
    }
}

pub(super) fn rules(context: &DoctorContext<'_>) -> Finding {
    let book = Rulebook::load(context.project);
    let problems = book.problems();
    if problems.is_empty() {
        return Finding::pass(format!("{} read", book.rules.len()));
    }
    Finding::fail(format!("these are not enforced until corrected:\n{}", join(problems, "\n")))
}

pub(super) fn managed_files(context: &DoctorContext<'_>) -> anyhow::Result<Finding> {
    let plan = managed::plan(Some(context.project), context.machine, PlanMode::Update)?;
    let finding = if let Some(missing) = files_with(context, &plan, Action::Create) {
        Finding::fail(format!(
            "missing: {missing}; run `paqad update`, or `paqad join` on a new clone"
        ))
    } else if let Some(stale) = files_with(context, &plan, Action::Update) {
        Finding::warn(format!("out of date: {stale}; run `paqad update`"))
    } else if let Some(edited) = files_with(context, &plan, Action::Keep) {
        Finding::warn(format!(
            "edited, so no longer updated: {edited}; delete one and run `paqad update` to get Paqad's"
        ))
    } else {
        Finding::pass("all current")
    };
    Ok(finding)
}

/// The files with this action, as a short list, if there are any. The program has its own check.
fn files_with(context: &DoctorContext<'_>, plan: &Plan, action: Action) -> Option<String> {
    let mut names = Vec::new();
    for step in &plan.steps {
        if step.action == action && step.path != context.machine.program() {
            names.push(context.machine.show(Some(context.project), &step.path));
        }
    }
    if names.is_empty() { None } else { Some(text::some_of(names)) }
}
