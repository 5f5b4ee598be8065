//! Packaging, installing and updating, against a release served on loopback.

mod failures;
mod foreign;
mod homebrew;
mod installing;
mod network;
mod packaging;
pub mod publisher;
mod scripts;
pub mod server;
mod updating;
mod wine;
