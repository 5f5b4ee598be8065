//! Starts one process, reads its output, and ends all that it started.

use std::ffi::OsString;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

use super::copy::Relocation;
use super::environment::{Environment, Variables};
use super::excerpt::{self, Excerpt};

/// The most of a rule program's answer that is read.
const ANSWER_LIMIT: u64 = 8 << 20;
/// How long a process that left its group may keep the output open.
const DRAIN_TIME: Duration = Duration::from_secs(2);

/// A script to run, whether or not in a sandbox.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub script: &'a str,
    pub folder: &'a Path,
    pub environment: &'a Environment,
    /// With an input, standard output is kept apart, as the answer.
    pub input: Option<&'a [u8]>,
    pub timeout: Duration,
    /// The scratch copy that takes the project's place.
    pub relocation: Option<Relocation<'a>>,
    /// A temporary folder whose files must outlast it.
    #[cfg_attr(
        not(target_os = "linux"),
        expect(dead_code, reason = "elsewhere all such folders do")
    )]
    pub drop_box: Option<&'a Path>,
}

impl<'a> Task<'a> {
    /// A short command of Paqad's own.
    pub fn probe(script: &'a str, folder: &'a Path, environment: &'a Environment) -> Self {
        Self {
            script,
            folder,
            environment,
            input: None,
            timeout: super::PROBE_TIME,
            relocation: None,
            drop_box: None,
        }
    }
}

/// The process that runs a task. A `Command` would not do, since it cannot be passed on whole to a warden.
pub struct Launch {
    /// The program, and then its arguments.
    pub words: Vec<OsString>,
    pub folder: PathBuf,
    /// All of them: nothing else is inherited.
    pub variables: Variables,
}

pub enum Exit {
    Status(ExitStatus),
    TimedOut,
    /// It could not be started, or was interrupted.
    Error(io::Error),
}

pub struct Finished {
    pub exit: Exit,
    pub excerpt: Excerpt,
    pub answer: Vec<u8>,
}

impl Finished {
    pub fn has_passed(&self) -> bool {
        matches!(self.exit, Exit::Status(status) if status.success())
    }
}

impl Launch {
    /// The system's shell, with no sandbox.
    pub fn direct(task: &Task<'_>) -> Self {
        let shell: &[&str] =
            if cfg!(windows) { &["cmd", "/d", "/s", "/c"] } else { &["/bin/sh", "-c"] };
        Self {
            words: shell.iter().chain([&task.script]).map(OsString::from).collect(),
            folder: task.folder.to_owned(),
            variables: task.environment.all(),
        }
    }

    #[cfg(unix)]
    fn command(&self, timeout: Duration) -> io::Result<Command> {
        let mut command = super::warden::command(timeout)?;
        command.args(&self.words);
        Ok(command)
    }

    /// `cmd /s /c` takes the rest of its line as it stands between two quotes, and undoes no escapes.
    #[cfg(windows)]
    fn command(&self, _timeout: Duration) -> io::Result<Command> {
        use std::os::windows::process::CommandExt;
        let (program, arguments) = self.words.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let mut command = Command::new(program);
        match arguments.split_last() {
            Some((script, options)) if program == "cmd" => {
                command.args(options).raw_arg(format!("\"{}\"", script.display()))
            }
            _ => command.args(arguments),
        };
        Ok(command)
    }

    /// Output before the `announcement` line, if that comes, is a sandbox's own and is dropped.
    pub fn run(&self, task: &Task<'_>, announcement: Option<&'static str>) -> Finished {
        let excerpt = Arc::new(Mutex::new(Excerpt::new(announcement)));
        let outcome = self.execute(task, Arc::clone(&excerpt));
        let (exit, answer) = outcome.unwrap_or_else(|error| (Exit::Error(error), Vec::new()));
        let excerpt = std::mem::take(&mut *excerpt.lock().unwrap_or_else(PoisonError::into_inner));
        Finished { exit, excerpt, answer }
    }

    fn execute(
        &self,
        task: &Task<'_>,
        excerpt: Arc<Mutex<Excerpt>>,
    ) -> io::Result<(Exit, Vec<u8>)> {
        let mut command = self.command(task.timeout)?;
        command.current_dir(&self.folder).env_clear().envs(&self.variables);
        let (output, output_writer) = io::pipe()?;
        command.stderr(output_writer.try_clone()?);
        let answer = if let Some(input) = task.input {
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
        let status = super::warden::run(command, task.timeout)?;
        #[cfg(windows)]
        let status = paqad_installer::ProcessGroup::spawn(command)?.finish(task.timeout)?;
        _ = drained.recv_timeout(DRAIN_TIME);
        let answer = answer.and_then(|answer| answer.recv_timeout(DRAIN_TIME).ok());
        Ok((status.map_or(Exit::TimedOut, Exit::Status), answer.unwrap_or_default()))
    }
}

fn in_background<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> mpsc::Receiver<T> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || _ = sender.send(work()));
    receiver
}
