//! Committed files, any number of them from one git process.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdout, Stdio};

use super::{Fetch, Running};
use crate::util::content::{Bytes, SIZE_LIMIT};
use crate::util::paths::RelPath;
use crate::{Problem, Result};

/// Git is started at the first request.
#[derive(Debug)]
pub(crate) struct Blobs {
    folder: PathBuf,
    fetch: Fetch,
    git: Option<(Running, BufReader<ChildStdout>)>,
}

impl Blobs {
    /// Paths are taken from `folder`.
    pub(crate) fn new(folder: &Path, fetch: Fetch) -> Self {
        Self { folder: folder.to_owned(), fetch, git: None }
    }

    /// What the file holds in that revision. It is an error if a partial clone lacks it.
    pub(crate) fn read(&mut self, revision: &str, path: &RelPath) -> Result<Bytes> {
        if path.as_str().contains(['\n', '\r']) {
            return Ok(Bytes::Unknown);
        }
        let closed = || io::Error::other("`git cat-file` has no pipe");
        let (mut git, mut answers) = if let Some(running) = self.git.take() {
            running
        } else {
            let arguments = ["cat-file", "--batch=%(objecttype) %(objectsize)"];
            let mut git = super::spawn(&self.folder, &arguments, Stdio::piped(), self.fetch)?;
            let answers = BufReader::new(git.child.stdout.take().ok_or_else(closed)?);
            (git, answers)
        };
        let request = format!("{revision}:./{path}\n");
        git.child.stdin.as_mut().ok_or_else(closed)?.write_all(request.as_bytes())?;

        // The answer is a line with the type and size, that many bytes and a line end; or a line that
        // ends in "missing".
        let mut header = String::new();
        if answers.read_line(&mut header)? == 0 {
            git.finish()?;
            return Err(Problem::new(path, "git could not read its committed version").into());
        }
        let (kind, size) = header.trim_end().rsplit_once(' ').unwrap_or_default();
        let content = match size.parse::<u64>() {
            Err(_) => Bytes::Absent,
            Ok(size) if kind != "blob" || size > SIZE_LIMIT => {
                io::copy(&mut answers.by_ref().take(size + 1), &mut io::sink())?;
                Bytes::Unknown
            }
            Ok(size) => {
                let mut bytes = Vec::new();
                answers.by_ref().take(size + 1).read_to_end(&mut bytes)?;
                bytes.pop();
                Bytes::Known(bytes)
            }
        };
        self.git = Some((git, answers));
        Ok(content)
    }
}
