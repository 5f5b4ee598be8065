//! The ways to confine a check.

pub mod codex;
