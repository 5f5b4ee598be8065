//! HTTPS through a proxy, with a company's own certificate authority.

use std::net::{TcpListener, TcpStream};
use std::process::Stdio;

use paqad_dist::Release;

use super::publisher::{CURRENT, Publisher, TARGET, built, later};
use crate::support::{Outcome, has, wait_until};

const CERTIFICATES: &str = "
key='-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2'
openssl req -x509 $key -subj /CN=Company -keyout ca.key -out ca.pem
openssl req -x509 $key -subj /CN=releases.test -CA ca.pem -CAkey ca.key -keyout server.key -out server.pem \
    -addext subjectAltName=DNS:releases.test -addext basicConstraints=CA:FALSE";

#[test]
#[ignore = "needs the shipped build, curl and OpenSSL"]
fn installs_and_updates_work_through_a_proxy_with_a_private_authority() {
    let publisher = Publisher::new();
    let served = publisher.world.at(&publisher.folder);
    Outcome::of(served.command("sh").args(["-ec", CERTIFICATES]), b"").ok();
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut https = served.command("timeout");
    https.args([
        "120",
        "openssl",
        "s_server",
        "-quiet",
        "-WWW",
        "-cert",
        "server.pem",
        "-key",
        "server.key",
        "-accept",
        &address.to_string(),
    ]);
    let mut https = https.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| TcpStream::connect(address).is_ok());

    // Only the proxy knows this name.
    let url = format!("https://releases.test:{}", address.port());
    let publish = |release| {
        publisher.publish(&Release {
            url: url.parse().unwrap(),
            assets_url: url.parse().unwrap(),
            ..release
        })
    };
    let proxied = publisher.world.with("HTTPS_PROXY", &publisher.server.url);
    let trusting = proxied.with("SSL_CERT_FILE", publisher.folder.join("ca.pem"));
    publish(publisher.release_of(
        CURRENT,
        TARGET,
        &std::fs::read(built("PAQAD_LINUX_BIN")).unwrap(),
    ));
    Outcome::of(
        trusting.command("sh").args(["-c", &format!("curl -fsSL {url}/install.sh | sh")]),
        b"",
    )
    .ok();

    publish(publisher.small_release(&later('8')));
    has(
        &Outcome::of(proxied.command(publisher.program()).args(["self", "update"]), b"").failed(),
        &["certificate"],
    );
    Outcome::of(trusting.command(publisher.program()).args(["self", "update"]), b"").ok();
    assert_eq!(
        (publisher.version(), publisher.server.asked("CONNECT releases.test")),
        (later('8'), 5)
    );

    // `timeout` passes this on to the server.
    Outcome::of(served.command("kill").arg(https.id().to_string()), b"").ok();
    https.wait().unwrap();
}
