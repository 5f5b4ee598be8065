//! A process between Paqad and a check, which sees to it that nothing of the check is left.
//!
//! It ends the check when its time is up, when it is itself told to end, and when Paqad is killed, which
//! Paqad could not. On Linux it inherits and ends the processes that left the check's group too.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt, parent_id};
use std::process::{Command, ExitCode, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitOptions, kill_process_group, wait};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

/// The first argument with which the program is a warden.
const ARGUMENT: &str = "--warden";
/// How often it looks at the time, and whether Paqad is still there.
const PULSE: Duration = Duration::from_millis(50);
/// What a shell exits with for a program that it cannot start.
const NOT_STARTED: u8 = 127;

/// A warden. The caller adds the program to run, and its arguments.
pub fn command(timeout: Duration) -> io::Result<Command> {
    // On Linux this name holds even if the program's file is replaced or removed.
    let own =
        if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
    let mut warden = Command::new(own);
    warden.args([ARGUMENT, &std::process::id().to_string(), &timeout.as_millis().to_string()]);
    Ok(warden)
}

/// Runs such a command to its end. `None` means that time ran out.
pub fn run(mut warden: Command, timeout: Duration) -> io::Result<Option<ExitStatus>> {
    let started = Instant::now();
    let status = warden.status()?;
    if status.signal().is_some() {
        return Err(io::Error::other(format!("it was interrupted ({status})")));
    }
    Ok((status.success() || started.elapsed() < timeout).then_some(status))
}

/// Acts as the warden, if the arguments ask for that.
pub fn serve(arguments: &[OsString]) -> Option<ExitCode> {
    let [_, first, parent, timeout, program, rest @ ..] = arguments else { return None };
    if first != ARGUMENT {
        return None;
    }
    let number = |text: &OsString| text.to_str()?.parse::<u64>().ok();
    let (parent, timeout) = (number(parent)?, Duration::from_millis(number(timeout)?));
    let code = keep(Command::new(program).args(rest), parent, timeout).unwrap_or_else(|error| {
        crate::output::note(format_args!("{}: {error}", program.display()));
        NOT_STARTED
    });
    Some(code.into())
}

/// Gives the check's exit code.
fn keep(check: &mut Command, parent: u64, timeout: Duration) -> io::Result<u8> {
    // In a session of its own it outlives a signal to Paqad's group, and no check gets at the user's terminal.
    rustix::process::setsid()?;
    // Where this is not allowed, the group is still ended.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
    let is_told = Arc::new(AtomicBool::new(false));
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&is_told))?;
    }
    let (started, first) = (Instant::now(), Pid::from_child(&check.process_group(0).spawn()?));
    // It fails only when the group is already empty.
    let end_group = move || _ = kill_process_group(first, Signal::KILL);
    let is_over = Arc::clone(&is_told);
    std::thread::spawn(move || {
        while !is_over.load(Ordering::Relaxed)
            && u64::from(parent_id()) == parent
            && started.elapsed() < timeout
        {
            std::thread::sleep(PULSE);
        }
        end_group();
    });
    let code = wait_for(first)?;
    end_group();
    #[cfg(target_os = "linux")]
    end_strays();
    if is_told.load(Ordering::Relaxed) {
        signal_hook::low_level::emulate_default_handler(SIGTERM)?;
    }
    Ok(code)
}

/// Reaps every child that ends until `first` does. Gives its exit code, for a signal as a shell would.
pub(super) fn wait_for(first: Pid) -> io::Result<u8> {
    loop {
        if let Some((_, status)) = wait(WaitOptions::empty())?.filter(|(ended, _)| *ended == first)
        {
            let code =
                status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
            return Ok(code.and_then(|code| u8::try_from(code).ok()).unwrap_or(u8::MAX));
        }
    }
}

/// Ends this process's children until it has none. Theirs become its own as they go.
#[cfg(target_os = "linux")]
fn end_strays() {
    /// One that belongs to another user cannot be ended.
    const PATIENCE: Duration = Duration::from_secs(2);
    let (started, own) = (Instant::now(), std::process::id().to_string());
    let child = |entry: std::fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        // It reads `<id> (<name>) <state> <parent> …`.
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        let parent =
            stat.rsplit(|&byte| byte == b')').next()?.split(|&byte| byte == b' ').nth(2)?;
        (parent == own.as_bytes()).then_some(pid)
    };
    while let Ok(ended) = wait(WaitOptions::NOHANG)
        && started.elapsed() < PATIENCE
    {
        if ended.is_none() {
            for pid in std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(child)
            {
                _ = kill_process_group(pid, Signal::KILL);
                _ = rustix::process::kill_process(pid, Signal::KILL);
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}
