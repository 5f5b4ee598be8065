//! What `doctor`'s checks take and give. It lies below `doctor`, since hosts have checks of their own.

use paqad_engine::project::Project;
use paqad_engine::project::settings::Settings;
use serde::Serialize;
use strum::Display;

use crate::machine::Machine;

/// What is being examined.
pub(crate) struct DoctorContext<'a> {
    pub(crate) project: &'a Project,
    pub(crate) machine: &'a Machine,
    pub(crate) settings: Settings,
}

/// How a check came out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    /// Nothing to do.
    Pass,
    /// A step is still to be taken, or something deserves a look.
    Warn,
    /// Something is broken.
    Fail,
}

/// One check's result, without its name.
pub struct Finding {
    status: Status,
    detail: String,
}

impl Finding {
    /// Nothing to do.
    pub fn pass(detail: impl Into<String>) -> Self {
        Self { status: Status::Pass, detail: detail.into() }
    }

    /// Something deserves a look.
    pub fn warn(detail: impl Into<String>) -> Self {
        Self { status: Status::Warn, detail: detail.into() }
    }

    /// Something is broken.
    pub fn fail(detail: impl Into<String>) -> Self {
        Self { status: Status::Fail, detail: detail.into() }
    }
}

/// One check's result.
#[derive(Debug, Serialize)]
pub struct Check {
    /// What was looked at.
    pub name: String,
    /// How it came out.
    pub status: Status,
    /// What was found and, unless it passed, what to do.
    pub detail: String,
}

impl Check {
    /// A check that could not be carried out has failed.
    pub(crate) fn new(name: impl Into<String>, finding: anyhow::Result<Finding>) -> Self {
        let Finding { status, detail } =
            finding.unwrap_or_else(|error| Finding::fail(format!("{error:#}")));
        Self { name: name.into(), status, detail }
    }
}
