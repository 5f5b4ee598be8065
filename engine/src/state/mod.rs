//! What hooks remember, under the git directory, where a sandboxed agent cannot write.

pub(crate) mod conversation;
pub mod faults;
pub(crate) mod journal;
pub(crate) mod latest;
pub mod ledger;
pub(crate) mod prune;
pub mod seen;
mod store;
pub(crate) mod table;
pub mod vouched;

pub(crate) use store::Doc;
pub use store::Store;
