//! Replaces the installed program with a newer release, or with the one before.
//!
//! An update takes the lock, checks the manifest's signature and the archive's hash, tries the new
//! program beside the old one, keeps the old one, swaps, and has the new one refresh the home. It
//! can be killed between any two of those steps: the path always holds a whole program, and the
//! next try finishes the job.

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
pub(crate) use history::History;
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

const BREW_TIME: Duration = Duration::from_mins(30);
const REFRESH_TIME: Duration = Duration::from_mins(1);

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

/// Starts a silent update if one is due, and gives the news of the last one, once.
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
    // A hook that began before the swap leaves the news to one that is the new version.
    let take_news =
        |history: &mut History| history.unannounced.take_if(|before| *before != machine.version);
    let (before, is_due) =
        History::update(machine, |history| (take_news(history), history.is_due(settings)))?;
    if is_due {
        detach::start_updater(&running, &project.root)
            .context("the updater could not be started")?;
    }
    Ok(before.map(|before| format!("Paqad updated itself from {before} to {}.", machine.version)))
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
            Origin::Homebrew(keg) => keg.lasting_path(&running),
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
        let offer = Offer::judge(
            &manifest,
            &self.machine.version,
            &History::read(self.machine)?.rolled_back,
        );
        if matches!(offer, Offer::Newer(_)) {
            offer::archive(&manifest, &channel.target)?;
        }
        Ok(offer)
    }

    /// Updates now, after any update that is under way.
    pub fn update(&self, progress: Progress<'_>) -> anyhow::Result<Outcome> {
        let _lock = Lock::wait(&self.machine.program_lock())?;
        let outcome = self.attempt(progress)?;
        History::update(self.machine, |history| history.unannounced = None)?;
        Ok(outcome)
    }

    /// Updates, if that is still due and no other updater is at it.
    pub fn update_silently(&self, settings: &Settings) -> anyhow::Result<()> {
        let lock = Lock::try_take(&self.machine.program_lock())?;
        if lock.is_some() && History::update(self.machine, |history| history.is_due(settings))? {
            self.attempt(&|_, _| ())?;
        }
        Ok(())
    }

    fn attempt(&self, progress: Progress<'_>) -> anyhow::Result<Outcome> {
        checkpoint("locked");
        let outcome = self.replace_and_settle(progress);
        let noted =
            History::update(self.machine, |history| history.note_try(outcome.as_ref().err()));
        outcome.and_then(|outcome| noted.map(|()| outcome))
    }

    fn replace_and_settle(&self, progress: Progress<'_>) -> anyhow::Result<Outcome> {
        // This process may be older than what is installed by now.
        let from = program::version_of(&self.program)?;
        // This finishes an update that was killed. If it fails, a newer version may be the cure.
        _ = self.settle(&from);
        let offer = match self.origin()? {
            Origin::Installer(record) => Some(self.replace(record, &from, progress)?),
            Origin::Homebrew(keg) => self.ask_homebrew(&keg, &from)?,
            Origin::Other => bail!(NO_CHANNEL),
        };
        let to = program::version_of(&self.program)?;
        self.settle(&to).with_context(|| {
            format!("{to} is installed, but could not bring its files in your home up to date")
        })?;
        Ok(if to == from {
            Outcome::Unchanged { version: to, offer }
        } else {
            Outcome::Updated { from, to }
        })
    }

    fn offer(&self, manifest: &Manifest, installed: &Version) -> anyhow::Result<Offer> {
        History::update(self.machine, |history| {
            Offer::judge(manifest, installed, &history.rolled_back)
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
        if let Offer::Newer(version) = &offer {
            let files = downloader.archive(
                &manifest,
                offer::archive(&manifest, &record.channel.target)?,
                progress,
            )?;
            checkpoint("downloaded");
            let new = files
                .get(PROGRAM)
                .with_context(|| format!("the archive of {version} holds no {PROGRAM}"))?;
            self.put_in(new, |found| {
                ensure!(
                    found == version,
                    "the program in the archive of {version} says that it is {found}"
                );
                checkpoint("tried");
                Staged::new(
                    &previous_program(self.machine),
                    &fs_err::read(&self.program)?,
                    Access::Executable,
                )?
                .commit()?;
                program::install_shared(self.machine, |name| files.get(name).cloned())?;
                checkpoint("kept");
                Ok(())
            })?;
            checkpoint("swapped");
            // A mislabelled release may have set `as_of` too high. The one that runs has the last word.
            InstallRecord::new(record.owner, manifest.channel(&record.channel.target))
                .save(self.machine)?;
        }
        Ok(offer)
    }

    /// Tries a program beside the installed one, and swaps it in if `approve` agrees to its version.
    fn put_in(
        &self,
        new: &[u8],
        approve: impl FnOnce(&Version) -> anyhow::Result<()>,
    ) -> anyhow::Result<Version> {
        let stage = program::stage_for(&self.program);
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

    /// Homebrew is slow and updates its taps, so it is left in peace while the channel has no news.
    fn ask_homebrew(&self, keg: &Keg, installed: &Version) -> anyhow::Result<Option<Offer>> {
        // If the manifest cannot be had, say after a change of keys, Homebrew still knows best.
        let manifest = keg.channel()?.and_then(|channel| {
            Downloader::new().and_then(|downloader| downloader.manifest(&channel)).ok()
        });
        let offer = manifest.map(|manifest| self.offer(&manifest, installed)).transpose()?;
        if matches!(offer, None | Some(Offer::Newer(_))) {
            let mut brew = Command::new(keg.brew());
            brew.args(["upgrade", &keg.formula()])
                .current_dir(self.machine.home())
                .env("HOMEBREW_NO_INSTALLED_DEPENDENTS_CHECK", "1");
            group::output_of(brew, BREW_TIME)?;
        }
        Ok(offer)
    }

    /// Has the installed program refresh its files, unless this version has done so.
    fn settle(&self, installed: &Version) -> anyhow::Result<()> {
        if History::update(self.machine, |history| history.settled.as_ref() == Some(installed))? {
            return Ok(());
        }
        let refresh = |folder: &Path| {
            let mut command = Command::new(&self.program);
            command.args(["update", "--silent"]).current_dir(folder);
            group::output_of(command, REFRESH_TIME)
        };
        // A project that is broken or gone is for `doctor`, and must not hold up the home.
        if self.project.is_none_or(|project| refresh(&project.root).is_err()) {
            // At the file system's root, no project is found.
            refresh(self.machine.home().ancestors().last().unwrap_or(self.machine.home()))?;
        }
        checkpoint("refreshed");
        History::update(self.machine, |history| {
            let before = history.settled.replace(installed.clone());
            history.unannounced =
                history.unannounced.take().or(before).filter(|before| before < installed);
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
        let (from, kept) = (program::version_of(&self.program)?, previous_program(self.machine));
        let nothing = "there is no earlier version to go back to";
        let to =
            self.put_in(&files::optional(fs_err::read(&kept))?.context(nothing)?, |version| {
                ensure!(*version < from, nothing);
                History::update(self.machine, |history| history.rolled_back.extend([from.clone()]))
            })?;
        fs_err::remove_file(kept)?;
        self.settle(&to)?;
        Ok(Outcome::Updated { from, to })
    }
}
