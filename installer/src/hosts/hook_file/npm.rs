//! Recognises the handlers of the npm Paqad, which this one replaces.

use strum::VariantArray;

use crate::hosts::Host;

const SCRIPTS: &[&str] = &[
    "agent-entry-gate",
    "agent-entry-prompt-gate",
    "agent-entry-session-start",
    "capability-gate",
    "decision-pause-gate",
    "rule-script-enforce",
    "silent-update",
    "stage-agent-completion",
    "stage-agent-start",
    "stage-marker-parse",
    "stage-writer",
    "ticket-intake-prompt",
    "verification-completion",
    "verification-record",
];

/// Whether the text names one of the npm Paqad's hook scripts, in any folder called `hooks`.
pub(crate) fn names_script(text: &str) -> bool {
    let text = text.replace("\\\\", "/").replace('\\', "/");
    text.split("/hooks/").skip(1).any(|rest| {
        let Some((name, extension)) = rest.split_once('.') else { return false };
        SCRIPTS.contains(&name) && (extension.starts_with("mjs") || extension.starts_with("sh"))
    })
}

/// Whether a handler's command runs one of those scripts and nothing else. A project's own script
/// may have the same name.
pub(super) fn is_hook(command: &str) -> bool {
    names_script(command)
        && !command.split([' ', '"', '\'']).any(is_path_in_project)
        && !command.contains("PROJECT_DIR")
        && !command.contains(['&', ';', '|', '\n'])
}

fn is_path_in_project(word: &str) -> bool {
    let Some((first, _)) = word.split_once('/') else { return false };
    matches!(first, "." | "hooks")
        || Host::VARIANTS.iter().any(|host| host.spec().folder() == first)
}
