//! Confines a check: one policy, and a back end for each way to enforce it.
//!
//! The ways are tried in order until one starts. A line that is printed from inside, before any of the
//! project's code runs, tells a sandbox that does not start from a check that fails.

mod advice;
mod codex;
mod credentials;
mod entry;
mod git_config;
pub mod grants;
#[cfg(target_os = "linux")]
pub mod linux;
mod patterns;
mod policy;
mod seatbelt;

use std::fmt;
use std::path::PathBuf;
use std::sync::OnceLock;

use grants::{Consent, Grants};
use paqad_engine::project::settings::Key;
use paqad_engine::util::paths::RelPath;
use paqad_engine::util::secrets::Secrets;
use paqad_engine::util::text;
use paqad_engine::verify::{Isolation, Job};
use paqad_installer::rights::{AgentRights, Confinement};
use policy::Policy;

use super::environment::Environment;
use super::process::{Exit, Finished, Launch, Task};
use crate::context::Context;

const ALLOW_ALL: &str =
    "`paqad sandbox allow all` lets this project's checks run with your own rights";

/// A back end.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Way {
    #[cfg(target_os = "linux")]
    Linux(linux::Way),
    /// macOS's `sandbox-exec`.
    Seatbelt,
    /// `codex sandbox`, with Codex's usual settings.
    CodexWorkspace,
    /// `codex sandbox`, with a permission profile of the user's.
    CodexProfile(Option<String>),
}

impl fmt::Display for Way {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            #[cfg(target_os = "linux")]
            Self::Linux(way) => way.fmt(f),
            Self::Seatbelt => f.write_str("`sandbox-exec`"),
            Self::CodexWorkspace => f.write_str("`codex sandbox`"),
            Self::CodexProfile(_) => f.write_str("`codex sandbox` with your permission profile"),
        }
    }
}

/// How checks run in a project.
#[derive(Debug, Clone)]
pub enum Standing {
    Confined(Way),
    /// With the user's own rights, for this reason.
    Direct(&'static str),
    /// Not at all, since no sandbox starts, for this reason.
    Unavailable(String),
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Confined(way) => write!(f, "checks run in a sandbox, through {way}"),
            Self::Direct(reason) => write!(f, "checks run with your own rights, because {reason}"),
            Self::Unavailable(reason) => {
                write!(
                    f,
                    "checks are not run, because no sandbox starts here ({reason}). {ALLOW_ALL}"
                )
            }
        }
    }
}

/// The sandbox for one project's jobs.
pub struct Sandbox {
    /// `None` if no sandbox is wanted.
    confined: Option<Confined>,
    /// Known once a job has started, or none could.
    standing: OnceLock<Standing>,
}

struct Confined {
    policy: Policy,
    ways: Vec<Way>,
    codex: Option<PathBuf>,
    /// Whether to go without, should no way start.
    consent: Consent,
}

impl Sandbox {
    pub fn new(context: &Context, rights: &AgentRights, job: &Job<'_>) -> Self {
        let direct = |reason| Self { confined: None, standing: Standing::Direct(reason).into() };
        if rights.confinement == Confinement::Unconfined {
            return direct("the agent has them too");
        }
        if !context.settings().is_on(Key::ChecksSandbox) {
            return direct("you have set checks_sandbox=false");
        }
        let grants = Grants::load(&context.machine, job.project);
        if grants.all {
            return direct("you have allowed that with `paqad sandbox allow all`");
        }
        let ways = ways(&rights.confinement);
        let needs_codex = matches!(ways.last(), Some(Way::CodexWorkspace | Way::CodexProfile(_)));
        let codex = needs_codex
            .then(|| paqad_installer::codex::program(&context.machine, job.project))
            .flatten();
        let policy = Policy::new(context, rights, &grants, job);
        Self {
            confined: Some(Confined { policy, ways, codex, consent: grants.consent }),
            standing: OnceLock::new(),
        }
    }

    /// Runs the task, or says why it may not run.
    pub fn run(&self, task: &Task<'_>) -> Result<Finished, String> {
        if let Some(confined) = &self.confined {
            let ways = match self.standing.get() {
                None => &confined.ways[..],
                Some(Standing::Confined(way)) => std::slice::from_ref(way),
                Some(Standing::Direct(_) | Standing::Unavailable(_)) => &[],
            };
            let mut reasons = Vec::new();
            for way in ways {
                match confined.run(way, task) {
                    Ok(finished) => {
                        _ = self.standing.set(Standing::Confined(way.clone()));
                        return Ok(finished);
                    }
                    Err(reason) if reasons.contains(&reason) => {}
                    Err(reason) => reasons.push(reason),
                }
            }
            let reason = if reasons.is_empty() {
                "Paqad has none for this system".to_owned()
            } else {
                reasons.join("; ")
            };
            log::debug!("no sandbox has started: {reason}");
            match self.standing.get_or_init(|| confined.without_sandbox(&reason)) {
                Standing::Direct(_) => {}
                Standing::Confined(_) => {
                    return Err(format!("not run, because the sandbox did not start ({reason})"));
                }
                Standing::Unavailable(reason) => {
                    return Err(format!(
                        "not run, because no sandbox starts here ({reason}). `paqad verify` runs it now, and {ALLOW_ALL}"
                    ));
                }
            }
        }
        Ok(Launch::direct(task).run(task, None))
    }

