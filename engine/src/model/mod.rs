//! The plain types that the other layers share. Nothing here keeps state or asks git.

pub(crate) mod directive;
pub mod edit;
pub mod event;
pub mod patch;
pub mod stage;
pub mod ticket;
