//! Makes the other runs of a check, each at most once.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::run::{Run, Runs};
use super::scratch::Scratch;
use super::selection::Selection;
use super::work::{Version, Work};
use crate::project::config::Check;
use crate::util::copy::Links;
use crate::util::digest::ShortHash;
use crate::util::{files, text};
use crate::verify::checks::{self, Launcher};
use crate::verify::runner::{Ending, Isolation, JobOutput, TestRequest};

/// A run in the copy may take this long, or this many times as long as the check. Old code may hang.
const LEAST_TIME: Duration = Duration::from_secs(30);
const TIMES_THE_CHECK: u32 = 3;
/// The least time where one of these files shows that the copy must be compiled, perhaps from nothing.
const LEAST_TIME_TO_BUILD: Duration = Duration::from_mins(3);
const COMPILED: &str = "{Cargo.toml,go.mod,pom.xml,*.gradle,*.gradle.kts,CMakeLists.txt,Makefile,*.sln,*.slnx,*.csproj,mix.exs,Package.swift,pubspec.yaml}";
/// What counts as a hang, against the same run on the new code.
const LEAST_HANG: Duration = Duration::from_secs(5);
const TIMES_FOR_A_HANG: u32 = 4;
/// What these run lies elsewhere, so it would be the user's tree again, and not the copy.
const REMOTE_PROGRAMS: &str = "ddev docker docker-compose kubectl lando podman sail ssh vagrant";

/// A run, or why there is none. Then nothing is proved, and nothing is blocked.
pub(super) type Attempt = Result<Arc<Run>, String>;

pub(super) struct Lab<'a> {
    pub(super) work: &'a Work,
    pub(super) launcher: Launcher<'a>,
    /// It is made for the first run.
    scratch: Option<Result<Scratch, String>>,
    pub(super) runs: Runs,
    /// The runs that came to no end, each with the time that it was given and the reason.
    unfinished: Vec<(ShortHash, Duration, String)>,
    time_limit: Duration,
}

/// Whether a check is likely to run tests, before its results can tell.
pub(super) fn looks_like_a_suite(check: &Check) -> bool {
    let line = format!("{} {}", check.name, check.run).to_lowercase();
    ["test", "spec", "jest", "mocha", "phpunit"].iter().any(|word| line.contains(word))
        || check.report.is_some()
}

impl<'a> Lab<'a> {
    pub(super) fn new(work: &'a Work, launcher: Launcher<'a>, runs: Runs) -> Self {
        Self { work, launcher, scratch: None, runs, unfinished: Vec::new(), time_limit: LEAST_TIME }
    }

    /// Sets the time limit by how long the check itself took.
    pub(super) fn allow_for(&mut self, duration: Duration) {
        self.time_limit = LEAST_TIME.max(duration * TIMES_THE_CHECK);
    }

    /// Whether a run in the copy can go on beside this check. Cargo's needs the check's own build.
    pub(super) fn can_run_ahead(&self, check: &Check) -> bool {
        let is_cargo = check
            .folder(self.launcher.project)
            .is_ok_and(|folder| folder.join("Cargo.toml").exists());
        looks_like_a_suite(check)
            && !is_cargo
            && (self.work.changes_tests(check) || self.work.changes_old_tests(check))
            && self.launcher.isolation() == Isolation::Network
    }

    /// Makes the runs that a passing check will need, until `is_wanted` is cleared.
    pub(super) fn run_ahead(&mut self, check: &Check, is_wanted: &AtomicBool) {
        let (work, selection) = (self.work, Selection::changed(self.work, check));
        if work.changes_tests(check) && work.changes_source() {
            let red = self.run(check, Version::Red, &selection);
            if red.is_ok_and(|red| !red.has_passed()) && is_wanted.load(Ordering::Relaxed) {
                _ = self.run(check, Version::Control, &selection);
            }
        }
        if work.changes_old_tests(check) && is_wanted.load(Ordering::Relaxed) {
            _ = self.run(check, Version::OldTests, &self.old_tests(check));
        }
    }

    /// The old tests that the work could have silenced.
    pub(super) fn old_tests(&self, check: &Check) -> Selection {
        if self.work.affects_every_test(check) {
            Selection::Whole
        } else {
            Selection::changed(self.work, check)
        }
    }

