//! Everything that Paqad writes for the user, in a project and in their home.
//!
//! [`managed`] describes those files once. `onboard`, `join`, `update` and `doctor` each compute a
//! plan from that description, and then show, check or apply it.
//!
//! The modules form layers without import cycles. `installer/tests/layers.rs` lists them, lowest first.

mod detect;
mod diagnosis;
pub mod doctor;
#[cfg(test)]
#[path = "../../tests/e2e/support/fuzz.rs"]
mod fuzz;
mod hosts;
pub mod install;
mod machine;
pub mod managed;
mod migration;
mod program;
pub mod release;
mod scope;
mod stack;
mod sys;
pub mod templates;
pub mod update;

pub use hosts::codex::model_policy;
pub use hosts::{HOST_FOLDERS, HookEvent, Host, Provider, codex, guarded, rights};
pub use machine::Machine;
pub use managed::settings;
pub use sys::group::ProcessGroup;

/// The running program's version. A release build may be given one in `PAQAD_BUILD_VERSION`.
pub fn version() -> &'static str {
    // Tests find the version in the binary by this label, and change it there to get a second
    // release without a second build.
    let labelled = std::hint::black_box(concat!("paqad-version=", env!("CARGO_PKG_VERSION")));
    match option_env!("PAQAD_BUILD_VERSION") {
        Some(version) => version,
        None => labelled.rsplit('=').next().unwrap_or_default(),
    }
}

/// Lets tests of a debug build stop the program at a named step, by a panic with
/// `PAQAD_TEST_PANIC_AT` or at once with `PAQAD_TEST_DIE_AT`. Release builds hold nothing of it.
///
/// # Panics
///
/// When the first variable names this step.
pub fn checkpoint(step: &str) {
    let is_named_in = |variable| {
        cfg!(debug_assertions) && std::env::var_os(variable).is_some_and(|name| name == step)
    };
    assert!(!is_named_in("PAQAD_TEST_PANIC_AT"), "stopped at {step}, as a test asked");
    if is_named_in("PAQAD_TEST_DIE_AT") {
        // Like a kill, this runs no clean-up.
        #[expect(clippy::exit)]
        std::process::exit(137);
    }
}
