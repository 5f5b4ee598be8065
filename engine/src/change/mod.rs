//! A change: a folder of artifacts, and what has been recorded about it.

pub(crate) mod artifact;
pub mod decision;
mod id;
mod record;
mod status;

pub(crate) use id::ChangeId;
pub(crate) use record::{Change, ChangedFiles, ContentSnapshot, FOLDER, Progress, Watch};
pub(crate) use status::{ChangeStatus, Texts};
