//! What a person asks for by hand: the status, a verification, the rules' findings.
//!
//! None of it needs to write, so it also works from inside an agent's sandbox.

use serde::Serialize;
use strum::VariantArray;

use crate::change::artifact::Artifact;
use crate::change::decision::{Decision, Decisions};
use crate::change::{ChangeId, ChangeStatus, artifact, decision};
use crate::gates::messages::MessageContext;
use crate::hooks::Setup;
use crate::model::stage::Stage;
use crate::project::Project;
use crate::project::classify::Kind;
use crate::project::policy::Policy;
use crate::project::settings::{Key, Mode, Modes, Settings};
use crate::state::pointers::{Pointers, Verified};
use crate::util::paths::RelPath;
use crate::verify::{Item, Receipt, Subject};
use crate::work::{Baseline, Tree, chores};
use crate::{Result, verify, work};

/// Where a project stands.
#[derive(Debug, Serialize)]
pub struct Status {
    /// Whether Paqad is on.
    pub enabled: bool,
    /// The open change that was last written to.
    pub change: Option<OpenChange>,
    /// The pending decisions.
    pub decisions: Vec<Decision>,
    /// The last verification.
    pub receipt: Option<Receipt>,
    /// Whether the tree still has the content that the receipt is about.
    pub receipt_is_current: bool,
}

/// A change and its six stages.
#[derive(Debug, Serialize)]
pub struct OpenChange {
    /// Its name.
    pub name: String,
    /// Its folder.
    pub path: RelPath,
    /// In order.
    pub stages: Vec<StageStatus>,
}

/// Whether one stage is recorded.
#[derive(Debug, Serialize)]
pub struct StageStatus {
    /// The stage.
    pub stage: Stage,
    /// Whether it counts now.
    pub recorded: bool,
}

/// A verification, with what a reviewer wants to see beside it.
#[derive(Debug, Serialize)]
pub struct Report {
    /// `None` if nothing is feature work.
    #[serde(flatten)]
    pub receipt: Option<Receipt>,
    /// Those of the change that the receipt names.
    pub stages: Vec<StageStatus>,
    /// What the specs ask for.
    pub criteria: Vec<String>,
    /// Those that were answered in the course of the work.
    pub decisions: Vec<Decision>,
}

fn stages(standing: &ChangeStatus, checks_passed: bool) -> Vec<StageStatus> {
    let developed = standing.progress.edited || standing.footprint.developed;
    let recorded = |stage| match stage {
        Stage::Planning => standing.counted(Artifact::Plan).is_some(),
        Stage::Specification => standing.counted(Artifact::Spec).is_some(),
        Stage::Development => developed,
        Stage::Review => standing.counted(Artifact::Review).is_some(),
        Stage::Checks => developed && checks_passed,
        Stage::DocumentationSync => standing.docs_are_synced(),
    };
    Stage::VARIANTS.iter().map(|&stage| StageStatus { stage, recorded: recorded(stage) }).collect()
}

/// The report on work in these files.
pub(crate) fn describe<'a>(
    project: &Project,
    receipt: Option<Receipt>,
    changes: &[ChangeStatus],
    files: impl Iterator<Item = &'a RelPath>,
) -> Report {
    let named = receipt.as_ref().and_then(|receipt| {
        Some(stages(
            changes.iter().find(|change| receipt.change.as_deref() == Some(change.id.name()))?,
            receipt.checks_passed(),
        ))
    });
    let specs = changes.iter().filter_map(|change| change.counted(Artifact::Spec));
    let resolved = |path: &RelPath| {
        let id = path.as_str().split_once(".paqad/decisions/resolved/")?.1.strip_suffix(".json")?;
        Some(Decision::parse(id, &project.read_text(path).ok()??, decision::Status::Resolved))
    };
    Report {
        receipt,
        stages: named.unwrap_or_default(),
        criteria: specs.flat_map(artifact::criteria).collect(),
        decisions: files.filter_map(resolved).collect(),
    }
}

