//! State that changes: locked JSON documents, and logs of JSON lines.

use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};

use fs_err::{File, OpenOptions};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::faults;
use crate::util::files;
use crate::util::files::{Access, Staged};
use crate::{Problem, Result};

/// The format number in every line of a log.
const LINE_FORMAT: u32 = 1;
/// A document that has no value yet. It is not empty, because an empty file is what a crash leaves.
const UNUSED: &[u8] = br#"{"format":1}"#;

/// Most documents are read in one call.
const USUAL_SIZE: usize = 4096;

/// A kind of stored document.
///
/// The program can be replaced between any two hooks, in either direction. So a document must load
/// when a field is missing or unknown, and gets a new format only when that cannot do.
pub trait Document: Default + Serialize + DeserializeOwned {
    /// The format that this version writes. It reads the earlier ones too.
    const FORMAT: u32;
}

/// A plain table, whose format has never changed.
impl<K: Ord + Serialize + DeserializeOwned, V: Serialize + DeserializeOwned> Document
    for std::collections::BTreeMap<K, V>
{
    const FORMAT: u32 = 1;
}

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    format: u32,
    data: T,
}

#[derive(Serialize)]
struct Line<T> {
    format: u32,
    #[serde(flatten)]
    row: T,
}

/// A folder of state files.
#[derive(Debug, Clone)]
pub struct Store {
    folder: PathBuf,
}

impl Store {
    /// The store in `folder`, which is made at the first write.
    pub fn at(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// Where the files lie.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn open_log(&self, name: &str) -> Result<File> {
        let open =
            || OpenOptions::new().read(true).append(true).create(true).open(self.folder.join(name));
        if let Some(file) = files::optional(open())? {
            return Ok(file);
        }
        fs_err::create_dir_all(&self.folder)?;
        Ok(open()?)
    }

    /// Locks a document for change. A corrupt one is logged as a fault, and starts afresh.
    pub(crate) fn open<T: Document>(&self, name: &str) -> Result<Doc<T>> {
        let path = self.folder.join(name);
        let open = || OpenOptions::new().read(true).write(true).open(&path);
        let mut file = if let Some(file) = files::optional(open())? {
            file
        } else {
            Staged::new(&path, UNUSED, Access::Plain)?.commit_if_absent()?;
            open()?
        };
        file.lock()?;
        let mut stored = Vec::with_capacity(USUAL_SIZE);
        file.read_to_end(&mut stored)?;
        let (value, found) = match parse(file.path(), &stored)? {
            Parsed::Empty => (T::default(), Found::Nothing),
            Parsed::Value(value) => (value, Found::Intact),
            Parsed::Corrupt(problem) => {
                faults::record(self, &problem.to_string())?;
                (T::default(), Found::Corrupt)
            }
        };
        Ok(Doc { file, stored, value, found })
    }

    /// Removes a file, if it is there.
    pub(crate) fn remove(&self, name: &str) -> Result<()> {
        files::optional(fs_err::remove_file(self.folder.join(name)))?;
        Ok(())
    }

    /// Locks a document, changes it and saves it.
    pub fn update<T: Document, R>(
        &self,
        name: &str,
        change: impl FnOnce(&mut T) -> R,
    ) -> Result<R> {
        let mut doc = self.open(name)?;
        let result = change(&mut doc);
        doc.save()?;
        Ok(result)
    }

    /// Reads a document, with no need to write anything.
    pub fn read<T: Document>(&self, name: &str) -> Result<Option<T>> {
        let Some(mut file) = files::optional(File::open(self.folder.join(name)))? else {
            return Ok(None);
        };
        file.lock_shared()?;
        let mut stored = Vec::with_capacity(USUAL_SIZE);
        file.read_to_end(&mut stored)?;
        match parse(file.path(), &stored)? {
            Parsed::Empty => Ok(None),
            Parsed::Value(value) => Ok(Some(value)),
            Parsed::Corrupt(problem) => Err(problem.into()),
        }
    }

    /// Adds rows to a log in one write, so that rows of parallel hooks never mix.
    pub(crate) fn append<T: Serialize>(
        &self,
        name: &str,
        rows: impl IntoIterator<Item = T>,
    ) -> Result<()> {
        let mut bytes = Vec::new();
        for row in rows {
            serde_json::to_writer(&mut bytes, &Line { format: LINE_FORMAT, row })?;
            bytes.push(b'\n');
        }
        if bytes.is_empty() {
            return Ok(());
        }
        let mut file = self.open_log(name)?;
        // A full disk can leave half a row, which must not spoil the next one.
        let mut last = *b"\n";
        if file.seek(SeekFrom::End(-1)).is_ok()
            && file.read_exact(&mut last).is_ok()
            && last != *b"\n"
        {
            bytes.insert(0, b'\n');
        }
        Ok(file.write_all(&bytes)?)
    }

