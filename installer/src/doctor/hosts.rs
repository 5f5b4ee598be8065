//! Whether a host's hooks are wired, approved and seen running: three different things.

use anyhow::{Context, bail};
use paqad_engine::state::seen::Seen;
use paqad_engine::util::text;

use crate::diagnosis::{Check, DoctorContext, Finding};
use crate::hosts::hook_file::HookProgram;
use crate::hosts::{HookEvent, Host};
use crate::scope::FileScope;
use crate::sys::text_file::read_exactly;

/// The events without which nothing is enforced.
const ESSENTIAL_EVENTS: [HookEvent; 4] =
    [HookEvent::SessionStart, HookEvent::UserPromptSubmit, HookEvent::PreToolUse, HookEvent::Stop];

/// The checks of a host that the project is set up for.
pub(super) fn checks(context: &DoctorContext<'_>, host: Host) -> Vec<Check> {
    let spec = host.spec();
    let title = spec.title();
    let mut checks = vec![
        Check::new(format!("{title} hooks wired"), wired(context, host)),
        Check::new(format!("{title} hooks approved"), spec.check_approval(context)),
        Check::new(format!("{title} hooks seen running"), seen_running(context, host)),
    ];
    checks.extend(spec.checks_when_in_use(context));
    checks
}

fn wired(context: &DoctorContext<'_>, host: Host) -> anyhow::Result<Finding> {
    let DoctorContext { project, machine, .. } = context;
    let format = host.spec().hook_format();
    let path = host.hook_file(project);
    let shown = path.display().to_string();
    let text =
        read_exactly(&path)?.with_context(|| format!("{shown} is missing; run `paqad join`"))?;
    if let Some(reason) = format.why_rejected(&text).context(shown.clone())? {
        bail!("{} drops {shown} because {reason}", host.spec().title());
    }

    let program = HookProgram::new(host, project, machine)?;
    let missing = format.missing_handlers(&text, &program)?;
    if !missing.is_empty() {
        let labels = text::join(missing.iter().map(|handler| &handler.label), ", ");
        let command = if program.scope == FileScope::Shared { "update" } else { "join" };
        let detail =
            format!("{shown} does not call this Paqad for {labels}; run `paqad {command}`");
        let is_essential = missing.iter().any(|handler| ESSENTIAL_EVENTS.contains(&handler.event));
        return Ok(if is_essential { Finding::fail(detail) } else { Finding::warn(detail) });
    }
    if !project.prefix().is_root() {
        return Ok(Finding::warn(format!(
            "the project is below the repository's root, so its hooks are found only from {}",
            project.root.display()
        )));
    }
    Ok(Finding::pass(shown))
}

fn seen_running(context: &DoctorContext<'_>, host: Host) -> anyhow::Result<Finding> {
    let path = host.hook_file(context.project);
    let seen = match Seen::since_wired(&context.project.store(), &host.to_string(), &path) {
        Ok(Some(seen)) => seen,
        Ok(None) => {
            return Ok(Finding::warn(format!(
                "not since the wiring last changed; {}, then send a prompt",
                host.spec().approval_step()
            )));
        }
        Err(error) => bail!("{error}; the next hook call renews it"),
    };
    if seen.variables.is_empty() {
        return Ok(Finding::pass("yes, with no PAQAD_ variables"));
    }
    let variables =
        seen.variables.iter().map(|(name, value)| format!("{name}={}", text::one_line(value, 80)));
    Ok(Finding::pass(format!("yes, last with {}", text::join(variables, " "))))
}
