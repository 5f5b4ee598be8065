//! Whose work each changed file is.
//!
//! Nothing is reconstructed from history. Hooks write down when each call ran and which files it named
//! (`state::activity`). To *settle* is to take a [`Snapshot`] of the work tree, and to give each file
//! that differs from the last one to whoever was at work when it changed. That happens at a prompt, at
//! the end of a turn, and before git moves content. The [`Tracker`] keeps the result.

mod attribution;
mod authorship;
mod chores;
mod diff;
mod file_times;
mod follow;
mod parking;
mod settle;
mod snapshot;
mod timeline;
mod tracker;
mod windows;

pub(crate) use attribution::{Observer, OthersWrite};
pub(crate) use diff::Versions;
pub(crate) use follow::{Mover, follow, is_committed, is_present};
pub(crate) use snapshot::{PendingSnapshot, Snapshot, file_name as tracker_file};
pub(crate) use timeline::{Suspect, Timeline, Unfinished};
pub(crate) use tracker::{Remark, Tracker};
pub(crate) use windows::Windows;
