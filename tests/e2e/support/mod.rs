//! A scratch machine, and an agent that calls hooks as Codex does.

mod agent;
pub mod model;
mod world;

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

/// The seed of the property tests. `PAQAD_TEST_SEED` tries another.
pub fn seed() -> u64 {
    std::env::var("PAQAD_TEST_SEED").map_or(1, |seed| seed.parse().unwrap())
}
