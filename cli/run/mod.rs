//! Runs a check: within its time, within bounded memory, and leaving no process behind.

mod ending;
mod excerpt;
pub mod sandbox;
#[cfg(unix)]
pub mod warden;

use std::io::{self, Read, Seek, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

use excerpt::Excerpt;
use paqad_engine::shell;
use paqad_engine::util::text;
use paqad_engine::verify::{Ending, Job, JobOutput, Runner};

/// The most of a rule program's answer that is read.
const ANSWER_LIMIT: u64 = 8 << 20;
/// How long a process that left its group may keep the output open.
const DRAIN_TIME: Duration = Duration::from_secs(2);

/// `CI` makes test runners run once rather than watch.
pub const VARIABLES: [(&str, &str); 2] = [("CI", "true"), ("NO_COLOR", "1")];

/// Runs jobs with the user's own rights.
pub struct Direct;

impl Runner for Direct {
    fn run(&self, job: &Job<'_>) -> JobOutput {
        let mut command = shell(&script(job.command));
        command.current_dir(job.folder);
        supervise(command, job, &[], None).ran
    }
}

/// Several lines stop at the first that fails, as the steps of a CI job do.
pub fn script(run: &str) -> String {
    let lines = || run.lines().filter(|line| !line.trim().is_empty());
    match lines().count() {
        0 | 1 => run.trim().to_owned(),
        _ if cfg!(windows) => text::join(lines(), " && "),
        _ => stopping_at_a_failure(&text::join(run.lines(), "\n")),
    }
}

/// `set -e` alone lets `a && b` and `! a` fail unnoticed, so the status is also tested before each
/// command that starts a line.
fn stopping_at_a_failure(script: &str) -> String {
    let starts = shell::command_starts(script).unwrap_or_default();
    let mut lines = vec!["set -e".to_owned()];
    for (number, line) in script.lines().enumerate() {
        let test = if starts.contains(&number) { "(exit $?) || exit; " } else { "" };
        lines.push(format!("{test}{line}"));
    }
    lines.join("\n")
}

#[cfg(unix)]
fn shell(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", line]);
    command
}

#[cfg(windows)]
fn shell(line: &str) -> Command {
    use std::os::windows::process::CommandExt;
    let mut command = Command::new("cmd");
    command.args(["/d", "/s", "/c"]).raw_arg(format!("\"{line}\""));
    command
}

pub struct Finished {
    pub ran: JobOutput,
    /// Whether the announcement was printed.
    pub announced: bool,
    /// The first line after it that holds one of the phrases.
    pub noticed: Option<String>,
}

/// Runs `command` for `job`. Output before the `announcement` line, if that comes, is a wrapper's
/// and is dropped.
pub fn supervise(
    command: Command,
    job: &Job<'_>,
    phrases: &'static [&'static str],
    announcement: Option<&'static str>,
) -> Finished {
    let excerpt = Arc::new(Mutex::new(Excerpt::new(phrases, announcement)));
    let outcome = execute(command, job, Arc::clone(&excerpt));
    let excerpt = excerpt.lock().unwrap_or_else(PoisonError::into_inner);
    let output = excerpt.text();
    let (ending, answer) = match outcome {
        Ok((Some(status), answer)) => (ending::judge(status, job.command, &output), answer),
        Ok((None, _)) => (
            Ending::Inconclusive(format!("timed out after {} s", job.timeout.as_secs())),
            Vec::new(),
        ),
        Err(error) => (Ending::Inconclusive(format!("could not be run: {error}")), Vec::new()),
    };
    Finished {
        ran: JobOutput { ending, output, answer },
        announced: excerpt.announced,
        noticed: excerpt.noticed.clone(),
    }
}

/// The exit status, unless time ran out, and the answer.
fn execute(
    mut command: Command,
    job: &Job<'_>,
    excerpt: Arc<Mutex<Excerpt>>,
) -> io::Result<(Option<ExitStatus>, Vec<u8>)> {
    #[cfg(unix)]
    {
        command = warden::around(&command, job.timeout)?;
    }
    let (output, output_writer) = io::pipe()?;
    command.envs(VARIABLES).stderr(output_writer.try_clone()?);
    let answer = if let Some(input) = job.input {
        let mut file = tempfile::tempfile()?;
        file.write_all(input)?;
        file.rewind()?;
        let (answer, answer_writer) = io::pipe()?;
        command.stdin(file).stdout(answer_writer);
        drop(output_writer);
        Some(in_background(move || {
            let mut bytes = Vec::new();
            _ = answer.take(ANSWER_LIMIT).read_to_end(&mut bytes);
            bytes
        }))
    } else {
        command.stdin(Stdio::null()).stdout(output_writer);
        None
    };
    let drained = in_background(move || excerpt::read(output, &excerpt));
    #[cfg(unix)]
    let status = warden::run(command, job.timeout)?;
    #[cfg(windows)]
    let status = paqad_installer::ProcessGroup::spawn(command)?.finish(job.timeout)?;
    _ = drained.recv_timeout(DRAIN_TIME);
    Ok((status, answer.and_then(|answer| answer.recv_timeout(DRAIN_TIME).ok()).unwrap_or_default()))
}

fn in_background<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> mpsc::Receiver<T> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || _ = sender.send(work()));
    receiver
}
