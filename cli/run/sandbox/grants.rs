//! What the user lets a project's checks do beyond the sandbox. It is kept in their home, so neither a
//! project nor a check can set it.

use std::collections::{BTreeMap, BTreeSet};

use paqad_engine::project::Project;
use paqad_installer::Machine;
use serde::{Deserialize, Serialize};

const FILE: &str = "grants.json";

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Grants {
    /// The TCP ports of this machine's loopback that checks may connect to.
    pub ports: BTreeSet<u16>,
    /// The machine's whole network.
    pub network: bool,
    /// No sandbox at all.
    pub all: bool,
    /// The user's answer on running checks directly where no sandbox starts.
    pub consent: Consent,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Consent {
    #[default]
    NotAsked,
    Given,
    Refused,
}

/// By [`key`].
type AllGrants = BTreeMap<String, Grants>;

/// The same for each worktree of a project.
fn key(project: &Project) -> String {
    format!("{}:{}", project.repository.common_dir().display(), project.prefix())
}

impl Grants {
    /// A file that cannot be read grants nothing.
    pub fn load(machine: &Machine, project: &Project) -> Self {
        let all = machine.store().read::<AllGrants>(FILE).ok().flatten();
        all.and_then(|mut all| all.remove(&key(project))).unwrap_or_default()
    }

    pub fn update(
        machine: &Machine,
        project: &Project,
        change: impl FnOnce(&mut Self),
    ) -> anyhow::Result<()> {
        Ok(machine.store().update(FILE, |all: &mut AllGrants| {
            change(all.entry(key(project)).or_default());
            all.retain(|_, grants| *grants != Self::default());
        })?)
    }
}
