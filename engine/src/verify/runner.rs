//! How the engine has a command run.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::model::test_result::TestResult;
use crate::project::Project;
use crate::util::digest::ShortHash;
use crate::util::glob::Glob;
use crate::util::paths::RelPath;

/// The time for all the commands of one verification. A host must allow its Stop hook longer.
pub const TIME_LIMIT: Duration = Duration::from_mins(58);

/// Runs commands that may execute the agent's code. Several may run at once.
pub trait Runner: Sync {
    /// Runs the job to its end or its time limit, and leaves no process behind.
    fn run(&self, job: &Job<'_>) -> JobOutput;

    /// How well the jobs of this one's project are kept apart.
    fn isolation(&self, job: &Job<'_>) -> Isolation;
}

/// What a job cannot do to the user's files, or to another job. Each includes the one before.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Isolation {
    /// Nothing can be relied on.
    None,
    /// What it writes outside its own tree is discarded.
    Files,
    /// It also shares no port and no service.
    Network,
}

/// Asks a job for each test's result.
#[derive(Debug, Clone, Copy, Default)]
pub struct TestRequest<'a> {
    /// The JUnit files that it writes by itself.
    pub report: Option<&'a Glob>,
    /// The copy of the work tree where it runs, if not in the user's own.
    pub scratch: Option<&'a Path>,
    /// In a copy, the only tests that are needed. Empty means all.
    pub names: &'a [String],
}

/// What a check showed of the code.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Findings {
    /// Empty if it is no test runner that Paqad can read.
    pub tests: Vec<TestResult>,
    /// Whether the runner stopped at a failure, and would go on in a copy.
    pub has_stopped_early: bool,
    /// For a failure, a hash of each word of its output, less what differs from run to run.
    pub words: Vec<ShortHash>,
}

/// A shell command line to run.
#[derive(Debug, Clone, Copy)]
pub struct Job<'a> {
    /// What the user knows it as.
    pub name: &'a str,
    /// The line.
    pub command: &'a str,
    /// The project that it is for.
    pub project: &'a Project,
    /// Where it runs, within the project.
    pub folder: &'a Path,
    /// The scripts that the project's rules run, which it must not change.
    pub rule_scripts: &'a [RelPath],
    /// Its standard input. With one, its standard output is kept apart, as the answer.
    pub input: Option<&'a [u8]>,
    /// Its time limit.
    pub timeout: Duration,
    /// `None` for a job that is no check.
    pub tests: Option<TestRequest<'a>>,
}

/// What came of a job.
#[derive(Debug)]
pub struct JobOutput {
    /// How it ended.
    pub ending: Ending,
    /// The part of its output that most likely explains a failure, a few kilobytes at most.
    pub output: String,
    /// Its standard output, if it was given input.
    pub answer: Vec<u8>,
    /// For a failure that looks like a sandbox's denial, what the user could grant.
    pub advice: Option<String>,
    /// The project's source files, or folders with such, that a sandbox hid from it.
    pub hidden_sources: Vec<RelPath>,
    /// For a check, its tests.
    pub findings: Findings,
}

/// How a job ended.
#[derive(Debug, PartialEq, Eq)]
pub enum Ending {
    /// With status 0.
    Passed,
    /// With another status, described here.
    Failed(String),
    /// A program that the line itself names in this way is not there.
    MissingProgram(String),
    /// In a way that says nothing about the code, for this reason.
    Inconclusive(String),
}

impl JobOutput {
    /// A job that did not get to run.
    pub fn not_started(reason: impl Into<String>) -> Self {
        Self {
            ending: Ending::Inconclusive(reason.into()),
            output: String::new(),
            answer: Vec::new(),
            advice: None,
            hidden_sources: Vec::new(),
            findings: Findings::default(),
        }
    }
}

/// Shares [`TIME_LIMIT`] among the jobs of one verification.
pub(crate) struct TimeBudget<'a> {
    runner: &'a dyn Runner,
    started: Instant,
    used: AtomicBool,
}

impl<'a> TimeBudget<'a> {
    pub(crate) fn start(runner: &'a dyn Runner) -> Self {
        Self { runner, started: Instant::now(), used: AtomicBool::new(false) }
    }

    pub(super) fn run(&self, job: Job<'_>) -> JobOutput {
        let Some(left) = TIME_LIMIT.checked_sub(self.started.elapsed()) else {
            return JobOutput::not_started("not run: earlier commands used all the time");
        };
        self.used.store(true, Ordering::Relaxed);
        self.runner.run(&Job { timeout: job.timeout.min(left), ..job })
    }

    pub(super) fn isolation(&self, job: &Job<'_>) -> Isolation {
        self.runner.isolation(job)
    }

    pub(super) fn was_used(&self) -> bool {
        self.used.load(Ordering::Relaxed)
    }
}
