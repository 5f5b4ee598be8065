//! What a check can and cannot do at the end of a turn. Every file and listener here is the test's own.

mod choice;
mod files;
mod network;
mod suites;

use crate::support::{Agent, Outcome, PAQAD, PLAN, SPEC, World};

/// Makes Paqad's own namespaces fail to start, as where only `bwrap` may use them.
fn without_own_namespaces(world: &World) -> World {
    world.with("PAQAD_TEST_DIE_AT", "namespaces")
}

/// A new project for each way in which Linux confines a check, with that way's name.
fn each_way() -> impl Iterator<Item = (World, &'static str)> {
    ["Linux namespaces", "`bwrap`", "`bwrap`, with a read-only home"].into_iter().map(|way| {
        let mut world = World::sandboxed();
        if way.starts_with("`bwrap`") {
            world = without_own_namespaces(&world);
        }
        if way.ends_with("home") {
            // As versions before 0.11 do.
            let real = world.sh("command -v bwrap");
            let refusal =
                r#"case "$*" in *--overlay-src*) echo 'bwrap: Unknown option' >&2; exit 1; esac"#;
            world.stub("bwrap", &format!("{refusal}\nexec '{}' \"$@\"", real.trim()));
        }
        let status = world.paqad(&["sandbox", "status"]).ok();
        assert!(status.contains(&format!("through {way}\n")), "{status}");
        (world, way)
    })
}

/// An agent of `host` that has done its work, in a project whose one check is `script`.
fn at_the_end(world: &World, host: &'static str, script: &str) -> Agent {
    world.write("check.sh", script);
    world.set_check("sh check.sh");
    let agent = Agent::new(world, "a").on(host);
    agent.start("startup");
    agent.prompt("Go.");
    agent.edit(&[PLAN]).allowed();
    agent.edit(&[SPEC]).allowed();
    agent.develop(&format!("{:?}", std::time::SystemTime::now()));
    agent
}

/// All that the agent and the user are told at the end of such a turn.
fn outcome(world: &World, host: &'static str, script: &str) -> String {
    let agent = at_the_end(world, host, script);
    let first = agent.stop();
    match first.reason() {
        Some(reason) => format!("{reason}\n{}", agent.stop_again().notice()),
        None => first.notice().to_owned(),
    }
}

/// Asserts that every line of the script succeeds in the sandbox.
#[track_caller]
fn passes(world: &World, script: &str) {
    let said = outcome(world, "claude-code", &format!("set -ex\n{script}"));
    assert!(said.starts_with("Paqad: Checks pass, not proven"), "{said}");
}

/// Runs a command line in a user namespace, where it can mount, and forbid further namespaces.
fn in_own_namespace(world: &World, line: &str, input: &str) -> String {
    let mut command = world.command("unshare");
    command.args(["--user", "--map-root-user", "--mount", "sh", "-ec", line]).env("PAQAD", PAQAD);
    Outcome::of(&mut command, input.as_bytes()).ok()
}
