//! The back end that is Codex's own sandbox. Codex decides what may be read and written there.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use super::policy::Policy;
use super::{Way, entry};
use crate::run::environment::{self, Variables};
use crate::run::process::{Launch, Task};

pub fn launch(
    codex: Option<&Path>,
    way: &Way,
    policy: &Policy,
    task: &Task<'_>,
) -> io::Result<Launch> {
    let codex = codex.ok_or_else(|| io::Error::other("`codex` is not on PATH"))?;
    let mut options = vec!["sandbox"];
    match way {
        // Any `sandbox_mode` would replace the profile.
        Way::CodexProfile(None) => {}
        Way::CodexProfile(Some(name)) => options.extend(["--include-managed-config", "-P", name]),
        _ if policy.has_network => options.extend([
            "-c",
            r#"sandbox_mode="workspace-write""#,
            "-c",
            "sandbox_workspace_write.network_access=true",
        ]),
        _ => options.extend(["-c", r#"sandbox_mode="workspace-write""#]),
    }
    let mut words = vec![OsString::from(codex)];
    words.extend(options.into_iter().chain(["--"]).map(OsString::from));
    // Codex filters the hook's variables itself. It makes its own folder writable, so that is the root.
    let mut launch =
        Launch { words, folder: policy.project.clone(), variables: environment::own_variables() };
    let mut added = entry::moved_caches(policy, &std::env::temp_dir());
    added.extend(
        task.environment
            .added
            .clone()
            .into_iter()
            .filter(|(name, _)| task.environment.own.contains(name)),
    );
    added.extend(task.environment.get("PATH").map(|path| ("PATH".into(), path.clone())));
    enter(&mut launch, task, added);
    Ok(launch)
}

/// The variables travel as arguments, since Codex may be set to drop them.
#[cfg(unix)]
fn enter(launch: &mut Launch, task: &Task<'_>, added: Variables) {
    launch.words.push("/usr/bin/env".into());
    let assignment = |(name, value)| [name, value].join(std::ffi::OsStr::new("="));
    launch.words.extend(added.into_iter().map(assignment));
    launch.words.extend(entry::words(task));
}

/// The script travels in a variable, because `cmd` does not undo an argument's quoting. Until Codex's
/// Windows sandbox has been set up the project is read-only in it, so a write is tried first.
#[cfg(windows)]
fn enter(launch: &mut Launch, task: &Task<'_>, added: Variables) {
    let trial = format!("paqad-trial-{}.tmp", std::process::id());
    let mut steps = vec![
        format!(r#"cd /d "{}""#, task.folder.display()),
        format!("type nul >{trial} && del {trial}"),
        format!("echo {} 1>&2", entry::STARTED),
    ];
    for (name, value) in added {
        // The line has a limit of 8,191 characters, and the rest of `PATH` is inherited.
        if name != "PATH" {
            launch.variables.insert(name, value);
        }
    }
    if let Some(programs) = &task.environment.virtualenv {
        steps.push(format!(r#"call set "PATH={};%PATH%""#, programs.display()));
    }
    steps.push(task.script.to_owned());
    launch.variables.insert("PAQAD_CHECK".into(), steps.join(" && ").into());
    launch.words.extend(["cmd", "/d", "/c", "%PAQAD_CHECK%"].map(OsString::from));
}
