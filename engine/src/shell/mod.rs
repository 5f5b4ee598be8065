//! The one reader of shell commands: what a line runs, and what it visibly writes.
//!
//! Nothing is executed. The line is parsed as Bash and followed through wrappers, inner shells,
//! substitutions, `cd` and the variables that it sets itself. What only running it could tell stays
//! unknown, and no gate acts on what is unknown.

mod effect;
mod evaluate;
mod expand;
mod find;
mod launchers;
mod options;
mod output;
mod sample;
mod sweeps;
mod syntax;
mod word;
mod writes;

use std::collections::BTreeMap;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

pub(crate) use effect::Effects;
pub(crate) use options::{Options, Syntax};
pub(crate) use sweeps::Sweep;
pub use syntax::command_starts;
pub use word::Word;

use crate::model::edit::FileEdit;
use crate::model::tool::Dialect;

/// The longest command line that is read.
const SIZE_LIMIT: usize = 256 << 10;
/// The deepest that parentheses, inner shells and functions may nest.
const NESTING_LIMIT: usize = 32;
/// The parser slows down badly on some shapes, and not all can be told in advance.
const TIME_LIMIT: Duration = Duration::from_millis(if cfg!(debug_assertions) { 2000 } else { 40 });
/// The reader thread's stack. It is address space only, and more than the parser can use in that time.
const STACK_SIZE: usize = 512 << 20;

/// One program that a line runs, with its wrappers taken off.
#[derive(Debug, Clone)]
pub struct Invocation {
    /// The program as it was named, then its arguments.
    pub words: Vec<Word>,
    /// Where it runs, if that is known.
    pub folder: Option<PathBuf>,
    /// The variables that the line itself exports to it.
    pub environment: BTreeMap<String, Word>,
    /// Its standard input.
    pub(crate) input: Input,
}

#[derive(Debug, Clone, Default)]
pub(crate) enum Input {
    #[default]
    Unknown,
    Text(Word),
    File(Word),
}

impl Input {
    fn text(&self) -> Option<&Word> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

impl Invocation {
    /// The program's name, without its folder or a Windows extension.
    pub fn name(&self) -> &str {
        self.words.first().map_or("", Word::program_name)
    }

    /// The words after the program.
    pub fn arguments(&self) -> &[Word] {
        self.words.get(1..).unwrap_or_default()
    }
}

/// Output that is sent to a file.
#[derive(Debug)]
struct Redirection {
    target: Word,
    folder: Option<PathBuf>,
    appends: bool,
    text: Option<Word>,
}

/// What a command line does, as far as can be seen.
#[derive(Debug, Default)]
pub struct Reading {
    /// Every program that it may run, in order. Both branches of a condition count.
    pub invocations: Vec<Invocation>,
    redirections: Vec<Redirection>,
    /// Some of it is not valid Bash, so more may run than is listed.
    is_partial: bool,
    /// It is meant for PowerShell, whose paths and options differ.
    is_foreign: bool,
    /// It leaves a program running, with `&`.
    pub(crate) is_in_background: bool,
}

impl Reading {
    /// The files that it visibly writes or removes.
    pub fn writes(&self) -> Vec<FileEdit> {
        if self.is_foreign { Vec::new() } else { writes::of(self) }
    }
}

/// Why a command line was not read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum GaveUp {
    /// It is too long.
    #[error("a shell command was not read, because it is longer than {} KB", SIZE_LIMIT >> 10)]
    Size,
    /// It nests too deeply.
    #[error("a shell command was not read, because it nests more than {NESTING_LIMIT} deep")]
    Nesting,
    /// Following it takes too long.
    #[error("a shell command was not read, because it is too involved")]
    Effort,
}

/// Reads a line that is to run in `folder`, for a user whose home is `home`.
pub fn read(line: &str, folder: &Path, home: &Path) -> Result<Reading, GaveUp> {
    if line.len() > SIZE_LIMIT {
        return Err(GaveUp::Size);
    }
    // Nearly every command is too short and flat to need a guard, and a thread costs more than it does.
    match evaluate::read(line, folder, home, syntax::is_harmless) {
        Err(GaveUp::Effort) => {}
        done => return done,
    }
    let ((sender, receiver), time_spent) = (mpsc::channel(), stopwatch());
    let (line, folder, home) = (line.to_owned(), folder.to_owned(), home.to_owned());
    let reader = std::thread::Builder::new()
        .stack_size(STACK_SIZE)
        .spawn(move || _ = sender.send(evaluate::read(&line, &folder, &home, |_| true)));
    let Ok(reader) = reader else { return Err(GaveUp::Effort) };
    loop {
        match receiver.recv_timeout(TIME_LIMIT / 8) {
            Ok(reading) => return reading,
            Err(RecvTimeoutError::Timeout) if time_spent() < TIME_LIMIT => {}
            // A reader that overruns is left behind, and ends with the process.
            Err(RecvTimeoutError::Timeout) => return Err(GaveUp::Effort),
            Err(RecvTimeoutError::Disconnected) => {
                return reader
                    .join()
                    .map_or_else(|panic| resume_unwind(panic), |()| Err(GaveUp::Effort));
            }
        }
    }
}

/// Gives the time since it was started. On Unix that is processor time, so that waiting for a busy
/// machine does not count.
fn stopwatch() -> impl Fn() -> Duration {
    #[cfg(unix)]
    let now = || {
        let time = rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime);
        Duration::try_from(time).unwrap_or_default()
    };
    #[cfg(not(unix))]
    let now = {
        let origin = std::time::Instant::now();
        move || origin.elapsed()
    };
    let start = now();
    move || now().saturating_sub(start)
}

/// Reads a line for either shell.
pub(crate) fn read_as(
    dialect: Dialect,
    line: &str,
    folder: &Path,
    home: &Path,
) -> Result<Reading, GaveUp> {
    match dialect {
        Dialect::Bash => read(line, folder, home),
        Dialect::PowerShell => read_powershell(line, folder, home),
    }
}

/// Reads a PowerShell line, but only one so plain that Bash runs the same programs with the same
/// words. Its writes are not known.
fn read_powershell(line: &str, folder: &Path, home: &Path) -> Result<Reading, GaveUp> {
    let is_plain = !line.contains(|c| "$`@(){}<#%\n".contains(c))
        && !line.contains("\"\"")
        && !line.contains("''");
    let line =
        if is_plain { line.trim_start_matches("& ").replace('\\', "/") } else { String::new() };
    Ok(Reading { is_partial: !is_plain, is_foreign: true, ..read(&line, folder, home)? })
}
