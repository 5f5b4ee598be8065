//! Reading a user's text file so that it can be edited and written back with no other byte changed.

use std::path::Path;

use anyhow::Context;
use paqad_engine::util::files;

/// The largest file that Paqad edits.
const EDIT_LIMIT: u64 = 16 << 20;

/// A file's text with every byte kept, or `None` if there is no such file. It must be UTF-8.
pub(crate) fn read_exactly(path: &Path) -> anyhow::Result<Option<String>> {
    let Some(bytes) = files::read(path, EDIT_LIMIT)? else { return Ok(None) };
    let text = String::from_utf8(bytes).ok().with_context(|| {
        format!("{} is not UTF-8 text; save it as UTF-8 and try again", path.display())
    })?;
    Ok(Some(text))
}

/// `text`, whose lines end in LF, with CRLF instead if the first line of `model` ends so.
pub(crate) fn with_line_ends_of(model: &str, text: &str) -> String {
    let is_crlf = model.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    if is_crlf { text.replace('\n', "\r\n") } else { text.to_owned() }
}
