//! The repository: found without a process, and only ever read.

mod blobs;
mod config;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

pub(crate) use blobs::Blobs;
pub(crate) use config::Config;
use serde::{Deserialize, Serialize};

use crate::util::paths::RelPath;
use crate::util::{files, paths, text};
use crate::{Error, Result};

/// Variables that would point git at another repository than the one that was found.
const REDIRECTIONS: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];

/// What a pipe holds on every system.
const PIPE_SIZE: usize = 4096;

/// A commit's object name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit(String);

impl Commit {
    /// Reads an object name. Git's name for "none", all zeros, is not one.
    pub(crate) fn parse(name: &str) -> Option<Self> {
        let valid = name.bytes().all(|byte| byte.is_ascii_hexdigit())
            && name.bytes().any(|byte| byte != b'0');
        valid.then(|| Self(name.to_owned()))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

/// One work tree of a git repository.
#[derive(Debug, Clone)]
pub struct Repository {
    /// The top of the work tree.
    pub top: PathBuf,
    /// This work tree's own git directory.
    pub git_dir: PathBuf,
}

impl Repository {
    /// The nearest repository at or above `folder`.
    pub fn find(folder: &Path) -> Result<Self> {
        for top in folder.ancestors() {
            let marker = top.join(".git");
            let git_dir = match std::fs::metadata(&marker) {
                Ok(metadata) if metadata.is_dir() => Some(marker),
                Ok(_) => files::read_text(&marker)?.and_then(|text| {
                    Some(paths::real(&top.join(text.strip_prefix("gitdir:")?.trim())))
                }),
                Err(_) => None,
            };
            // Codex's sandbox shows an empty `.git` in the folder where Codex started.
            if let Some(git_dir) = git_dir.filter(|git_dir| git_dir.join("HEAD").exists()) {
                return Ok(Self { top: top.to_owned(), git_dir });
            }
        }
        Err(Error::NoRepository(folder.to_owned()))
    }

    /// The git directory that all work trees share.
    pub fn common_dir(&self) -> PathBuf {
        match files::read_text(&self.git_dir.join("commondir")) {
            Ok(Some(relative)) => paths::normalize(&self.git_dir.join(relative.trim())),
            _ => self.git_dir.clone(),
        }
    }

    /// The top of the main work tree: this one, unless it is a linked one.
    pub fn main_checkout(&self) -> PathBuf {
        let common = self.common_dir();
        let main = common.parent().filter(|_| common != self.git_dir && common.ends_with(".git"));
        main.unwrap_or(&self.top).to_owned()
    }
}

/// A git command that has been started, so that other work can go on meanwhile.
#[derive(Debug)]
pub struct Running {
    child: Child,
    command: String,
}

/// Starts git in `folder`. It takes no lock, so it never writes the index.
pub fn start(folder: &Path, arguments: &[&str]) -> Result<Running> {
    spawn(folder, arguments, Stdio::null())
}

/// Starts git, to be given its input later.
pub(crate) fn spawn_piped(folder: &Path, arguments: &[&str]) -> Result<Running> {
    spawn(folder, arguments, Stdio::piped())
}

fn spawn(folder: &Path, arguments: &[&str], input: Stdio) -> Result<Running> {
    let is_subcommand = |word: &&&str| !word.starts_with('-') && !word.contains('=');
    let command = arguments.iter().find(is_subcommand).copied().unwrap_or_default().to_owned();
    let mut git = Command::new("git");
    git.args(["--no-optional-locks", "--literal-pathspecs"]).args(arguments).current_dir(folder);
    for variable in REDIRECTIONS {
        git.env_remove(variable);
    }
    match git.stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn() {
        Ok(child) => Ok(Running { child, command }),
        Err(error) => {
            Err(Error::Git { command, message: format!("{error}; is git installed and on PATH?") })
        }
    }
}

impl Running {
    /// What the command printed, if it succeeded.
    pub fn finish(self) -> Result<String> {
        Ok(text::decode(&self.bytes()?).into_owned())
    }

    /// The same as bytes, after this input, which may be of any length.
    pub(crate) fn finish_with_stdin(mut self, input: &str) -> Result<Vec<u8>> {
        let pipe = self.child.stdin.take();
        let write = || drop(pipe.map(|mut pipe| pipe.write_all(input.as_bytes())));
        std::thread::scope(|scope| {
            // Git may not read on until its output is read, so more than a pipe holds needs a thread.
            if input.len() <= PIPE_SIZE {
                write()
            } else {
                drop(scope.spawn(write))
            }
            self.bytes()
        })
    }

    fn bytes(self) -> Result<Vec<u8>> {
        let output = self.child.wait_with_output()?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        Err(Error::Git {
            command: self.command,
            message: text::one_line(&text::decode(&output.stderr), 300),
        })
    }
}

/// Runs git in `folder` to its end.
pub fn run(folder: &Path, arguments: &[&str]) -> Result<String> {
    start(folder, arguments)?.finish()
}

/// The paths that a command lists, each ended by a NUL.
pub(crate) fn paths(folder: &Path, arguments: &[&str]) -> Result<BTreeSet<RelPath>> {
    Ok(run(folder, arguments)?.split_terminator('\0').map(RelPath::new).collect())
}

/// Runs git in `folder` with this input.
pub(crate) fn run_with_stdin(folder: &Path, arguments: &[&str], input: &str) -> Result<Vec<u8>> {
    spawn_piped(folder, arguments)?.finish_with_stdin(input)
}

/// Whether git tracks `path`, from `folder`.
pub fn is_tracked(folder: &Path, path: &str) -> Result<bool> {
    Ok(!run(folder, &["ls-files", "--", path])?.is_empty())
}

/// Those of `paths`, from `folder`, that git ignores.
pub fn ignored(folder: &Path, paths: &[&RelPath]) -> Vec<RelPath> {
    // It fails when there are none.
    let arguments = ["--no-literal-pathspecs", "check-ignore", "-z", "--stdin"];
    let listing = paths
        .first()
        .and_then(|_| run_with_stdin(folder, &arguments, &text::join(paths, "\0")).ok());
    text::decode(&listing.unwrap_or_default()).split_terminator('\0').map(RelPath::new).collect()
}

/// The text that `path`, from `folder`, has in the named commit, if it is there.
pub fn committed_text(folder: &Path, revision: &str, path: &RelPath) -> Option<String> {
    run(folder, &["cat-file", "blob", &format!("{revision}:./{path}")]).ok()
}