    pub(super) fn run(
        &mut self,
        check: &Check,
        version: Version,
        selection: &Selection,
    ) -> Attempt {
        let content = self.work.hash(version);
        let key_of = |selection: &Selection| {
            ShortHash::of(serde_json::to_vec(&(check, content, selection)).unwrap_or_default())
        };
        let key = key_of(selection);
        if let Some(known) = self.known(key) {
            return known;
        }
        // A selection that leaves nothing out is the whole.
        let is_narrowed = self.prepare(check, version, selection)? || !selection.names().is_empty();
        let true_key = if is_narrowed { key } else { key_of(&Selection::Whole) };
        let attempt = self
            .known(true_key)
            .unwrap_or_else(|| self.execute(check, version, selection, self.limit_for(check)));
        for key in [key, true_key] {
            match &attempt {
                Ok(run) => drop(self.runs.insert(key, Arc::clone(run))),
                Err(reason) => self.unfinished.push((key, self.time_limit, reason.clone())),
            }
        }
        attempt
    }

    /// Runs it even if it has been run, which shows whether a result was chance.
    pub(super) fn run_again(
        &mut self,
        check: &Check,
        version: Version,
        selection: &Selection,
    ) -> Attempt {
        self.prepare(check, version, selection)?;
        self.execute(check, version, selection, self.limit_for(check))
    }

    /// The run on the new code, if the same tests on the old code take many times as long and do not end.
    /// They are tried again for this, since the first try may only have found the caches cold.
    pub(super) fn ends_only_on_new_code(
        &mut self,
        check: &Check,
        selection: &Selection,
    ) -> Option<Arc<Run>> {
        let started = Instant::now();
        let control = self.run_again(check, Version::Control, selection).ok()?;
        let usual = started.elapsed();
        self.prepare(check, Version::Red, selection).ok()?;
        let started = Instant::now();
        let red = self.execute(
            check,
            Version::Red,
            selection,
            LEAST_HANG.max(usual * (TIMES_FOR_A_HANG + 1)),
        );
        (red.is_err() && started.elapsed() > usual * TIMES_FOR_A_HANG).then_some(control)
    }

    fn limit_for(&self, check: &Check) -> Duration {
        let names = files::names(&check.folder(self.launcher.project).unwrap_or_default())
            .unwrap_or_default();
        let is_compiled = names.iter().any(|name| fast_glob::glob_match(COMPILED, name));
        if is_compiled { self.time_limit.max(LEAST_TIME_TO_BUILD) } else { self.time_limit }
    }

    fn known(&self, key: ShortHash) -> Option<Attempt> {
        if let Some(run) = self.runs.get(&key) {
            return Some(Ok(Arc::clone(run)));
        }
        let given_up = self
            .unfinished
            .iter()
            .find(|(other, limit, _)| *other == key && *limit >= self.time_limit);
        given_up.map(|(.., reason)| Err(reason.clone()))
    }

    /// Says whether any test file is left out.
    fn prepare(
        &mut self,
        check: &Check,
        version: Version,
        selection: &Selection,
    ) -> Result<bool, String> {
        if let Some(program) =
            REMOTE_PROGRAMS.split(' ').find(|program| self.work.runs_program(check, program))
        {
            return Err(format!("`{program}` cannot be pointed at a copy of the project"));
        }
        let cannot_copy = |error: &dyn std::fmt::Display| {
            format!("the project could not be copied: {}", text::one_line(&error.to_string(), 200))
        };
        let launcher = self.launcher;
        let scratch = self.scratch.get_or_insert_with(|| {
            let links =
                if launcher.isolation() >= Isolation::Files { Links::Safe } else { Links::Unsafe };
            Scratch::make(launcher.project, links).map_err(|error| cannot_copy(&error))
        });
        let scratch = scratch.as_mut().map_err(|reason| reason.clone())?;
        scratch.prepare(self.work, version, selection).map_err(|error| cannot_copy(&error))
    }

    fn execute(
        &self,
        check: &Check,
        version: Version,
        selection: &Selection,
        limit: Duration,
    ) -> Attempt {
        let top: &Path = match &self.scratch {
            Some(Ok(scratch)) => scratch.top(),
            _ => return Err("there is no copy of the project".to_owned()),
        };
        let purpose = match version {
            Version::Control => "in a copy",
            Version::Base => "before the change",
            Version::Red => "new tests on the old code",
            Version::OldTests => "old tests on the new code",
            Version::OldSettings => "as it was set up",
        };
        let request = TestRequest {
            report: check.report.as_ref(),
            scratch: Some(top),
            names: selection.names(),
        };
        let JobOutput { ending, findings, output, .. } =
            self.launcher.launch(check, &format!("{}, {purpose}", check.name), request, limit);
        log::debug!(
            "{}, {purpose}: {ending:?} with {} tests\n{output}",
            check.name,
            findings.tests.len()
        );
        let failure = match ending {
            Ending::Passed => None,
            Ending::Failed(how) => Some(how),
            Ending::MissingProgram(program) => Some(checks::missing_tool(&program)),
            Ending::Inconclusive(why) => return Err(format!("{purpose}, {why}")),
        };
        Ok(Arc::new(Run::new(&check.name, failure, findings)))
    }
}
