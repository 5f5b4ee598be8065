//! `onboard`, `join`, `update` and `offboard`: each shows or applies a plan of the managed files.

use anyhow::Context as _;
use paqad_engine::git::Repository;
use paqad_engine::project::config::ProjectFile;
use paqad_engine::project::rules::Rulebook;
use paqad_engine::project::{Project, config};
use paqad_installer::managed::{self, Action, FileScope, Plan, PlanMode, offboard};

use super::{picker, sandbox};
use crate::args::{Offboard, Onboard};
use crate::context::Context;
use crate::output::{note, say};

pub fn onboard(mut context: Context, options: &Onboard) -> anyhow::Result<()> {
    // A repository inside an onboarded one is a project of its own.
    let here = Project::at(&context.workdir)?;
    context.project =
        context.project.filter(|above| above.repository.top == here.repository.top).or(Some(here));
    let project = context.project()?;
    let is_open_question =
        options.providers.is_empty() && !options.yes && !project.root.join(config::PATH).exists();
    let providers = if is_open_question && !context.machine.is_agent_shell && picker::has_terminal()
    {
        picker::providers(&managed::suggested_providers(project))?
    } else {
        options.providers.clone()
    };
    let plan = plan(&context, PlanMode::Onboard(&providers))?;
    if !project.prefix().is_root() {
        note(format_args!(
            "warning: {} is below the repository's root. Agents find its hooks only when started there.",
            project.root.display()
        ));
    }
    if options.dry_run {
        preview(&context, &plan);
        return Ok(());
    }
    apply(&context, &plan)?;
    show(&context, &plan, "");
    if let Some(warning) = managed::ignored_by_git(project) {
        note(format_args!("warning: {warning}"));
    }
    show_checks(project)?;
    sandbox::ask_if_unavailable(&context, project, !options.yes)?;
    show_next(project, &["review the new files, and commit them"])
}

pub fn offboard(mut context: Context, options: &Offboard) -> anyhow::Result<()> {
    // A teammate who has pulled the removal still has hook files.
    if context.project.is_none() {
        context.project = Some(Project::at(&Repository::find(&context.workdir)?.top)?);
    }
    let project = context.project()?;
    let plan = offboard::plan(project, &context.machine).context("nothing was written")?;
    if options.dry_run {
        preview(&context, &plan);
        if options.purge {
            say("--purge would also delete .paqad/ and the ledger.");
        }
        return Ok(());
    }
    apply(&context, &plan)?;
    if options.purge {
        offboard::purge(project)?;
    }
    show(
        &context,
        &plan,
        "Paqad is out of this project. Commit that; teammates then run `paqad offboard` for their hooks.",
    );
    for path in offboard::kept(project) {
        say(format_args!("Kept what people wrote in {path}/."));
    }
    Ok(())
}

/// `update` for `doctor`, whose output is its report.
pub fn mend(context: &Context) -> anyhow::Result<()> {
    let plan = plan(context, PlanMode::Update)?;
    apply(context, &plan)?;
    for step in plan.steps.iter().filter(|step| step.action != Action::Keep) {
        note(format_args!("fixed: {}", context.show(&step.path)));
    }
    Ok(())
}

pub fn join(context: &Context) -> anyhow::Result<()> {
    let project = context.project()?;
    let plan = plan(context, PlanMode::Join)?;
    apply(context, &plan)?;
    show(context, &plan, "");
    show_checks(project)?;
    sandbox::ask_if_unavailable(context, project, true)?;
    show_next(project, &[])
}

pub fn update(context: &Context, silent: bool) -> anyhow::Result<()> {
    if silent {
        return plan(context, PlanMode::SilentUpdate)?.apply();
    }
    let plan = plan(context, PlanMode::Update)?;
    apply(context, &plan)?;
    let shared = plan
        .steps
        .iter()
        .any(|step| step.scope == FileScope::Shared && step.action != Action::Keep);
    show(context, &plan, if shared { "Commit the project's changed files." } else { "" });
    Ok(())
}

fn plan(context: &Context, mode: PlanMode<'_>) -> anyhow::Result<Plan> {
    managed::plan(context.project.as_ref(), &context.machine, mode).context("nothing was written")
}

fn apply(context: &Context, plan: &Plan) -> anyhow::Result<()> {
    plan.apply()?;
    let written = plan
        .steps
        .iter()
        .filter(|step| step.action != Action::Keep && step.scope != FileScope::Home);
    context.machine.record_user_writes(&written.map(|step| step.path.clone()).collect::<Vec<_>>());
    Ok(())
}

fn preview(context: &Context, plan: &Plan) {
    let in_project = plan.steps.iter().filter(|step| step.scope != FileScope::Home);
    in_project.filter_map(|step| step.diff(&context.show(&step.path))).for_each(say);
    show(context, plan, "A dry run: nothing was written.");
}

fn show(context: &Context, plan: &Plan, closing: &str) {
    for step in &plan.steps {
        let why = if step.action == Action::Keep {
            " (not as Paqad wrote it; delete it to get Paqad's)"
        } else {
            ""
        };
        say(format_args!("  {:<6}  {}{why}", step.action, context.show(&step.path)));
    }
    plan.notes.iter().for_each(say);
    if !plan.changes_something() {
        say("Everything is up to date.");
    } else if !closing.is_empty() {
        say(closing);
    }
}

/// Shows the commands that the user's machine will run unasked.
fn show_checks(project: &Project) -> anyhow::Result<()> {
    let file = ProjectFile::load(project)?;
    if file.checks.is_empty() {
        say(format_args!(
            "\nNo checks were found. Add one to {}, or every receipt will be Inconclusive.",
            config::PATH
        ));
    } else {
        say(format_args!("\nThese checks from {} run at the end of a turn:", config::PATH));
    }
    for check in &file.checks {
        say(format_args!("  {}: {}", check.name, check.run));
    }
    for rule in Rulebook::load(project).rules {
        rule.programs.iter().for_each(|program| say(format_args!("  {}: {program}", rule.path)));
    }
    Ok(())
}

/// Shows the steps that are left.
fn show_next(project: &Project, first: &[&str]) -> anyhow::Result<()> {
    let providers = managed::providers(&ProjectFile::load(project)?);
    say("\nNothing is enforced until you have taken these steps:");
    let approvals = providers.iter().filter_map(|provider| provider.first_step());
    let in_ci = providers.iter().any(|provider| provider.host().is_none()).then_some(
        "run `paqad verify --base REF` in CI, which alone holds agents that have no hooks",
    );
    for (number, step) in
        (1..).zip(first.iter().copied().chain(approvals).chain(in_ci).chain(["run `paqad doctor`"]))
    {
        say(format_args!("  {number}. {step}"));
    }
    Ok(())
}
