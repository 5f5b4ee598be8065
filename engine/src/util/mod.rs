//! Helpers for files, paths and text that know nothing of Paqad's process.

pub mod digest;
pub mod files;
pub mod glob;
pub(crate) mod markdown;
pub mod paths;
pub mod text;
