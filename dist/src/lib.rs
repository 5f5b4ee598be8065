//! Makes a release: a folder of static files that any web server can serve.

mod archive;
pub mod build;
mod elf;
pub mod keys;
mod manual;
mod msi;
mod package;
mod scripts;
mod target;

pub use package::{Release, Report};
pub use target::Target;
