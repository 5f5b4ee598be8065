//! Where a project stands. It writes nothing, so it also works from inside an agent's sandbox.

use serde::Serialize;
use strum::VariantArray;

use super::commands::Request;
use super::last::LastReceipt;
use super::receipt::Receipt;
use crate::Result;
use crate::change::ChangeStatus;
use crate::change::decision::{self, Decision, Decisions};
use crate::model::artifact::Artifact;
use crate::model::outcome::Outcome;
use crate::model::stage::Stage;
use crate::project::policy::Policy;
use crate::project::settings::Key;
use crate::state::pointers::Pointers;
use crate::util::paths::RelPath;
use crate::work::{self, PendingSnapshot};

/// Where a project stands.
#[derive(Debug, Serialize)]
pub struct Status {
    /// Of this JSON's shape.
    pub version: u32,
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
    /// Why work of a later turn than the receipt's was not verified.
    pub unverified: Option<String>,
}

impl Status {
    /// The last receipt's headline less its waivers, but no better than Inconclusive if later work has none. `None` if
    /// there has been nothing to verify.
    pub fn outcome(&self) -> Option<Outcome> {
        let outcome = self.receipt.as_ref().map(Receipt::outcome_less_waivers);
        if self.unverified.is_some() || (outcome.is_some() && !self.receipt_is_current) {
            return outcome.max(Some(Outcome::Inconclusive));
        }
        outcome
    }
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

pub(super) fn stages(change: &ChangeStatus, checks_passed: bool) -> Vec<StageStatus> {
    let recorded = |stage| match stage {
        Stage::Planning => change.counted(Artifact::Plan).is_some(),
        Stage::Specification => change.counted(Artifact::Spec).is_some(),
        Stage::Development => change.files.developed,
        Stage::Review => change.counted(Artifact::Review).is_some(),
        Stage::Checks => change.files.developed && checks_passed,
        Stage::DocumentationSync => change.docs_are_synced(),
    };
    Stage::VARIANTS.iter().map(|&stage| StageStatus { stage, recorded: recorded(stage) }).collect()
}

/// Reads the project's status.
pub fn status(request: Request<'_>) -> Result<Status> {
    let (project, pending) = (request.project, PendingSnapshot::start(request.project)?);
    let (store, policy) = (project.store(), Policy::read(project).0);
    let last = LastReceipt::read(&store);
    let snapshot = pending.read(project)?;
    let is_current = last.is_current(project, &snapshot, policy.classifier(request.host_folders));
    let mut open = None;
    if let Some(id) = Pointers::read(&store)?.change {
        let change = ChangeStatus::read(project, &id)?;
        if !work::is_committed(project, &change.files, &snapshot) {
            let stages = stages(&change, is_current && last.checks_passed);
            open =
                Some(OpenChange { name: id.name().to_owned(), path: id.folder().clone(), stages });
        }
    }
    Ok(Status {
        version: super::JSON_VERSION,
        enabled: request.settings.is_on(Key::PaqadEnable),
        change: open,
        decisions: Decisions::new(project, request.workdir).list(decision::Status::Pending)?,
        receipt: last.receipt().cloned(),
        receipt_is_current: is_current,
        unverified: last.unverified,
    })
}
