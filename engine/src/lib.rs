//! The gate engine: it takes one [`model::event::Event`] and gives one [`model::event::Verdict`].
//!
//! It reads the project and asks git, but parses no host's payload, prints nothing and uses no
//! network. What differs between hosts is handed over in [`hooks::Setup`].
//!
//! The modules are layers. Each imports only from those before it: `error`, `util`, `model`, `state`,
//! `git`, `shell`, `project`, `change`, `work`, `verify`, `report`, `gates`, `hooks`.

pub mod change;
mod error;
#[cfg(test)]
#[path = "../../tests/e2e/support/fuzz.rs"]
mod fuzz;
pub mod gates;
pub mod git;
pub mod hooks;
pub mod model;
pub mod project;
pub mod report;
pub mod shell;
pub mod state;
pub mod util;
pub mod verify;
mod work;

pub use error::{Error, Problem, Result};
