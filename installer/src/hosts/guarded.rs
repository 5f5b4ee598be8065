//! The hosts' files that an agent may not change, or not in Paqad's part.

use std::path::PathBuf;

use paqad_engine::model::stage::Stage;
use paqad_engine::project::Project;
use paqad_engine::project::protection::{Extent, Guarded};
use serde_json::Value;
use strum::VariantArray;

use crate::hosts::codex::config::Config;
use crate::hosts::{Host, claude, codex, gemini, hook_file};
use crate::machine::Machine;

/// For every host, since one agent could switch off another's hooks.
pub fn files(project: &Project, machine: &Machine) -> Vec<Guarded> {
    let part =
        |path, part: Box<dyn Fn(&str) -> String>| Guarded { path, extent: Extent::Part(part) };
    let settings =
        |host: Host, path: PathBuf| part(path, Box::new(move |text| paqads_part(host, text)));
    let codex_config = |path| {
        let project = project.clone();
        part(
            path,
            Box::new(move |text| Config::parse(text).unwrap_or_default().bearing_on(&project)),
        )
    };
    let root = project.root.clone();
    let trust = move |text: &str| {
        format!(
            "{:?}",
            gemini::trusts(&hook_file::parse(Host::GeminiCli, text).unwrap_or_default(), &root)
        )
    };

    let mut files: Vec<_> =
        Host::VARIANTS.iter().map(|&host| settings(host, host.hook_file(project))).collect();
    files.extend(
        claude::other_settings(project, machine).map(|path| settings(Host::ClaudeCode, path)),
    );
    files.extend([
        settings(Host::GeminiCli, gemini::user_settings(machine)),
        part(gemini::trust_file(machine), Box::new(trust)),
        codex_config(Config::path(machine)),
        codex_config(project.root.join(".codex").join("config.toml")),
    ]);
    let helpers = Stage::VARIANTS.iter().flat_map(|&stage| {
        [codex::helper_path(machine, stage), claude::helper_path(machine, stage)]
    });
    files.extend(helpers.map(|path| Guarded { path, extent: Extent::Managed }));
    files
}

/// Paqad's handlers in a settings file, and the switches that would turn them off.
fn paqads_part(host: Host, text: &str) -> String {
    let file: Value = hook_file::parse(host, text).unwrap_or_default();
    if file.is_null() {
        return String::new();
    }
    let handler = |wanted: hook_file::Wanted| {
        let placed = wanted.find_in(&file)?;
        // Codex's approval goes with the position.
        let position = (host == Host::CodexCli).then_some((placed.group, placed.index));
        Some(format!("{} {position:?} {}", wanted.label(), placed.handler))
    };
    let mut parts: Vec<_> =
        hook_file::wanted(host).unwrap_or_default().into_iter().filter_map(handler).collect();
    parts.extend(host.switches(text, &file));
    parts.join("\n")
}
