//! What a check may write, read and reach, in no back end's own terms.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use paqad_engine::project::Project;
use paqad_engine::util::paths::{self, RelPath};
use paqad_engine::util::{files, layout};
use paqad_engine::verify::Job;
use paqad_installer::rights::AgentRights;
use paqad_installer::{HOST_FOLDERS, Provider};
use strum::VariantArray;

use super::grants::Grants;
use super::{credentials, patterns};
use crate::context::Context;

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
        let masked = credentials::masked(project, &homes);
        Self {
            project: project.root.clone(),
            home,
            account_home,
            checkouts: vec![
                project.repository.top.clone(),
                paths::real(&project.repository.main_checkout()),
            ],
            guarded: guarded(project, job.rule_scripts),
            state: project.store().folder().to_owned(),
            hidden,
            shown: patterns::expand(&rights.allowed, &bases),
            masked,
            hidden_sources,
            has_network: grants.network || rights.has_network,
            ports: grants.ports.clone(),
        }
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
    Path::new(account.split(':').nth(5)?).canonicalize().ok()
}

#[cfg(not(unix))]
fn account_home() -> Option<PathBuf> {
    None
}

fn guarded(project: &Project, rule_scripts: &[RelPath]) -> Vec<PathBuf> {
    let (root, repository) = (&project.root, &project.repository);
    let mut names = [&GUARDED[..], HOST_FOLDERS].concat();
    names.extend(Provider::VARIANTS.iter().map(|provider| provider.entry_path()));
    names.extend(rule_scripts.iter().map(RelPath::as_str));
    let mut places: Vec<_> = names.into_iter().map(|name| root.join(name)).collect();

    let (top, common_dir) = (&repository.top, repository.common_dir());
    places.extend(
        git_values(&top.join(".gitmodules"), "path").iter().map(|path| top.join(path).join(".git")),
    );
    places.extend(
        git_values(&common_dir.join("config"), "hookspath").iter().map(|path| top.join(path)),
    );
    places.retain(|path| path.starts_with(root) && path != root);
    places.extend([repository.git_dir.clone(), common_dir]);
    let in_real_folder = |path: &PathBuf| Some(paths::real(path.parent()?).join(path.file_name()?));
    places.iter().filter_map(in_real_folder).collect()
}

/// The values of a key in a file of git's config format, in whichever section.
fn git_values(file: &Path, key: &str) -> Vec<String> {
    let text = files::read_text(file).ok().flatten().unwrap_or_default();
    let pairs = text.lines().filter_map(|line| line.split_once('='));
    let wanted = pairs.filter(|(name, _)| name.trim().eq_ignore_ascii_case(key));
    wanted.map(|(_, value)| value.trim().trim_matches('"').to_owned()).collect()
}
