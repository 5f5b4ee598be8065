//! A state file that is written once and read in part: each line is a key, a NUL and JSON, and only
//! the lines whose key is wanted are parsed.

use std::io::{BufRead, BufReader};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::store::FORMAT;
use crate::{Problem, Result, files};

/// The last line. A file without it is cut short, or of another format.
fn footer() -> String {
    format!("format {FORMAT}\n")
}

/// Writes the rows, unless the file holds just them. A key must have no NUL or line end.
pub(crate) fn write<T: Serialize>(
    path: &Path,
    rows: impl IntoIterator<Item = (String, T)>,
) -> Result<()> {
    let mut bytes = Vec::new();
    for (key, value) in rows {
        bytes.extend(key.bytes().chain([0]));
        serde_json::to_writer(&mut bytes, &value)?;
        bytes.push(b'\n');
    }
    bytes.extend(footer().bytes());
    if files::optional(fs_err::read(path))?.as_ref() != Some(&bytes) {
        files::write(path, &bytes)?;
    }
    Ok(())
}

pub(crate) fn read<T: DeserializeOwned>(
    path: &Path,
    wanted: impl Fn(&str) -> bool,
) -> Result<Vec<T>> {
    let corrupt = || Problem::new(path.display(), "is corrupt; the next prompt renews it");
    let mut reader = BufReader::new(fs_err::File::open(path)?);
    let (mut rows, mut line) = (Vec::new(), String::new());
    loop {
        line.clear();
        reader.read_line(&mut line).map_err(|_| corrupt())?;
        match line.split_once('\0') {
            Some((key, value)) if wanted(key) => {
                rows.push(serde_json::from_str(value).map_err(|_| corrupt())?)
            }
            Some(_) => {}
            None if line == footer() => return Ok(rows),
            None => return Err(corrupt().into()),
        }
    }
}
