//! End-to-end tests of the real binary, each in a scratch home and repository.
//!
//! Those marked `#[ignore]` need more than Rust and git. `.ci/run` installs that, and runs them.
#![cfg(unix)]

mod authorship;
mod branches;
mod checks;
mod claude;
mod codex;
mod commands;
mod decisions;
mod doctor;
mod explain;
mod faults;
mod footprint;
mod gates;
mod gemini;
mod hosts;
mod manual;
mod migration;
mod offboarding;
mod onboarding;
mod policy;
mod proof;
mod protection;
#[cfg(target_os = "linux")]
mod release;
mod rules;
#[cfg(target_os = "linux")]
mod sandbox;
mod scenarios;
mod shell;
mod shell_reader;
mod snapshots;
mod stacks;
mod support;
mod turns;
mod upgrade;
mod verdicts;
mod verification;
mod walk;
