//! A change: a folder with a plan, a spec and a review, and what has been recorded about it.

pub(crate) mod accounts;
mod artifact;
mod assignment;
pub(crate) mod criteria;
pub mod decision;
mod history;
mod labels;
mod progress;
mod record;
pub(crate) mod review;
mod status;

pub(crate) use artifact::{Texts, words_hash};
pub(crate) use assignment::Assignment;
pub(crate) use history::History;
pub(crate) use progress::{ChangedFiles, FOLDER, Rewrite};
pub(crate) use record::{Change, Watch};
pub(crate) use status::ChangeStatus;
