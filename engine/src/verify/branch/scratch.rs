//! A temporary checkout that borrows a repository's objects, and changes nothing in it.

use std::path::Path;

use tempfile::TempDir;

use crate::git::Commit;
use crate::project::Project;
use crate::util::paths::RelPath;
use crate::util::{files, paths};
use crate::{Result, git};

pub(super) struct Scratch {
    _folder: TempDir,
    pub(super) project: Project,
}

impl Scratch {
    pub(super) fn of(original: &Project, commit: &Commit) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("paqad-verify-").tempdir()?;
        let top = paths::real(folder.path());
        let mut init = vec!["init", "--quiet", "--template="];
        init.extend((commit.as_str().len() == 64).then_some("--object-format=sha256"));
        git::run(&top, &init)?;
        let source = original.repository.common_dir();
        files::write(
            &top.join(".git/objects/info/alternates"),
            source.join("objects").as_os_str().as_encoded_bytes(),
        )?;
        files::optional(fs_err::copy(source.join("shallow"), top.join(".git/shallow")))?;
        // Checks may ask for the version, which tools take from the tags.
        let tags = ["for-each-ref", "--format=create %(refname) %(objectname)", "refs/tags"];
        git::run_with_stdin(&top, &["update-ref", "--stdin"], &git::run(&original.root, &tags)?)?;
        // This makes a partial clone fetch the files that it lacks.
        git::run(
            &original.repository.top,
            &["diff-tree", "-r", "--shortstat", "HEAD", commit.as_str()],
        )?;
        let scratch = Self { project: Project::at(&top.join(original.prefix()))?, _folder: folder };
        scratch.switch(commit)?;
        Ok(scratch)
    }

    fn checkout(&self, folder: &Path, arguments: &[&str]) -> Result<()> {
        let no_hooks =
            format!("core.hooksPath={}", self.project.repository.git_dir.join("none").display());
        git::run(
            folder,
            &[&["-c", &no_hooks, "checkout", "--quiet", "--force"], arguments].concat(),
        )
        .map(drop)
    }

    pub(super) fn switch(&self, commit: &Commit) -> Result<()> {
        self.checkout(&self.project.repository.top, &["--detach", commit.as_str()])
    }

    /// Takes one file from another commit.
    pub(super) fn take(&self, commit: &Commit, path: &RelPath) -> Result<()> {
        self.checkout(&self.project.root, &[commit.as_str(), "--", path.as_str()])
    }

    /// Links in what git ignores in `original`, such as installed packages, which checks need. Says
    /// whether those may lead back to its files, as the packages of a workspace do.
    pub(super) fn borrow_ignored(&self, original: &Project) -> Result<bool> {
        let mut leads_back = false;
        let listing =
            ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        for path in git::paths(&original.repository.top, &listing)?
            .iter()
            .filter(|path| !path.as_str().contains(".paqad/"))
        {
            let path = path.as_str().trim_end_matches('/');
            leads_back |= matches!(
                path.rsplit('/').next(),
                Some("node_modules" | ".venv" | "venv" | "vendor")
            );
            let (target, link) =
                (original.repository.top.join(path), self.project.repository.top.join(path));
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
