//! What a check's exit status and output say about the code.

use std::process::ExitStatus;

use paqad_engine::util::text;
use paqad_engine::verify::Ending;

/// What shells and `env` say after the name of a program that they cannot start.
const NOT_STARTED: [&str; 4] =
    [": not found", ": command not found", ": No such file or directory", ": Permission denied"];

/// A tool that is not installed says nothing about the code. But only a program that the check's own
/// line names counts as such a tool: any other missing name may well be one that the work has broken.
pub fn judge(status: ExitStatus, command: &str, output: &str) -> Ending {
    if status.success() {
        return Ending::Passed;
    }
    if status.code() == Some(5)
        && (output.contains("no tests ran") || output.contains("NO TESTS RAN"))
    {
        return Ending::Inconclusive("it found no tests".to_owned());
    }
    let words: Vec<_> =
        command.split(|c: char| c.is_whitespace() || ";&|()'\"".contains(c)).collect();
    for line in output.lines() {
        let program = missing_program(status, line).or_else(|| missing_part_of_a_tool(line));
        if let Some(program) = program.filter(|program| words.contains(program)) {
            let (program, message) = (program.to_owned(), text::one_line(line, 200));
            return Ending::MissingProgram { program, message };
        }
    }
    Ending::Failed(status.to_string())
}

fn missing_program(status: ExitStatus, line: &str) -> Option<&str> {
    let before = if matches!(status.code(), Some(126 | 127)) {
        NOT_STARTED.iter().find_map(|phrase| line.trim_end().strip_suffix(phrase))?
    } else if cfg!(windows) {
        line.split_once(" is not recognized as an internal or external command")?.0
    } else {
        return None;
    };
    Some(before.rsplit(' ').next()?.trim_matches(['\'', '‘', '’', '"']))
}

/// A Cargo subcommand or a Python module that is not installed.
fn missing_part_of_a_tool(line: &str) -> Option<&str> {
    if let Some(name) = line.strip_prefix("error: no such command:") {
        return Some(name.trim().trim_matches('`'));
    }
    if let Some((name, _)) = line.split_once("' is not installed for the toolchain") {
        return name.strip_prefix("error: 'cargo-");
    }
    // An import that fails puts the name in quotes, and so matches no word of the line.
    Some(line.split_once(": No module named ")?.1.trim_end())
}
