//! `self install`, `update`, `rollback` and `uninstall`.

use std::path::Path;

use anyhow::Context as _;
use indicatif::{ProgressBar, ProgressStyle};
use paqad_installer::Machine;
use paqad_installer::install::{self, InstallRecord, Origin, Owner};
use paqad_installer::managed::Action;
use paqad_installer::update::{NO_CHANNEL, Offer, Outcome, Updater};

use crate::args::SelfCommand;
use crate::context::Context;
use crate::output::{note, say};

pub fn run(machine: &Machine, folder: Option<&Path>, command: &SelfCommand) -> anyhow::Result<()> {
    // These commands are about the home, so a folder that is gone or broken does not stop them.
    let context = Context::new(machine.clone(), folder).ok();
    let updater =
        || Updater::new(machine, context.as_ref().and_then(|context| context.project.as_ref()));
    match *command {
        SelfCommand::Install { no_modify_path, msi } => {
            install(
                machine,
                if msi { Owner::WindowsInstaller } else { Owner::Paqad },
                !no_modify_path,
            )?;
        }
        SelfCommand::Uninstall => uninstall(machine)?,
        SelfCommand::Update { background: true, .. } => {
            updater()?
                .context(NO_CHANNEL)?
                .update_silently(&context.as_ref().context("the project is gone")?.settings())?;
        }
        SelfCommand::Update { check: true, .. } => match updater()?
            .map(|updater| updater.check())
            .transpose()?
        {
            None => say(NO_CHANNEL),
            Some(Offer::Newer(version)) => say(format_args!(
                "Paqad {version} is available; this is {}. Run `paqad self update`.",
                machine.version
            )),
            Some(offer) => {
                say(format_args!("Paqad {} is up to date.{}", machine.version, aside(Some(&offer))))
            }
        },
        SelfCommand::Update { .. } => update(&updater()?.context(NO_CHANNEL)?)?,
        SelfCommand::Rollback => {
            if let Outcome::Updated { from, to } = updater()?.context(NO_CHANNEL)?.roll_back()? {
                say(format_args!("Rolled back to Paqad {to}. Updates will skip {from}."));
            }
        }
    }
    Ok(())
}

fn update(updater: &Updater<'_>) -> anyhow::Result<()> {
    // It draws itself only on a terminal.
    let bar = ProgressBar::no_length().with_style(
        ProgressStyle::with_template("Downloading [{bar:30}] {bytes} of {total_bytes}")?
            .progress_chars("=> "),
    );
    let outcome = updater.update(&|done, total| {
        bar.set_length(total);
        bar.set_position(done);
    });
    bar.finish_and_clear();
    match outcome.context("the update failed")? {
        Outcome::Updated { from, to } => say(format_args!("Updated Paqad from {from} to {to}.")),
        Outcome::Unchanged { version, offer: Some(Offer::Newer(newer)) } => {
            say(format_args!("Paqad is still {version}: Homebrew does not offer {newer} yet."))
        }
        Outcome::Unchanged { version, offer } => {
            say(format_args!("Paqad {version} is up to date.{}", aside(offer.as_ref())))
        }
    }
    Ok(())
}

fn aside(offer: Option<&Offer>) -> String {
    match offer {
        Some(Offer::PreRelease(version)) => {
            format!(" {version} is a pre-release, which is never taken.")
        }
        Some(Offer::RolledBack(version)) => {
            format!(" You rolled back from {version}; its installer can still install it.")
        }
        Some(Offer::Newer(_) | Offer::Nothing) | None => String::new(),
    }
}

fn install(machine: &Machine, owner: Owner, modify_path: bool) -> anyhow::Result<()> {
    let done = install::install(machine, owner, modify_path)?;
    say(format_args!(
        "Installed Paqad {} as {}, with its framework text and six helpers.",
        machine.version,
        machine.show(None, &machine.program())
    ));
    for step in done.plan.steps.iter().filter(|step| step.action == Action::Keep) {
        say(format_args!(
            "Kept {}, which is not as Paqad wrote it.",
            machine.show(None, &step.path)
        ));
    }
    match done.origin {
        Origin::Installer(record) => say(format_args!(
            "It updates itself from {}. To stop that: paqad config set --global auto_update false",
            record.channel.url
        )),
        Origin::Homebrew(_) => say("It updates itself through Homebrew."),
        Origin::Other => say(NO_CHANNEL),
    }
    let folder = machine.paqad_home().join("bin");
    let is_reachable = machine.program().is_symlink()
        || std::env::split_paths(&machine.search_path).any(|entry| entry == folder);
    let extended = report_search_path(done.search_path, "Added it to PATH in");
    let first = match (is_reachable, modify_path && extended) {
        (true, _) => String::new(),
        (false, true) => "open a new terminal, then ".to_owned(),
        (false, false) => format!("add {} to PATH, then ", folder.display()),
    };
    say(format_args!(
        "\nNext: {first}run `paqad onboard` in a project, or `paqad join` in one that is onboarded."
    ));
    Ok(())
}

fn uninstall(machine: &Machine) -> anyhow::Result<()> {
    let done = install::uninstall(machine)?;
    say("Removed Paqad's files from your home.");
    report_search_path(done.search_path, "Took it off PATH in");
    for path in &done.kept {
        say(format_args!("Kept {}, which is yours.", machine.show(None, path)));
    }
    match done.origin {
        Origin::Installer(InstallRecord { owner: Owner::Paqad, .. }) => {}
        Origin::Installer(_) => {
            say("Windows Installer owns the program itself: remove Paqad in Settings, under Apps.")
        }
        Origin::Homebrew(keg) => say(format_args!(
            "Homebrew owns the program itself: run `brew uninstall {}`.",
            keg.formula()
        )),
        Origin::Other if std::env::current_exe().is_ok_and(|program| program.exists()) => {
            say("This copy of the program stays: remove it the way that you installed it.")
        }
        Origin::Other => {}
    }
    say("Projects keep their files. Their hooks now do nothing; Codex reports them as failed \
         until you take them out of .codex/hooks.json.");
    Ok(())
}

/// Whether every place could be changed.
fn report_search_path(results: Vec<anyhow::Result<String>>, what: &str) -> bool {
    let all = results.len();
    let places: Vec<_> = results
        .into_iter()
        .filter_map(|result| {
            result.inspect_err(|error| note(format_args!("warning: {error:#}"))).ok()
        })
        .collect();
    if !places.is_empty() {
        say(format_args!("{what} {}.", places.join(", ")));
    }
    places.len() == all
}
