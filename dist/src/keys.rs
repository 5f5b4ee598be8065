//! Key files.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, anyhow};
use paqad_engine::util::files;
use paqad_installer::release::{PublicKey, SigningKey};

/// Writes a new key that only its owner can read. It never overwrites one.
pub fn create(path: &Path) -> anyhow::Result<PublicKey> {
    let text = SigningKey::generate()?;
    fs_err::create_dir_all(path.parent().unwrap_or(path))?;
    let mut options = fs_err::OpenOptions::new();
    #[cfg(unix)]
    fs_err::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path)?.write_all(text.as_bytes())?;
    Ok(SigningKey::parse(&text)?.public())
}

/// Reads a key.
pub fn read(path: &Path) -> anyhow::Result<SigningKey> {
    let key = match files::read_text(path)? {
        Some(text) => SigningKey::parse(&text),
        None => Err(anyhow!("there is no such file; `paqad-dist keygen` makes one")),
    };
    key.with_context(|| format!("the key {} cannot be used", path.display()))
}
