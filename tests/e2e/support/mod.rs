//! A scratch machine, and an agent that calls hooks as Codex does.

mod agent;
pub mod fuzz;
pub mod model;
mod scratch;
mod world;

use std::time::{Duration, Instant};

pub use agent::{Agent, Answer, HOSTS, PLAN, REVIEW, SPEC, patch};
pub use world::{Outcome, PAQAD, World};

/// Asserts that a text holds each of the parts, and shows the text if not.
#[track_caller]
pub fn has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
}

#[track_caller]
pub fn lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "did not expect {part:?} in:\n{text}");
}

#[track_caller]
pub fn wait_until(condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_mins(2), "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}
