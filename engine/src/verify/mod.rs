//! The one pipeline that verifies a turn, uncommitted work and a branch.
//!
//! Each of the three only builds an [`Input`]. [`run`] then judges the stages, looks for conflict
//! markers, runs the checks and tries the rules. A step that fails costs one item of the result.

mod branch;
mod cache;
mod checks;
mod conflicts;
mod input;
mod result;
mod rules;
mod runner;
mod stages;
mod uncommitted;

pub(crate) use branch::BranchWorkspace;
pub(crate) use cache::PassCache;
pub(crate) use input::{Input, Scope, is_for};
pub use result::Grade;
pub(crate) use result::{
    ChangeFolder, CheckOutcome, CheckResult, Item, Missing, ReviewResult, Verification,
};
pub(crate) use runner::TimeBudget;
pub use runner::{Ending, Job, JobOutput, Runner, TIME_LIMIT};

/// `reusable` holds the passes that need not be run again.
pub(crate) fn run(
    mut input: Input<'_>,
    budget: &TimeBudget<'_>,
    reusable: Option<&PassCache>,
) -> Verification {
    let mut items = std::mem::take(&mut input.found);
    if input.has_work() {
        items.extend(stages::judge(&mut input));
        items.extend(conflicts::find(&mut input));
        items.extend(checks::run(&input, budget, reusable));
        items.extend(rules::apply(&mut input, budget));
        items.extend(input.policy.warnings.iter().cloned().map(Item::IgnoredKey));
        if budget.was_used() {
            items.extend(checks::changed_meanwhile(&mut input));
        }
    }
    log::debug!(
        "verified {} files of {}: {items:?}",
        input.files.len(),
        input.project.root.display()
    );
    Verification {
        items,
        unclear: input.unclear_files(),
        changes: input.changes,
        files: input.files.into_keys().collect(),
    }
}

/// The rules alone.
pub(crate) fn run_rules(mut input: Input<'_>, budget: &TimeBudget<'_>) -> Vec<Item> {
    rules::apply(&mut input, budget)
}
