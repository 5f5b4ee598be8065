//! What hooks remember, under the git directory, where a sandboxed agent cannot write.

pub mod faults;
pub(crate) mod journal;
pub mod ledger;
pub(crate) mod pointers;
pub mod seen;
mod store;
pub(crate) mod table;
pub mod user_writes;

pub(crate) use store::Doc;
pub use store::Store;
