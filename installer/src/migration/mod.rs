//! Moving a project over from the npm Paqad.

pub(crate) mod home;
pub(crate) mod leftovers;
mod profile;
mod rule_scripts;

use std::path::PathBuf;

use anyhow::Context;
use paqad_engine::project::config::Check;
use paqad_engine::project::settings::Settings;
use paqad_engine::project::{Project, config};
use paqad_engine::util::text;
use paqad_engine::{git, project};
use strum::VariantArray;
use yaml_rust2::{Yaml, YamlLoader};

use crate::hosts::hook_file::npm;
use crate::hosts::{Host, Provider};
use crate::machine::Machine;
use crate::scope::FileScope;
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

/// A file of the user's, with its new text.
#[derive(Debug)]
pub(crate) struct Rewrite {
    pub(crate) path: PathBuf,
    pub(crate) scope: FileScope,
    pub(crate) text: String,
}

/// What is carried over from the npm Paqad.
#[derive(Debug, Default)]
pub(crate) struct Migration {
    pub(crate) checks: Vec<Check>,
    pub(crate) rewrites: Vec<Rewrite>,
    /// For the user.
    pub(crate) notes: Vec<String>,
}

/// Whether the npm Paqad onboarded this project, and this one has not.
pub(crate) fn is_due(project: &Project) -> bool {
    let has = |path| project.root.join(path).exists();
    if has(config::PATH) {
        return false;
    }
    has(MANIFEST) || has(profile::PATH) || (has(project::MARKER) && !providers(project).is_empty())
}

/// The providers that the npm Paqad's manifest names, or whose entry file or hooks it wrote.
pub(crate) fn providers(project: &Project) -> Vec<Provider> {
    let read = |path: &str| project.read_text(path).ok().flatten().unwrap_or_default();
    let manifest = read(MANIFEST);
    let mut providers = Vec::new();
    for &provider in Provider::VARIANTS {
        let is_in_manifest = manifest.contains(&format!("\"{provider}\""));
        let hook_file = provider.host().and_then(npm_hook_file);
        let has_hooks = hook_file.is_some_and(|path| npm::names_script(&read(&path)));
        let entry = provider.entry_file().path;
        let has_entry =
            !project.root.join(entry).is_symlink() && read(entry).contains(project::MARKER);
        if is_in_manifest || has_hooks || has_entry {
            providers.push(provider);
        }
    }
    providers
}

/// Where the npm Paqad kept this host's hooks, from the project's root.
fn npm_hook_file(host: Host) -> Option<String> {
    let spec = host.spec();
    Some(format!("{}/{}", spec.folder(), spec.npm_hook_file_name()?))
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

/// Removes the npm Paqad's part from files that any clone may still have, migrated or not.
pub(crate) fn clean_up(project: &Project) -> anyhow::Result<Vec<Rewrite>> {
    let mut rewrites = Vec::new();
    for &host in Host::VARIANTS {
        rewrites.extend(clean_hook_file(project, host)?);
    }
    for name in ["commit-msg", "post-commit", "post-merge", "pre-push"] {
        let path = project.repository.common_dir().join("hooks").join(name);
        if let Ok(Some(script)) = read_exactly(&path)
            && let Some(text) = leftovers::git_hook_without_npm_calls(&script)
        {
            rewrites.push(Rewrite { path, scope: FileScope::Local, text });
        }
    }
    Ok(rewrites)
}

fn clean_hook_file(project: &Project, host: Host) -> anyhow::Result<Option<Rewrite>> {
    let spec = host.spec();
    // A file that both Paqads use is cleaned when the new handlers are merged into it.
    if spec.npm_hook_file_name() == Some(spec.hook_file_name()) {
        return Ok(None);
    }
    let Some(name) = npm_hook_file(host) else { return Ok(None) };
    let path = project.root.join(&name);
    let Ok(Some(before)) = read_exactly(&path) else { return Ok(None) };
    if !npm::names_script(&before) {
        return Ok(None);
    }
    let text = spec
        .hook_format()
        .without_npm_handlers(&before)
        .with_context(|| format!("{name} cannot be edited"))?;
    let is_tracked = git::is_tracked(&project.root, &name)?;
    let scope = if is_tracked { FileScope::Shared } else { FileScope::Local };
    Ok(Some(Rewrite { path, scope, text }))
}
