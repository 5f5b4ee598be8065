//! Thin layers over the operating system. They know nothing of projects or hosts.

pub(crate) mod group;
pub(crate) mod lock;
pub(crate) mod quote;
pub(crate) mod text_file;
