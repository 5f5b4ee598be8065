//! The `paqad` program: parse, run, report.

mod args;
mod commands;
mod context;
mod hook;
mod hosts;
mod output;
mod process;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    // Hooks bypass clap: building its tree costs time on every tool call, and it exits with 2 on a
    // bad argument, which hosts read as a refusal.
    if let Some(call) = hook::Call::recognise(&arguments) {
        call.run();
        return ExitCode::SUCCESS;
    }
    match commands::run(args::Arguments::parse_from(arguments)) {
        Ok(commands::Exit::Success) => ExitCode::SUCCESS,
        Ok(commands::Exit::Failure) => ExitCode::FAILURE,
        Err(error) => {
            output::note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}
