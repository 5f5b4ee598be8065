//! The `paqad` program: parse, run, report. It is a library so that the release tool can read the
//! command-line definition.

mod args;
mod commands;
mod context;
#[cfg(test)]
#[path = "../tests/e2e/support/fuzz.rs"]
mod fuzz;
mod hook;
mod hosts;
mod logging;
mod output;
mod render;
mod run;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

/// The command-line definition.
pub fn command() -> clap::Command {
    args::Arguments::command()
}

/// Each command's full name and help.
pub fn helps() -> Vec<(String, String)> {
    fn below(parent: &clap::Command, path: &str) -> Vec<(String, String)> {
        let describe = |command: &clap::Command| {
            let name = format!("{path} {}", command.get_name());
            if command.has_subcommands() {
                return below(command, &name);
            }
            let help = command.clone().bin_name(&name).disable_help_flag(true).render_help();
            vec![(name, help.to_string().trim_end().to_owned())]
        };
        parent.get_subcommands().flat_map(describe).collect()
    }
    below(&command(), "paqad")
}

/// Runs what the process's arguments ask for.
pub fn run() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    logging::start();
    // Hooks bypass clap: building its tree costs time on every tool call, and it exits with 2 on a
    // bad argument, which hosts read as a refusal.
    if let Some(call) = hook::Call::recognise(&arguments) {
        call.run();
        return ExitCode::SUCCESS;
    }
    #[cfg(unix)]
    if let Some(code) = run::warden::serve(&arguments) {
        return code;
    }
    #[cfg(target_os = "linux")]
    if let Some(code) = run::sandbox::linux::serve(&arguments) {
        return code;
    }
    match commands::run(args::Arguments::parse_from(arguments)) {
        Ok(commands::Exit::Success) => ExitCode::SUCCESS,
        Ok(commands::Exit::Failure) => ExitCode::FAILURE,
        Ok(commands::Exit::Refusal) => ExitCode::from(2),
        Ok(commands::Exit::Inconclusive) => ExitCode::from(3),
        Err(error) => {
            output::note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}
