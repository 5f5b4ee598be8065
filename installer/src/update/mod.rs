//! Replaces the installed program with a newer release, or with the one before.
//!
//! An update takes the lock, checks the manifest's signature and the archive's hash, test-runs the new
//! program beside the old one, keeps the old one, swaps, and has the new one refresh the home. It
//! can be killed between any two of those steps: the path always holds a whole program, and the
//! next attempt finishes the job.

mod detach;
mod download;
mod history;
mod offer;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use download::Downloader;
pub use download::Progress;
pub(crate) use history::UpdateHistory;
pub use offer::Offer;
use paqad_engine::project::Project;
use paqad_engine::project::settings::{Key, Settings};
use paqad_engine::util::files;
use paqad_engine::util::files::{Access, Staged};
use semver::Version;

use crate::checkpoint;
use crate::machine::{Machine, PROGRAM};
use crate::program::{self, InstallRecord, Keg, Origin, previous_program};
use crate::release::Manifest;
use crate::sys::group;
use crate::sys::lock::Lock;

const BREW_TIMEOUT: Duration = Duration::from_mins(30);
const REFRESH_TIMEOUT: Duration = Duration::from_mins(1);

/// What is said of a copy that Paqad's installers did not put in place.
pub const NO_CHANNEL: &str = "This copy of Paqad was built from source or copied by hand, so it \
    has no update channel and is never replaced. Update it the way that you installed it.";

/// What an update came to.
#[derive(Debug)]
pub enum Outcome {
    /// The program was replaced.
    Updated {
        /// The version before.
        from: Version,
        /// The version now.
        to: Version,
    },
    /// It is still this version.
    Unchanged {
        /// The installed version.
        version: Version,
        /// What the manifest held, if there is a channel to ask.
        offer: Option<Offer>,
    },
}

/// Starts a silent update if one is due, and gives the notice of the last one, once.
pub fn at_session_start(
    machine: &Machine,
    project: &Project,
    settings: &Settings,
) -> anyhow::Result<Option<String>> {
    let running = program::running()?;
    if !settings.is_on(Key::PaqadEnable) || matches!(Origin::of(machine, &running)?, Origin::Other)
    {
        return Ok(None);
    }
    let mut updated_from = None;
    let is_due = UpdateHistory::update(machine, |history| {
        // A hook that began before the swap leaves the notice to one that is the new version.
        updated_from = history.unannounced.take_if(|before| *before != machine.version);
        history.is_due(settings)
    })?;
    if is_due {
        detach::start_updater(&running, &project.root)
            .context("the updater could not be started")?;
    }
    Ok(updated_from
        .map(|before| format!("Paqad updated itself from {before} to {}.", machine.version)))
}

/// The installed program, and how to update it.
pub struct Updater<'a> {
    machine: &'a Machine,
    /// Its machine-local files are refreshed too.
    project: Option<&'a Project>,
    /// A path that holds the program before and after an update.
    program: PathBuf,
}

impl<'a> Updater<'a> {
    /// For the running program. `None` if it is not Paqad's to replace.
    pub fn new(machine: &'a Machine, project: Option<&'a Project>) -> anyhow::Result<Option<Self>> {
        let running = program::running()?;
        let program = match Origin::of(machine, &running)? {
            Origin::Installer(_) => machine.program(),
            Origin::Homebrew(keg) => keg.stable_path(&running),
            Origin::Other => return Ok(None),
        };
        Ok(Some(Self { machine, project, program }))
    }

    /// It is read anew under the lock, since another updater may just have changed it.
    fn origin(&self) -> anyhow::Result<Origin> {
        Origin::of(self.machine, &self.program)
    }

