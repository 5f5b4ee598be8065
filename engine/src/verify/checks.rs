//! The project's checks.

use std::num::NonZero;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use super::cache::PassCache;
use super::input::{Input, is_for};
use super::result::{CheckOutcome, CheckResult, Item};
use super::runner::{Ending, Job, JobOutput, TimeBudget};
use crate::project::Project;
use crate::project::config::Check;
use crate::util::content::Content;
use crate::util::digest::ShortHash;
use crate::util::paths::RelPath;
use crate::util::{glob, language, paths};
use crate::work::Snapshot;

const DEFAULT_TIMEOUT: Duration = Duration::from_mins(10);

pub(super) fn run(
    input: &Input<'_>,
    budget: &TimeBudget<'_>,
    reusable: Option<&PassCache>,
) -> Vec<Item> {
    let (project, policy, files) = (input.project, input.policy, &input.files);
    if policy.checks.is_empty() {
        // A `project.toml` that cannot be read has an item of its own.
        return if policy.project_file_error.is_some() { Vec::new() } else { vec![Item::NoChecks] };
    }
    let is_changed = |path: &RelPath| files.contains_key(path);
    let batch =
        Batch { project, rule_scripts: &policy.scripts, budget, reusable, is_changed: &is_changed };
    let mut items = Vec::new();
    // Neighbours are those in the file, so a check that is not needed still keeps the others apart.
    for group in policy.checks.chunk_by(|one, next| one.parallel && next.parallel) {
        let needed: Vec<_> = group.iter().filter(|check| input.needs(check)).collect();
        items.extend(batch.side_by_side(&needed).into_iter().map(Item::Check));
    }
    let uncovered = uncovered_files(input, !items.is_empty());
    if !uncovered.is_empty() {
        items.push(Item::Uncovered(uncovered));
    }
    items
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

/// What running a check needs, in a form that threads can share.
struct Batch<'a> {
    project: &'a Project,
    rule_scripts: &'a [RelPath],
    budget: &'a TimeBudget<'a>,
    reusable: Option<&'a PassCache>,
    is_changed: &'a (dyn Fn(&RelPath) -> bool + Sync),
}

impl Batch<'_> {
    /// Runs as many at once as there are cores. The results are in the checks' order.
    fn side_by_side(&self, checks: &[&Check]) -> Vec<CheckResult> {
        if checks.len() < 2 {
            return checks.iter().map(|check| self.run(check)).collect();
        }
        let next = AtomicUsize::new(0);
        let work = || {
            let mut results = Vec::new();
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(check) = checks.get(index) else { return results };
                results.push((index, self.run(check)));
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

    fn run(&self, check: &Check) -> CheckResult {
        let mut result = CheckResult {
            name: check.name.clone(),
            command: check.run.clone(),
            hash: ShortHash::of(serde_json::to_vec(check).unwrap_or_default()),
            outcome: CheckOutcome::Reused,
            output: String::new(),
            advice: None,
            hidden_sources: Vec::new(),
            duration: Duration::ZERO,
        };
        if self.reusable.is_some_and(|passes| passes.has(result.hash)) {
            return result;
        }
        let started = Instant::now();
        let JobOutput { ending, output, advice, hidden_sources, .. } = self.execute(check);
        result.outcome = match ending {
            Ending::Passed => CheckOutcome::Passed,
            Ending::Failed(how) => CheckOutcome::Failed(how),
            Ending::MissingProgram(program) if self.is_the_works(check, &program) => {
                CheckOutcome::Failed(format!("`{program}` is gone, or is not executable"))
            }
            Ending::MissingProgram(program) => CheckOutcome::Inconclusive(missing_tool(&program)),
            Ending::Inconclusive(why) => CheckOutcome::Inconclusive(why),
        };
        CheckResult { output, advice, hidden_sources, duration: started.elapsed(), ..result }
    }

    fn execute(&self, check: &Check) -> JobOutput {
        let folder = match check.folder(self.project) {
            Ok(folder) => folder,
            Err(reason) => return JobOutput::not_started(reason),
        };
        let seconds = check.timeout.map(|seconds| seconds.get().into());
        self.budget.run(Job {
            name: &check.name,
            command: &check.run,
            project: self.project,
            folder: &folder,
            rule_scripts: self.rule_scripts,
            input: None,
            timeout: seconds.map_or(DEFAULT_TIMEOUT, Duration::from_secs),
        })
    }

    /// Whether a program that the check names is one of the changed files.
    fn is_the_works(&self, check: &Check, program: &str) -> bool {
        let Ok(folder) = check.folder(self.project) else { return false };
        let path = self.project.relative(&paths::normalize(&folder.join(program)));
        path.is_some_and(|path| (self.is_changed)(&path))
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
