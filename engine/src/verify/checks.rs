//! The project's checks.

use std::collections::BTreeSet;
use std::num::NonZero;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use super::cache::PassCache;
use super::input::{Input, is_for};
use super::proof::{Checked, Run};
use super::result::{CheckOutcome, CheckResult, Item};
use super::runner::{Ending, Findings, Isolation, Job, JobOutput, TestRequest, TimeBudget};
use crate::project::Project;
use crate::project::config::Check;
use crate::util::content::Content;
use crate::util::digest::ShortHash;
use crate::util::paths::RelPath;
use crate::util::{glob, language, paths};
use crate::work::Snapshot;

const DEFAULT_TIMEOUT: Duration = Duration::from_mins(10);

pub(super) fn needed<'a>(input: &Input<'a>) -> Vec<&'a Check> {
    input.policy.checks.iter().filter(|check| input.needs(check)).collect()
}

pub(super) fn run<'a>(
    input: &Input<'a>,
    launcher: Launcher<'_>,
    reusable: Option<&PassCache>,
) -> Vec<Checked<'a>> {
    let mut checked = Vec::new();
    // Neighbours are those in the file, so a check that is not needed still keeps the others apart.
    for group in input.policy.checks.chunk_by(|one, next| one.parallel && next.parallel) {
        let needed: Vec<_> = group.iter().filter(|check| input.needs(check)).collect();
        let run = |check: &Check| {
            reusable
                .and_then(|passes| reused(check, passes))
                .unwrap_or_else(|| launcher.check(check))
        };
        let results = side_by_side(&needed, run);
        checked.extend(
            needed.into_iter().zip(results).map(|(check, result)| Checked { check, result }),
        );
    }
    checked
}

/// An item for the work that no check is for.
pub(super) fn coverage(input: &Input<'_>) -> Option<Item> {
    if input.policy.checks.is_empty() {
        // A `project.toml` that cannot be read has an item of its own.
        return input.policy.project_file_error.is_none().then_some(Item::NoChecks);
    }
    let uncovered = uncovered_files(input, !needed(input).is_empty());
    (!uncovered.is_empty()).then_some(Item::Uncovered(uncovered))
}

/// Where some check ran, only source code is missed. A workflow or a Dockerfile seldom has a check.
fn uncovered_files(input: &Input<'_>, has_any_run: bool) -> Vec<RelPath> {
    let mut uncovered = Vec::new();
    for (path, file) in input.files.iter().filter(|(_, file)| file.kind.needs_checks()) {
        let covers = |check: &Check| {
            is_for(check, path, file.kind)
                && (check.covers.is_empty() || glob::any(&check.covers, path))
        };
        let matters = !has_any_run || language::is_source(path.as_str());
        if matters && !input.policy.checks.iter().any(covers) {
            uncovered.push(path.clone());
        }
    }
    uncovered
}

