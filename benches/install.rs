//! Times an install and an update from a release on loopback, and what starting one costs a hook.
//!
//! `cargo bench --bench install` times the release build. `BENCH_BINARY=path` times another one.
#![expect(
    clippy::unwrap_used,
    clippy::print_stdout,
    reason = "it prints a table, and a failed step ends it"
)]
#![expect(dead_code, unused_imports, reason = "the tests use the rest of the shared modules")]

#[path = "../tests/e2e/release/publisher.rs"]
mod publisher;
#[path = "../tests/e2e/release/server.rs"]
mod server;
#[path = "../tests/e2e/support/mod.rs"]
mod support;
mod timing;

use std::path::Path;

use publisher::{CURRENT, Publisher, TARGET, later, relabelled};
use timing::{median, once};

fn main() {
    let publisher = Publisher::new();
    let world = &publisher.world;
    let publish = |version: &str| {
        publisher.publish(&publisher.release_of(
            version,
            TARGET,
            &relabelled(&timing::binary(), version),
        ))
    };
    let shell = |line: &str| {
        let mut command = world.command("sh");
        command.args(["-c", line]);
        once(command, Path::new("/dev/null"))
    };
    publish(CURRENT);
    let archive = world.snapshot(&publisher.folder).values().map(Vec::len).max().unwrap();
    let script = format!("curl -fsSL {}/install.sh | sh", publisher.server.url);
    let install = || {
        shell("rm -rf ~/.paqad-ai ~/.codex");
        shell(&script)
    };
    let installs = (0..15).map(|_| install()).collect();

    // The two kinds of start take turns. The updater finds nothing new, and ends before the next.
    publisher.paqad(&["onboard"]).ok();
    let input = world.base.join("input");
    world.write(
        &input,
        publisher.agent(world, "a").payload(serde_json::json!({ "source": "startup" })),
    );
    let start = |hours: &str| {
        let mut hook =
            world.with("PAQAD_VERSION_CHECK_INTERVAL_HOURS", hours).command(publisher.program());
        hook.args(["hook", "session-start", "codex-cli"]);
        let time = once(hook, &input);
        publisher.wait_for_updaters();
        std::thread::sleep(std::time::Duration::from_millis(20));
        time
    };
    let (starting, quiet): (Vec<_>, Vec<_>) = (0..100).map(|_| (start("0"), start("12"))).unzip();
    assert_eq!(publisher.server.asked("manifest"), 100);

    let first = world.read(publisher.folder.join("install.sh"));
    publish(&later('8'));
    world.write(publisher.folder.join("install.sh"), first);
    let update = || {
        install();
        shell("~/.paqad-ai/bin/paqad self update")
    };
    let updates = (0..15).map(|_| update()).collect();
    assert_eq!(publisher.version(), later('8'));

    println!("The archive has {archive} bytes.\n\n| Step | Median ms |\n| --- | --: |");
    for (step, times) in [
        ("`curl … \\| sh`", installs),
        ("`paqad self update`", updates),
        ("SessionStart", quiet),
        ("SessionStart that starts an update", starting),
    ] {
        println!("| {step} | {:.2} |", median(times));
    }
}
