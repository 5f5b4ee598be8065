//! The one pipeline that verifies a turn, uncommitted work and a branch.
//!
//! Each of the three only builds an [`Input`]. [`run`] then judges the stages, looks for conflict
//! markers, runs the checks, proves the change and tries the rules.
//! A step that fails costs one item of the result.

mod added_lines;
mod branch;
mod cache;
mod checks;
mod concerns;
mod conflicts;
mod drift;
mod evidence;
mod input;
mod proof;
mod result;
mod rules;
mod runner;
mod stages;
mod uncommitted;

pub(crate) use branch::BranchWorkspace;
pub(crate) use cache::PassCache;
pub(crate) use concerns::ConcernKind;
pub(crate) use evidence::{CriterionResult, Evidence, Need, Note, Silencing, Standing};
pub(crate) use input::{Input, Scope, is_for};
pub(crate) use proof::function_names;
pub use result::Grade;
pub(crate) use result::{
    ChangeFolder, CheckOutcome, CheckResult, Item, Missing, ReviewResult, Verification,
};
pub(crate) use runner::TimeBudget;
pub use runner::{Ending, Findings, Isolation, Job, JobOutput, Runner, TIME_LIMIT, TestRequest};

/// `reusable` holds the passes that need not be run again.
pub(crate) fn run(
    mut input: Input<'_>,
    budget: &TimeBudget<'_>,
    reusable: Option<&PassCache>,
) -> Verification {
    let mut items = std::mem::take(&mut input.found);
    let files = input.files.keys().cloned().collect();
    let (mut histories, mut runs) = Default::default();
    if input.has_work() {
        items.extend(stages::judge(&mut input));
        items.extend(conflicts::find(&mut input));
        let (lines, secrets) = added_lines::scan(&mut input);
        let launcher = checks::Launcher {
            project: input.project,
            rule_scripts: &input.policy.scripts,
            budget,
            changed: &files,
        };
        let mut proved = proof::run(&mut input, launcher, reusable);
        items.append(&mut proved.items);
        items.extend(checks::coverage(&input));
        proved.concerns.extend(secrets);
        items.extend(concerns::items(&input, &proved.concerns));
        let drifts;
        (drifts, histories) = drift::find(&input, &proved.history);
        items.extend(lines.into_iter().chain(drifts));
        runs = proved.runs;
        items.extend(rules::apply(&mut input, budget));
        items.extend(input.policy.warnings.iter().cloned().map(Item::IgnoredKey));
        if budget.was_used() {
            items.extend(checks::changed_meanwhile(&mut input));
        }
    }
    log::debug!(
        "verified {} files of {}: {:?}",
        input.files.len(),
        input.project.root.display(),
        items
            .iter()
            .map(|item| crate::util::text::one_line(&format!("{item:?}"), 2000))
            .collect::<Vec<_>>()
    );
    Verification {
        items,
        unclear: input.unclear_files(),
        changes: input.changes,
        files,
        histories,
        runs,
    }
}

/// The rules alone.
pub(crate) fn run_rules(mut input: Input<'_>, budget: &TimeBudget<'_>) -> Vec<Item> {
    rules::apply(&mut input, budget)
}
