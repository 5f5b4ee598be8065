//! How the engine has a command run.

use std::cell::Cell;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::project::Project;

/// The time for all the commands of one verification. A host must allow its Stop hook longer.
pub const TIME_LIMIT: Duration = Duration::from_mins(58);

/// Runs commands that may execute the agent's code.
pub trait Runner {
    /// Runs the job to its end or its time limit, and leaves no process behind.
    fn run(&self, job: &Job<'_>) -> JobOutput;
}

/// A shell command line to run.
#[derive(Debug, Clone, Copy)]
pub struct Job<'a> {
    /// The line.
    pub command: &'a str,
    /// The project that it is for.
    pub project: &'a Project,
    /// Where it runs, within the project.
    pub folder: &'a Path,
    /// Its standard input. With one, its standard output is kept apart, as the answer.
    pub input: Option<&'a [u8]>,
    /// Its time limit.
    pub timeout: Duration,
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
}

/// How a job ended.
#[derive(Debug, PartialEq, Eq)]
pub enum Ending {
    /// With status 0.
    Passed,
    /// With another status, described here.
    Failed(String),
    /// A program that the line itself names could not be started.
    MissingProgram {
        /// As the line names it.
        program: String,
        /// What the shell said.
        message: String,
    },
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
        }
    }
}

/// Shares [`TIME_LIMIT`] among the jobs of one verification.
pub(crate) struct TimeBudget<'a> {
    runner: &'a dyn Runner,
    started: Instant,
    used: Cell<bool>,
}

impl<'a> TimeBudget<'a> {
    pub(crate) fn start(runner: &'a dyn Runner) -> Self {
        Self { runner, started: Instant::now(), used: Cell::new(false) }
    }

    pub(super) fn run(&self, job: Job<'_>) -> JobOutput {
        let Some(left) = TIME_LIMIT.checked_sub(self.started.elapsed()) else {
            return JobOutput::not_started("not run: earlier commands used all the time");
        };
        self.used.set(true);
        self.runner.run(&Job { timeout: job.timeout.min(left), ..job })
    }

    pub(super) fn was_used(&self) -> bool {
        self.used.get()
    }
}
