//! `onboard`, `join` and `update`: one plan of the managed files, for three occasions.

use anyhow::Context as _;
use paqad_engine::project::Project;
use paqad_engine::project_file::{self, ProjectFile};
use paqad_installer::managed::{self, Action, Occasion, Plan, Reach};

use crate::args::Onboard;
use crate::context::Context;
use crate::output::{note, say};

const APPROVE: &str = "Start `codex` here, trust the folder, and approve Paqad's hooks (/hooks). Until then nothing is enforced.";

pub fn onboard(mut context: Context, options: &Onboard) -> anyhow::Result<()> {
    // A repository inside an onboarded one is a project of its own.
    let here = Project::at(&context.workdir)?;
    context.project =
        context.project.filter(|above| above.repository.top == here.repository.top).or(Some(here));
    let project = context.project()?;
    let plan = plan(&context, Occasion::Onboard(&options.providers))?;
    if !project.prefix().is_root() {
        note(format_args!(
            "warning: {} is below the repository's root. Codex finds its hooks only when started there or further down.",
            project.root.display()
        ));
    }
    if options.dry_run {
        show(&context, &plan, "A dry run: nothing was written.");
        return Ok(());
    }
    plan.apply()?;
    show(&context, &plan, "");
    if let Some(warning) = managed::ignored_by_git(project) {
        note(format_args!("warning: {warning}"));
    }
    show_checks(project)?;
    say(format_args!(
        "\nNext:\n  1. Review the new files, and commit them.\n  2. {APPROVE}\n  3. Run `paqad doctor`."
    ));
    Ok(())
}

pub fn join(context: &Context) -> anyhow::Result<()> {
    let project = context.project()?;
    let plan = plan(context, Occasion::Join)?;
    plan.apply()?;
    show(context, &plan, "");
    show_checks(project)?;
    say(format_args!("\nNext:\n  1. {APPROVE}\n  2. Run `paqad doctor`."));
    Ok(())
}

pub fn update(context: &Context, silent: bool) -> anyhow::Result<()> {
    if silent {
        return plan(context, Occasion::SilentUpdate)?.apply();
    }
    let plan = plan(context, Occasion::Update)?;
    plan.apply()?;
    let shared =
        plan.steps.iter().any(|step| step.reach == Reach::Shared && step.action != Action::Keep);
    show(context, &plan, if shared { "Commit the project's changed files." } else { "" });
    Ok(())
}

fn plan(context: &Context, occasion: Occasion<'_>) -> anyhow::Result<Plan> {
    managed::plan(context.project.as_ref(), &context.machine, occasion)
        .context("nothing was written")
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

fn show_checks(project: &Project) -> anyhow::Result<()> {
    let checks = ProjectFile::load(project)?.checks;
    if checks.is_empty() {
        say(format_args!(
            "\nNo checks were found. Add one to {}, or every receipt will be Inconclusive.",
            project_file::PATH
        ));
    } else {
        say(format_args!("\nThese checks run at the end of a turn ({}):", project_file::PATH));
        for check in checks {
            say(format_args!("  {}: {}", check.name, check.run));
        }
    }
    Ok(())
}
