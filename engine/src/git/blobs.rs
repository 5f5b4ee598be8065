//! Committed files, any number of them from one git process.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::ChildStdout;

use super::{Commit, Running};
use crate::Result;
use crate::util::paths::RelPath;

/// Git is started at the first request.
pub(crate) struct Blobs<'a> {
    folder: &'a Path,
    git: Option<(Running, BufReader<ChildStdout>)>,
}

impl<'a> Blobs<'a> {
    /// Paths are taken from `folder`.
    pub(crate) fn new(folder: &'a Path) -> Self {
        Self { folder, git: None }
    }

    /// The file's bytes in that commit, if it is there and has at most `limit`.
    pub(crate) fn read(
        &mut self,
        commit: &Commit,
        path: &RelPath,
        limit: u64,
    ) -> Result<Option<Vec<u8>>> {
        if path.as_str().contains(['\n', '\r']) {
            return Ok(None);
        }
        let closed = || io::Error::other("`git cat-file` has no pipe");
        let (git, answers) = if let Some(git) = &mut self.git {
            git
        } else {
            let mut git = super::spawn_piped(self.folder, &["cat-file", "--batch=%(objectsize)"])?;
            let answers = BufReader::new(git.child.stdout.take().ok_or_else(closed)?);
            self.git.insert((git, answers))
        };
        let request = format!("{}:./{path}\n", commit.as_str());
        git.child.stdin.as_mut().ok_or_else(closed)?.write_all(request.as_bytes())?;

        // The answer is a line with the size, that many bytes and a line end; or a line that says "missing".
        let (mut header, mut bytes) = (String::new(), Vec::new());
        answers.read_line(&mut header)?;
        let Ok(size) = header.trim_end().parse::<u64>() else { return Ok(None) };
        answers.take(if size <= limit { size } else { 0 }).read_to_end(&mut bytes)?;
        io::copy(&mut answers.take(size + 1 - bytes.len() as u64), &mut io::sink())?;
        Ok((size <= limit).then_some(bytes))
    }
}
