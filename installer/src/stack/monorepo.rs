//! JavaScript monorepos: the members of a workspace, and the build systems turbo and nx.

use paqad_engine::util::paths::RelPath;
use serde_json::Value;
use yaml_rust2::{Yaml, YamlLoader};

use super::folder::Folder;
use super::packages::Package;

/// How far down a pattern with `**` is followed.
const MAX_DEPTH: usize = 6;
const LOCKFILES: [&str; 1] = ["{package-lock.json,pnpm-lock.yaml,yarn.lock,bun.lock,bun.lockb}"];

/// The patterns of `pnpm-workspace.yaml`, or of `workspaces` in the root's `package.json`.
#[derive(Debug)]
pub(super) struct Workspace(Vec<String>);

impl Workspace {
    pub(super) fn read(root: &Folder<'_>) -> Self {
        let documents =
            YamlLoader::load_from_str(&root.text("pnpm-workspace.yaml")).unwrap_or_default();
        let manifest: Value = serde_json::from_str(&root.text("package.json")).unwrap_or_default();
        let in_manifest =
            manifest["workspaces"].as_array().or(manifest["workspaces"]["packages"].as_array());
        let listed = documents
            .iter()
            .filter_map(|document| document["packages"].as_vec())
            .flatten()
            .filter_map(Yaml::as_str);
        let patterns = listed.chain(in_manifest.into_iter().flatten().filter_map(Value::as_str));
        Self(
            patterns
                .map(|pattern| pattern.replacen("./", "", 1).trim_end_matches('/').to_owned())
                .collect(),
        )
    }

    pub(super) fn may_have_member_below(&self, folder: &RelPath) -> bool {
        let depth = folder.as_str().split('/').count();
        let may_lead_on = |pattern: &String| {
            let parts: Vec<_> = pattern.split('/').collect();
            let pairs =
                parts.iter().take_while(|part| **part != "**").zip(folder.as_str().split('/'));
            (parts.len() > depth || parts.contains(&"**"))
                && pairs.into_iter().all(|(part, name)| fast_glob::glob_match(part, name))
        };
        depth < MAX_DEPTH && self.0.iter().any(may_lead_on)
    }

    /// A package that is no member, and has no lockfile of its own, is never installed.
    pub(super) fn leaves_out(&self, package: &Package<'_>) -> bool {
        let folder = &package.folder;
        if self.0.is_empty() || package.stack.name != "node" || folder.path.is_root() {
            return false;
        }
        let matches = |pattern: &str| fast_glob::glob_match(pattern, folder.path.as_str());
        let is_excluded =
            |pattern: &str| matches(pattern) || matches(pattern.trim_end_matches("/**"));
        let is_member = self.0.iter().any(|pattern| !pattern.starts_with('!') && matches(pattern))
            && !self.0.iter().filter_map(|pattern| pattern.strip_prefix('!')).any(is_excluded);
        !is_member && folder.matching(&LOCKFILES).next().is_none()
    }
}

/// A tool that runs a task of each package, after the builds that it depends on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum BuildSystem {
    Turbo,
    Nx,
}

impl BuildSystem {
    pub(super) fn of(folder: &Folder<'_>) -> Option<Self> {
        if folder.has("turbo.json") || folder.has("turbo.jsonc") {
            return Some(Self::Turbo);
        }
        folder.has("nx.json").then_some(Self::Nx)
    }

    /// The command for a task that its settings know. Nx also finds a project's tests by itself.
    pub(super) fn command(self, folder: &Folder<'_>, task: &str) -> Option<String> {
        let mentions = |files: &str| folder.meets_any(&[format!("{files}: \"{task}\"")]);
        match self {
            Self::Turbo => {
                mentions("turbo.json{,c}").then(|| format!("npx --no-install turbo run {task}"))
            }
            Self::Nx => (task == "test" || mentions("nx.json"))
                .then(|| format!("npx --no-install nx run-many -t {task}")),
        }
    }
}
