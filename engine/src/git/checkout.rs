//! A temporary checkout that borrows a repository's objects, and changes nothing in its work tree.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use super::diff::{self, Entry};
use super::{Fetch, Repository};
use crate::Result;
use crate::model::commit::Commit;
use crate::util::copy::{self, Copier, Links};
use crate::util::paths::RelPath;
use crate::util::temporary::TemporaryFolder;
use crate::util::{files, layout};

#[derive(Debug)]
pub(crate) struct Checkout {
    _folder: TemporaryFolder,
    /// The top of its work tree.
    pub(crate) top: PathBuf,
}

impl Checkout {
    pub(crate) fn new(original: &Repository, commit: &Commit) -> Result<Self> {
        let folder = TemporaryFolder::new()?;
        let top = folder.path().to_owned();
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

    /// Copies in what git ignores in `original`, such as installed packages, which checks need. What is
    /// too large is linked. Says whether such a link may lead back to the original's files.
    pub(crate) fn add_ignored(&self, original: &Repository) -> Result<bool> {
        let mut copier = Copier::new(&original.top, &self.top, Links::Unsafe);
        let mut leads_back = false;
        for path in ignored_paths(original)? {
            let source = original.top.join(&path);
            if !path.starts_with(layout::PAQAD)
                && !copier.copy_ignored(&path)?
                && !copy::is_cargo_target(&source)
            {
                leads_back |= ["node_modules", ".venv", "venv", "vendor"]
                    .iter()
                    .any(|name| path.ends_with(name));
                copy::link(&source, &self.top.join(&path))?;
            }
        }
        Ok(leads_back)
    }
}

/// The files and whole folders that git ignores, from the top.
pub(crate) fn ignored_paths(repository: &Repository) -> Result<BTreeSet<PathBuf>> {
    let listing = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
    let listed = super::run(&repository.top, &listing)?;
    let all: BTreeSet<_> = listed
        .split_terminator('\0')
        .map(|path| PathBuf::from(path.trim_end_matches('/')))
        .collect();
    // A folder that ignores its own content is listed with it.
    let is_outermost = |path: &&PathBuf| !path.ancestors().skip(1).any(|above| all.contains(above));
    Ok(all.iter().filter(is_outermost).cloned().collect())
}

/// Makes a copy of a work tree a repository, with the original's `HEAD` and index, for tests that ask git.
pub(crate) fn add_repository(top: &Path, original: &Repository) -> Result<()> {
    let Some(head) = super::resolve(&original.top, "HEAD") else { return Ok(()) };
    borrow_objects(top, original, &head)?;
    files::optional(fs_err::copy(original.git_dir.join("index"), top.join(".git/index")))?;
    Ok(files::write(&top.join(".git/HEAD"), head.as_str().as_bytes())?)
}

fn borrow_objects(top: &Path, original: &Repository, commit: &Commit) -> Result<()> {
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
    Ok(())
}

fn clone_into(top: &Path, original: &Repository, commit: &Commit) -> Result<()> {
    borrow_objects(top, original, commit)?;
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
