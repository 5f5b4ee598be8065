//! Packaging, installing and updating, against a release served on loopback.

mod failures;
mod foreign;
mod homebrew;
mod installing;
mod network;
mod packaging;
mod publisher;
mod scripts;
mod server;
mod updating;
mod wine;
