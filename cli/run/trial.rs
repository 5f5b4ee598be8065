//! Really tries the sandbox and each check's program, as the end of a turn would, without running a check.

use std::collections::BTreeMap;
use std::path::Path;

use paqad_engine::project::Project;
use paqad_engine::project::config::Check;
use paqad_engine::util::text;
use paqad_engine::verify::Job;
use paqad_installer::Host;
use paqad_installer::doctor::{Finding, Trial};
use paqad_installer::rights::Session;

use super::lookup::Lookup;
use super::process::Task;
use super::sandbox::Standing;
use super::script::quoted;
use super::{CheckRunner, PROBE_TIME, ending, portable};
use crate::context::Context;

fn job<'a>(project: &'a Project, folder: &'a Path, command: &'a str) -> Job<'a> {
    Job {
        name: "trial",
        command,
        project,
        folder,
        rule_scripts: &[],
        input: None,
        timeout: PROBE_TIME,
        tests: None,
    }
}

fn runners<'a>(context: &'a Context, hosts: &[Host]) -> Vec<(Host, CheckRunner<'a>)> {
    hosts
        .iter()
        .map(|&host| (host, CheckRunner::for_agent(context, host, Session::default())))
        .collect()
}

fn standing(runner: &CheckRunner<'_>, project: &Project) -> Standing {
    runner.site(&job(project, &project.root, "")).sandbox.try_to_start()
}

/// Whether, under one of these hosts, checks would not run until the user allows it.
pub fn has_no_sandbox(context: &Context, project: &Project, hosts: &[Host]) -> Option<String> {
    runners(context, hosts).iter().find_map(|(_, runner)| match standing(runner, project) {
        Standing::Unavailable(reason) => Some(reason),
        Standing::Confined(_) | Standing::Direct(_) => None,
    })
}

/// How checks run at the end of a turn: one line, or one for each group of hosts where they differ.
pub fn describe_sandbox(context: &Context, project: &Project, hosts: &[Host]) -> String {
    describe(&runners(context, hosts), project).0
}

/// Also says whether checks can run under every host.
fn describe(runners: &[(Host, CheckRunner<'_>)], project: &Project) -> (String, bool) {
    let (mut hosts_by_text, mut can_run) = (BTreeMap::<String, Vec<&str>>::new(), true);
    for (host, runner) in runners {
        let standing = standing(runner, project);
        can_run &= !matches!(standing, Standing::Unavailable(_));
        hosts_by_text.entry(standing.to_string()).or_default().push(host.title());
    }
    let mut lines = Vec::new();
    for (text, hosts) in &hosts_by_text {
        let is_only = hosts_by_text.len() == 1;
        lines.push(if is_only {
            text.clone()
        } else {
            format!("under {}, {text}", hosts.join(" and "))
        });
    }
    if lines.is_empty() {
        lines.push("none is needed, since no agent here has hooks".to_owned());
    }
    (lines.join("\n"), can_run)
}

/// For `doctor`.
pub fn try_out(context: &Context, project: &Project, hosts: &[Host], checks: &[Check]) -> Trial {
    let runners = runners(context, hosts);
    let (text, can_run) = describe(&runners, project);
    // Without a sandbox that starts, only `paqad verify` runs the checks.
    let direct = CheckRunner::direct(context);
    let runner = runners.first().filter(|_| can_run).map_or(&direct, |(_, runner)| runner);
    let mut obstacles = Vec::new();
    for check in checks {
        if let Some(obstacle) = obstacle(runner, project, check, can_run) {
            obstacles.push(format!("{}: {obstacle}", text::one_line(&check.name, 80)));
        }
    }
    Trial { sandbox: if can_run { Finding::pass(text) } else { Finding::warn(text) }, obstacles }
}

/// Why the check could not start. A probe may run the project's code, so it needs `may_probe`.
fn obstacle(
    runner: &CheckRunner<'_>,
    project: &Project,
    check: &Check,
    may_probe: bool,
) -> Option<String> {
    let folder = match check.folder(project) {
        Ok(folder) => folder,
        Err(reason) => return Some(reason),
    };
    let job = job(project, &folder, &check.run);
    let site = runner.site(&job);
    let environment = runner.environment(&site, &job);
    let lookup = Lookup::new(&environment, &folder);
    let line = portable::adapt(&check.run, &lookup);
    if let Some(program) = lookup.missing(&line).first() {
        return Some(format!("`{program}` is not installed, or not on PATH"));
    }
    if !may_probe {
        return None;
    }
    let probe = |script: &str| site.probe(&Task::probe(script, &folder, &environment));
    if site.sandbox.way_in_use().is_some() && cfg!(unix) {
        let programs = lookup
            .walk(&line)
            .into_iter()
            .filter_map(|(here, command)| here.find(command.words[0].literal()?));
        let tests = text::join(
            programs.map(|path| format!("test -x {} && ", quoted(&path.to_string_lossy()))),
            "",
        );
        if !tests.is_empty() && probe(&format!("{tests}true")) != Some(0) {
            return Some("its program cannot be reached from the sandbox".to_owned());
        }
    }
    let tool = ending::sub_tools(&line).into_iter().find(|tool| tool.is_missing(probe))?;
    Some(format!("`{}` is not installed", tool.name))
}