    /// What the channel offers. It changes nothing.
    pub fn check(&self) -> anyhow::Result<Offer> {
        let channel = match self.origin()? {
            Origin::Installer(record) => record.channel,
            Origin::Homebrew(keg) => keg
                .channel()?
                .with_context(|| format!("ask Homebrew, with `brew outdated {}`", keg.formula()))?,
            Origin::Other => bail!(NO_CHANNEL),
        };
        let manifest = Downloader::new()?.manifest(&channel)?;
        let rolled_back = UpdateHistory::read(self.machine)?.rolled_back;
        let offer = Offer::evaluate(&manifest, &self.machine.version, &rolled_back);
        if matches!(offer, Offer::Newer(_)) {
            offer::archive(&manifest, &channel.target)?;
        }
        Ok(offer)
    }

    /// Updates now, after any update that is under way.
    pub fn update(&self, progress: Progress<'_>) -> anyhow::Result<Outcome> {
        let _lock = Lock::wait(&self.machine.program_lock())?;
        let outcome = self.attempt(progress)?;
        UpdateHistory::update(self.machine, |history| history.unannounced = None)?;
        Ok(outcome)
    }

    /// Updates, if that is still due and no other updater holds the lock.
    pub fn update_silently(&self, settings: &Settings) -> anyhow::Result<()> {
        let lock = Lock::try_take(&self.machine.program_lock())?;
        if lock.is_some()
            && UpdateHistory::update(self.machine, |history| history.is_due(settings))?
        {
            self.attempt(&|_, _| ())?;
        }
        Ok(())
    }

    fn attempt(&self, progress: Progress<'_>) -> anyhow::Result<Outcome> {
        checkpoint("locked");
        let outcome = self.replace_and_refresh(progress);
        let recorded = UpdateHistory::update(self.machine, |history| {
            history.record_attempt(outcome.as_ref().err())
        });
        // The update's own error comes before a failure to record it.
        let outcome = outcome?;
        recorded?;
        Ok(outcome)
    }

    fn replace_and_refresh(&self, progress: Progress<'_>) -> anyhow::Result<Outcome> {
        // This process may be older than what is installed by now.
        let from = program::version_of(&self.program)?;
        // This finishes an update that was killed. If it fails, a newer version may fix that.
        _ = self.refresh_files(&from);
        let offer = match self.origin()? {
            Origin::Installer(record) => Some(self.replace(record, &from, progress)?),
            Origin::Homebrew(keg) => self.upgrade_with_homebrew(&keg, &from)?,
            Origin::Other => bail!(NO_CHANNEL),
        };
        let to = program::version_of(&self.program)?;
        self.refresh_files(&to).with_context(|| {
            format!("{to} is installed, but could not bring its files in your home up to date")
        })?;
        Ok(if to == from {
            Outcome::Unchanged { version: to, offer }
        } else {
            Outcome::Updated { from, to }
        })
    }

    fn offer(&self, manifest: &Manifest, installed: &Version) -> anyhow::Result<Offer> {
        UpdateHistory::update(self.machine, |history| {
            Offer::evaluate(manifest, installed, &history.rolled_back)
        })
    }

    fn replace(
        &self,
        mut record: InstallRecord,
        installed: &Version,
        progress: Progress<'_>,
    ) -> anyhow::Result<Offer> {
        program::sweep(&self.program);
        let downloader = Downloader::new()?;
        let manifest = downloader.manifest(&record.channel)?;
        // New keys count even if this release is then not taken, or a rotation could be missed.
        if offer::is_newer_and_stable(&manifest.version, &record.channel.as_of) {
            record.channel = manifest.channel(&record.channel.target);
            record.save(self.machine)?;
        }
        checkpoint("verified");
        let offer = self.offer(&manifest, installed)?;
        let Offer::Newer(version) = &offer else { return Ok(offer) };

        let asset = offer::archive(&manifest, &record.channel.target)?;
        let files = downloader.archive(&manifest, asset, progress)?;
        checkpoint("downloaded");
        let new = files
            .get(PROGRAM)
            .with_context(|| format!("the archive of {version} holds no {PROGRAM}"))?;
        self.test_and_swap(new, |found| {
            ensure!(
                found == version,
                "the program in the archive of {version} says that it is {found}"
            );
            checkpoint("tried");
            let old = fs_err::read(&self.program)?;
            Staged::new(&previous_program(self.machine), &old, Access::Executable)?.commit()?;
            program::install_shared_files(self.machine, |name| files.get(name).cloned())?;
            checkpoint("kept");
            Ok(())
        })?;
        checkpoint("swapped");
        // A mislabelled release may have set `as_of` too high. The one now installed corrects it.
        record.channel = manifest.channel(&record.channel.target);
        record.save(self.machine)?;
        Ok(offer)
    }

