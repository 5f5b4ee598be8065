//! A change: a folder of artifacts, and what has been recorded about it.

pub(crate) mod artifact;
pub mod decision;
mod id;
mod record;
mod status;

pub(crate) use id::ChangeId;
pub(crate) use record::{Change, FOLDER, Footprint, Progress, Sighting, Watch};
pub(crate) use status::{Standing, Texts};
