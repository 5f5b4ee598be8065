//! Everything that Paqad writes for the user, in a project and in their home.
//!
//! [`managed`] describes those files once. `onboard`, `join`, `update` and `doctor` each compute a
//! plan from that description, and then show, check or apply it.

pub mod codex;
pub mod doctor;
mod machine;
pub mod managed;
mod provider;
pub mod settings;
pub mod stack;
pub mod templates;

pub use machine::Machine;
pub use provider::{HOST_FOLDERS, HookEvent, Provider};

/// Lets tests of a debug build stop the program at a named step, with `PAQAD_TEST_PANIC_AT`.
/// Release builds hold nothing of it.
///
/// # Panics
///
/// When that variable names this step.
pub fn checkpoint(step: &str) {
    let asked = cfg!(debug_assertions)
        && std::env::var_os("PAQAD_TEST_PANIC_AT").is_some_and(|name| name == step);
    assert!(!asked, "stopped at {step}, as a test asked");
}
