//! Runs checks inside Codex's sandbox. They execute the agent's code, and hooks are not sandboxed.

use std::ffi::OsString;
use std::process::Command;

use paqad_engine::project::settings::Key;
use paqad_engine::util::digest::ShortHash;
use paqad_engine::verify::{Ending, Job, JobOutput, Runner};
use paqad_installer::codex::config::Config;

use crate::context::Context;
use crate::run::{self, Direct};

/// Printed from inside the sandbox, so that its own failure is not taken for the check's.
const STARTED: &str = "paqad-sandbox-started";

/// What tools print when the sandbox denies a socket or a write.
const DENIALS: [&str; 7] = [
    "read-only file system",
    "operation not permitted",
    "eai_again",
    "could not resolve host",
    "couldn't resolve host",
    "temporary failure in name resolution",
    "network is unreachable",
];

const OPTIONS: &str = "Run `paqad verify` yourself, or let checks run unsandboxed with \
    `paqad config set --global checks_sandbox false`";

pub struct Sandbox<'a> {
    pub context: &'a Context,
}

impl Runner for Sandbox<'_> {
    fn run(&self, job: &Job<'_>) -> JobOutput {
        let machine = &self.context.machine;
        if !self.context.settings().is_on(Key::ChecksSandbox)
            || Config::load(machine).is_ok_and(|config| config.grants_full_access())
        {
            return Direct.run(job);
        }
        let Some(codex) = paqad_installer::codex::program(machine, job.project) else {
            return JobOutput::not_started(format!(
                "not run, because `codex` is not on PATH to provide its sandbox. {OPTIONS}"
            ));
        };
        let mut command = Command::new(codex);
        // The sandbox makes its own folder writable, so it starts at the root wherever the check runs.
        command
            .args(["sandbox", "-c", r#"sandbox_mode="workspace-write""#, "--"])
            .current_dir(&job.project.root);
        // These tools fail without a cache that they can write, and the home is read-only.
        let owner = ShortHash::of(machine.home().as_os_str().as_encoded_bytes());
        let cache =
            |name| (name, std::env::temp_dir().join(format!("paqad-{owner}/{name}")).into());
        let usual = run::VARIABLES.map(|(name, value)| (name, value.into()));
        enter(&mut command, job, [usual, ["GOCACHE", "UV_CACHE_DIR"].map(cache)].concat());

        let finished = run::supervise(command, job, &DENIALS, Some(STARTED));
        let ending = match (finished.ran.ending, finished.noticed) {
            (Ending::Failed(how) | Ending::MissingProgram { message: how, .. }, _)
                if !finished.announced =>
            {
                let said = paqad_engine::util::text::one_line(&finished.ran.output, 200);
                Ending::Inconclusive(format!(
                    "Codex's sandbox did not start ({how}: {said}). {OPTIONS}"
                ))
            }
            (Ending::Failed(_), Some(line)) => Ending::Inconclusive(format!(
                "Codex's sandbox, which allows no sockets and no writes outside the project, \
                 denied it ({line}). {OPTIONS}"
            )),
            // Not every denial shows: Node, for one, just loses the output of its child processes.
            (Ending::Failed(how), None) => Ending::Failed(format!(
                "{how}, in Codex's sandbox; `paqad verify` at a terminal runs it without"
            )),
            (ending, _) => ending,
        };
        JobOutput { ending, ..finished.ran }
    }
}

/// The folder and the line travel as arguments, so nothing needs quoting. So do the variables, which
/// Codex may be set to drop.
#[cfg(unix)]
fn enter(command: &mut Command, job: &Job<'_>, variables: Vec<(&str, OsString)>) {
    let assignment =
        |(name, value): (&str, OsString)| [name.into(), value].join(std::ffi::OsStr::new("="));
    command.arg("/usr/bin/env").args(variables.into_iter().map(assignment));
    let script = format!(r#"echo {STARTED} >&2 && cd "$1" && exec /bin/sh -c "$2""#);
    command.args(["/bin/sh", "-c", &script, "sh"]).arg(job.folder).arg(run::script(job.command));
}

/// The folder and the line travel in variables, because `cmd` does not undo an argument's quoting.
#[cfg(windows)]
fn enter(command: &mut Command, job: &Job<'_>, variables: Vec<(&str, OsString)>) {
    let script = format!(
        r#"echo {STARTED} 1>&2 && cd /d "{}" && {}"#,
        job.folder.display(),
        run::script(job.command)
    );
    command.envs(variables).env("PAQAD_CHECK", script).args(["cmd", "/d", "/c", "%PAQAD_CHECK%"]);
}
