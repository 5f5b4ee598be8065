//! Runs checks and rule programs: in the right environment, confined, within their time and within
//! bounded memory, and leaving no process behind.

mod copy;
mod ending;
mod environment;
mod excerpt;
mod line;
mod lookup;
mod portable;
mod process;
mod progress;
mod results;
pub mod sandbox;
mod script;
mod trial;
#[cfg(unix)]
pub mod warden;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use copy::Relocation;
use environment::{Environment, Variables};
use lookup::Lookup;
use paqad_engine::project::Project;
use paqad_engine::util::secrets::Secrets;
use paqad_engine::util::text;
use paqad_engine::verify::{Ending, Findings, Isolation, Job, JobOutput, Runner};
use paqad_installer::Host;
use paqad_installer::rights::{AgentRights, Confinement, RightsContext, Session};
use process::{Exit, Finished, Task};
pub use progress::WithProgress;
use results::{Asked, Place};
use sandbox::Sandbox;
pub use trial::{describe_sandbox, has_no_sandbox, try_out};

use crate::context::Context;

/// The time for a question that Paqad itself puts to a shell or a tool.
const PROBE_TIME: Duration = Duration::from_secs(20);

/// The one runner. Making it costs nothing, since every hook does.
pub struct CheckRunner<'a> {
    context: &'a Context,
    /// Whose turn has ended. `None` for a command that a person or CI has started.
    agent: Option<(Host, Session)>,
    /// By the project's root. A turn may have work in several.
    sites: Mutex<BTreeMap<PathBuf, Arc<Site>>>,
}

/// What all the jobs of one project share.
struct Site {
    rights: AgentRights,
    sandbox: Sandbox,
    /// The variables of the agent's shell, without and with what a login shell adds.
    plain: OnceLock<Environment>,
    after_login: OnceLock<Environment>,
}

impl<'a> CheckRunner<'a> {
    /// For the end of a turn.
    pub fn for_agent(context: &'a Context, host: Host, session: Session) -> Self {
        Self { context, agent: Some((host, session)), sites: Mutex::default() }
    }

    /// For `paqad verify`, which runs jobs with the rights and the variables of whoever started it.
    pub fn direct(context: &'a Context) -> Self {
        Self { context, agent: None, sites: Mutex::default() }
    }

    fn site(&self, job: &Job<'_>) -> Arc<Site> {
        let mut sites = self.sites.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(sites.entry(job.project.root.clone()).or_insert_with(|| {
            let rights = self.rights(job.project);
            let sandbox = Sandbox::new(self.context, &rights, job);
            Arc::new(Site { rights, sandbox, plain: OnceLock::new(), after_login: OnceLock::new() })
        }))
    }

    fn rights(&self, project: &Project) -> AgentRights {
        let Some((host, session)) = &self.agent else {
            return AgentRights { confinement: Confinement::Unconfined, ..AgentRights::default() };
        };
        let Context { machine, workdir, project: started_in } = self.context;
        let project = started_in.as_ref().unwrap_or(project);
        host.agent_rights(RightsContext { session, workdir, project, machine })
    }

    /// A login shell can take a second, so it is asked only where the host's own `PATH` will not do.
    fn environment(&self, site: &Site, job: &Job<'_>) -> Environment {
        let machine = &self.context.machine;
        let in_folder = |shell: &Environment| shell.clone().for_folder(job.project, job.folder);
        let is_login_possible = cfg!(unix) && self.agent.is_some();
        if !(is_login_possible && environment::has_bare_path(machine)) {
            let plain = in_folder(site.plain.get_or_init(|| site.agents_shell(job, None)));
            let lookup = Lookup::new(&plain, job.folder);
            if !is_login_possible
                || lookup.missing(&portable::adapt(job.command, &lookup)).is_empty()
            {
                return plain;
            }
        }
        let shell = environment::login_shell(machine);
        in_folder(site.after_login.get_or_init(|| site.agents_shell(job, Some(&shell))))
    }
}