    /// Test-runs a program beside the installed one, and swaps it in if `approve` agrees to its version.
    fn test_and_swap(
        &self,
        new: &[u8],
        approve: impl FnOnce(&Version) -> anyhow::Result<()>,
    ) -> anyhow::Result<Version> {
        let stage = program::staging_path(&self.program);
        let attempt = || {
            Staged::new(&stage, new, Access::Executable)?.commit()?;
            checkpoint("unpacked");
            let version = program::version_of(&stage).context("the new program does not start")?;
            approve(&version)?;
            program::swap(&stage, &self.program)?;
            Ok(version)
        };
        let outcome = attempt();
        program::sweep(&self.program);
        outcome
    }

    /// Homebrew is slow and updates its taps, so it is not run while the manifest offers nothing newer.
    fn upgrade_with_homebrew(
        &self,
        keg: &Keg,
        installed: &Version,
    ) -> anyhow::Result<Option<Offer>> {
        // If the manifest cannot be fetched or verified, say after a key rotation, Homebrew decides.
        let mut offer = None;
        if let Some(channel) = keg.channel()?
            && let Ok(downloader) = Downloader::new()
            && let Ok(manifest) = downloader.manifest(&channel)
        {
            offer = Some(self.offer(&manifest, installed)?);
        }
        if matches!(offer, None | Some(Offer::Newer(_))) {
            let mut brew = Command::new(keg.brew());
            brew.args(["upgrade", &keg.formula()])
                .current_dir(self.machine.home())
                .env("HOMEBREW_NO_INSTALLED_DEPENDENTS_CHECK", "1");
            group::output_of(brew, BREW_TIMEOUT)?;
        }
        Ok(offer)
    }

    /// Has the installed program refresh its files, unless this version has done so.
    fn refresh_files(&self, installed: &Version) -> anyhow::Result<()> {
        if UpdateHistory::update(self.machine, |history| {
            history.refreshed.as_ref() == Some(installed)
        })? {
            return Ok(());
        }
        let refresh = |folder: &Path| {
            let mut command = Command::new(&self.program);
            command.args(["update", "--silent"]).current_dir(folder);
            group::output_of(command, REFRESH_TIMEOUT)
        };
        // A project that is broken or gone is for `doctor`, and must not hold up the home.
        let is_done = self.project.is_some_and(|project| refresh(&project.root).is_ok());
        if !is_done {
            // At the file system's root, no project is found.
            refresh(self.machine.home().ancestors().last().unwrap_or(self.machine.home()))?;
        }
        checkpoint("refreshed");
        UpdateHistory::update(self.machine, |history| {
            history.record_refresh(installed);
        })
    }

    /// Puts back the version before the last update. The present one is never taken again.
    pub fn roll_back(&self) -> anyhow::Result<Outcome> {
        let _lock = Lock::wait(&self.machine.program_lock())?;
        if let Origin::Homebrew(keg) = self.origin()? {
            bail!(
                "Homebrew owns this copy, and keeps no earlier version. `brew pin {}` holds the present one.",
                keg.formula()
            );
        }
        let from = program::version_of(&self.program)?;
        let backup = previous_program(self.machine);
        let nothing = "there is no earlier version to go back to";
        let previous = files::optional(fs_err::read(&backup))?.context(nothing)?;
        let to = self.test_and_swap(&previous, |version| {
            ensure!(*version < from, nothing);
            UpdateHistory::update(self.machine, |history| {
                history.rolled_back.insert(from.clone());
            })
        })?;
        fs_err::remove_file(backup)?;
        self.refresh_files(&to)?;
        Ok(Outcome::Updated { from, to })
    }
}
