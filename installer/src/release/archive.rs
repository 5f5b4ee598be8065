//! Reads a release's archive. Nothing in it is ever written under a name that it chose.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};

use anyhow::ensure;

/// The most that an archive may hold, packed or unpacked.
pub(crate) const SIZE_LIMIT: u64 = 256 << 20;

/// The files of an archive, by their paths in it.
pub type Files = BTreeMap<String, Vec<u8>>;

/// Reads a `.zip` or a `.tar.gz`. One that holds a link, or a path that leaves it (path traversal), is refused whole.
pub fn read(name: &str, bytes: &[u8]) -> anyhow::Result<Files> {
    let mut files = Files::new();
    let mut bytes_left = SIZE_LIMIT;
    let mut add = |path: &[u8], is_file: bool, content: &mut dyn Read| {
        let path = String::from_utf8_lossy(path).into_owned();
        let stays_inside =
            path.split(['/', '\\']).all(|part| !matches!(part, "" | "..") && !part.contains(':'));
        ensure!(stays_inside, "it holds the unsafe path `{path}`");
        ensure!(is_file, "`{path}` in it is a link, or something else that is not a plain file");
        let mut bytes = Vec::new();
        bytes_left -= content.take(bytes_left).read_to_end(&mut bytes)? as u64;
        ensure!(bytes_left > 0, "it unpacks to over {} MB", SIZE_LIMIT >> 20);
        files.insert(path, bytes);
        Ok(())
    };
    if std::path::Path::new(name).extension().is_some_and(|extension| extension == "zip") {
        let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index)?;
            let path = entry.name_raw().to_vec();
            add(&path, entry.is_file(), &mut entry)?;
        }
    } else {
        let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(bytes).take(SIZE_LIMIT));
        for entry in archive.entries()? {
            let mut entry = entry?;
            let path = entry.path_bytes().into_owned();
            add(&path, entry.header().entry_type().is_file(), &mut entry)?;
        }
    }
    Ok(files)
}
