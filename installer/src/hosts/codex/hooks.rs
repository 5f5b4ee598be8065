//! `.codex/hooks.json`.
//!
//! Codex files an approval under a handler's position and a hash of its definition. So a handler is
//! only ever appended or corrected in place, and its command holds no version.

use serde_json::Value;

use crate::hosts::Host;
use crate::hosts::hook_file::{self, GroupedJson, grouped};
use crate::templates::template;

pub(super) static HOOKS: GroupedJson = GroupedJson {
    host: Host::CodexCli,
    template: template!("codex/hooks.json"),
    allows_comments: false,
    command_suffix: "",
    has_windows_command: true,
    approves_by_position: true,
    schema_error,
    // The file has no switch of its own, but whatever makes Codex reject it acts as one.
    switches: |text, file| HOOKS.rejection(text, file).into_iter().collect(),
};

/// Why Codex would reject this whole file, though it is JSON.
fn schema_error(file: &Value) -> Option<String> {
    for key in file.as_object()?.keys() {
        if key != "description" && key != "hooks" {
            return Some(format!("it has the top-level key `{key}`; remove that"));
        }
    }
    for handler in grouped::handlers_by_event(file).into_iter().flatten() {
        let timeout = &handler["timeout"];
        if !timeout.is_null() && !timeout.is_u64() {
            return Some(format!("the timeout {timeout} is not a whole number of seconds"));
        }
    }
    None
}

/// Whether removing Paqad's handlers would move another, which then loses its approval.
pub(super) fn has_other_handler_after_paqads(text: &str) -> bool {
    let file = HOOKS.parse(text).unwrap_or_default();
    for handlers in grouped::handlers_by_event(&file) {
        let mut is_after_paqads = false;
        for handler in handlers {
            if handler["command"].as_str().is_some_and(hook_file::calls_paqad) {
                is_after_paqads = true;
            } else if is_after_paqads {
                return true;
            }
        }
    }
    false
}
