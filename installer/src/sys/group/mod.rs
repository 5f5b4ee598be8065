//! A child process with its descendants: a process group on Unix, a job object on Windows.

#[cfg(windows)]
mod job;

use std::io::{self, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use paqad_engine::util::{files, text};

/// A running process, in a group of its own.
#[derive(Debug)]
pub struct ProcessGroup {
    leader: Child,
    #[cfg(windows)]
    job: Option<job::Job>,
}

impl ProcessGroup {
    /// Takes the command by value, so that its ends of the pipes close here.
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let leader = command.spawn()?;
        Ok(Self {
            #[cfg(windows)]
            job: job::Job::containing(&leader),
            leader,
        })
    }

    /// Waits for the leader, then kills the rest of the group. `None` means a timeout.
    pub fn finish(mut self, timeout: Duration) -> io::Result<Option<ExitStatus>> {
        let started = Instant::now();
        let status = loop {
            let status = self.leader.try_wait()?;
            if status.is_some() || started.elapsed() >= timeout {
                break status;
            }
            // Polling backs off, so that it adds 5% at most to short and long commands alike.
            std::thread::sleep(
                (started.elapsed() / 20)
                    .clamp(Duration::from_micros(200), Duration::from_millis(100)),
            );
        };
        self.kill();
        self.leader.wait()?;
        Ok(status)
    }

    /// Errors are ignored: a kill fails only when every process has ended.
    fn kill(&mut self) {
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process_group};
            _ = kill_process_group(Pid::from_child(&self.leader), Signal::KILL);
        }
        #[cfg(windows)]
        drop(self.job.take());
        _ = self.leader.kill();
    }
}

/// What a command printed, if it succeeded in time. Its stdin is empty.
pub(crate) fn output_of(mut command: Command, timeout: Duration) -> anyhow::Result<String> {
    let name = command.get_program().display().to_string();
    let (reader, writer) = io::pipe()?;
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    let group = ProcessGroup::spawn(command).with_context(|| format!("{name} does not start"))?;
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        _ = reader.take(files::TEXT_LIMIT).read_to_end(&mut bytes);
        _ = sender.send(bytes);
    });
    let status = group
        .finish(timeout)?
        .with_context(|| format!("{name} did not end within {} s", timeout.as_secs()))?;
    // A process that left the group may keep the pipe open.
    let bytes = receiver.recv_timeout(Duration::from_secs(2)).unwrap_or_default();
    let output = text::decode(&bytes).trim().to_owned();
    ensure!(
        status.success(),
        "{name} failed ({status}): {}",
        text::one_line(output.lines().last().unwrap_or_default(), 300)
    );
    Ok(output)
}
