//! What Paqad reads of the Gemini CLI's settings.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::machine::Machine;

pub(crate) fn user_settings(machine: &Machine) -> PathBuf {
    machine.gemini_home.join("settings.json")
}

pub(crate) fn trust_file(machine: &Machine) -> PathBuf {
    machine.gemini_home.join("trustedFolders.json")
}

/// What in these settings turns Paqad's hooks off.
pub(crate) fn switches(settings: &Value) -> Vec<String> {
    let config = &settings["hooksConfig"];
    let named = config["disabled"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .filter(|name| name.contains("paqad"));
    let off = (config["enabled"] == false).then(|| "hooksConfig.enabled".to_owned());
    off.into_iter().chain(named.map(|name| format!("hooksConfig.disabled has {name}"))).collect()
}

/// Whether the nearest entry of the trust file that covers `folder` trusts it, if there is one.
pub(crate) fn trusts(entries: &Value, folder: &Path) -> Option<bool> {
    let covering = entries.as_object()?.iter().filter(|(path, level)| {
        let path = Path::new(path);
        folder.starts_with(if *level == "TRUST_PARENT" {
            path.parent().unwrap_or(path)
        } else {
            path
        })
    });
    covering.max_by_key(|(path, _)| path.len()).map(|(_, level)| level != "DO_NOT_TRUST")
}
