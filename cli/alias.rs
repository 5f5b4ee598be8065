//! `paqad-ai`: hands over to the `paqad` beside it, so that there is only one program to update.

use std::io::{self, Write};
use std::process::{Command, ExitCode};
use std::{env, fs};

fn main() -> ExitCode {
    forward().unwrap_or_else(|error| {
        _ = writeln!(
            io::stderr(),
            "error: paqad-ai could not start the `paqad` beside it: {error}"
        );
        // A hook must never fail, or some hosts would refuse the tool call.
        if env::args_os().nth(1).is_some_and(|command| command == "hook") {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        }
    })
}

fn forward() -> io::Result<ExitCode> {
    let program = fs::canonicalize(env::current_exe()?)?
        .with_file_name(format!("paqad{}", env::consts::EXE_SUFFIX));
    let mut command = Command::new(program);
    command.args(env::args_os().skip(1));
    #[cfg(unix)]
    {
        use std::os::unix::process::CommandExt;
        Err(command.arg0("paqad-ai").exec())
    }
    #[cfg(not(unix))]
    Ok(command
        .status()?
        .code()
        .and_then(|code| u8::try_from(code).ok())
        .map_or(ExitCode::FAILURE, ExitCode::from))
}
