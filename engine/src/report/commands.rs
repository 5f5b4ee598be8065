//! The verifications that a person asks for by hand. None needs to write any state.

use std::path::Path;

use serde::Serialize;

use super::context::MessageContext;
use super::last::LastReceipt;
use super::receipt::{Line, Receipt};
use super::status::{StageStatus, stages};
use crate::Result;
use crate::change::criteria;
use crate::change::decision::{self, Decision};
use crate::model::artifact::Artifact;
use crate::model::outcome::Outcome;
use crate::project::Project;
use crate::project::policy::Policy;
use crate::project::settings::{Key, Mode, Modes, Settings};
use crate::util::layout;
use crate::util::paths::RelPath;
use crate::verify::{self, BranchWorkspace, Input, Item, Runner, Scope, TimeBudget, Verification};
use crate::work::PendingSnapshot;

/// Where a command runs, and with which settings.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    /// The project that it is about.
    pub project: &'a Project,
    /// The folder that it runs in, with links resolved.
    pub workdir: &'a Path,
    /// The settings in force there.
    pub settings: &'a Settings,
    /// The names of the hosts' own folders, which hold no feature work.
    pub host_folders: &'a [&'a str],
}

impl<'a> Request<'a> {
    pub(crate) fn scope(self, policy: &'a Policy) -> Scope<'a> {
        Scope {
            project: self.project,
            policy,
            modes: self.settings.modes(),
            host_folders: self.host_folders,
        }
    }
}

/// A verification, with what a reviewer wants to see beside it.
#[derive(Debug, Serialize)]
pub struct Report {
    /// Of this JSON's shape.
    pub version: u32,
    /// The headline. `None` if there was nothing to verify.
    pub outcome: Option<Outcome>,
    /// The first of `changes`.
    pub change: Option<String>,
    /// The names of the changes that were judged, the worst first.
    pub changes: Vec<String>,
    /// When it was made.
    pub time: jiff::Timestamp,
    /// Each thing that was looked at, the worst first.
    pub items: Vec<Line>,
    /// Those of `change`.
    pub stages: Vec<StageStatus>,
    /// What the specs ask for.
    pub criteria: Vec<String>,
    /// Those that were answered in the course of the work.
    pub decisions: Vec<Decision>,
}

impl Report {
    fn new(project: &Project, verification: &Verification) -> Self {
        let Receipt { outcome, change, changes, time, items } =
            Receipt::new(verification, messages(project));
        let worst =
            verification.changes.iter().find(|status| change.as_deref() == Some(status.id.name()));
        let specs = verification.changes.iter().filter_map(|change| change.counted(Artifact::Spec));
        let resolved = |path: &RelPath| {
            let name =
                layout::below(layout::DECISIONS, path.as_str())?.strip_prefix("resolved/")?;
            let text = project.read_text(path).ok().flatten()?;
            Some(Decision::parse(name.strip_suffix(".json")?, &text, decision::Status::Resolved))
        };
        // That a branch changes the policy is worth saying, but is no evidence of anything.
        let has_verdict =
            verification.items.iter().any(|item| !matches!(item, Item::PolicyChanged { .. }));
        Self {
            version: super::JSON_VERSION,
            outcome: has_verdict.then_some(outcome),
            stages: worst.map_or_default(|change| stages(change, verification.checks_passed())),
            criteria: specs
                .flat_map(criteria::read)
                .map(|criterion| format!("{}: {}", criterion.id, criterion.text))
                .collect(),
            decisions: verification.files.iter().filter_map(resolved).collect(),
            change,
            changes,
            time,
            items,
        }
    }

    /// `None` if there was nothing to verify.
    pub fn receipt(&self) -> Option<Receipt> {
        Some(Receipt {
            outcome: self.outcome?,
            change: self.change.clone(),
            changes: self.changes.clone(),
            time: self.time,
            items: self.items.clone(),
        })
    }
}

fn messages(project: &Project) -> MessageContext<'_> {
    MessageContext { root: &project.root, workdir: &project.root, program: "paqad" }
}

/// Verifies all that is not committed.
pub fn verify_uncommitted(request: Request<'_>, runner: &dyn Runner) -> Result<Report> {
    let (project, pending) = (request.project, PendingSnapshot::start(request.project)?);
    let policy = Policy::read(project).0;
    let snapshot = pending.read_and_keep(project)?;
    let input = Input::for_uncommitted(
        request.scope(&policy),
        &snapshot,
        request.settings.is_on(Key::QuickLane),
    );
    let verification = verify::run(input, &TimeBudget::start(runner), None);
    let report = Report::new(project, &verification);
    if let Some(receipt) = report.receipt() {
        // In a sandbox the state is read-only, and the receipt is simply not kept.
        _ = LastReceipt::save(&project.store(), &receipt, &snapshot, verification.checks_passed());
    }
    Ok(report)
}

/// Verifies the commits that `HEAD` has and `reference` has not.
pub fn verify_branch(request: Request<'_>, reference: &str, runner: &dyn Runner) -> Result<Report> {
    let pending = PendingSnapshot::start(request.project)?;
    let workspace =
        BranchWorkspace::new(request.project, reference, pending, request.host_folders)?;
    let verification = verify::run(workspace.input()?, &TimeBudget::start(runner), None);
    Ok(Report::new(&workspace.project, &verification))
}

/// Tries the scripted rules on all that is not committed, even where `rule_compliance` is off.
pub fn rule_findings(request: Request<'_>, runner: &dyn Runner) -> Result<Vec<Line>> {
    let (project, pending) = (request.project, PendingSnapshot::start(request.project)?);
    let policy = Policy::read(project).0;
    let mut scope = request.scope(&policy);
    scope.modes = Modes { rules: Mode::Strict, ..scope.modes };
    let input =
        Input::for_work_tree(scope, pending.read(project)?.uncommitted(&project.root), Vec::new());
    let items = verify::run_rules(input, &TimeBudget::start(runner));
    Ok(items.iter().map(|item| Line::new(item, messages(project))).collect())
}
