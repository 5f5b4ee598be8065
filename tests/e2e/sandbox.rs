//! When checks go through Codex's sandbox. A stub stands in for it here; `codex/` has the real one.

use crate::support::{Agent, Answer, World, has};

/// Runs what follows `--`, as the sandbox would.
const PASS_THROUGH: &str = r#"echo "$1 $2 $3" > "$HOME/sandbox-call"; echo 'WARNING: Read-only file system' >&2; shift 4; exec "$@""#;

fn finish(world: &World, content: &str) -> Answer {
    let agent = Agent::planned(world);
    agent.develop(content);
    agent.stop()
}

#[test]
fn a_project_cannot_turn_the_sandbox_off_or_supply_it() {
    let world = World::sandboxed();
    world.set_team("checks_sandbox=false");
    world.write(".paqad/.config", "checks_sandbox=false");
    world.set_check("touch ../ran");
    world.stub("git", &format!("PATH='{}' exec git \"$@\"", std::env::var("PATH").unwrap()));
    std::os::unix::fs::symlink("/bin/sh", world.root.join("codex")).unwrap();
    let path =
        std::env::join_paths([world.base.join("bin"), world.root.clone(), ".".into()]).unwrap();
    let answer = finish(&world.with("PATH", path).with("PAQAD_CHECKS_SANDBOX", "false"), "two");
    has(answer.notice(), &["Paqad: Inconclusive", "`codex` is not on PATH", "checks_sandbox"]);
    assert!(!world.exists("../ran"));
}

#[test]
fn a_real_failure_in_the_sandbox_blocks() {
    let world = World::sandboxed();
    world.stub("codex", PASS_THROUGH);
    has(finish(&world, "broken").refused(), &["the app is broken"]);
    assert_eq!(
        world.read(world.home.join("sandbox-call")),
        "sandbox -c sandbox_mode=\"workspace-write\"\n"
    );
}

#[test]
fn a_sandbox_that_does_not_start_is_not_the_agents_fault() {
    let world = World::sandboxed();
    world.stub("codex", "echo 'bwrap: no namespaces' >&2; exit 1");
    has(finish(&world, "two").notice(), &["Paqad: Inconclusive", "did not start", "no namespaces"]);
}

#[test]
fn full_access_in_the_users_codex_config_skips_the_sandbox() {
    let world = World::sandboxed();
    world.stub("codex", "exit 1");
    world.write(world.home.join(".codex/config.toml"), "sandbox_mode = 'danger-full-access'");
    has(finish(&world, "two").notice(), &["Safe to merge"]);
}