impl Runner for CheckRunner<'_> {
    fn run(&self, job: &Job<'_>) -> JobOutput {
        let site = self.site(job);
        let mut environment = self.environment(&site, job);
        let secrets = environment.secrets(job.project, job.folder);
        let (mut root, mut folder, mut command) =
            (job.project.root.clone(), job.folder.to_owned(), job.command.to_owned());
        let original = &job.project.repository.top;
        let relocation =
            job.tests.and_then(|tests| Some(Relocation { original, copy: tests.scratch? }));
        if let Some(relocation) = relocation {
            [root, folder] = [root, folder].map(|path| relocation.path(&path).unwrap_or_default());
            command = relocation.text(&command);
            relocation.environment(&mut environment, &folder, site.sandbox.isolation());
        }
        let line = portable::adapt(&command, &Lookup::new(&environment, &folder));
        let script = script::of(&line);
        let (input, timeout) = (job.input, job.timeout);
        let plain = Task {
            script: &script,
            folder: &folder,
            environment: &environment,
            input,
            timeout,
            relocation,
            drop_box: None,
        };
        let place = Place { root: &root, folder: &folder };
        let asked =
            job.tests.and_then(|request| Asked::new(place, request, &line, &environment).ok());
        match site.run_and_read(&plain, asked.as_ref(), &secrets) {
            Ok((finished, findings)) => {
                let mut ran = site.judge(finished, &plain, &line, &secrets);
                if let Some(asked) = &asked {
                    let own = ran.output.lines().filter(|line| !asked.is_announcement(line));
                    ran.output = text::join(own, "\n");
                }
                JobOutput { findings, ..ran }
            }
            Err(reason) => JobOutput::not_started(reason),
        }
    }

    fn isolation(&self, job: &Job<'_>) -> Isolation {
        self.site(job).sandbox.isolation()
    }
}

impl Site {
    /// Runs the task as it has been asked for its results, or else plainly.
    fn run_and_read(
        &self,
        plain: &Task<'_>,
        asked: Option<&Asked<'_>>,
        secrets: &Secrets,
    ) -> Result<(Finished, Findings), String> {
        let Some(asked) = asked else { return Ok((self.sandbox.run(plain)?, Findings::default())) };
        let read = |finished: Finished| {
            let findings =
                asked.read(finished.excerpt.whole().as_deref(), finished.has_passed(), secrets);
            (finished, findings)
        };
        let task = Task {
            script: &script::of(&asked.line),
            environment: &asked.environment,
            drop_box: Some(asked.drop_box()),
            ..*plain
        };
        let (finished, findings) = read(self.sandbox.run(&task)?);
        let has_failed_early = !finished.has_passed() && findings.tests.is_empty();
        if has_failed_early
            && asked.may_have_disturbed(&finished.excerpt.whole().unwrap_or_default())
        {
            return Ok(read(self.sandbox.run(plain)?));
        }
        Ok((finished, findings))
    }

    /// `line` is what the task's script was made from.
    fn judge(
        &self,
        finished: Finished,
        task: &Task<'_>,
        line: &str,
        secrets: &Secrets,
    ) -> JobOutput {
        let output =
            if finished.has_passed() { String::new() } else { finished.excerpt.text(secrets) };
        let Finished { exit, answer, .. } = finished;
        let (lookup, timeout) = (Lookup::new(task.environment, task.folder), task.timeout);
        let probe =
            |script: &str| self.probe(&Task { script, input: None, timeout: PROBE_TIME, ..*task });
        let mut ending = match exit {
            Exit::Status(status) => ending::judge(status, line, &output, &lookup, probe),
            Exit::TimedOut => {
                Ending::Inconclusive(format!("timed out after {} s", timeout.as_secs()))
            }
            Exit::Error(error) => Ending::Inconclusive(format!("could not be run: {error}")),
        };
        let mut advice = None;
        if let (Ending::Failed(how), Some(way)) = (&mut ending, self.sandbox.way_in_use()) {
            how.push_str(", in the sandbox");
            advice = self.sandbox.advice(way, &output);
        }
        let answer = if answer.is_empty() {
            answer
        } else {
            secrets.mask(&text::decode(&answer)).into_bytes()
        };
        let hidden_sources = self.sandbox.hidden_sources();
        JobOutput { ending, output, answer, advice, hidden_sources, findings: Findings::default() }
    }

    /// Start-up files may source what the agent wrote, so they too are run in the sandbox.
    fn agents_shell(&self, job: &Job<'_>, login_shell: Option<&Path>) -> Environment {
        let mut environment = Environment::inherited(&self.rights.variables);
        let variables_after = |script: &str, environment: &Environment| -> Variables {
            let folder = &job.project.root;
            let task = Task { input: Some(&[]), ..Task::probe(script, folder, environment) };
            self.sandbox.run(&task).map_or_default(|finished| environment::parse(&finished.answer))
        };
        if let Some(shell) = login_shell {
            let found = variables_after(&environment::login_script(shell), &environment);
            environment.fill_in(found, &self.rights.variables);
        }
        if let Some(script) = environment::sourcing_script(&self.rights.start_files, &environment) {
            let found = variables_after(&script, &environment);
            environment.take_over(found, &self.rights.variables);
        }
        environment
    }

    /// The exit code of a short command, if it came to one.
    fn probe(&self, task: &Task<'_>) -> Option<i32> {
        match self.sandbox.run(task).ok()?.exit {
            Exit::Status(status) => status.code(),
            Exit::TimedOut | Exit::Error(_) => None,
        }
    }
}
