//! The gate engine: it takes one [`event::Event`] and gives one [`event::Verdict`].
//!
//! It reads the project and asks git, but knows no host, terminal or network. What differs between
//! hosts is handed over in [`hooks::Setup`].

mod artifact;
pub mod branch;
mod change;
mod classify;
pub mod codex_policy;
pub mod decision;
pub mod digest;
mod directive;
pub mod edit;
mod error;
pub mod event;
pub mod files;
#[cfg(test)]
#[path = "../../tests/e2e/support/fuzz.rs"]
mod fuzz;
mod gates;
pub mod git;
pub mod glob;
pub mod hooks;
mod ignore;
mod markdown;
mod messages;
mod own_command;
pub mod patch;
pub mod paths;
mod policy;
pub mod project;
pub mod project_file;
pub mod protection;
pub mod report;
pub mod rules;
pub mod settings;
pub mod shell;
pub mod stage;
pub mod state;
pub mod text;
pub mod ticket;
pub mod verify;
mod work;

pub use error::{Error, Problem, Result};
