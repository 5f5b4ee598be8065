//! The script through which Claude Code's plugin calls Codex.

use std::path::PathBuf;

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
    let listing: serde_json::Value = serde_json::from_str(
        &files::read_text(&plugins.join("installed_plugins.json"))?.unwrap_or_default(),
    )
    .unwrap_or_default();
    let installs = listing["plugins"]
        .as_object()
        .into_iter()
        .flat_map(|plugins| plugins.values())
        .filter_map(|installs| installs.as_array())
        .flatten();
    let installed: Vec<_> =
        installs.filter_map(|install| install["installPath"].as_str()).collect();
    let rank = |script: &PathBuf| {
        let version = script
            .strip_prefix(&plugins)
            .ok()
            .and_then(|below| below.iter().find_map(|part| part.to_str()?.parse::<Version>().ok()));
        (
            installed.iter().any(|folder| script.starts_with(folder)),
            version,
            files::modified(script),
        )
    };
    let found = files_below(plugins.clone())
        .into_iter()
        .filter(|file| file.ends_with(COMPANION))
        .max_by_key(rank);
    found.with_context(|| {
        format!(
            "there is no {COMPANION} under {}; install the Codex plugin in Claude Code",
            plugins.display()
        )
    })
}
