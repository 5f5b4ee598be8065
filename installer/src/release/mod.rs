//! The formats of a release, which `paqad-dist` writes and the updater reads.

mod address;
pub mod archive;
mod manifest;

pub use address::Address;
pub use manifest::{Asset, Channel, Manifest, PublicKey, SigningKey};

/// The manifest's name in a release's folder.
pub const MANIFEST_FILE: &str = "manifest.json";
/// The file beside the program in an archive that says where its updates come from.
pub const CHANNEL_FILE: &str = "paqad-channel.json";
/// Where an archive has the man page.
pub const MAN_PAGE: &str = "share/man/man1/paqad.1";
/// Where an archive has the completions for bash, zsh and fish.
pub const COMPLETIONS: [&str; 3] = [
    "share/bash-completion/completions/paqad",
    "share/zsh/site-functions/_paqad",
    "share/fish/vendor_completions.d/paqad.fish",
];

/// The files that are installed at the same path below `~/.paqad-ai`.
pub(crate) fn shared_files() -> impl Iterator<Item = &'static str> {
    COMPLETIONS.into_iter().chain([MAN_PAGE])
}
