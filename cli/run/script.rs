//! The script that a shell is given for a check's `run`.

use paqad_engine::shell;
use paqad_engine::util::text;

/// Several lines stop at the first that fails, as the steps of a CI job do.
pub fn of(run: &str) -> String {
    let lines = || run.lines().filter(|line| !line.trim().is_empty());
    match lines().count() {
        0 | 1 => run.trim().to_owned(),
        _ if cfg!(windows) => text::join(lines(), " && "),
        _ => stopping_at_a_failure(&text::join(run.lines(), "\n")),
    }
}

/// `set -e` alone lets `a && b` and `! a` fail unnoticed, so the status is also tested before each
/// command that starts a line.
fn stopping_at_a_failure(script: &str) -> String {
    let starts = shell::command_starts(script).unwrap_or_default();
    let mut lines = vec!["set -e".to_owned()];
    for (number, line) in script.lines().enumerate() {
        let test = if starts.contains(&number) { "(exit $?) || exit; " } else { "" };
        lines.push(format!("{test}{line}"));
    }
    lines.join("\n")
}

/// `text` as one word for a POSIX shell.
pub fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
