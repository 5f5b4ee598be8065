//! The plain types that the other layers share. Nothing here keeps state or asks git.

pub(crate) mod artifact;
pub(crate) mod change_id;
pub(crate) mod commit;
pub(crate) mod directive;
pub mod edit;
pub mod event;
pub(crate) mod file_change;
pub mod outcome;
pub mod patch;
pub mod stage;
pub mod test_result;
pub mod ticket;
pub mod tool;
