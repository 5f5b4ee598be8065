//! A change: a folder of artifacts, and what has been recorded about it.

mod id;
mod record;
mod standing;

pub(crate) use id::ChangeId;
pub(crate) use record::{Change, FOLDER, Footprint, Progress, Sighting, Watch};
pub(crate) use standing::{Standing, Texts};
