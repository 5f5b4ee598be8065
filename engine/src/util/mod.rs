//! Helpers for files, paths and text. They keep no state and start no process.

pub(crate) mod content;
pub(crate) mod copy;
pub mod digest;
pub mod files;
pub mod glob;
pub mod language;
pub mod layout;
pub(crate) mod leaks;
pub(crate) mod lexer;
pub(crate) mod lines;
pub(crate) mod markdown;
pub mod paths;
pub mod secrets;
pub mod temporary;
pub mod text;
