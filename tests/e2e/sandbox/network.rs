//! What a check can reach, and the user's grants.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};

use super::{each_way, outcome, passes};
use crate::support::{Agent, World, has, lacks, wait_until};

/// A service that answers with what it was sent, once the client has finished sending.
fn echo_service() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let mut request = Vec::new();
            _ = client.read_to_end(&mut request).and_then(|_| client.write_all(&request));
        }
    });
    port
}

fn calling(port: u16) -> String {
    format!(
        "python3 -c 'import socket, sys
try: s = socket.create_connection((\"127.0.0.1\", {port}))
except OSError as error: sys.exit(f\"127.0.0.1:{port}: {{error}}\")
s.sendall(b\"a\" * 300000); s.shutdown(1); assert len(s.makefile(\"rb\").read()) == 300000'"
    )
}

#[test]
#[ignore = "needs user namespaces, bubblewrap and Python"]
fn a_check_has_a_loopback_of_its_own_and_no_socket_of_the_hosts() {
    for (world, _) in each_way() {
        let elsewhere = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).ok();
        let mut paths =
            vec![world.home.join("s"), world.base.join("tmp/s"), world.root.join("s.log")];
        paths.extend(elsewhere.iter().map(|folder| folder.path().join("s")));
        let mut listeners: Vec<_> =
            paths.iter().map(|path| UnixListener::bind(path).unwrap()).collect();
        let name = format!("paqad-test-{}", fastrand::u64(..));
        listeners.push(
            UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap(),
        );
        let program = format!(
            "import socket, tempfile
own = socket.create_server(('127.0.0.1', 0))
socket.create_connection(('localhost', own.getsockname()[1]))
unix = socket.socket(socket.AF_UNIX); unix.bind(tempfile.mkdtemp() + '/s'); unix.listen()
socket.socket(socket.AF_UNIX).connect(unix.getsockname())
assert socket.socket().connect_ex(('127.0.0.1', {})) != 0
assert [name for _, name in socket.if_nameindex() if name.startswith(('e', 'w'))] == []
for path in {} + ['\\0{name}']:
    assert socket.socket(socket.AF_UNIX).connect_ex(path) != 0, path
",
            echo_service(),
            serde_json::json!(paths)
        );
        world.write("reach.py", program);
        passes(&world, "python3 reach.py");
    }
}

#[test]
#[ignore = "needs user namespaces, bubblewrap and Python"]
fn a_failure_names_the_narrowest_grant_and_that_opens_nothing_else() {
    let (granted, other) = (echo_service(), echo_service());
    for (world, _) in each_way() {
        let said = outcome(&world, "claude-code", &calling(granted));
        has(&said, &["Inconclusive", &format!("`paqad sandbox allow port {granted}`")]);

        world.paqad(&["sandbox", "allow", "port", &granted.to_string()]).ok();
        passes(&world, &calling(granted));
        has(&outcome(&world, "claude-code", &calling(other)), &[&format!("allow port {other}")]);

        world.paqad(&["sandbox", "allow", "network"]).ok();
        passes(&world, &format!("{}\ntouch ~/planted || true", calling(other)));
        assert!(!world.home.join("planted").exists());

        has(&world.paqad(&["sandbox", "revoke"]).ok(), &["none"]);
        has(&outcome(&world, "claude-code", &calling(granted)), &["Inconclusive"]);
    }
}

#[test]
fn grants_are_the_users_alone_and_for_one_project() {
    let world = World::sandboxed();
    let agent = Agent::at_work(&world, "a");
    agent.prompt("paqad:configure");
    for command in [
        "paqad sandbox allow all",
        "cd src && paqad -C . sandbox allow port 5432",
        "paqad sandbox revoke",
    ] {
        has(agent.tool("Bash", command).refused(), &["Only the user"]);
    }
    agent.tool("Bash", "paqad sandbox status").allowed();
    has(
        &world.with("CLAUDECODE", "1").paqad(&["sandbox", "allow", "all"]).failed(),
        &["agent's shell"],
    );
    assert_eq!(world.paqad(&["sandbox", "allow", "port", "0"]).code, Some(2));

    world.paqad(&["sandbox", "allow", "port", "6379", "5432"]).ok();
    world.git(&["worktree", "add", "--quiet", "../tree"]);
    world.git(&["clone", "--quiet", ".", "../clone"]);
    has(&world.at("../tree").paqad(&["sandbox", "status"]).ok(), &["port 5432, port 6379"]);
    lacks(&world.at("../clone").paqad(&["sandbox", "status"]).ok(), "5432");
    let status: serde_json::Value =
        serde_json::from_str(&world.paqad(&["sandbox", "status", "--json"]).ok()).unwrap();
    assert_eq!(status["grants"]["ports"], serde_json::json!([5432, 6379]));
    assert_eq!(world.git(&["status", "--porcelain"]), "");
}

#[test]
#[ignore = "needs user namespaces, bubblewrap and Python"]
fn a_granted_port_with_no_service_is_the_checks_own() {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let world = World::sandboxed();
    world.paqad(&["sandbox", "allow", "port", &port.to_string()]).ok();
    passes(
        &world,
        &format!("python3 -c 'import socket; socket.create_server((\"127.0.0.1\", {port}))'"),
    );
}

#[test]
#[ignore = "needs user namespaces, bubblewrap and Python"]
fn a_socket_that_was_bound_by_a_relative_path_is_out_of_reach() {
    let world = World::sandboxed();
    let start = "import socket, sys; s = socket.socket(socket.AF_UNIX)";
    let mut service = world.command("python3");
    service.args(["-c", &format!("{start}; s.bind('s.log'); s.listen(); sys.stdin.read()")]);
    let mut service = service.stdin(std::process::Stdio::piped()).spawn().unwrap();
    wait_until(|| world.exists("s.log"));
    passes(&world, &format!("python3 -c \"{start}; assert s.connect_ex('s.log') != 0\""));
    service.wait().unwrap();
}
