//! Names the narrowest grant for a failure that looks like the sandbox's doing. It stays a failure: a test
//! can print any of these words.

use paqad_engine::util::text;

use super::Way;
use super::policy::Policy;

/// From the narrowest to the widest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Port(u16),
    SomePort,
    Network,
    All,
}

const REFUSED: &str = "connection refused|econnrefused|connect eperm|could not connect|couldn't connect|failed to connect";
const NO_NETWORK: &str = "eai_again| enotfound|enetunreach|network is unreachable|name resolution|resolve host|\
    no such host|name or service not known|nodename nor servname|unknownhostexception|dns error|dial udp|\
    network connectivity is disabled|network was disabled|offline mode|--offline";
const DENIED: &str = "read-only file system|erofs|operation not permitted|eperm:|spawn eperm|listen eperm|\
    access is denied|socketexception (13)|docker.sock|docker daemon|.s.pgsql|mysqld.sock|\
    resource busy|cross-device link|cannot change ownership";
const LOOPBACK: [&str; 4] = ["localhost", "127.0.0.1", "::1", "0.0.0.0"];

pub fn for_failure(output: &str, policy: &Policy, way: &Way) -> Option<String> {
    let needs = output.lines().filter_map(|line| Some((need(&line.to_ascii_lowercase())?, line)));
    let is_granted = |need: Need| match need {
        Need::Port(port) => policy.has_network || policy.ports.contains(&port),
        Need::SomePort | Need::Network => policy.has_network,
        Need::All => false,
    };
    let Some((need, line)) =
        needs.filter(|(need, _)| !is_granted(*need)).min_by_key(|(need, _)| *need)
    else {
        return hidden_files(policy, way);
    };
    let grant = match (need, way) {
        (_, Way::CodexProfile(_)) | (Need::All, _) => "all".to_owned(),
        (_, Way::CodexWorkspace) | (Need::Network, _) => "network".to_owned(),
        // Every port of the loopback is open there already.
        _ if *way == Way::Seatbelt => return None,
        (Need::Port(port), _) => format!("port {port}"),
        (Need::SomePort, _) => "port N".to_owned(),
    };
    let first = if need == Need::Network { " Install any new dependency first." } else { "" };
    Some(format!(
        "The sandbox may be the cause (`{}`).{first} If the check needs that, the user can run \
         `paqad sandbox allow {grant}`.",
        text::one_line(line, 120)
    ))
}

/// A hidden file reads as an empty one, which leaves no telling words.
fn hidden_files(policy: &Policy, way: &Way) -> Option<String> {
    let inside = policy.hidden.iter().filter_map(|path| path.strip_prefix(&policy.project).ok());
    let names: Vec<_> = inside.map(std::path::Path::display).collect();
    if names.is_empty() || matches!(way, Way::CodexWorkspace | Way::CodexProfile(_)) {
        return None;
    }
    Some(format!(
        "It could not read {}, which the agent's settings deny. If it needs that, the user can run \
         `paqad sandbox allow all`.",
        text::some_of(names)
    ))
}

/// `line` is in lower case.
fn need(line: &str) -> Option<Need> {
    let says = |phrases: &str| phrases.split('|').any(|phrase| line.contains(phrase));
    if says(NO_NETWORK) {
        Some(Need::Network)
    } else if says(DENIED) {
        Some(Need::All)
    } else if says(REFUSED) {
        Some(loopback_port(line).map_or(Need::SomePort, Need::Port))
    } else {
        None
    }
}

/// The first number after the last name of the loopback, as in `localhost:6379` or `(::1), port 5432`.
fn loopback_port(line: &str) -> Option<u16> {
    let end = LOOPBACK.iter().filter_map(|name| Some(line.rfind(name)? + name.len())).max()?;
    let rest = line[end..].trim_start_matches([':', ']', ')', '\'', '"', ',', ' ']);
    let rest = rest.trim_start_matches("port").trim_start_matches([' ', '=']);
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tools_words_lead_to_the_narrowest_grant() {
        for (line, expected) in [
            ("Error: connect ECONNREFUSED 127.0.0.1:6379", Some(Need::Port(6379))),
            ("dial tcp [::1]:8080: connect: connection refused", Some(Need::Port(8080))),
            (
                r#"server at "localhost" (127.0.0.1), port 5432 failed: Connection refused"#,
                Some(Need::Port(5432)),
            ),
            (
                "HTTPConnectionPool(host='localhost', port=9200): [Errno 111] Connection refused",
                Some(Need::Port(9200)),
            ),
            ("curl: (7) Failed to connect to localhost port 81 after 0 ms", Some(Need::Port(81))),
            ("ConnectionRefusedError: [Errno 111] Connection refused", Some(Need::SomePort)),
            ("getaddrinfo EAI_AGAIN example.test", Some(Need::Network)),
            ("Cannot connect to the Docker daemon at unix:///var/run/docker.sock", Some(Need::All)),
            ("fatal: Unable to create '.git/index.lock': Read-only file system", Some(Need::All)),
            ("ModuleNotFoundError: No module named a", None),
            ("FilePermissionsTest: expected 1, got 2", None),
        ] {
            assert_eq!(need(&line.to_ascii_lowercase()), expected, "{line}");
        }
    }
}
