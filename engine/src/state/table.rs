//! A state file that is written once and read in part.
//!
//! Its first line gives the format and the size of the index. Each line of the index has a row's key
//! and size, and the rows follow as JSON. Only those whose key is wanted are read.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::store::FORMAT;
use crate::{Problem, Result, files};

fn label() -> String {
    format!("format {FORMAT} ")
}

/// Writes the rows, unless the file holds just them. A key must have no line end.
pub(crate) fn write<T: Serialize>(
    path: &Path,
    rows: impl IntoIterator<Item = (String, T)>,
) -> Result<()> {
    let (mut index, mut values) = (String::new(), Vec::new());
    for (key, value) in rows {
        let start = values.len();
        serde_json::to_writer(&mut values, &value)?;
        values.push(b'\n');
        index.extend([&key, " ", &(values.len() - start).to_string(), "\n"]);
    }
    let bytes = [format!("{}{}\n{index}", label(), index.len()).into_bytes(), values].concat();
    if files::optional(fs_err::read(path))?.as_ref() != Some(&bytes) {
        files::write(path, &bytes)?;
    }
    Ok(())
}

pub(crate) fn read<T: DeserializeOwned>(
    path: &Path,
    wanted: impl FnMut(&str) -> bool,
) -> Result<Vec<T>> {
    let rows = select(BufReader::new(fs_err::File::open(path)?), wanted);
    Ok(rows.ok_or_else(|| Problem::new(path.display(), "is corrupt; the next prompt renews it"))?)
}

fn select<T: DeserializeOwned>(
    mut file: BufReader<fs_err::File>,
    mut wanted: impl FnMut(&str) -> bool,
) -> Option<Vec<T>> {
    let mut line = String::new();
    file.read_line(&mut line).ok()?;
    let mut index_left: usize = line.strip_prefix(&label())?.trim_end().parse().ok()?;
    // Each wanted row's size, after that of the unwanted ones before it.
    let (mut spans, mut gap) = (Vec::new(), 0_i64);
    while index_left > 0 {
        line.clear();
        index_left = index_left.checked_sub(file.read_line(&mut line).ok()?)?;
        let (key, size) = line.strip_suffix('\n')?.rsplit_once(' ')?;
        let size: u32 = size.parse().ok()?;
        if wanted(key) {
            spans.push((std::mem::take(&mut gap), size));
        } else {
            gap += i64::from(size);
        }
    }
    let row = |(gap, size): (i64, u32)| {
        file.seek_relative(gap).ok()?;
        line.clear();
        file.by_ref().take(size.into()).read_to_string(&mut line).ok()?;
        serde_json::from_str(&line).ok()
    };
    spans.into_iter().map(row).collect()
}
