//! One function for each command.

mod config;
mod decision;
mod demo;
mod doctor;
mod explain;
mod intake;
mod picker;
mod policy;
mod rules;
mod sandbox;
mod self_cmd;
mod setup;
mod status;
mod verify;

use anyhow::bail;
pub use decision::describe as describe_decision;
use paqad_engine::model::outcome::Outcome;
use paqad_installer::Machine;

use crate::args::{Arguments, Command, FailOn, Intake, Rules};
use crate::context::Context;

/// How a command that ran to its end came out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Success,
    Failure,
    /// What hosts read as a refusal.
    Refusal,
    /// A verification could not come to a result.
    Inconclusive,
}

impl Exit {
    /// `outcome` is `None` where there was nothing to verify.
    fn for_outcome(outcome: Option<Outcome>, fail_on: FailOn) -> Self {
        let line = match fail_on {
            FailOn::Attention => Outcome::NeedsAttention,
            FailOn::Inconclusive => Outcome::Inconclusive,
            FailOn::NotProven => Outcome::NotProven,
        };
        match outcome.filter(|&outcome| outcome >= line) {
            None => Self::Success,
            Some(Outcome::Inconclusive) => Self::Inconclusive,
            Some(_) => Self::Failure,
        }
    }

    fn failure_if(failed: bool) -> Self {
        if failed { Self::Failure } else { Self::Success }
    }
}

pub fn run(Arguments { folder, command }: Arguments) -> anyhow::Result<Exit> {
    let context = || Context::new(Machine::detect()?, folder.as_deref());
    match command {
        Command::Doctor { format, fix } => return doctor::run(&context()?, format, fix),
        Command::Status(options) => return status::status(&context()?, &options),
        Command::Verify(options) => return verify::run(&context()?, &options),
        Command::Rules(Rules::Check) => return rules::check(&context()?),
        Command::Policy(command) => return policy::run(folder.as_deref(), &command),
        Command::Onboard(options) => setup::onboard(context()?, &options)?,
        Command::Offboard(options) => setup::offboard(context()?, &options)?,
        Command::Join => setup::join(&context()?)?,
        Command::Update { silent } => setup::update(&context()?, silent)?,
        Command::Explain(options) => explain::run(&context()?, &options)?,
        Command::Log(format) => status::log(&context()?, format)?,
        Command::Decision(command) => decision::run(&context()?, command)?,
        Command::Rules(Rules::List(format)) => rules::list(&context()?, format)?,
        Command::Sandbox(command) => sandbox::run(&context()?, command)?,
        Command::Intake(Intake::Fetch { reference }) => intake::fetch(&context()?, &reference)?,
        Command::Config(command) => config::run(&context()?, command)?,
        Command::Enable => config::switch(&context()?, true)?,
        Command::Disable => config::switch(&context()?, false)?,
        Command::SelfCommand(command) => {
            self_cmd::run(&Machine::detect()?, folder.as_deref(), &command)?
        }
        Command::Demo => demo::run()?,
        Command::Completions { shell } => completions(shell),
        Command::Hook { .. } => bail!("`hook` must be the first argument"),
    }
    Ok(Exit::Success)
}

fn completions(shell: clap_complete::Shell) {
    let alias = std::env::args_os()
        .next()
        .is_some_and(|name| std::path::Path::new(&name).file_stem() == Some("paqad-ai".as_ref()));
    let mut script = Vec::new();
    clap_complete::generate(
        shell,
        &mut crate::command(),
        if alias { "paqad-ai" } else { "paqad" },
        &mut script,
    );
    crate::output::say(paqad_engine::util::text::decode(&script).trim_end());
}
