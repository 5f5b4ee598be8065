//! What hooks remember, under the git directory, where a sandboxed agent cannot write.

pub(crate) mod activity;
pub(crate) mod contents;
pub mod faults;
pub(crate) mod known_commands;
pub mod ledger;
pub(crate) mod pointers;
pub mod seen;
mod store;
pub mod user_writes;

pub(crate) use store::Doc;
pub use store::{Document, Store};