    /// The rows of a log from byte `offset` on. A damaged row is `None`.
    pub(crate) fn rows<T: DeserializeOwned>(
        &self,
        name: &str,
        offset: u64,
    ) -> Result<impl Iterator<Item = Option<T>> + use<T>> {
        let mut file = files::optional(File::open(self.folder.join(name)))?;
        if let Some(file) = &mut file {
            file.seek(SeekFrom::Start(offset))?;
        }
        // What cannot be read ends the log, and counts as one damaged row.
        let mut is_readable = true;
        let lines = file.into_iter().flat_map(|file| BufReader::new(file).split(b'\n'));
        Ok(lines
            .take_while(move |line| std::mem::replace(&mut is_readable, line.is_ok()))
            .filter(|line| !line.as_ref().is_ok_and(Vec::is_empty))
            .map(|line| serde_json::from_slice(&line.ok()?).ok()))
    }

    /// A file's size, or 0 if it is not there.
    pub(crate) fn size(&self, name: &str) -> u64 {
        std::fs::metadata(self.folder.join(name)).map_or(0, |metadata| metadata.len())
    }
}

enum Parsed<T> {
    Empty,
    Value(T),
    Corrupt(Problem),
}

/// A newer format is an error rather than corruption, so that an older Paqad never overwrites it.
fn parse<T: Document>(path: &Path, bytes: &[u8]) -> Result<Parsed<T>> {
    if bytes == UNUSED {
        return Ok(Parsed::Empty);
    }
    let error = match serde_json::from_slice::<Envelope<Option<T>>>(bytes) {
        Ok(Envelope { format, data }) if (1..=T::FORMAT).contains(&format) => {
            return Ok(data.map_or(Parsed::Empty, Parsed::Value));
        }
        Ok(other) => format!("format {}", other.format),
        Err(error) => error.to_string(),
    };
    match serde_json::from_slice::<Envelope<serde::de::IgnoredAny>>(bytes) {
        Ok(newer) if newer.format > T::FORMAT => {
            Err(Problem::new(path.display(), "was written by a newer Paqad; update this one")
                .into())
        }
        _ => {
            Ok(Parsed::Corrupt(Problem::new(path.display(), format_args!("was corrupt ({error})"))))
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Found {
    Nothing,
    Intact,
    Corrupt,
}

/// A document that is locked until this is dropped. The system releases the lock of a dead hook.
#[derive(Debug)]
pub(crate) struct Doc<T> {
    file: File,
    stored: Vec<u8>,
    value: T,
    found: Found,
}

impl<T: Document> Doc<T> {
    /// Whether nothing had been saved here.
    pub(crate) fn is_new(&self) -> bool {
        self.found == Found::Nothing
    }

    /// Whether what had been saved here was corrupt.
    pub(crate) fn was_lost(&self) -> bool {
        self.found == Found::Corrupt
    }

    /// Writes the value, if it has changed.
    ///
    /// It is written in place: a rename would cost more than the rest of a hook, and would leave
    /// the lock on the old file. Spaces cover what is left of a longer value, so the file is valid
    /// JSON after the one write, whether or not the process lives to shorten it.
    pub(crate) fn save(&mut self) -> Result<()> {
        let mut bytes = serde_json::to_vec(&Envelope { format: T::FORMAT, data: &self.value })?;
        if bytes == self.stored {
            return Ok(());
        }
        let length = bytes.len();
        bytes.resize(length.max(self.stored.len()), b' ');
        self.file.rewind()?;
        self.file.write_all(&bytes)?;
        if length < bytes.len() {
            self.file.set_len(length as u64)?;
            bytes.truncate(length);
        }
        self.stored = bytes;
        Ok(())
    }
}

impl<T> Deref for Doc<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Doc<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    impl Document for u32 {
        const FORMAT: u32 = 1;
    }

    #[test]
    fn a_newer_format_is_left_alone() {
        let scratch = tempfile::tempdir().unwrap();
        let newer = r#"{"format":2,"data":{"other":"shape"}}"#;
        std::fs::write(scratch.path().join("a.json"), newer).unwrap();
        let error = Store::at(scratch.path().to_owned())
            .update("a.json", |n: &mut u32| *n = 1)
            .unwrap_err();
        assert!(error.to_string().contains("newer Paqad"));
        assert_eq!(std::fs::read_to_string(scratch.path().join("a.json")).unwrap(), newer);
    }

    #[test]
    fn a_torn_row_spoils_no_other() {
        let scratch = tempfile::tempdir().unwrap();
        std::fs::write(scratch.path().join("log"), r#"{"format":1,"a"#).unwrap();
        let store = Store::at(scratch.path().to_owned());
        store.append("log", [BTreeMap::from([("a", 7)])]).unwrap();
        let rows: Vec<Option<BTreeMap<String, u32>>> = store.rows("log", 0).unwrap().collect();
        assert_eq!(
            rows.iter().map(|row| row.as_ref().map(|row| row["a"])).collect::<Vec<_>>(),
            [None, Some(7)]
        );
    }
}
