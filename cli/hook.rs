//! `paqad hook EVENT HOST`. Whatever goes wrong, it refuses nothing, logs the fault and exits 0.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, bail, ensure};
use paqad_engine::git::Repository;
use paqad_engine::hooks;
use paqad_engine::model::event::Verdict;
use paqad_engine::project::Project;
use paqad_engine::state::faults;
use paqad_engine::state::seen::Seen;
use paqad_engine::util::text;
use paqad_installer::{HookEvent, Host, Machine, update};

use crate::context::Context;
use crate::hosts;
use crate::run::CheckRunner;

/// The largest payload that is judged.
const INPUT_LIMIT: u64 = 64 << 20;

/// A hook call's arguments, as they came.
#[derive(Debug, Clone)]
pub struct Call {
    folder: Option<PathBuf>,
    words: Vec<String>,
}

impl Call {
    /// The call, if the first word that is not an option is `hook`, and no help is asked for.
    pub fn recognise(arguments: &[OsString]) -> Option<Self> {
        let mut call = Self { folder: None, words: Vec::new() };
        let mut is_hook = false;
        let mut rest = arguments.iter().skip(1);
        while let Some(argument) = rest.next() {
            match &*argument.to_string_lossy() {
                "-h" | "--help" => return None,
                "-C" => call.folder = rest.next().map(PathBuf::from),
                "hook" if !is_hook => is_hook = true,
                word if is_hook || word.starts_with('-') => call.words.push(word.to_owned()),
                _ => return None,
            }
        }
        is_hook.then_some(call)
    }

    pub fn run(&self) {
        let call = self.clone();
        // Release builds abort on a panic, so it is answered here rather than caught further up.
        std::panic::set_hook(Box::new(move |panic| {
            call.give_up(&panic.to_string());
            // Any other status is a refusal to some host.
            std::process::exit(0);
        }));
        match self.answer() {
            Ok(reply) => _ = io::stdout().lock().write_all(reply.as_bytes()),
            Err(error) => self.give_up(&format!("{error:#}")),
        }
    }

    /// Lets the work go on. At the end of a turn that must not look like having nothing to verify.
    fn give_up(&self, fault: &str) {
        self.report(fault);
        let [event, host] = &self.words[..] else { return };
        if let (Ok(HookEvent::Stop), Ok(host), Some(project)) =
            (event.parse(), Host::named(host), self.project())
        {
            let reason = format!(
                "this turn is not verified, because of a fault: {}",
                text::one_line(fault, 300)
            );
            hooks::note_unverified(&project, &reason);
            let notice = Verdict::notice(format!(
                "Paqad: {reason}\n`paqad verify` checks the work, and `paqad doctor` the setup."
            ));
            _ = writeln!(
                io::stdout().lock(),
                "{}",
                hosts::of(host).write(HookEvent::Stop, None, notice)
            );
        }
    }

    /// The project that a fault is about, found without the payload.
    fn project(&self) -> Option<Project> {
        let folder = dunce::canonicalize(self.folder.as_deref().unwrap_or(Path::new("."))).ok()?;
        Project::find(&folder).ok().flatten()
    }

    fn answer(&self) -> anyhow::Result<String> {
        let [event, host] = &self.words[..] else {
            bail!("expected the arguments EVENT HOST; update Paqad, or run `paqad join`")
        };
        let event: HookEvent =
            event.parse().ok().context("unknown event; update Paqad, or run `paqad join`")?;
        let host = Host::named(host)?;
        let input = read_input()?;
        paqad_installer::checkpoint("hook");

        let wire = hosts::of(host);
        let start = self.folder.clone().or_else(|| wire.start_folder());
        let mut context = Context::new(Machine::detect()?, start.as_deref())?;
        let request = wire.read(event, &text::decode(&input), &context.workdir)?;
        drop(input);
        if context.project.is_none() && request.folder.is_dir() {
            context = Context::new(context.machine, Some(&request.folder))?;
        }
        // An agent may have deleted the file that marks the project. The engine sees to that.
        let unmarked = || {
            Project::at(&Repository::find(&context.workdir).ok()?.top)
                .ok()
                .filter(|project| project.store().folder().exists())
        };
        let (Some(project), Some(happening)) =
            (&context.project.clone().or_else(unmarked), request.event)
        else {
            return Ok(String::new());
        };
        let variables = &context.machine.environment.variables;
        if let Err(error) =
            Seen::record(&project.store(), &host.to_string(), &host.hook_file(project), variables)
        {
            self.report(&error.to_string());
        }

        log::debug!("{event} from {host} in {}", project.root.display());
        let runner = CheckRunner::for_agent(&context, host, request.session);
        let mut verdict = context
            .with_hook_setup(host, &runner, |setup| hooks::answer(project, happening, setup))?;
        if event == HookEvent::SessionStart && context.project.is_some() {
            // A fault here must not cost the agent its framework.
            match update::at_session_start(&context.machine, project, &context.settings()) {
                Ok(notice) => verdict = Verdict { notice, ..Verdict::default() }.and(verdict),
                Err(error) => self.report(&format!("{error:#}")),
            }
        }
        let reply = wire.write(event, request.event_name.as_deref(), verdict);
        log::debug!("reply: {reply}");
        Ok(if reply.is_null() { String::new() } else { format!("{reply}\n") })
    }

    /// Logs in the project or, where that cannot be done, in the home. `doctor` reads both.
    fn report(&self, fault: &str) {
        let message = format!("hook {}: {fault}", self.words.join(" "));
        let project = self.project().map(|project| project.store());
        let home = Machine::detect().ok().map(|machine| machine.store());
        if !project.iter().chain(&home).any(|store| faults::record(store, &message).is_ok()) {
            crate::output::note(format_args!("paqad {message}"));
        }
    }
}

/// All of standard input, if it is within the limit.
pub fn read_input() -> anyhow::Result<Vec<u8>> {
    let mut input = Vec::with_capacity(8 << 10);
    io::stdin().lock().take(INPUT_LIMIT + 1).read_to_end(&mut input)?;
    ensure!(input.len() as u64 <= INPUT_LIMIT, "the input is larger than {} MB", INPUT_LIMIT >> 20);
    Ok(input)
}
