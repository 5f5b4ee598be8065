//! The repository: found without a process, and only ever read.

mod blobs;
pub(crate) mod checkout;
mod config;
pub(crate) mod diff;
pub(crate) mod history;
pub(crate) mod log;
pub(crate) mod reflog;
pub(crate) mod status;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

pub(crate) use blobs::Blobs;
pub(crate) use config::Config;

use crate::model::commit::Commit;
use crate::util::content::Content;
use crate::util::paths::{self, RelPath};
use crate::util::{files, text};
use crate::{Error, Result};

/// Variables that would point git at another repository than the one that was found.
const REDIRECTIONS: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];

/// What a pipe holds on every system.
const PIPE_SIZE: usize = 4096;

/// Whether git may ask the remote for an object that a partial clone lacks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fetch {
    /// As in every hook.
    Never,
    /// Only for `verify --base`, which cannot do without the base's files.
    IfMissing,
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
        match common.parent() {
            Some(main) if common != self.git_dir && common.ends_with(".git") => main.to_owned(),
            _ => self.top.clone(),
        }
    }

    /// The top of each linked work tree, with the time at which it was added.
    pub(crate) fn linked_worktrees(&self) -> Vec<(PathBuf, std::time::SystemTime)> {
        let folder = self.common_dir().join("worktrees");
        let read = |name: &String| {
            // This file holds the path of the work tree's `.git`.
            let (admin, file) = (folder.join(name), folder.join(name).join("gitdir"));
            let Ok(Some(text)) = files::read_text(&file) else { return None };
            let marker = paths::real(&admin.join(text.trim()));
            Some((marker.parent()?.to_owned(), files::changed(&file)?))
        };
        files::names(&folder).unwrap_or_default().iter().filter_map(read).collect()
    }

    fn branches_of_other_worktrees(&self) -> Vec<String> {
        let common = self.common_dir();
        let linked = files::names(&common.join("worktrees")).unwrap_or_default();
        let mut git_dirs: Vec<_> =
            linked.iter().map(|name| common.join("worktrees").join(name)).collect();
        git_dirs.push(common);
        git_dirs.retain(|git_dir| *git_dir != self.git_dir);
        let branch = |git_dir: &PathBuf| {
            let head = files::read_text(&git_dir.join("HEAD")).ok().flatten()?;
            Some(head.trim().strip_prefix("ref: refs/heads/")?.to_owned())
        };
        git_dirs.iter().filter_map(branch).collect()
    }

    /// Whether git lists `path`, from the top, as a conflict of the merge under way.
    pub(crate) fn lists_conflict(&self, path: &RelPath) -> bool {
        // Each follows a comment mark and a tab.
        let listed = format!("\t{path}");
        let message = files::read_text(&self.git_dir.join("MERGE_MSG")).ok().flatten();
        message.is_some_and(|text| text.lines().any(|line| line.ends_with(&listed)))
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
    spawn(folder, arguments, Stdio::null(), Fetch::Never)
}

fn spawn(folder: &Path, arguments: &[&str], input: Stdio, fetch: Fetch) -> Result<Running> {
    ::log::debug!("git {} (in {})", arguments.join(" "), folder.display());
    let is_subcommand = |word: &&&str| !word.starts_with('-') && !word.contains('=');
    let command = arguments.iter().find(is_subcommand).copied().unwrap_or_default().to_owned();
    let mut git = Command::new("git");
    git.args(["--no-optional-locks", "--literal-pathspecs"]).args(arguments).current_dir(folder);
    for variable in REDIRECTIONS {
        git.env_remove(variable);
    }
    if fetch == Fetch::Never {
        // Gits before 2.45 may not know the first variable. The second allows them no transport.
        git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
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

    /// What the command printed after this input, which may be of any length.
    fn finish_with_stdin(mut self, input: &str) -> Result<Vec<u8>> {
        let pipe = self.child.stdin.take();
        let write = || drop(pipe.map(|mut pipe| pipe.write_all(input.as_bytes())));
        std::thread::scope(|scope| {
            // Git may not read on until its output is read, so more than a pipe holds needs a thread.
            if input.len() <= PIPE_SIZE {
                write();
            } else {
                scope.spawn(write);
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

fn unexpected(command: &str) -> Error {
    let message = "its output is not in the form that Paqad knows".to_owned();
    Error::Git { command: command.to_owned(), message }
}

/// The object that a revision names, if there is one.
pub(crate) fn resolve(folder: &Path, revision: &str) -> Option<Commit> {
    let arguments = ["rev-parse", "--verify", "--quiet", "--end-of-options", revision];
    Commit::parse(run(folder, &arguments).ok()?.trim())
}

/// Where the histories of two commits last met, if they ever did.
pub(crate) fn merge_base(folder: &Path, a: &Commit, b: &Commit) -> Option<Commit> {
    Commit::parse(run(folder, &["merge-base", a.as_str(), b.as_str()]).ok()?.trim())
}

/// Runs git in `folder` with this input.
fn run_with_stdin(folder: &Path, arguments: &[&str], input: &str) -> Result<Vec<u8>> {
    spawn(folder, arguments, Stdio::piped(), Fetch::Never)?.finish_with_stdin(input)
}

/// Whether git tracks `path`, from `folder`.
pub fn is_tracked(folder: &Path, path: &str) -> Result<bool> {
    Ok(!run(folder, &["ls-files", "--", path])?.is_empty())
}

/// Those of `paths`, from `folder`, that git ignores.
pub fn ignored(folder: &Path, paths: &[&RelPath]) -> Vec<RelPath> {
    if paths.is_empty() {
        return Vec::new();
    }
    // It fails when there are none.
    let arguments = ["--no-literal-pathspecs", "check-ignore", "-z", "--stdin"];
    let listing = run_with_stdin(folder, &arguments, &text::join(paths, "\0")).unwrap_or_default();
    text::decode(&listing).split_terminator('\0').map(RelPath::new).collect()
}

/// The text that `path`, from `folder`, has in the named commit, if it is there.
pub(crate) fn committed_text(
    folder: &Path,
    revision: &str,
    path: &RelPath,
) -> Result<Option<String>> {
    match Blobs::new(folder, Fetch::Never).read(revision, path)?.into() {
        Content::Text(text) => Ok(Some(text)),
        Content::Absent | Content::Opaque => Ok(None),
    }
}