/// Runs as many at once as there are cores. The results are in the checks' order.
fn side_by_side(checks: &[&Check], run: impl Fn(&Check) -> CheckResult + Sync) -> Vec<CheckResult> {
    if checks.len() < 2 {
        return checks.iter().map(|check| run(check)).collect();
    }
    let next = AtomicUsize::new(0);
    let work = || {
        let mut results = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(check) = checks.get(index) else { return results };
            results.push((index, run(check)));
        }
    };
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let mut results = thread::scope(|scope| {
        let others: Vec<_> = (1..cores.min(checks.len())).map(|_| scope.spawn(work)).collect();
        let mut results = work();
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

fn result(check: &Check, outcome: CheckOutcome, run: Arc<Run>) -> CheckResult {
    CheckResult {
        name: check.name.clone(),
        command: check.run.clone(),
        hash: hash(check),
        outcome,
        run,
        old_failures: BTreeSet::new(),
        flaky: BTreeSet::new(),
        output: String::new(),
        advice: None,
        hidden_sources: Vec::new(),
        duration: Duration::ZERO,
    }
}

fn hash(check: &Check) -> ShortHash {
    ShortHash::of(serde_json::to_vec(check).unwrap_or_default())
}

fn reused(check: &Check, passes: &PassCache) -> Option<CheckResult> {
    let hash = Some(hash(check)).filter(|hash| passes.has(*hash))?;
    let without_results = || Arc::new(Run::new(&check.name, None, Findings::default()));
    Some(result(
        check,
        CheckOutcome::Reused,
        passes.runs.get(&hash).map_or_else(without_results, Arc::clone),
    ))
}

/// What running a check needs, in a form that threads can share.
#[derive(Clone, Copy)]
pub(super) struct Launcher<'a> {
    pub(super) project: &'a Project,
    pub(super) rule_scripts: &'a [RelPath],
    pub(super) budget: &'a TimeBudget<'a>,
    pub(super) changed: &'a BTreeSet<RelPath>,
}

impl<'a> Launcher<'a> {
    /// Runs a check in the user's own tree.
    pub(super) fn check(self, check: &Check) -> CheckResult {
        let started = Instant::now();
        let request = TestRequest { report: check.report.as_ref(), ..TestRequest::default() };
        let JobOutput { ending, output, advice, hidden_sources, findings, .. } =
            self.launch(check, &check.name, request, Duration::MAX);
        let mut outcome = match ending {
            Ending::Passed => CheckOutcome::Passed,
            Ending::Failed(how) => CheckOutcome::Failed(how),
            Ending::MissingProgram(program) if self.is_the_works(check, &program) => {
                CheckOutcome::Failed(format!("`{program}` is gone, or is not executable"))
            }
            Ending::MissingProgram(program) => CheckOutcome::Inconclusive(missing_tool(&program)),
            Ending::Inconclusive(why) => CheckOutcome::Inconclusive(why),
        };
        let failure =
            if let CheckOutcome::Failed(how) = &outcome { Some(how.clone()) } else { None };
        let run = Arc::new(Run::new(&check.name, failure, findings));
        if outcome == CheckOutcome::Passed && !run.has_passed() {
            outcome = CheckOutcome::Failed("though it exits with 0".to_owned());
        }
        CheckResult {
            output,
            advice,
            hidden_sources,
            duration: started.elapsed(),
            ..result(check, outcome, run)
        }
    }

    /// `limit` can only shorten the check's own time.
    pub(super) fn launch(
        self,
        check: &Check,
        name: &str,
        request: TestRequest<'_>,
        limit: Duration,
    ) -> JobOutput {
        let folder = match check.folder(self.project) {
            Ok(folder) => folder,
            Err(reason) => return JobOutput::not_started(reason),
        };
        let own_limit = check
            .timeout
            .map_or(DEFAULT_TIMEOUT, |seconds| Duration::from_secs(seconds.get().into()));
        self.budget.run(Job {
            name,
            command: &check.run,
            folder: &folder,
            timeout: own_limit.min(limit),
            tests: Some(request),
            ..self.job()
        })
    }

    pub(super) fn isolation(self) -> Isolation {
        self.budget.isolation(&self.job())
    }

    fn job(self) -> Job<'a> {
        let Self { project, rule_scripts, .. } = self;
        Job {
            name: "",
            command: "",
            project,
            folder: &project.root,
            rule_scripts,
            input: None,
            timeout: DEFAULT_TIMEOUT,
            tests: None,
        }
    }

    /// Whether a program that the check names is one of the changed files.
    fn is_the_works(self, check: &Check, program: &str) -> bool {
        let Ok(folder) = check.folder(self.project) else { return false };
        let path = self.project.relative(&paths::normalize(&folder.join(program)));
        path.is_some_and(|path| self.changed.contains(&path))
    }
}

pub(super) fn missing_tool(program: &str) -> String {
    format!("a tool is missing (`{program}` is not installed, or not on PATH)")
}

/// The feature files that are no longer what the checks were run on. A check may format them.
pub(super) fn changed_meanwhile(input: &mut Input<'_>) -> Option<Item> {
    let root = &input.project.root;
    let features: Vec<_> =
        input.features().map(|(path, file)| (path.clone(), file.change.content)).collect();
    let mut changed = Vec::new();
    for (path, content) in features {
        if Snapshot::content_on_disk(root, &path) == content {
            continue;
        }
        let before = match input.versions.kept(content) {
            Content::Opaque => input.versions.at_head(&path).unwrap_or(Content::Opaque),
            kept => kept,
        };
        if !before.means_the_same(&input.versions.current(&path), path.as_str()) {
            changed.push(path);
        }
    }
    (!changed.is_empty()).then_some(Item::ChangedDuringChecks(changed))
}
