//! The project's checks.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::runner::TimeBudget;
use super::{Ending, Grade, Item, Job, JobOutput, Subject};
use crate::Result;
use crate::project::config;
use crate::project::config::Check;
use crate::util::digest::ShortHash;
use crate::util::{glob, text};

const DEFAULT_TIMEOUT: Duration = Duration::from_mins(10);

/// Which checks passed on which content.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct PassCache {
    pub(crate) content: ShortHash,
    passed: BTreeSet<ShortHash>,
    /// Whether there were checks, and all of them passed.
    pub(crate) is_complete: bool,
}

pub(super) fn run(subject: &Subject<'_>, clock: &TimeBudget<'_>) -> Result<(Vec<Item>, PassCache)> {
    let content = subject.tree.tag()?;
    let mut passed = subject
        .earlier
        .as_ref()
        .filter(|proof| proof.content == content)
        .map(|proof| proof.passed.clone())
        .unwrap_or_default();
    let applies = |check: &&Check| {
        subject.work.keys().any(|path| check.paths.is_empty() || glob::any(&check.paths, path))
    };
    let mut items = Vec::new();
    for check in subject.policy.checks.iter().filter(applies) {
        let (name, tag) =
            (format!("check {}", check.name), ShortHash::of(serde_json::to_vec(check)?));
        if passed.contains(&tag) {
            items.push(Item::new(name, Grade::Pass, "passed earlier on the same content"));
            continue;
        }
        let JobOutput { ending, output, .. } = execute(subject, check, clock);
        let command = text::one_line(&check.run, 200);
        items.push(match ending {
            Ending::Passed => {
                passed.insert(tag);
                Item::new(name, Grade::Pass, "passed")
            }
            Ending::Failed(how) => {
                Item::new(name, Grade::Fail, format!("`{command}` failed ({how})"))
                    .with_output(output)
            }
            Ending::Inconclusive(why) => {
                Item::new(name, Grade::Inconclusive, format!("`{command}`: {why}"))
                    .with_output(output)
            }
        });
    }
    if items.is_empty() && !subject.work.is_empty() {
        items.push(Item::new(
            "checks",
            Grade::Inconclusive,
            format!("no check covers this work; add one to {}", config::PATH),
        ));
    }
    let is_complete = !items.is_empty() && items.iter().all(|item| item.grade == Grade::Pass);
    Ok((items, PassCache { content, passed, is_complete }))
}

fn execute(subject: &Subject<'_>, check: &Check, clock: &TimeBudget<'_>) -> JobOutput {
    let timeout =
        check.timeout.map_or(DEFAULT_TIMEOUT, |seconds| Duration::from_secs(seconds.get().into()));
    match subject.project.locate(check.dir.as_deref().unwrap_or_default()) {
        Ok(folder) if folder.is_dir() => {
            clock.run(Job { command: &check.run, folder: &folder, input: None, timeout })
        }
        Ok(folder) => {
            JobOutput::not_started(format!("its folder {} is not there", folder.display()))
        }
        Err(error) => JobOutput::not_started(error.to_string()),
    }
}
