//! Times a process in turn with a yardstick, so that their ratio holds on a busy machine.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;
use wait4::Wait4;

use crate::project::CHECK;
use crate::support::{Agent, Outcome, World};
use crate::timing::{binary, median, once};

/// A case and its yardstick are timed for this many milliseconds, within these numbers of runs.
const BUDGET: f64 = 1200.0;
const RUNS: std::ops::RangeInclusive<usize> = 11..=500;

/// The first argument with which the benchmark only runs a program, and prints its peak memory.
pub const WEIGH: &str = "--weigh";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Yardstick {
    EmptyProcess,
    GitStatus,
    /// The same, for a hook that runs the project's check. That is timed alone, and taken off.
    GitStatusBesidesCheck,
}

impl Yardstick {
    pub fn name(self) -> &'static str {
        match self {
            Self::EmptyProcess => "`/bin/true`",
            Self::GitStatus | Self::GitStatusBesidesCheck => "`git status`",
        }
    }

    fn command(self, world: &World) -> Command {
        if self == Self::EmptyProcess {
            return world.command("/bin/true");
        }
        // By its full path it starts the way that the timed program does, with no fork.
        let folders = std::env::split_paths(&world.variables["PATH"]);
        let mut git = world
            .command(folders.map(|folder| folder.join("git")).find(|git| git.exists()).unwrap());
        git.args(["--no-optional-locks", "status", "--porcelain"]);
        git
    }
}

/// One run of the program.
pub struct Run {
    world: World,
    arguments: Vec<String>,
    input: String,
}

impl Run {
    pub fn command(world: &World, arguments: &[&str]) -> Self {
        let arguments = arguments.iter().copied().map(str::to_owned).collect();
        Self { world: world.clone(), arguments, input: String::new() }
    }

    pub fn hook(agent: &Agent, event: &str, fields: Value) -> Self {
        let world = agent.world.with("CLAUDE_PROJECT_DIR", &agent.world.root);
        Self { input: agent.payload(fields), ..Self::command(&world, &["hook", event, agent.host]) }
    }

    pub fn time(&self, input: &PathBuf) -> f64 {
        self.world.write(input, &self.input);
        let mut command = self.world.command(binary());
        command.args(&self.arguments);
        once(command, input)
    }

    /// A child starts with its parent's peak, so a fresh process is the parent.
    fn megabytes(&self) -> f64 {
        let mut scale = self.world.command(std::env::current_exe().unwrap());
        scale.arg(WEIGH).arg(binary()).args(&self.arguments);
        Outcome::of(&mut scale, self.input.as_bytes()).ok().trim().parse::<f64>().unwrap()
            / 1_048_576.0
    }

    pub fn output(&self) -> String {
        Outcome::of(self.world.command(binary()).args(&self.arguments), self.input.as_bytes()).ok()
    }
}

pub fn weigh(command: &[String]) {
    let child = Command::new(&command[0]).args(&command[1..]).stdout(Stdio::null()).spawn();
    println!("{}", child.unwrap().wait4().unwrap().rusage.maxrss);
}

/// Medians in milliseconds.
pub struct Reading {
    pub time: f64,
    pub yardstick: f64,
    pub empty_process: f64,
    pub megabytes: f64,
    /// What one run printed.
    pub output: String,
}

/// `prepare` sets each run up, and is not timed. It is given a number that it has not had before.
pub fn measure(name: &str, yardstick: Yardstick, prepare: impl Fn(usize) -> Run) -> Reading {
    prepare(0).output();
    let (output, megabytes) = (prepare(1).output(), prepare(2).megabytes());
    let (mut own, mut other, mut empty) = (Vec::new(), Vec::new(), Vec::new());
    while own.len() < *RUNS.start()
        || own.len() < *RUNS.end() && own.iter().chain(&other).sum::<f64>() < BUDGET
    {
        let run = prepare(own.len() + 3);
        let name = format!("{name} {}", run.arguments.last().unwrap());
        let input =
            run.world.base.join("inputs").join(name.replace(|c: char| !c.is_alphanumeric(), "-"));
        let mut check = run.world.command("/bin/sh");
        check.args(["-c", CHECK]);
        let time = run.time(&input);
        own.push(
            time - if yardstick == Yardstick::GitStatusBesidesCheck {
                once(check, &input)
            } else {
                0.0
            },
        );
        // After a long process the caches are cold, which would flatter the ratio.
        once(Yardstick::EmptyProcess.command(&run.world), &input);
        empty.push(once(Yardstick::EmptyProcess.command(&run.world), &input));
        other.push(once(yardstick.command(&run.world), &input));
    }
    Reading {
        time: median(own),
        yardstick: median(other),
        empty_process: median(empty),
        megabytes,
        output,
    }
}
