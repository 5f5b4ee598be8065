//! The gates: given facts about a tool call, they decide whether it may go ahead, and say why not.

pub mod codex_flags;
pub(crate) mod command;
pub(crate) mod edit;
pub mod explain;
pub(crate) mod messages;
