//! `doctor`'s checks of Codex.

use super::Codex;
use super::config::{Approval, Config};
use super::hooks::HOOKS;
use super::model_policy::{self, Audit};
use crate::diagnosis::{DoctorContext, Finding};
use crate::hosts::{Host, HostSpec};

pub(super) fn approval(context: &DoctorContext<'_>) -> anyhow::Result<Finding> {
    let config = Config::load(context.machine)?;
    let path = Host::CodexCli.hook_file(context.project);
    let file = HOOKS.load(&path);
    let mut approvals = Vec::new();
    for expected in HOOKS.expected_handlers()? {
        if let Some(found) = expected.find_in(&file) {
            approvals.push((config.approval(&path, &expected, &found)?, expected.label()));
        }
    }

    let remedy = Codex.approval_step();
    let finding = if config.hooks_are_off() {
        Finding::fail(
            "`hooks` or `codex_hooks` under [features] in Codex's config.toml turns all hooks off; \
             remove it",
        )
    } else if approvals.is_empty() {
        Finding::warn(
            "Codex loads no hook of Paqad's; wire them first, then approve them in /hooks",
        )
    } else if let Some(off) = labels_with(&approvals, Approval::SwitchedOff) {
        Finding::fail(format!("switched off: {off}; turn them on in /hooks"))
    } else if let Some(outdated) = labels_with(&approvals, Approval::Outdated) {
        Finding::fail(format!(
            "changed since they were approved, so Codex skips them: {outdated}; {remedy}"
        ))
    } else if !config.trusts(context.project) {
        Finding::warn(format!(
            "Codex does not trust this folder yet, so nothing is enforced; {remedy}"
        ))
    } else if let Some(pending) = labels_with(&approvals, Approval::Pending) {
        Finding::warn(format!("not approved yet, so Codex skips them: {pending}; {remedy}"))
    } else {
        Finding::pass(format!("all {}", approvals.len()))
    };
    Ok(finding)
}

/// The handlers in this state, as a list, if there are any.
fn labels_with(approvals: &[(Approval, String)], state: Approval) -> Option<String> {
    let mut labels = Vec::new();
    for (approval, label) in approvals {
        if *approval == state {
            labels.push(label.as_str());
        }
    }
    if labels.is_empty() { None } else { Some(labels.join(", ")) }
}

pub(super) fn entry_file(context: &DoctorContext<'_>) -> Finding {
    if context.project.root.join("AGENTS.override.md").exists() {
        return Finding::warn(
            "Codex reads AGENTS.override.md in place of AGENTS.md; copy Paqad's block there for \
             sessions without hooks",
        );
    }
    Finding::pass("AGENTS.md")
}

pub(super) fn pinned_model(context: &DoctorContext<'_>) -> anyhow::Result<Finding> {
    let audit = model_policy::audit(&context.project.root, context.machine)?;
    Ok(match audit {
        Audit::Drift { .. } => Finding::fail(audit.to_string()),
        Audit::NothingPinned | Audit::Agrees(_) => Finding::pass(audit.to_string()),
    })
}

pub(super) fn skills(context: &DoctorContext<'_>) -> Finding {
    let problems = model_policy::skill_problems(&context.project.root, context.machine);
    if problems.is_empty() {
        return Finding::pass("none has a forbidden option or a path that does not work");
    }
    Finding::warn(problems.join("\n"))
}
