//! Whether a host's hooks are wired, approved and seen running: three different things.

use std::path::Path;

use anyhow::{Context, bail};
use paqad_engine::project::settings::Key;
use paqad_engine::state::seen::Seen;
use paqad_engine::util::text;
use paqad_engine::util::text::join;
use serde_json::Value;

use super::Status::{Fail, Pass, Warn};
use super::{Check, DoctorContext, Finding, check};
use crate::hosts::codex::config::{Approval, Config};
use crate::hosts::hook_file::{self, Wiring};
use crate::hosts::{Host, claude, codex, gemini};
use crate::scope::FileScope;
use crate::sys::text_file::read_exactly;

pub(super) fn checks(context: &DoctorContext<'_>, host: Host) -> Vec<Check> {
    let path = host.hook_file(context.project);
    let named = |what, finding| check(format!("{} {what}", host.traits().title), finding);
    let approval = match host {
        Host::CodexCli => approved_in_codex(context, &path),
        Host::ClaudeCode => Ok(allowed_in_claude(context, &path)),
        Host::GeminiCli => Ok(trusted_in_gemini(context, &path)),
    };
    let mut checks = vec![
        named("hooks wired", wired(context, host, &path)),
        named("hooks approved", approval),
        named("hooks seen running", seen(context, host, &path)),
    ];
    if host == Host::CodexCli {
        checks.extend([
            named("entry file", Ok(entry_file(context))),
            named("sandbox for checks", sandbox(context)),
        ]);
    }
    checks
}

fn load(host: Host, path: &Path) -> anyhow::Result<Value> {
    let text = read_exactly(path)?
        .with_context(|| format!("{} is missing; run `paqad join`", path.display()))?;
    let file = hook_file::parse(host, &text).with_context(|| path.display().to_string())?;
    let dropped = if host == Host::CodexCli {
        codex::why_dropped(&text, &file)
    } else {
        hook_file::why_unread(&text)
    };
    match dropped {
        Some(reason) => {
            bail!("{} drops {} because {reason}", host.traits().title, path.display())
        }
        None => Ok(file),
    }
}

fn wired(
    DoctorContext { project, machine, .. }: &DoctorContext<'_>,
    host: Host,
    path: &Path,
) -> Finding {
    let file = load(host, path)?;
    let (wiring, scope) = Wiring::new(host, project, machine)?;
    let all = hook_file::wanted(host)?;
    let missing: Vec<_> = all
        .iter()
        .filter(|wanted| {
            !wanted.find_in(&file).is_some_and(|placed| wiring.agrees_with(wanted, &placed))
        })
        .collect();
    Ok(if !missing.is_empty() {
        let status = if missing.iter().any(|wanted| hook_file::MAIN_EVENTS.contains(&wanted.event))
        {
            Fail
        } else {
            Warn
        };
        let command = if scope == FileScope::Shared { "update" } else { "join" };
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
                "the project is below the repository's root, so its hooks are found only from {}",
                project.root.display()
            ),
        )
    })
}

fn allowed_in_claude(
    DoctorContext { project, machine, .. }: &DoctorContext<'_>,
    path: &Path,
) -> (super::Status, String) {
    let is_off = |file: &Path| {
        load(Host::ClaudeCode, file).is_ok_and(|settings| settings[claude::ALL_OFF] == true)
    };
    match [path.to_owned()]
        .into_iter()
        .chain(claude::other_settings(project, machine))
        .find(|file| is_off(file))
    {
        Some(file) => (
            Fail,
            format!("`{}` in {} turns all hooks off; remove it", claude::ALL_OFF, file.display()),
        ),
        None => (Pass, "they need no approval, and are not switched off".to_owned()),
    }
}

fn trusted_in_gemini(
    DoctorContext { project, machine, .. }: &DoctorContext<'_>,
    path: &Path,
) -> (super::Status, String) {
    let read = |file: &Path| load(Host::GeminiCli, file).unwrap_or_default();
    let switch = [path, &gemini::user_settings(machine)]
        .into_iter()
        .find_map(|file| Some((gemini::switches(&read(file)).pop()?, file.to_owned())));
    let asks = read(&gemini::user_settings(machine))["security"]["folderTrust"]["enabled"] != false;
    match (switch, gemini::trusts(&read(&gemini::trust_file(machine)), &project.root)) {
        (Some((switch, file)), _) => {
            (Fail, format!("`{switch}` in {} turns hooks off; remove it", file.display()))
        }
        (None, None | Some(false)) if asks => (
            Warn,
            format!(
                "the folder is not trusted, so nothing is enforced; {}",
                Host::GeminiCli.traits().approval
            ),
        ),
        (None, _) => (Pass, "the folder is trusted".to_owned()),
    }
}

fn approved_in_codex(
    DoctorContext { project, machine, .. }: &DoctorContext<'_>,
    path: &Path,
) -> Finding {
    let remedy = Host::CodexCli.traits().approval;
    let config = Config::load(machine)?;
    let file = load(Host::CodexCli, path).unwrap_or_default();
    let mut approvals = Vec::new();
    for wanted in hook_file::wanted(Host::CodexCli)? {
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
            "`hooks` or `codex_hooks` under [features] in Codex's config.toml turns all hooks off; remove it"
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
        (Fail, format!("changed since they were approved, so Codex skips them: {lapsed}; {remedy}"))
    } else if !config.trusts(project) {
        (Warn, format!("Codex does not trust this folder yet, so nothing is enforced; {remedy}"))
    } else if let Some(waiting) = those(Approval::NotYet) {
        (Warn, format!("not approved yet, so Codex skips them: {waiting}; {remedy}"))
    } else {
        (Pass, format!("all {}", approvals.len()))
    })
}

fn seen(DoctorContext { project, .. }: &DoctorContext<'_>, host: Host, path: &Path) -> Finding {
    Ok(match Seen::since_wired(&project.store(), &host.to_string(), path) {
        Ok(Some(seen)) if seen.variables.is_empty() => {
            (Pass, "yes, with no PAQAD_ variables".to_owned())
        }
        Ok(Some(seen)) => (
            Pass,
            format!(
                "yes, last with {}",
                join(
                    seen.variables
                        .iter()
                        .map(|(name, value)| format!("{name}={}", text::one_line(value, 80))),
                    " "
                )
            ),
        ),
        Ok(None) => (
            Warn,
            format!(
                "not since the wiring last changed; {}, then send a prompt",
                host.traits().approval
            ),
        ),
        Err(error) => bail!("{error}; the next hook call renews it"),
    })
}

fn entry_file(context: &DoctorContext<'_>) -> (super::Status, String) {
    if context.project.root.join("AGENTS.override.md").exists() {
        (
            Warn,
            "Codex reads AGENTS.override.md in place of AGENTS.md; copy Paqad's block there for \
             sessions without hooks"
                .to_owned(),
        )
    } else {
        (Pass, "AGENTS.md".to_owned())
    }
}

fn sandbox(DoctorContext { project, machine, settings }: &DoctorContext<'_>) -> Finding {
    Ok(if !settings.is_on(Key::ChecksSandbox) || Config::load(machine)?.grants_full_access() {
        (Pass, "off by your own settings: checks run with your full rights".to_owned())
    } else if let Some(program) = codex::program(machine, project) {
        (Pass, format!("checks run in `{} sandbox`", program.display()))
    } else {
        (
            Warn,
            "`codex` is not on PATH; checks run in its sandbox, and are Inconclusive if a hook \
             cannot find it either"
                .to_owned(),
        )
    })
}
