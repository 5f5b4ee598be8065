//! The back end for macOS: a Seatbelt profile for `sandbox-exec`. In a profile the last match wins.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use paqad_engine::util::paths;

use super::entry;
use super::policy::Policy;
use crate::run::process::{Launch, Task};

const BASE: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork file-read* sysctl-read ipc-posix-shm ipc-posix-sem pseudo-tty user-preference-read)
(allow signal process-info* (target same-sandbox))
(allow file-write* file-ioctl (literal "/dev/null") (literal "/dev/ptmx") (literal "/dev/dtracehelper") (regex #"^/dev/(ttys|fd/)"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.bsd.dirhelper") (global-name "com.apple.system.logger")
  (global-name "com.apple.system.notification_center") (global-name "com.apple.FSEvents"))
(allow system-socket (socket-domain AF_UNIX))
(allow network-bind (local ip "*:*"))
(allow network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))"#;

const NETWORK: &str = r#"(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration") (global-name "com.apple.trustd.agent"))"#;

pub fn launch(policy: &Policy, task: &Task<'_>) -> io::Result<Launch> {
    let temporary = paths::real(&std::env::temp_dir());
    // A folder of its own for sockets, so that those of the user's other programs stay out of reach.
    let own = temporary.join("paqad-checks");
    fs_err::create_dir_all(&own)?;
    let mut words = vec![OsString::from("/usr/bin/sandbox-exec")];
    words.extend(arguments(policy, &temporary, &own));
    words.extend(entry::words(task));

    let mut added = entry::moved_caches(policy, &temporary);
    added.insert("TMPDIR".into(), own.into());
    added.extend(task.environment.added.clone());
    if task.environment.get("JAVA_TOOL_OPTIONS").is_none() {
        // Seatbelt does not take Java's `::ffff:127.0.0.1` for localhost.
        added.insert("JAVA_TOOL_OPTIONS".into(), "-Djava.net.preferIPv4Stack=true".into());
    }
    Ok(Launch { words, folder: policy.project.clone(), variables: entry::variables(task, &added) })
}

/// Paths are passed as parameters, so that none can be read as a part of the profile.
fn arguments(policy: &Policy, temporary: &Path, sockets: &Path) -> Vec<OsString> {
    let (mut rules, mut arguments) = (vec![BASE.to_owned()], Vec::new());
    if policy.has_network {
        rules.push(NETWORK.to_owned());
    }
    let mut add = |rule: &str, path: &Path| {
        let name = format!("P{}", arguments.len() / 2);
        rules.push(rule.replace("PATH", &format!("(param \"{name}\")")));
        let mut parameter = OsString::from(name + "=");
        parameter.push(path);
        arguments.extend(["-D".into(), parameter]);
    };
    // The user's cache folder lies beside their temporary one, as `…/C` and `…/T`.
    let mut writable =
        vec![PathBuf::from("/private/tmp"), temporary.to_owned(), temporary.with_file_name("C")];
    writable.retain(|folder| !policy.home.starts_with(folder));
    writable.push(sockets.to_owned());
    writable
        .extend(Some(policy.project.clone()).filter(|project| !policy.home.starts_with(project)));
    for folder in &writable {
        add("(allow file-write* (subpath PATH))", folder);
    }
    for folder in [sockets, &policy.project] {
        add("(allow network-bind (local unix-socket (subpath PATH)))", folder);
        add("(allow network-outbound (remote unix-socket (subpath PATH)))", folder);
    }
    add("(deny file-write-unlink (literal PATH))", &policy.project);
    for path in &policy.guarded {
        add("(deny file-write* (subpath PATH))", path);
    }
    // Git cannot do without its settings, and there is no way to show it a masked copy.
    let masked = policy.masked.keys().filter(|path| !path.to_string_lossy().contains("git"));
    let mut reading: Vec<_> =
        policy.hidden.iter().chain(masked).map(|path| (path, false)).collect();
    reading.extend(policy.shown.iter().map(|path| (path, true)));
    reading.sort();
    for (path, is_shown) in reading {
        add(
            if is_shown {
                "(allow file-read-data (subpath PATH))"
            } else {
                "(deny file-read-data (subpath PATH))"
            },
            path,
        );
    }
    arguments.extend(["-p".into(), rules.join("\n").into()]);
    arguments
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;

    #[test]
    fn paths_stay_out_of_the_profile_and_denials_come_last() {
        let project = PathBuf::from("/Users/a/it's \") (allow default");
        let policy = Policy {
            home: "/Users/a".into(),
            guarded: vec![project.join(".git")],
            hidden: ["/Users/a/.ssh".into()].into(),
            project,
            ..Policy::default()
        };
        let arguments =
            arguments(&policy, Path::new("/private/var/x/T"), Path::new("/private/var/x/T/own"));
        let arguments: Vec<_> = arguments.iter().map(|word| word.to_str().unwrap()).collect();
        let profile = arguments[arguments.len() - 1];
        assert!(!profile.contains("Users") && !profile.contains("(remote ip \"*:*\")"));
        assert_eq!(profile.matches('(').count(), profile.matches(')').count());
        let place = |rule: &str, path: &str| {
            let mut names =
                arguments.iter().filter_map(|word| word.strip_suffix(&format!("={path}")));
            names
                .find_map(|name| profile.find(&format!("({rule} (subpath (param \"{name}\")))")))
                .unwrap()
        };
        let project = policy.project.to_str().unwrap();
        assert!(
            place("allow file-write*", project)
                < place("deny file-write*", &format!("{project}/.git"))
        );
        assert!(
            place("deny file-read-data", "/Users/a/.ssh") > profile.find("file-read*").unwrap()
        );
    }
}
