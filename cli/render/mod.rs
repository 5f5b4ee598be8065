//! Turns the engine's results into what a command prints.

pub mod markdown;
pub mod text;
