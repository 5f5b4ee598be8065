//! What a check's exit status says about the code.

use std::process::ExitStatus;

use paqad_engine::util::text;
use paqad_engine::verify::Ending;

use super::line::{self, SimpleCommand};
use super::lookup::Lookup;

/// What `sh` and `cmd` exit with for a program that they cannot start.
const NOT_STARTED: [i32; 3] = [126, 127, 9009];
/// What the probe for a Python module exits with if that is not there.
const NO_MODULE: i32 = 86;
const CONTAINER_TOOLS: [&str; 3] = ["docker", "docker-compose", "podman"];
/// The subcommands that every Cargo has.
const CARGO_BUILTINS: &str = "b bench build c check d doc metadata package r run rustc t test tree";

/// A tool that is not installed says nothing about the code. But only a program that the check's own
/// line names counts as such a tool: any other missing name may well be one that the work has broken.
/// `probe` runs a short command where the check ran, and gives its exit code.
pub fn judge(
    status: ExitStatus,
    line: &str,
    output: &str,
    lookup: &Lookup,
    probe: impl Fn(&str) -> Option<i32>,
) -> Ending {
    if status.success() {
        return Ending::Passed;
    }
    if status.code() == Some(5)
        && (output.contains("no tests ran") || output.contains("NO TESTS RAN"))
    {
        return Ending::Inconclusive("it found no tests".to_owned());
    }
    if let Some(program) = lookup.missing(line).into_iter().next() {
        // `cmd` gives plain 1 too, so there only the line's first program is known to have been reached.
        let is_first = lookup
            .walk(line)
            .first()
            .is_some_and(|(_, first)| first.words[0].literal() == Some(&program));
        if status.code().is_some_and(|code| NOT_STARTED.contains(&code))
            || cfg!(windows) && is_first
        {
            return Ending::MissingProgram(program);
        }
    }
    if let Some(complaint) = container_complaint(line, output) {
        return Ending::Inconclusive(format!("its container could not be used ({complaint})"));
    }
    // The tool's own complaint only says when a probe is worth its time.
    let may_be_missing = |tool: &SubTool| {
        let complaints = ["No module named", "no such command", "is not installed"];
        output.lines().any(|line| {
            line.contains(&tool.name) && complaints.iter().any(|words| line.contains(words))
        })
    };
    match sub_tools(line).into_iter().find(|tool| may_be_missing(tool) && tool.is_missing(&probe)) {
        Some(tool) => Ending::MissingProgram(tool.name),
        None => Ending::Failed(status.to_string()),
    }
}

/// What a container tool has said, if that is all the output. Such a check cannot be tried on the old code.
fn container_complaint(line: &str, output: &str) -> Option<String> {
    let uses_one =
        line::commands(line).iter().any(|command| CONTAINER_TOOLS.contains(&command.words[0].text));
    let lower = output.to_lowercase();
    let is_about_it =
        ["daemon", "docker api", "podman", "tty", "is not running", "no such container"]
            .iter()
            .any(|word| lower.contains(word));
    (uses_one && is_about_it && output.lines().count() <= 3).then(|| text::one_line(output, 200))
}

/// A tool that is started through another: a Python module or a Cargo subcommand.
pub struct SubTool {
    pub name: String,
    probe: String,
    is_missing: fn(i32) -> bool,
}

impl SubTool {
    pub fn is_missing(&self, probe: impl Fn(&str) -> Option<i32>) -> bool {
        probe(&self.probe).is_some_and(self.is_missing)
    }
}

pub fn sub_tools(line: &str) -> Vec<SubTool> {
    line::commands(line).iter().filter_map(sub_tool).collect()
}

fn sub_tool(command: &SimpleCommand<'_>) -> Option<SubTool> {
    let words: Vec<_> = command.words.iter().map(|word| word.text).collect();
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    if let ["cargo", name, ..] = words[..] {
        let is_added = is_name(name) && !CARGO_BUILTINS.split(' ').any(|builtin| builtin == name);
        // An alias, such as `xtask`, would build the project's code.
        let probe =
            format!("cargo --list | {} {name}", if cfg!(windows) { "findstr" } else { "grep -w" });
        let probe = if matches!(name, "clippy" | "fmt") {
            format!("cargo {name} --version")
        } else {
            probe
        };
        return is_added.then(|| SubTool {
            name: name.to_owned(),
            probe,
            is_missing: |code| code != 0,
        });
    }
    let at = words.windows(3).position(|three| {
        let program = three[0].rsplit(['/', '\\']).next().unwrap_or_default();
        (program.starts_with("python") || program == "py") && three[1] == "-m" && is_name(three[2])
    })?;
    let (python, name) = (words[..=at].join(" "), words[at + 2]);
    let code = format!(
        "import importlib.util as u, sys; sys.exit(0 if u.find_spec('{name}') else {NO_MODULE})"
    );
    Some(SubTool {
        name: name.to_owned(),
        probe: format!("{python} -c \"{code}\""),
        is_missing: |code| code == NO_MODULE,
    })
}
