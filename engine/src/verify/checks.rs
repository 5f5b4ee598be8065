//! The project's checks.

use std::time::{Duration, Instant};

use super::cache::PassCache;
use super::input::{Input, is_for};
use super::result::{CheckOutcome, CheckResult, Item};
use super::runner::{Ending, Job, JobOutput, TimeBudget};
use crate::project::config::Check;
use crate::util::content::Content;
use crate::util::digest::ShortHash;
use crate::util::paths::RelPath;
use crate::util::{language, paths};
use crate::work::Snapshot;

const DEFAULT_TIMEOUT: Duration = Duration::from_mins(10);

pub(super) fn run(
    input: &Input<'_>,
    budget: &TimeBudget<'_>,
    reusable: Option<&PassCache>,
) -> Vec<Item> {
    let checks = &input.policy.checks;
    if checks.is_empty() {
        // A `project.toml` that cannot be read has an item of its own.
        return if input.policy.project_file_error.is_some() {
            Vec::new()
        } else {
            vec![Item::NoChecks]
        };
    }
    let mut items = Vec::new();
    for check in checks.iter().filter(|check| input.needs(check)) {
        let hash = ShortHash::of(serde_json::to_vec(check).unwrap_or_default());
        let started = Instant::now();
        let (outcome, output) = if reusable.is_some_and(|passes| passes.has(hash)) {
            (CheckOutcome::Reused, String::new())
        } else {
            execute(input, check, budget)
        };
        let (name, command) = (check.name.clone(), check.run.clone());
        items.push(Item::Check(CheckResult {
            name,
            command,
            hash,
            outcome,
            output,
            duration: started.elapsed(),
        }));
    }

    // Where some check ran, only source code is missed. A workflow or a Dockerfile seldom has a check.
    let mut uncovered = Vec::new();
    for (path, file) in input.files.iter().filter(|(_, file)| file.kind.needs_checks()) {
        let is_covered = checks.iter().any(|check| is_for(check, path, file.kind));
        if !is_covered && (items.is_empty() || language::is_source(path.as_str())) {
            uncovered.push(path.clone());
        }
    }
    if !uncovered.is_empty() {
        items.push(Item::Uncovered(uncovered));
    }
    items
}

fn execute(input: &Input<'_>, check: &Check, budget: &TimeBudget<'_>) -> (CheckOutcome, String) {
    let project = input.project;
    let timeout =
        check.timeout.map_or(DEFAULT_TIMEOUT, |seconds| Duration::from_secs(seconds.get().into()));
    let folder = match project.locate(check.dir.as_deref().unwrap_or_default()) {
        Ok(folder) if folder.is_dir() => folder,
        Ok(folder) => {
            let reason = format!("its folder {} is not there", folder.display());
            return (CheckOutcome::Inconclusive(reason), String::new());
        }
        Err(error) => return (CheckOutcome::Inconclusive(error.to_string()), String::new()),
    };
    let job = Job { command: &check.run, project, folder: &folder, input: None, timeout };
    let JobOutput { ending, output, .. } = budget.run(job);
    let is_the_works = |program: &str| {
        let path = project.relative(&paths::normalize(&folder.join(program)));
        // The line may also call a function of a changed file that it reads in.
        let is_on_the_line =
            |path: &RelPath| path.name().ends_with("sh") && check.run.contains(path.name());
        path.is_some_and(|path| input.files.contains_key(&path))
            || input.files.keys().any(is_on_the_line)
    };
    let outcome = match ending {
        Ending::Passed => return (CheckOutcome::Passed, String::new()),
        Ending::Failed(how) => CheckOutcome::Failed(how),
        Ending::MissingProgram { program, message } if is_the_works(&program) => {
            CheckOutcome::Failed(message)
        }
        Ending::MissingProgram { message, .. } => {
            CheckOutcome::Inconclusive(format!("a tool is missing ({message})"))
        }
        Ending::Inconclusive(why) => CheckOutcome::Inconclusive(why),
    };
    (outcome, output)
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
