//! `onboard`, `join` and `update`: one plan of the managed files, for three occasions.

use anyhow::Context as _;
use paqad_engine::project::Project;
use paqad_engine::project_file::{self, ProjectFile};
use paqad_engine::rules::Rulebook;
use paqad_installer::Provider;
use paqad_installer::managed::{self, Action, Occasion, Plan, Reach};

use crate::args::Onboard;
use crate::context::Context;
use crate::output::{note, say};

pub fn onboard(mut context: Context, options: &Onboard) -> anyhow::Result<()> {
    // A repository inside an onboarded one is a project of its own.
    let here = Project::at(&context.workdir)?;
    context.project =
        context.project.filter(|above| above.repository.top == here.repository.top).or(Some(here));
    let project = context.project()?;
    let plan = plan(&context, Occasion::Onboard(&options.providers))?;
    if !project.prefix().is_root() {
        note(format_args!(
            "warning: {} is below the repository's root. Agents find its hooks only when started there.",
            project.root.display()
        ));
    }
    if options.dry_run {
        show(&context, &plan, "A dry run: nothing was written.");
        return Ok(());
    }
    apply(&context, &plan)?;
    show(&context, &plan, "");
    if let Some(warning) = managed::ignored_by_git(project) {
        note(format_args!("warning: {warning}"));
    }
    show_next(project, &["review the new files, and commit them"])
}

pub fn join(context: &Context) -> anyhow::Result<()> {
    let project = context.project()?;
    let plan = plan(context, Occasion::Join)?;
    apply(context, &plan)?;
    show(context, &plan, "");
    show_next(project, &[])
}

pub fn update(context: &Context, silent: bool) -> anyhow::Result<()> {
    if silent {
        return plan(context, Occasion::SilentUpdate)?.apply();
    }
    let plan = plan(context, Occasion::Update)?;
    apply(context, &plan)?;
    let shared =
        plan.steps.iter().any(|step| step.reach == Reach::Shared && step.action != Action::Keep);
    show(context, &plan, if shared { "Commit the project's changed files." } else { "" });
    Ok(())
}

fn plan(context: &Context, occasion: Occasion<'_>) -> anyhow::Result<Plan> {
    managed::plan(context.project.as_ref(), &context.machine, occasion)
        .context("nothing was written")
}

fn apply(context: &Context, plan: &Plan) -> anyhow::Result<()> {
    plan.apply()?;
    let written =
        plan.steps.iter().filter(|step| step.action != Action::Keep && step.reach != Reach::Home);
    context.machine.vouch_for(&written.map(|step| step.path.clone()).collect::<Vec<_>>());
    Ok(())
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
    if !plan.changes_something() {
        say("Everything is up to date.");
    } else if !closing.is_empty() {
        say(closing);
    }
}

/// Shows the checks, which on most hosts run with the user's own rights, and the steps that are left.
fn show_next(project: &Project, first: &[&str]) -> anyhow::Result<()> {
    let file = ProjectFile::load(project)?;
    let providers = managed::providers(&file);
    if file.checks.is_empty() {
        say(format_args!(
            "\nNo checks were found. Add one to {}, or every receipt will be Inconclusive.",
            project_file::PATH
        ));
    } else {
        let rights = if providers == [Provider::CodexCli] {
            "in Codex's sandbox"
        } else {
            "without a sandbox except under Codex"
        };
        say(format_args!(
            "\nThese checks from {} run at the end of a turn, {rights}:",
            project_file::PATH
        ));
    }
    for check in &file.checks {
        say(format_args!("  {}: {}", check.name, check.run));
    }
    for rule in Rulebook::load(project).rules {
        rule.programs.iter().for_each(|program| say(format_args!("  {}: {program}", rule.path)));
    }
    say("\nNothing is enforced until you have taken these steps:");
    let approvals = providers.iter().map(|provider| provider.traits().approval);
    for (number, step) in
        (1..).zip(first.iter().copied().chain(approvals).chain(["run `paqad doctor`"]))
    {
        say(format_args!("  {number}. {step}"));
    }
    Ok(())
}
