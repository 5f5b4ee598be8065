//! What a host lets its agent do, and the environment of the agent's shell. A check gets no more.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use paqad_engine::project::Project;

use crate::machine::Machine;

/// What a hook's payload tells of the conversation. Outside a hook, it is empty.
#[derive(Debug, Clone, Default)]
pub struct Session {
    /// The host's id for it.
    pub id: Option<String>,
    /// The host's own record of it.
    pub transcript: Option<PathBuf>,
    /// The host's word for how much it asks the user.
    pub permission_mode: Option<String>,
}

/// Where a host's settings are sought.
#[derive(Debug, Clone, Copy)]
pub struct RightsContext<'a> {
    /// The conversation.
    pub session: &'a Session,
    /// The folder where the agent started.
    pub workdir: &'a Path,
    /// The project that it started in.
    pub project: &'a Project,
    /// The user's machine.
    pub machine: &'a Machine,
}

/// What the user's settings for a host come to.
#[derive(Debug, Clone, Default)]
pub struct AgentRights {
    /// What holds the agent's own commands back.
    pub confinement: Confinement,
    /// Whether the host's sandbox lets them use the network.
    pub has_network: bool,
    /// What the agent may not read.
    pub denied: Vec<PathPattern>,
    /// The exceptions to that.
    pub allowed: Vec<PathPattern>,
    /// Which variables its shell has.
    pub variables: VariableRules,
    /// The shell scripts that the host sources before each of its commands.
    pub start_files: Vec<PathBuf>,
}

/// What holds an agent's commands back.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Confinement {
    /// The host's permission rules or sandbox, neither of which Paqad can borrow.
    #[default]
    Host,
    /// Codex's usual sandbox, which can stand in for Paqad's.
    CodexWorkspace,
    /// A Codex permission profile that the user has written. It has no name if it is the default one.
    CodexProfile(Option<String>),
    /// Nothing.
    Unconfined,
}

/// Paths that a host's settings name.
#[derive(Debug, Clone)]
pub struct PathPattern {
    /// The folder where the pattern starts. `None` stands for whichever project the agent works in.
    pub base: Option<PathBuf>,
    /// A path or a glob, with `/` between its parts.
    pub glob: String,
}

impl PathPattern {
    /// Reads `/absolute`, `~/in the home`, or a path that starts at `base`.
    pub(super) fn new(text: &str, base: Option<&Path>, home: &Path) -> Self {
        let (base, glob) = if let Some(rest) = text.strip_prefix('/') {
            (Some(Path::new("/")), rest)
        } else if text == "~" || text.starts_with("~/") {
            (Some(home), &text[1..])
        } else {
            (base, text.trim_start_matches("./"))
        };
        Self { base: base.map(Path::to_owned), glob: glob.trim_matches('/').to_owned() }
    }
}

/// How the agent's shell differs from a hook in its environment variables.
#[derive(Debug, Clone, Default)]
pub struct VariableRules {
    /// Globs for the names that it lacks, in any letter case.
    pub(super) excluded: Vec<String>,
    /// Lists of such globs. It has only the names that every list matches.
    pub(super) included: Vec<Vec<String>>,
    /// What the settings add.
    pub set: BTreeMap<String, String>,
}

impl VariableRules {
    /// Whether the agent's shell inherits a variable of this name.
    pub fn lets_through(&self, name: &str) -> bool {
        let name = name.to_ascii_uppercase();
        let matches = |globs: &Vec<String>| {
            globs.iter().any(|glob| fast_glob::glob_match(glob.to_ascii_uppercase(), &name))
        };
        !matches(&self.excluded) && self.included.iter().all(matches)
    }
}

/// The strings in a list of a settings file.
pub(super) fn strings(list: &serde_json::Value) -> impl Iterator<Item = &str> {
    items(list).filter_map(serde_json::Value::as_str)
}

/// The items of a list, or none for any other value.
pub(super) fn items(list: &serde_json::Value) -> impl Iterator<Item = &serde_json::Value> {
    list.as_array().into_iter().flatten()
}
