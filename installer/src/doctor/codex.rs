//! Whether Codex's hooks are wired, approved and seen running: three different things.

use std::path::Path;

use anyhow::{Context, bail};
use paqad_engine::settings::Key;
use paqad_engine::state::seen::Seen;
use paqad_engine::text::{self, join};
use serde_json::Value;

use super::Status::{Fail, Pass, Warn};
use super::{Check, Finding, Patient, check};
use crate::Provider;
use crate::codex::config::{self, Approval, Config};
use crate::codex::{self, wiring};
use crate::managed::{self, Reach};

pub(super) fn checks(patient: &Patient<'_>) -> Vec<Check> {
    let path = codex::hook_file(patient.project);
    vec![
        check("Codex hooks wired", wired(patient, &path)),
        check("Codex hooks approved", approved(patient, &path)),
        check("Codex hooks seen running", seen(patient, &path)),
        check("Codex entry file", Ok(entry_file(patient))),
        check("Codex sandbox for checks", sandbox(patient)),
    ]
}

fn load(path: &Path) -> anyhow::Result<Value> {
    let text = managed::read_exactly(path)?
        .with_context(|| format!("{} is missing; run `paqad join`", path.display()))?;
    let file = wiring::parse(&text).with_context(|| path.display().to_string())?;
    match wiring::why_dropped(&text, &file) {
        Some(reason) => bail!("Codex drops {} because {reason}", path.display()),
        None => Ok(file),
    }
}

fn wired(Patient { project, machine, .. }: &Patient<'_>, path: &Path) -> Finding {
    let file = load(path)?;
    let (wiring, reach) = codex::wiring(project, machine)?;
    let all = wiring::wanted()?;
    let missing: Vec<_> = all
        .iter()
        .filter(|wanted| {
            !wanted.find_in(&file).is_some_and(|placed| wiring.agrees_with(wanted, &placed))
        })
        .collect();
    Ok(if !missing.is_empty() {
        let status = if missing.iter().any(|wanted| wiring::MAIN_EVENTS.contains(&wanted.event)) {
            Fail
        } else {
            Warn
        };
        let command = if reach == Reach::Shared { "update" } else { "join" };
        (
            status,
            format!(
                "{} does not call this Paqad for {}; run `paqad {command}`",
                path.display(),
                join(missing.iter().map(|wanted| wanted.label()), ", ")
            ),
        )
    } else if project.prefix().is_root() {
        (Pass, path.display().to_string())
    } else {
        (
            Warn,
            format!(
                "the project is below the repository's root, so Codex finds its hooks only when started in {} or below",
                project.root.display()
            ),
        )
    })
}

fn approved(Patient { project, machine, .. }: &Patient<'_>, path: &Path) -> Finding {
    const REMEDY: &str = "start `codex` here, and approve Paqad's hooks in /hooks";
    let config = Config::load(machine)?;
    let file = load(path).unwrap_or_default();
    let mut approvals = Vec::new();
    for wanted in wiring::wanted()? {
        if let Some(placed) = wanted.find_in(&file) {
            approvals.push((config.approval(path, &wanted, &placed)?, wanted.label()));
        }
    }
    let those = |approval| {
        Some(join(
            approvals.iter().filter(|(other, _)| *other == approval).map(|(_, label)| label),
            ", ",
        ))
        .filter(|list| !list.is_empty())
    };
    Ok(if config.hooks_are_off() {
        (
            Fail,
            "`features.hooks = false` in Codex's config.toml turns all hooks off; remove it"
                .to_owned(),
        )
    } else if approvals.is_empty() {
        (
            Warn,
            "Codex loads no hook of Paqad's; wire them first, then approve them in /hooks"
                .to_owned(),
        )
    } else if let Some(off) = those(Approval::SwitchedOff) {
        (Fail, format!("switched off: {off}; turn them on in /hooks"))
    } else if let Some(lapsed) = those(Approval::Lapsed) {
        (Fail, format!("changed since they were approved, so Codex skips them: {lapsed}; {REMEDY}"))
    } else if !config.trusts(project) {
        (Warn, format!("Codex does not trust this folder yet, so nothing is enforced; {REMEDY}"))
    } else if let Some(waiting) = those(Approval::NotYet) {
        (Warn, format!("not approved yet, so Codex skips them: {waiting}; {REMEDY}"))
    } else {
        (Pass, format!("all {}", approvals.len()))
    })
}

fn seen(Patient { project, .. }: &Patient<'_>, path: &Path) -> Finding {
    Ok(match Seen::since_wired(&project.store(), &Provider::CodexCli.to_string(), path) {
        Ok(Some(seen)) if seen.variables.is_empty() => (Pass, "yes, with no PAQAD_ variables".to_owned()),
        Ok(Some(seen)) => (Pass, format!("yes, last with {}", join(seen.variables.iter().map(|(name, value)| format!("{name}={}", text::one_line(value, 80))), " "))),
        Ok(None) => (Warn, "not since the wiring last changed; approve the hooks in /hooks, then send Codex a prompt here".to_owned()),
        Err(error) => bail!("{error}; the next hook call renews it"),
    })
}

fn entry_file(patient: &Patient<'_>) -> (super::Status, String) {
    if patient.project.root.join("AGENTS.override.md").exists() {
        (Warn, "Codex reads AGENTS.override.md in place of AGENTS.md; copy Paqad's block there for sessions without hooks".to_owned())
    } else {
        (Pass, "AGENTS.md".to_owned())
    }
}

fn sandbox(Patient { project, machine, settings }: &Patient<'_>) -> Finding {
    Ok(if !settings.is_on(Key::ChecksSandbox) || Config::load(machine)?.grants_full_access() {
        (Pass, "off by your own settings: checks run with your full rights".to_owned())
    } else if let Some(program) = config::program(machine, project) {
        (Pass, format!("checks run in `{} sandbox`", program.display()))
    } else {
        (Warn, "`codex` is not on PATH; checks run in its sandbox, and are Inconclusive if a hook cannot find it either".to_owned())
    })
}
