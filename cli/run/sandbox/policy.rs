//! What a check may write, read and reach, in no back end's own terms.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use paqad_engine::project::Project;
use paqad_engine::util::layout;
use paqad_engine::util::paths::{self, RelPath};
use paqad_engine::verify::Job;
use paqad_installer::rights::AgentRights;
use paqad_installer::{HOST_FOLDERS, Provider};
use strum::VariantArray;

use super::grants::Grants;
use super::{credentials, git_config, patterns};
use crate::context::Context;
use crate::run::copy::Relocation;

/// Besides the hosts' folders and instructions: what git, Paqad or a host would obey or run later.
const GUARDED: [&str; 7] =
    [".git", ".githooks", ".husky", ".jj", ".mcp.json", layout::PAQAD, layout::RULES];

/// All paths have their links resolved, unless it says otherwise.
#[derive(Debug, Clone, Default)]
#[cfg_attr(
    not(target_os = "linux"),
    expect(dead_code, reason = "only Linux can enforce all of it")
)]
pub struct Policy {
    /// The one folder where writes last.
    pub project: PathBuf,
    pub home: PathBuf,
    /// The home in the password database, if `HOME` names another. Java and SSH go by this one.
    pub account_home: Option<PathBuf>,
    /// The work trees that the project lies in or belongs to.
    pub checkouts: Vec<PathBuf>,
    /// What cannot be changed, or made if it is not there. A last part that is a link is not resolved.
    pub guarded: Vec<PathBuf>,
    /// Those of `guarded` that are folders. Of one that is not there, it is the first part that is missing.
    pub guarded_folders: Vec<PathBuf>,
    /// Whether the user's git signs commits, with a key that a check cannot read.
    pub signs_commits: bool,
    /// Paqad's state for the project.
    pub state: PathBuf,
    /// What cannot be read.
    pub hidden: BTreeSet<PathBuf>,
    /// The exceptions to that.
    pub shown: BTreeSet<PathBuf>,
    /// Settings files that hold a secret, each with its text without that.
    pub masked: BTreeMap<PathBuf, String>,
    /// Those of `hidden` that are, or hold, the project's source code.
    pub hidden_sources: Vec<RelPath>,
    pub has_network: bool,
    pub ports: BTreeSet<u16>,
}

impl Policy {
    pub fn new(context: &Context, rights: &AgentRights, grants: &Grants, job: &Job<'_>) -> Self {
        let (machine, project) = (&context.machine, job.project);
        let bases = BTreeSet::from([&*context.workdir, &project.root]);
        let mut hidden = patterns::expand(&rights.denied, &bases);
        hidden.retain(|path| {
            !project.relative(path).is_some_and(|path| patterns::is_needed_by_builds(&path))
        });
        let sources = hidden.iter().filter(|path| patterns::holds_source(path));
        let hidden_sources = sources.filter_map(|path| project.relative(path)).collect();
        let home = paths::real(machine.home());
        let account_home = account_home().filter(|other| *other != home);
        let homes: Vec<_> =
            [&home].into_iter().chain(&account_home).map(PathBuf::as_path).collect();
        hidden.extend(credentials::hidden(machine, &homes));
        let git_configs = git_config::files(machine, project);
        let masked = credentials::masked(project, &homes, &git_configs);
        let guarded_folders = guarded_folders(project);
        Self {
            project: project.root.clone(),
            home,
            account_home,
            checkouts: vec![
                project.repository.top.clone(),
                paths::real(&project.repository.main_checkout()),
            ],
            guarded: guarded(project, job.rule_scripts, &guarded_folders),
            guarded_folders,
            signs_commits: git_config::signs(&git_configs),
            state: project.store().folder().to_owned(),
            hidden,
            shown: patterns::expand(&rights.allowed, &bases),
            masked,
            hidden_sources,
            has_network: grants.network || rights.has_network,
            ports: grants.ports.clone(),
        }
    }

    /// The same for a scratch copy, which nothing obeys later. The user's own tree is now outside the project.
    pub fn relocated(&self, relocation: Relocation<'_>) -> Self {
        let mut policy = self.clone();
        policy.project = relocation.path(&self.project).unwrap_or_default();
        policy.checkouts.push(relocation.copy.to_owned());
        policy.guarded_folders.clear();
        policy.hidden.extend(self.hidden.iter().filter_map(|path| relocation.path(path)));
        policy.shown.extend(self.shown.iter().filter_map(|path| relocation.path(path)));
        for (path, text) in &self.masked {
            policy.masked.extend(
                relocation
                    .path(path)
                    .filter(|path| path.is_file())
                    .map(|path| (path, text.clone())),
            );
        }
        policy
    }
}

#[cfg(unix)]
fn account_home() -> Option<PathBuf> {
    let (accounts, own) = (
        std::fs::read_to_string("/etc/passwd").ok()?,
        rustix::process::getuid().as_raw().to_string(),
    );
    // Each line reads `name:password:uid:gid:comment:home:shell`.
    let account = accounts.lines().find(|line| line.split(':').nth(2) == Some(&own))?;
    PathBuf::from(account.split(':').nth(5)?).canonicalize().ok()
}

#[cfg(not(unix))]
fn account_home() -> Option<PathBuf> {
    None
}

/// The folders whose files a host or git would run, even if they were new.
fn guarded_folders(project: &Project) -> Vec<PathBuf> {
    let (root, repository) = (&project.root, &project.repository);
    let mut folders: Vec<_> =
        HOST_FOLDERS.iter().chain(&[".github/hooks"]).map(|name| root.join(name)).collect();
    for path in git_config::values(&repository.common_dir().join("config"), "hookspath") {
        folders.push(repository.top.join(path));
    }
    folders.retain(|path| path.starts_with(root) && path != root);
    let first_missing = |path: &PathBuf| {
        let missing = path.ancestors().take_while(|above| above.symlink_metadata().is_err());
        missing.last().unwrap_or(path).to_owned()
    };
    folders.iter().map(first_missing).collect()
}

fn guarded(project: &Project, rule_scripts: &[RelPath], folders: &[PathBuf]) -> Vec<PathBuf> {
    let (root, repository) = (&project.root, &project.repository);
    let mut names = GUARDED.to_vec();
    names.extend(Provider::VARIANTS.iter().map(|provider| provider.entry_path()));
    names.extend(rule_scripts.iter().map(RelPath::as_str));
    let mut places: Vec<_> = names.into_iter().map(|name| root.join(name)).collect();

    let (top, common_dir) = (&repository.top, repository.common_dir());
    places.extend(
        git_config::values(&top.join(".gitmodules"), "path")
            .iter()
            .map(|path| top.join(path).join(".git")),
    );
    places.extend_from_slice(folders);
    places.retain(|path| path.starts_with(root) && path != root);
    places.extend([repository.git_dir.clone(), common_dir]);
    let in_real_folder = |path: &PathBuf| Some(paths::real(path.parent()?).join(path.file_name()?));
    places.iter().filter_map(in_real_folder).collect()
}
