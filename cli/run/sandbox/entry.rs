//! The first command inside a sandbox, whichever that is. It announces the start and becomes the check.

use std::ffi::OsString;
use std::path::Path;

use paqad_engine::util::digest::ShortHash;

use super::policy::Policy;
use crate::run::environment::{Environment, Variables};
use crate::run::process::Task;
use crate::run::script::quoted;

/// Printed from inside the sandbox, so that its own failure is not taken for the check's.
pub const STARTED: &str = "paqad-sandbox-started";
/// Carries the added variables past the processes outside the sandbox, and keeps them out of `ps`.
const EXPORTS: &str = "PAQAD_CHECK_EXPORTS";

/// The words that run the task. The folder and the script travel as arguments, so they need no quoting.
pub fn words(task: &Task<'_>) -> Vec<OsString> {
    let script = format!(
        r#"cd "$1" || exit; [ -w . ] || {{ echo "the project cannot be written" >&2; exit 1; }}
        echo {STARTED} >&2; eval "${EXPORTS}"; unset {EXPORTS}; exec /bin/sh -c "$2""#
    );
    vec![
        "/bin/sh".into(),
        "-c".into(),
        script.into(),
        "sh".into(),
        task.folder.into(),
        task.script.into(),
    ]
}

/// The variables for the process that starts the sandbox. `added` take effect only inside it.
pub fn variables(task: &Task<'_>, added: &Variables) -> Variables {
    let mut exports = Vec::new();
    for (name, value) in added {
        let name = name.to_string_lossy();
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if is_name && name.starts_with(|c: char| !c.is_ascii_digit()) {
            exports.push(format!("export {name}={}", quoted(&value.to_string_lossy())));
        }
    }
    let mut variables = task.environment.inherited.clone();
    variables.insert(EXPORTS.into(), exports.join("\n").into());
    variables
}

/// Has tools use what they have cached, and give up on a registry at once rather than after a minute.
#[cfg(target_os = "linux")]
pub fn offline(policy: &Policy) -> Variables {
    if policy.has_network || !policy.ports.is_empty() {
        return Variables::new();
    }
    let variables = [
        ("CARGO_NET_OFFLINE", "true"),
        ("UV_OFFLINE", "true"),
        ("PIP_RETRIES", "0"),
        ("npm_config_fetch_retries", "0"),
        ("npm_config_prefer_offline", "true"),
    ];
    variables.map(|(name, value)| (name.into(), value.into())).into()
}

/// For a sandbox whose home is read-only: these tools fail without a cache that they can write.
pub fn moved_caches(policy: &Policy, temporary: &Path) -> Variables {
    let owner = ShortHash::of(policy.home.as_os_str().as_encoded_bytes());
    let caches = "CCACHE_DIR CLANG_MODULE_CACHE_PATH GOCACHE GOLANGCI_LINT_CACHE UV_CACHE_DIR npm_config_cache";
    let moved = |name: &str| (name.into(), temporary.join(format!("paqad-{owner}/{name}")).into());
    let mut variables: Variables = caches.split(' ').map(moved).collect();
    if !policy.has_network {
        // With an empty cache, uv could not build the project again.
        variables.insert("UV_NO_SYNC".into(), "1".into());
    }
    variables
}

/// A suite that commits in a scratch repository would fail for want of the user's key.
pub fn turn_signing_off(environment: &mut Environment) {
    let given = environment.get("GIT_CONFIG_COUNT").and_then(|count| count.to_str()?.parse().ok());
    let mut count: usize = given.unwrap_or(0);
    for key in ["commit.gpgSign", "tag.gpgSign"] {
        environment.set(format!("GIT_CONFIG_KEY_{count}"), key);
        environment.set(format!("GIT_CONFIG_VALUE_{count}"), "false");
        count += 1;
    }
    environment.set("GIT_CONFIG_COUNT", count.to_string());
}
