//! A line for each check while it runs, where standard error is a terminal.

use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use paqad_engine::util::text;
use paqad_engine::verify::{Ending, Isolation, Job, JobOutput, Runner};

use crate::output;

const TICK: Duration = Duration::from_millis(100);

pub struct WithProgress<R> {
    runner: R,
    lines: MultiProgress,
}

impl<R> WithProgress<R> {
    pub fn new(runner: R) -> Self {
        Self { runner, lines: MultiProgress::new() }
    }
}

impl<R: Runner> Runner for WithProgress<R> {
    fn run(&self, job: &Job<'_>) -> JobOutput {
        if self.lines.is_hidden() {
            return self.runner.run(job);
        }
        let name = output::harmless(&text::one_line(job.name, 60));
        let style = ProgressStyle::with_template("{spinner} {msg}: running for {elapsed}");
        let line = self.lines.add(ProgressBar::new_spinner().with_message(name.clone()));
        line.set_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
        line.enable_steady_tick(TICK);
        let ran = self.runner.run(job);
        let word = match ran.ending {
            Ending::Passed => "passed",
            Ending::Failed(_) => "failed",
            Ending::MissingProgram(_) | Ending::Inconclusive(_) => "ended",
        };
        let seconds = line.elapsed().as_secs_f32();
        line.finish_and_clear();
        self.lines.suspend(|| output::note(format_args!("  {name}: {word} after {seconds:.1} s")));
        ran
    }

    fn isolation(&self, job: &Job<'_>) -> Isolation {
        self.runner.isolation(job)
    }
}
