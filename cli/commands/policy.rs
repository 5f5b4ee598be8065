//! `policy check`, `audit` and `companion`. None needs a project.

use std::path::Path;

use paqad_engine::gates::codex_flags;
use paqad_engine::git::Repository;
use paqad_engine::model::event::Caller;
use paqad_engine::project::settings::{Key, Mode, Value};
use paqad_engine::shell;
use paqad_engine::state::ledger;
use paqad_engine::util::text;
use paqad_installer::Machine;
use paqad_installer::model_policy::{self, Audit};

use super::Exit;
use crate::args::Policy;
use crate::context::Context;
use crate::output::{note, say};

pub fn run(folder: Option<&Path>, command: &Policy) -> anyhow::Result<Exit> {
    let context = Context::new(Machine::detect()?, folder)?;
    match command {
        Policy::Check { command } => Ok(check(&context, command)),
        Policy::Companion => {
            say(model_policy::companion(&context.machine)?.display());
            Ok(Exit::Success)
        }
        Policy::Audit => {
            let root = context
                .project
                .as_ref()
                .map(|project| project.root.clone())
                .or_else(|| Some(Repository::find(&context.workdir).ok()?.top));
            let audit =
                model_policy::audit(root.as_ref().unwrap_or(&context.workdir), &context.machine)?;
            say(&audit);
            Ok(Exit::failure_if(matches!(audit, Audit::Drift { .. })))
        }
    }
}

/// A command line that was given as one argument, or as its words.
pub(super) fn command_line(words: &[String]) -> String {
    if let [line] = words {
        return line.clone();
    }
    // Bare `NAME=value` words stay assignments; any other word stays one word.
    let quote = |word: &String| {
        let is_plain = !word.is_empty()
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "_=-./".contains(c));
        if is_plain { word.clone() } else { format!("'{}'", word.replace('\'', r"'\''")) }
    };
    text::join(words.iter().map(quote), " ")
}

/// The command line, and the conversation that it comes from if it is in a hook's payload.
fn subject(words: &[String]) -> (String, String) {
    if !words.is_empty() {
        return (command_line(words), String::new());
    }
    let input = crate::hook::read_input().unwrap_or_else(|error| {
        note(format_args!("warning: the command was not judged: {error}"));
        Vec::new()
    });
    let input = text::decode(&input);
    let Ok(payload) = serde_json::from_str::<serde_json::Value>(&input) else {
        return (input.into_owned(), String::new());
    };
    let is_shell = payload["tool_name"]
        .as_str()
        .is_none_or(|tool| matches!(tool, "Bash" | "Shell" | "Monitor" | "run_shell_command"));
    let line =
        if is_shell { payload["tool_input"]["command"].as_str().unwrap_or_default() } else { "" };
    (line.to_owned(), payload["session_id"].as_str().unwrap_or_default().to_owned())
}

fn check(context: &Context, words: &[String]) -> Exit {
    // This is a hook too, and to some host any other status is a refusal.
    std::panic::set_hook(Box::new(|panic| {
        note(format_args!("warning: the command was not judged: {panic}"));
        #[expect(clippy::exit, reason = "a panic would abort")]
        std::process::exit(0);
    }));
    paqad_installer::checkpoint("policy");
    let (line, session) = subject(words);
    let environment = &context.machine.environment;
    let overrides = match shell::read(&line, &context.workdir, &environment.home) {
        Ok(reading) => codex_flags::overrides(&reading, &environment.codex_home),
        Err(gave_up) => {
            note(format_args!("warning: {gave_up}"));
            Vec::new()
        }
    };
    for found in overrides.iter().filter(|found| found.is_opted_out) {
        note(format_args!("CODEX_FLAG_OVERRIDE=1 lets `{}` through.", found.selector));
        // Only a hook's call is about to run. A log that cannot be written must not refuse it.
        if !session.is_empty()
            && let Some(project) = &context.project
        {
            let caller = Caller {
                host: "policy-check".to_owned(),
                session: session.clone(),
                subagent: None,
            };
            _ = ledger::record_override(&project.store(), &caller, &found.selector);
        }
    }
    let mode = context.settings().resolve(Key::CodexPolicy).value;
    if mode == Value::Mode(Mode::Off) {
        return Exit::Success;
    }
    let Some(reason) = codex_flags::refusal(&overrides) else {
        return Exit::Success;
    };
    note(reason);
    if mode == Value::Mode(Mode::Strict) { Exit::Refusal } else { Exit::Success }
}
