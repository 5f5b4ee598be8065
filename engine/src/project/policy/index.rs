//! A state file that is written once and read in part.
//!
//! Its first line gives the format and the size of the index. Each line of the index has a row's size
//! and key, and the rows follow as JSON. Only those whose key is wanted are read.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::util::files;
use crate::{Problem, Result};

const FORMAT: u32 = 1;
/// The hexadecimal digits of a size. With a fixed number, no time goes into finding their end.
const DIGITS: usize = 8;

fn label() -> String {
    format!("format {FORMAT} ")
}

/// Writes the rows, unless the file holds just them. A key must have no line end.
pub(super) fn write<T: Serialize>(
    path: &Path,
    rows: impl IntoIterator<Item = (String, T)>,
) -> Result<()> {
    let (mut index, mut values) = (String::new(), Vec::new());
    for (key, value) in rows {
        let start = values.len();
        serde_json::to_writer(&mut values, &value)?;
        values.push(b'\n');
        index.extend([&format!("{:0DIGITS$x}", values.len() - start), &key, "\n"]);
    }
    let bytes =
        [format!("{}{:0DIGITS$x}\n{index}", label(), index.len()).into_bytes(), values].concat();
    if files::optional(fs_err::read(path))?.as_ref() != Some(&bytes) {
        files::write(path, &bytes)?;
    }
    Ok(())
}

pub(super) fn read<T: DeserializeOwned>(
    path: &Path,
    wanted: impl FnMut(&str) -> bool,
) -> Result<Vec<T>> {
    let rows = select(&mut fs_err::File::open(path)?, wanted);
    Ok(rows.ok_or_else(|| Problem::new(path.display(), "is corrupt; the next prompt renews it"))?)
}

fn select<T: DeserializeOwned>(
    file: &mut fs_err::File,
    mut wanted: impl FnMut(&str) -> bool,
) -> Option<Vec<T>> {
    let size = |digits: &str| u64::from_str_radix(digits, 16).ok();
    let (label, whole) = (label(), file.metadata().ok()?.len());
    let mut read = |start: u64, size: u64| {
        if size > whole {
            return None;
        }
        let mut bytes = vec![0; usize::try_from(size).ok()?];
        file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(&mut bytes)).ok()?;
        String::from_utf8(bytes).ok()
    };
    let first = (label.len() + DIGITS + 1) as u64;
    let index_size = size(read(0, first)?.strip_prefix(&label)?.trim_end())?;
    let index = read(first, index_size)?;

    let (mut spans, mut line_start, mut end) = (Vec::new(), 0, first + index_size);
    for line_end in memchr::memchr_iter(b'\n', index.as_bytes()) {
        let (digits, key) = index[line_start..line_end].split_at_checked(DIGITS)?;
        let start = end;
        (line_start, end) = (line_end + 1, end + size(digits)?);
        match spans.last_mut() {
            _ if !wanted(key) => {}
            Some(Range { end: last, .. }) if *last == start => *last = end,
            _ => spans.push(start..end),
        }
    }
    let mut rows = Vec::new();
    for span in spans {
        for line in read(span.start, span.end - span.start)?.lines() {
            rows.push(serde_json::from_str(line).ok()?);
        }
    }
    (end == whole).then_some(rows)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::fuzz::config(300))]

        #[test]
        fn wanted_rows_come_back_and_damage_is_an_error_or_harmless(
            rows in prop::collection::vec(("[ab é]{0,3}", "[a\né]{0,4}"), 0..6),
            damage: (prop::sample::Index, Option<u8>),
        ) {
            let scratch = tempfile::tempdir().unwrap();
            let (path, wanted) = (scratch.path().join("table"), |key: &str| key.contains('a'));
            write(&path, rows.clone()).unwrap();
            let expected: Vec<_> = rows.into_iter().filter(|(key, _)| wanted(key)).map(|(_, value)| value).collect();
            prop_assert_eq!(read::<String>(&path, wanted).unwrap(), expected);

            let mut bytes = std::fs::read(&path).unwrap();
            let at = damage.0.index(bytes.len());
            match damage.1 {
                Some(byte) => bytes[at] = byte,
                None => bytes.truncate(at),
            }
            std::fs::write(&path, bytes).unwrap();
            prop_assert!(read::<String>(&path, wanted).is_err() || damage.1.is_some());
        }
    }
}
