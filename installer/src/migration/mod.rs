//! Moving a project over from the npm Paqad.

pub(crate) mod home;
pub(crate) mod leftovers;
mod profile;
mod rule_scripts;

use paqad_engine::project::config::Check;
use paqad_engine::project::settings::Settings;
use paqad_engine::project::{Project, config};
use paqad_engine::util::text;
use paqad_engine::{git, project};
use strum::VariantArray;
use yaml_rust2::{Yaml, YamlLoader};

use crate::hosts::hook_file::remove;
use crate::hosts::{Host, Provider};
use crate::machine::Machine;
use crate::managed::{Content, File, FileScope};
use crate::sys::text_file::read_exactly;

const MANIFEST: &str = ".paqad/onboarding-manifest.json";
/// What this Paqad reads in `.paqad/`.
const IN_USE: &[&str] = &[
    ".config",
    ".gitignore",
    "changes",
    "configs",
    "decisions",
    "framework-path.txt",
    "project.toml",
    "scripts",
];

/// What a project brings along.
#[derive(Debug, Default)]
pub(crate) struct Migration {
    pub(crate) checks: Vec<Check>,
    pub(crate) files: Vec<File>,
    /// For the user.
    pub(crate) notes: Vec<String>,
}

/// Whether the npm Paqad onboarded this project, and this one has not.
pub(crate) fn is_due(project: &Project) -> bool {
    let has = |path| project.root.join(path).exists();
    !has(config::PATH)
        && (has(MANIFEST)
            || has(profile::PATH)
            || has(project::MARKER) && !providers(project).is_empty())
}

/// The providers that its manifest names, or whose entry file or hooks are its.
pub(crate) fn providers(project: &Project) -> Vec<Provider> {
    let read = |path: &str| project.read_text(path).ok().flatten().unwrap_or_default();
    let manifest = read(MANIFEST);
    let is_named = |provider: &Provider| {
        let hooks =
            provider.host().map(|host| read(&leftovers::hook_file(host))).unwrap_or_default();
        manifest.contains(&format!("\"{provider}\""))
            || leftovers::runs_script(&hooks)
            || !project.root.join(provider.entry().path).is_symlink()
                && read(provider.entry().path).contains(project::MARKER)
    };
    Provider::VARIANTS.iter().copied().filter(is_named).collect()
}

fn yaml(project: &Project, path: &str) -> anyhow::Result<Yaml> {
    let documents = YamlLoader::load_from_str(&project.read_text(path)?.unwrap_or_default());
    let documents = documents
        .map_err(|error| anyhow::anyhow!("{path}:{}: {}", error.marker().line(), error.info()))?;
    Ok(documents.into_iter().next().unwrap_or(Yaml::Null))
}

pub(crate) fn plan(
    project: &Project,
    machine: &Machine,
    detected: Vec<Check>,
) -> anyhow::Result<Migration> {
    let mut migration = Migration { checks: detected, ..Migration::default() };
    profile::carry_over(project, &mut migration)?;
    rule_scripts::carry_over(project, &mut migration)?;
    let unread = Settings::load(Some(project), &machine.environment).problems;
    if !unread.is_empty() {
        migration.notes.push(format!(
            "These settings have no effect here, and stay in their files:\n  {}",
            text::join(unread, "\n  ")
        ));
    }
    let mut left = project.names(".paqad")?;
    left.retain(|name| !IN_USE.contains(&name.as_str()));
    if !left.is_empty() {
        migration.notes.push(format!(
            "These in .paqad/ are no longer read, and stay until you delete them: {}",
            left.join(", ")
        ));
    }
    Ok(migration)
}

/// Files of the npm Paqad's that any clone may still have, without its part.
pub(crate) fn cleaned(project: &Project) -> anyhow::Result<Vec<File>> {
    let mut files = Vec::new();
    let name = leftovers::hook_file(Host::ClaudeCode);
    let path = project.root.join(&name);
    if let Some(text) =
        read_exactly(&path).ok().flatten().filter(|text| leftovers::runs_script(text))
    {
        let rest = remove::without_npms(Host::ClaudeCode, &text)
            .map_err(|error| error.context(format!("{name} cannot be edited")))?;
        let is_tracked = git::is_tracked(&project.root, &name)?;
        files.push(File {
            path,
            scope: if is_tracked { FileScope::Shared } else { FileScope::Local },
            content: Content::Migrated(rest),
        });
    }
    for name in ["commit-msg", "post-commit", "post-merge", "pre-push"] {
        let path = project.repository.common_dir().join("hooks").join(name);
        let rest =
            read_exactly(&path).ok().flatten().and_then(|text| leftovers::git_hook_without(&text));
        files.extend(rest.map(|rest| File {
            path,
            scope: FileScope::Local,
            content: Content::Migrated(rest),
        }));
    }
    Ok(files)
}
