//! Checks of the project's own files.

use paqad_engine::project::config;
use paqad_engine::project::config::ProjectFile;
use paqad_engine::project::rules::Rulebook;
use paqad_engine::project::settings::Key;
use paqad_engine::util::text;
use paqad_engine::util::text::join;

use super::Status::{self, Fail, Pass, Warn};
use super::{DoctorContext, Finding};
use crate::hosts::Provider;
use crate::hosts::codex::model_policy::{self, Audit};
use crate::managed::{self, Action, PlanMode};

pub(super) fn project_file(DoctorContext { project, settings, .. }: &DoctorContext<'_>) -> Finding {
    let file = ProjectFile::load(project)?;
    let enabled = settings.resolve(Key::PaqadEnable);
    Ok(match file.providers.iter().find_map(|name| Provider::named(name).err()) {
        Some(unknown) => (Warn, format!("{}: {unknown}", config::PATH)),
        None if file.providers.is_empty() => {
            (Fail, format!("{} lists no providers; run `paqad onboard`", config::PATH))
        }
        None if !settings.is_on(Key::PaqadEnable) => (
            Warn,
            format!(
                "Paqad is disabled by {}; `paqad enable` turns it on",
                enabled.origin.unwrap_or_default()
            ),
        ),
        None => match managed::ignored_by_git(project) {
            Some(warning) => (Warn, warning),
            None => {
                (Pass, format!("{} for {}", project.root.display(), join(&file.providers, ", ")))
            }
        },
    })
}

pub(super) fn checks(context: &DoctorContext<'_>) -> Finding {
    let checks = ProjectFile::load(context.project)?.checks;
    Ok(if checks.is_empty() {
        (
            Warn,
            format!(
                "there are none, so every receipt is Inconclusive; add a [[check]] to {}",
                config::PATH
            ),
        )
    } else {
        (Pass, join(checks.iter().map(|check| text::one_line(&check.run, 80)), "; "))
    })
}

pub(super) fn settings(context: &DoctorContext<'_>) -> (Status, String) {
    match &context.settings.problems[..] {
        [] => (Pass, "every key and value is known".to_owned()),
        problems => (
            Warn,
            format!(
                "these are ignored; correct or remove them:\n{}",
                join(problems.iter().take(100), "\n")
            ),
        ),
    }
}

pub(super) fn floor(context: &DoctorContext<'_>) -> (Status, String) {
    match &context.settings.uncommitted_lowerings(context.project)[..] {
        [] => (Pass, "no mode is lower than in the last commit".to_owned()),
        keys => (
            Warn,
            format!(
                "{} is lowered in .paqad/configs/ but not committed; commit that, or restore it",
                join(keys, " and ")
            ),
        ),
    }
}

pub(super) fn minimum_version(
    DoctorContext { machine, settings, .. }: &DoctorContext<'_>,
) -> (Status, String) {
    match settings.unmet_minimum(&machine.version) {
        Some(minimum) => (
            Fail,
            format!(
                "minimum_version is {minimum}, and this is Paqad {}; run `paqad self update`",
                machine.version
            ),
        ),
        None => (Pass, format!("Paqad {} is new enough", machine.version)),
    }
}

pub(super) fn rules(context: &DoctorContext<'_>) -> (Status, String) {
    let book = Rulebook::load(context.project);
    match &book.problems()[..] {
        [] => (Pass, format!("{} read", book.rules.len())),
        problems => {
            (Fail, format!("these are not enforced until corrected:\n{}", join(problems, "\n")))
        }
    }
}

pub(super) fn managed_files(DoctorContext { project, machine, .. }: &DoctorContext<'_>) -> Finding {
    let plan = managed::plan(Some(project), machine, PlanMode::Update)?;
    let listed = |action| {
        let steps = plan
            .steps
            .iter()
            .filter(|step| step.action == action && step.path != machine.program());
        Some(text::some_of(steps.map(|step| machine.show(Some(project), &step.path))))
            .filter(|list| !list.is_empty())
    };
    Ok(match (listed(Action::Create), listed(Action::Update), listed(Action::Keep)) {
        (Some(missing), ..) => (
            Fail,
            format!("missing: {missing}; run `paqad update`, or `paqad join` on a new clone"),
        ),
        (_, Some(stale), _) => (Warn, format!("out of date: {stale}; run `paqad update`")),
        (.., Some(edited)) => (
            Warn,
            format!(
                "edited, so no longer updated: {edited}; delete one and run `paqad update` to get Paqad's"
            ),
        ),
        _ => (Pass, "all current".to_owned()),
    })
}

pub(super) fn pinned_model(DoctorContext { project, machine, .. }: &DoctorContext<'_>) -> Finding {
    let audit = model_policy::audit(&project.root, machine)?;
    Ok((if matches!(audit, Audit::Drift { .. }) { Fail } else { Pass }, audit.to_string()))
}

pub(super) fn skills(
    DoctorContext { project, machine, .. }: &DoctorContext<'_>,
) -> (Status, String) {
    match &model_policy::skill_problems(&project.root, machine)[..] {
        [] => (Pass, "none has a forbidden option or a path that does not work".to_owned()),
        problems => (Warn, join(problems, "\n")),
    }
}
