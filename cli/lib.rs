//! The `paqad` program: parse, run, report. It is a library so that the release tool can read the
//! command-line definition.

mod args;
mod commands;
mod context;
mod hook;
mod hosts;
mod output;
mod process;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

/// The command-line definition.
pub fn command() -> clap::Command {
    args::Arguments::command()
}

/// Runs what the process's arguments ask for.
pub fn run() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    // Hooks bypass clap: building its tree costs time on every tool call, and it exits with 2 on a
    // bad argument, which hosts read as a refusal.
    if let Some(call) = hook::Call::recognise(&arguments) {
        call.run();
        return ExitCode::SUCCESS;
    }
    #[cfg(unix)]
    if let Some(code) = process::warden::serve(&arguments) {
        return code;
    }
    match commands::run(args::Arguments::parse_from(arguments)) {
        Ok(commands::Exit::Success) => ExitCode::SUCCESS,
        Ok(commands::Exit::Failure) => ExitCode::FAILURE,
        Ok(commands::Exit::Refusal) => ExitCode::from(2),
        Err(error) => {
            output::note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}
