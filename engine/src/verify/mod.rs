//! Verification: the stages, the checks and the rules, on one set of changed files.

pub mod branch;
mod checks;
mod receipt;
mod runner;
mod scan;
mod stages;

pub(crate) use checks::PassCache;
pub(crate) use receipt::KEEP_WORKING;
pub use receipt::{Grade, Item, Outcome, Receipt};
pub use runner::{Ending, Job, JobOutput, Runner, TIME_LIMIT};
pub(crate) use scan::rules as rule_items;

use crate::Result;
use crate::change::ChangeStatus;
use crate::gates::messages::MessageContext;
use crate::project::Project;
use crate::project::classify::{Classifier, Kind};
use crate::project::policy::Policy;
use crate::project::settings::Modes;
use crate::util::paths::RelPath;
use crate::work::{ChangeSet, FileChange, Tree};

/// What is to be verified.
#[derive(Debug)]
pub(crate) struct Subject<'a> {
    pub(crate) project: &'a Project,
    pub(crate) voice: MessageContext<'a>,
    pub(crate) policy: &'a Policy,
    pub(crate) classifier: Classifier<'a>,
    pub(crate) modes: Modes,
    /// Feature files, chores and lockfiles.
    pub(crate) work: &'a ChangeSet,
    pub(crate) tree: &'a Tree,
    pub(crate) change: Option<&'a ChangeStatus>,
    /// Only the plan is asked for.
    pub(crate) is_quick: bool,
    /// Protected files that the agent may have changed.
    pub(crate) tampered: &'a [String],
    /// Passes that may be reused.
    pub(crate) earlier: Option<PassCache>,
    /// State or policy was lost, so this cannot be a pass.
    pub(crate) lost: bool,
}

impl Subject<'_> {
    pub(crate) fn features(&self) -> impl Iterator<Item = (&RelPath, &FileChange)> {
        self.work
            .iter()
            .filter(|(path, trace)| !trace.is_chore && self.classifier.kind(path) == Kind::Feature)
    }
}

#[derive(Debug)]
pub(crate) struct Verification {
    pub(crate) receipt: Receipt,
    pub(crate) proof: PassCache,
    /// The tree as the checks left it.
    pub(crate) after: Tree,
}

pub(crate) fn verify(subject: &Subject<'_>, runner: &dyn Runner) -> Result<Verification> {
    let clock = runner::TimeBudget::start(runner);
    let mut items = Vec::new();
    if !subject.tampered.is_empty() {
        // The agent did not name these files, so it is not told to put them back.
        let detail = format!(
            "{} changed during this turn; tell the user what changed, and why",
            crate::util::text::some_of(subject.tampered)
        );
        items.push(Item::new("protected files", Grade::Fail, detail));
    }
    items.extend(stages::items(subject));
    items.extend(scan::conflicts(subject));
    let (check_items, mut proof) = checks::run(subject, &clock)?;
    items.extend(check_items);
    items.extend(scan::rules_within(subject, &clock)?);
    if subject.lost {
        items.push(Item::new(
            "state",
            Grade::Inconclusive,
            "Paqad has no sound record of this turn or its policy; run `paqad doctor`",
        ));
    }

    let after = if clock.was_used() {
        Tree::read(subject.project, Some(subject.tree))?
    } else {
        subject.tree.clone()
    };
    // Files that the checks leave behind must not void their own pass. A changed work file does.
    if subject.work.keys().all(|path| after.content(path) == subject.tree.content(path)) {
        proof.content = after.tag()?;
    }
    let receipt = Receipt::new(subject.change.map(|change| change.id.name().to_owned()), items);
    Ok(Verification { receipt, proof, after })
}
