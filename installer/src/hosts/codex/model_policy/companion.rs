//! The script through which Claude Code's plugin calls Codex.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Context;
use paqad_engine::gates::codex_flags::COMPANION;
use paqad_engine::util::files;
use semver::Version;

use super::files_below;
use crate::hosts::claude;
use crate::machine::Machine;

/// The companion script of the plugin that Claude Code has installed, or else of its newest version.
pub fn companion(machine: &Machine) -> anyhow::Result<PathBuf> {
    let plugins = claude::home(machine).join("plugins");
    let installed = installed_plugin_folders(&plugins)?;
    let mut scripts = files_below(plugins.clone());
    scripts.retain(|file| file.ends_with(COMPANION));
    let found = scripts.into_iter().max_by_key(|script| Rank {
        is_installed: installed.iter().any(|folder| script.starts_with(folder)),
        version: version_in_path(script, &plugins),
        modified: files::modified(script),
    });
    found.with_context(|| {
        format!(
            "there is no {COMPANION} under {}; install the Codex plugin in Claude Code",
            plugins.display()
        )
    })
}

/// Compared field by field. The greatest wins.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_installed: bool,
    version: Option<Version>,
    modified: Option<SystemTime>,
}

fn installed_plugin_folders(plugins: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let text = files::read_text(&plugins.join("installed_plugins.json"))?.unwrap_or_default();
    let listing: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
    let mut folders = Vec::new();
    for (_, installs) in listing["plugins"].as_object().into_iter().flatten() {
        for install in installs.as_array().into_iter().flatten() {
            if let Some(folder) = install["installPath"].as_str() {
                folders.push(folder.into());
            }
        }
    }
    Ok(folders)
}

/// The first folder below `plugins` on the way to `script` whose name is a version.
fn version_in_path(script: &Path, plugins: &Path) -> Option<Version> {
    let below = script.strip_prefix(plugins).ok()?;
    below.iter().find_map(|part| part.to_str()?.parse().ok())
}
