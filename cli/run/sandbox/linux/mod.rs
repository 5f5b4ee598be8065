//! The back ends for Linux: Paqad's own namespaces, and the system's bubblewrap (`bwrap`).
//!
//! Both take the same list of mounts, as the same arguments, so they differ only in who makes them.

mod init;
mod mount;
mod mounting;
mod namespaces;
mod placeholders;
mod plan;
mod ports;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fmt, io};

use mount::Mount;
use paqad_engine::util::paths;
use placeholders::Placeholders;
use tempfile::TempDir;

use super::entry;
use super::policy::Policy;
use crate::run::environment::Environment;
use crate::run::process::{Launch, Task};

/// Paqad's own program, even if its file has been replaced meanwhile.
const OWN_PROGRAM: &str = "/proc/self/exe";
/// Where bubblewrap is shown Paqad's program.
const PROGRAM_INSIDE: &str = "/run/paqad-init";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Way {
    maker: Maker,
    home: Home,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Maker {
    Paqad,
    /// Some systems let only this program use user namespaces.
    Bubblewrap,
}

/// How the home and the tools' caches are shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Home {
    /// Under an overlay, which takes writes and forgets them.
    Overlaid,
    /// Overlays need Linux 5.11, bubblewrap 0.11, and a file system that can lie below one.
    ReadOnly,
}

/// Best first.
pub const WAYS: [Way; 4] = [
    Way { maker: Maker::Paqad, home: Home::Overlaid },
    Way { maker: Maker::Bubblewrap, home: Home::Overlaid },
    Way { maker: Maker::Paqad, home: Home::ReadOnly },
    Way { maker: Maker::Bubblewrap, home: Home::ReadOnly },
];

impl Way {
    pub fn discards_writes(self) -> bool {
        self.home == Home::Overlaid
    }
}

impl fmt::Display for Way {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let maker = if self.maker == Maker::Paqad { "Linux namespaces" } else { "`bwrap`" };
        write!(
            f,
            "{maker}{}",
            if self.home == Home::ReadOnly { ", with a read-only home" } else { "" }
        )
    }
}

/// What must last while the check runs.
pub struct Held {
    _forwarder: ports::Forwarder,
    _placeholders: Placeholders,
    _scratch: TempDir,
}

pub fn prepare(way: Way, policy: &Policy, task: &Task<'_>) -> io::Result<(Launch, Held)> {
    let mut words: Vec<OsString> = match way.maker {
        Maker::Paqad => vec![OWN_PROGRAM.into(), namespaces::ARGUMENT.into()],
        Maker::Bubblewrap => {
            let options =
                "--unshare-user-try --unshare-pid --unshare-ipc --cap-drop ALL --die-with-parent";
            [bubblewrap(policy, task.environment)?.into()]
                .into_iter()
                .chain(options.split(' ').map(OsString::from))
                .collect()
        }
    };
    let scratch =
        tempfile::Builder::new().prefix("paqad-sandbox-").permissions(private()).tempdir()?;
    let placeholders = Placeholders::make(policy);
    let mut ports: Vec<_> = policy.ports.iter().copied().collect();
    ports.retain(|&port| !policy.has_network && ports::is_in_use(port));
    let forwarder = ports::Forwarder::start(&paths::real(scratch.path()), &ports)?;

    let mut environment = task.environment.clone();
    plan::resolve_search_path(&mut environment);
    let mut mounts = plan::mounts(policy, &environment, way.home, &paths::real(scratch.path()))?;
    mounts.extend(forwarder.mount());
    mounts.extend(
        task.drop_box
            .map(|folder| Mount::Writable { source: folder.into(), target: folder.into() }),
    );
    let mut command = Vec::new();
    // Bubblewrap has an init of its own, so Paqad's is needed there only to forward ports.
    if way.maker == Maker::Paqad {
        command = init::words(OWN_PROGRAM, &ports);
    } else if !ports.is_empty() {
        mounts.push(Mount::ReadOnly {
            source: std::env::current_exe()?,
            target: PROGRAM_INSIDE.into(),
        });
        command = init::words(PROGRAM_INSIDE, &ports);
    }
    if way.maker == Maker::Bubblewrap {
        mounts.retain(|mount| !matches!(mount, Mount::PinnedLink(_)));
    }
    if !policy.has_network {
        words.push(namespaces::UNSHARE_NET.into());
    }
    words.extend(mounts.iter().flat_map(Mount::arguments));
    words.push("--".into());
    words.extend(command.into_iter().chain(entry::words(task)));

    let mut added = match way.home {
        Home::Overlaid => entry::offline(policy),
        Home::ReadOnly => entry::moved_caches(policy, Path::new("/tmp")),
    };
    added.extend(environment.added);
    let launch = Launch { words, folder: "/".into(), variables: entry::variables(task, &added) };
    Ok((launch, Held { _forwarder: forwarder, _placeholders: placeholders, _scratch: scratch }))
}

fn private() -> std::fs::Permissions {
    std::os::unix::fs::PermissionsExt::from_mode(0o700)
}

/// It runs outside the sandbox, so it comes from the hook's own `PATH`, and never from the project.
fn bubblewrap(policy: &Policy, environment: &Environment) -> io::Result<PathBuf> {
    let search_path =
        environment.inherited.get(std::ffi::OsStr::new("PATH")).cloned().unwrap_or_default();
    let folders = std::env::split_paths(&search_path).chain(["/usr/bin".into()]);
    let is_usable = |path: &PathBuf| {
        let is_a_checkouts =
            policy.checkouts.iter().any(|checkout| paths::real(path).starts_with(checkout));
        path.is_absolute() && path.is_file() && !is_a_checkouts
    };
    let found = folders.map(|folder| folder.join("bwrap")).find(is_usable);
    found.ok_or_else(|| io::Error::other("`bwrap` is not installed"))
}

/// Acts as one of the sandbox's own processes, if the arguments ask for that.
pub fn serve(arguments: &[OsString]) -> Option<ExitCode> {
    let result = match arguments {
        [_, first, rest @ ..] if first == namespaces::ARGUMENT => namespaces::enter(rest),
        [_, first, rest @ ..] if first == init::ARGUMENT => init::run(rest),
        _ => return None,
    };
    Some(result.map_or_else(
        |error| {
            crate::output::note(format_args!("{error:#}"));
            ExitCode::FAILURE
        },
        ExitCode::from,
    ))
}