/// Reads the project's status.
pub fn status(project: &Project, setup: Setup<'_>) -> Result<Status> {
    let store = project.store();
    let tree = Baseline::tree_now(project)?;
    let Verified { receipt, proof } = Verified::read(&store)?;
    let content = tree.tag()?;
    let proof = proof.filter(|proof| proof.content == content);
    let standing =
        Pointers::read(&store)?.change.map(|id| ChangeStatus::read(project, &id)).transpose()?;
    let change = standing.filter(|standing| !standing.footprint.is_committed(project, &tree)).map(
        |standing| OpenChange {
            name: standing.id.name().to_owned(),
            path: standing.id.folder().clone(),
            stages: stages(&standing, proof.as_ref().is_some_and(|proof| proof.is_complete)),
        },
    );
    Ok(Status {
        enabled: Settings::load(Some(project), setup.environment).is_on(Key::PaqadEnable),
        change,
        decisions: Decisions::new(project, setup.workdir).list(decision::Status::Pending)?,
        receipt,
        receipt_is_current: proof.is_some(),
    })
}

/// Verifies all that is not committed.
pub fn verify(project: &Project, setup: Setup<'_>) -> Result<Report> {
    with_uncommitted(project, setup, |subject| {
        let mut receipt = None;
        if !subject.work.is_empty() {
            let verification = verify::verify(&subject, setup.runner)?;
            // In a sandbox the state is read-only, and the receipt is simply not kept.
            _ = Verified::save(&project.store(), &verification.receipt, verification.proof);
            receipt = Some(verification.receipt);
        }
        Ok(describe(
            project,
            receipt,
            subject.change.map_or(&[], std::slice::from_ref),
            subject.tree.dirty(),
        ))
    })
}

/// Tries the scripted rules on all that is not committed, even where `rule_compliance` is off.
pub fn rule_findings(project: &Project, setup: Setup<'_>) -> Result<Vec<Item>> {
    with_uncommitted(project, setup, |subject| {
        verify::rule_items(
            &Subject { modes: Modes { rules: Mode::Strict, ..subject.modes }, ..subject },
            setup.runner,
        )
    })
}

fn with_uncommitted<T>(
    project: &Project,
    setup: Setup<'_>,
    then: impl FnOnce(Subject<'_>) -> Result<T>,
) -> Result<T> {
    let tree = Baseline::tree_now(project)?;
    let (policy, _) = Policy::read(project)?;
    let classifier = policy.classifier(setup.host_folders);
    let mut work = work::uncommitted(project, &tree);
    let mut change = change_of(project, &tree)?;
    if let Some(change) = &mut change {
        change.footprint.developed |=
            work.keys().any(|path| classifier.kind(path) == Kind::Feature);
        change.footprint.docs |= work.keys().any(|path| classifier.kind(path) == Kind::Docs);
    }
    work.retain(|path, _| classifier.kind(path).needs_checks());
    chores::mark_formatting(project, &mut work, &Tree::default())?;
    then(Subject {
        project,
        voice: MessageContext { project, workdir: &project.root, program: setup.program },
        policy: &policy,
        classifier,
        modes: Settings::load(Some(project), setup.environment).modes(),
        work: &work,
        tree: &tree,
        change: change.as_ref(),
        is_quick: change.as_ref().is_some_and(|change| change.footprint.is_quick),
        tampered: &[],
        earlier: None,
        lost: false,
    })
}

/// The change whose files were written last, among those not committed; or else the open one.
fn change_of(project: &Project, tree: &Tree) -> Result<Option<ChangeStatus>> {
    let written = tree.dirty().filter_map(|path| {
        Some((crate::util::files::modified(&project.root.join(path))?, ChangeId::of(path)?.0))
    });
    if let Some((_, id)) = written.max() {
        return ChangeStatus::read(project, &id).map(Some);
    }
    let open = Pointers::read(&project.store())?
        .change
        .map(|id| ChangeStatus::read(project, &id))
        .transpose()?;
    Ok(open.filter(|standing| !standing.footprint.is_committed(project, tree)))
}
