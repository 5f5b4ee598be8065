//! A temporary checkout that borrows a repository's objects, and changes nothing in its work tree.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use tempfile::TempDir;

use super::diff::{self, Entry};
use super::{Fetch, Repository};
use crate::Result;
use crate::model::commit::Commit;
use crate::util::paths::{self, RelPath};
use crate::util::{files, layout};

#[derive(Debug)]
pub(crate) struct Checkout {
    _folder: TempDir,
    /// The top of its work tree.
    pub(crate) top: PathBuf,
}

impl Checkout {
    pub(crate) fn new(original: &Repository, commit: &Commit) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("paqad-verify-").tempdir()?;
        let top = paths::real(folder.path());
        clone_into(&top, original, commit)?;
        Ok(Self { _folder: folder, top })
    }

    pub(crate) fn switch(&self, commit: &Commit) -> Result<()> {
        checkout(&self.top, &["--detach", commit.as_str()])
    }

    /// Takes one file, named from the top, from another commit.
    pub(crate) fn take(&self, commit: &Commit, path: &RelPath) -> Result<()> {
        checkout(&self.top, &[commit.as_str(), "--", path.as_str()])
    }

    /// Checks out each submodule of `commit` that `original` has checked out.
    pub(crate) fn add_submodules(&self, original: &Repository, commit: &Commit) -> Result<()> {
        add_submodules(&self.top, original, commit)
    }

    /// Links in what git ignores in `original`, such as installed packages, which checks need. Says
    /// whether those may lead back to its files, as the packages of a workspace do.
    pub(crate) fn link_ignored(&self, original: &Repository) -> Result<bool> {
        let listing =
            ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        let mut leads_back = false;
        for path in super::run(&original.top, &listing)?.split_terminator('\0') {
            if layout::below(layout::PAQAD, path).is_some() {
                continue;
            }
            let path = RelPath::new(path.trim_end_matches('/'));
            leads_back |= matches!(path.name(), "node_modules" | ".venv" | "venv" | "vendor");
            let (target, link) = (original.top.join(&path), self.top.join(&path));
            // One whose folder is not in this commit, or that needs rights on Windows, is done without.
            #[cfg(unix)]
            let _ = std::os::unix::fs::symlink(target, link);
            #[cfg(windows)]
            let _ = if target.is_dir() {
                std::os::windows::fs::symlink_dir(target, link)
            } else {
                std::os::windows::fs::symlink_file(target, link)
            };
        }
        Ok(leads_back)
    }
}

fn clone_into(top: &Path, original: &Repository, commit: &Commit) -> Result<()> {
    let format = if commit.as_str().len() == 64 { "sha256" } else { "sha1" };
    super::run(top, &["init", "--quiet", "--template=", &format!("--object-format={format}")])?;
    let source = original.common_dir();
    let objects = source.join("objects");
    files::write(
        &top.join(".git/objects/info/alternates"),
        objects.as_os_str().as_encoded_bytes(),
    )?;
    files::optional(fs_err::copy(source.join("shallow"), top.join(".git/shallow")))?;
    // Checks may ask for the version, which tools take from the tags.
    let tags = ["for-each-ref", "--format=create %(refname) %(objectname)", "refs/tags"];
    super::run_with_stdin(top, &["update-ref", "--stdin"], &super::run(&original.top, &tags)?)?;
    // This makes a partial clone fetch the files that it lacks, all at once.
    let compare = ["diff-tree", "-r", "--shortstat", "HEAD", commit.as_str()];
    super::spawn(&original.top, &compare, Stdio::null(), Fetch::IfMissing)?.finish()?;
    checkout(top, &["--detach", commit.as_str()])
}

fn checkout(top: &Path, arguments: &[&str]) -> Result<()> {
    let no_hooks = format!("core.hooksPath={}", top.join(".git/none").display());
    super::run(top, &[&["-c", &no_hooks, "checkout", "--quiet", "--force"], arguments].concat())?;
    Ok(())
}

fn add_submodules(top: &Path, original: &Repository, commit: &Commit) -> Result<()> {
    if !top.join(".gitmodules").exists() {
        return Ok(());
    }
    for (path, entry) in diff::between(top, None, commit)? {
        let source = original.top.join(&path);
        if entry != Entry::Submodule || !source.join(".git").exists() {
            continue;
        }
        let recorded = super::resolve(top, &format!("{}:{path}", commit.as_str()));
        let recorded = recorded.ok_or_else(|| super::unexpected("rev-parse"))?;
        let (inner, folder) = (Repository::find(&source)?, top.join(&path));
        clone_into(&folder, &inner, &recorded)?;
        add_submodules(&folder, &inner, &recorded)?;
    }
    Ok(())
}