    /// Finds out how checks run, by running a command that does nothing.
    pub fn try_to_start(&self) -> Standing {
        if let Some(confined) = self.confined.as_ref().filter(|_| self.standing.get().is_none()) {
            let environment = &Environment {
                inherited: super::environment::own_variables(),
                ..Environment::default()
            };
            let folder = &confined.policy.project;
            _ = self.run(&Task::probe("exit 0", folder, environment));
        }
        self.standing.get().cloned().unwrap_or_else(|| Standing::Unavailable(String::new()))
    }

    pub fn isolation(&self) -> Isolation {
        match (self.try_to_start(), &self.confined) {
            #[cfg(target_os = "linux")]
            (Standing::Confined(Way::Linux(way)), Some(Confined { policy, .. }))
                if way.discards_writes() =>
            {
                if policy.has_network || !policy.ports.is_empty() {
                    Isolation::Files
                } else {
                    Isolation::Network
                }
            }
            _ => Isolation::None,
        }
    }

    pub fn way_in_use(&self) -> Option<&Way> {
        match self.standing.get()? {
            Standing::Confined(way) => Some(way),
            Standing::Direct(_) | Standing::Unavailable(_) => None,
        }
    }

    /// The narrowest grant, for a failure whose output looks like a denial.
    pub fn advice(&self, way: &Way, output: &str) -> Option<String> {
        advice::for_failure(output, &self.confined.as_ref()?.policy, way)
    }

    /// Codex's sandbox hides what Codex chooses.
    pub fn hidden_sources(&self) -> Vec<RelPath> {
        match (&self.confined, self.way_in_use()) {
            (None, _) | (_, None | Some(Way::CodexWorkspace | Way::CodexProfile(_))) => Vec::new(),
            (Some(confined), Some(_)) => confined.policy.hidden_sources.clone(),
        }
    }
}

/// The ways that suit this system and the user's settings, best first.
fn ways(confinement: &Confinement) -> Vec<Way> {
    if let Confinement::CodexProfile(name) = confinement {
        return vec![Way::CodexProfile(name.clone())];
    }
    let mut ways = Vec::new();
    #[cfg(target_os = "linux")]
    ways.extend(linux::WAYS.map(Way::Linux));
    if cfg!(target_os = "macos") {
        ways.push(Way::Seatbelt);
    }
    if *confinement == Confinement::CodexWorkspace {
        ways.push(Way::CodexWorkspace);
    }
    ways
}

impl Confined {
    /// An error means that nothing of the task has run.
    fn run(&self, way: &Way, task: &Task<'_>) -> Result<Finished, String> {
        let relocated = task.relocation.map(|relocation| self.policy.relocated(relocation));
        let (policy, codex) = (relocated.as_ref().unwrap_or(&self.policy), self.codex.as_deref());
        let mut environment = task.environment.clone();
        if policy.signs_commits {
            entry::turn_signing_off(&mut environment);
        }
        let task = &Task { environment: &environment, ..*task };
        let run = |launch: Launch| launch.run(task, Some(entry::STARTED));
        let finished = match way {
            #[cfg(target_os = "linux")]
            Way::Linux(way) => {
                linux::prepare(*way, policy, task).map(|(launch, _held)| run(launch))
            }
            Way::Seatbelt => seatbelt::launch(policy, task).map(run),
            Way::CodexWorkspace | Way::CodexProfile(_) => {
                codex::launch(codex, way, policy, task).map(run)
            }
        };
        match finished.map_err(|error| error.to_string())? {
            Finished { exit: Exit::Status(status), excerpt, .. } if !excerpt.announced => {
                let said = excerpt.text(&Secrets::default());
                Err(said
                    .lines()
                    .last()
                    .map_or_else(|| format!("{way}: {status}"), |line| text::one_line(line, 200)))
            }
            Finished { exit: Exit::Error(error), excerpt, .. } if !excerpt.announced => {
                Err(format!("{way}: {error}"))
            }
            finished => Ok(finished),
        }
    }

    fn without_sandbox(&self, reason: &str) -> Standing {
        match self.consent {
            Consent::Given => Standing::Direct("no sandbox starts here, and you have allowed that"),
            Consent::NotAsked | Consent::Refused => Standing::Unavailable(reason.to_owned()),
        }
    }
}
