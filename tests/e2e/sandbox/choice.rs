//! Which sandbox is used, if any. A stub stands in for Codex's here; `codex/` has the real one.

use serde_json::json;

use super::{at_the_end, in_own_namespace, outcome, without_own_namespaces};
use crate::support::{World, has, lacks};

/// Notes its options, and runs what follows `--`.
const PASS_THROUGH: &str = r#"echo 'WARNING: Read-only file system' >&2; : > "$HOME/options"
while [ "$1" != -- ]; do printf '%s ' "$1" >> "$HOME/options"; shift; done; shift; exec "$@""#;

/// Where neither of Paqad's own ways starts.
fn with_no_sandbox() -> World {
    let world = without_own_namespaces(&World::sandboxed());
    world.stub("bwrap", "echo 'bwrap: no permission' >&2; exit 1");
    world.stub("codex", "echo 'codex: no namespaces' >&2; exit 1");
    world
}

/// Whether a check ran with the user's own rights, after a Stop with these fields.
fn runs_directly(world: &World, host: &'static str, fields: serde_json::Value) -> bool {
    world.sh("rm -f ../ran");
    at_the_end(world, host, "touch ../ran").hook("stop", fields).notice();
    world.exists("../ran")
}

/// A transcript in which Codex has recorded this of the latest turn.
fn codex_turn(world: &World, folder: &str, turn: &serde_json::Value) -> serde_json::Value {
    let path = world.home.join(folder).join("rollout.jsonl");
    let row = |turn| format!(r#"{{"ordinal":1,"type":"turn_context","payload":{turn}}}"#);
    let earlier = json!({ "permission_profile": { "type": "disabled" } });
    world.write(&path, format!("{}\n{}\n{{\"type\":\"other\"}}\n", row(&earlier), row(turn)));
    json!({ "transcript_path": path })
}

#[test]
fn a_project_cannot_turn_the_sandbox_off_or_supply_it() {
    let world = without_own_namespaces(&World::sandboxed());
    world.set_team("checks_sandbox=false");
    world.write(".paqad/.config", "checks_sandbox=false");
    world.write(".codex/config.toml", "sandbox_mode = 'danger-full-access'");
    world.stub("bwrap", "exit 1");
    for name in ["codex", "bwrap"] {
        world.write(name, "#!/bin/sh\ntouch \"$HOME/ran\"");
        world.sh(&format!("chmod +x {name}"));
    }
    let path =
        [world.root.clone(), ".".into(), world.base.join("bin"), "/usr/bin".into(), "/bin".into()];
    let world = world
        .with("PATH", std::env::join_paths(path).unwrap())
        .with("PAQAD_CHECKS_SANDBOX", "false");
    has(
        &outcome(&world, "codex-cli", "touch ~/ran"),
        &["Paqad: Inconclusive", "`codex` is not on PATH"],
    );
    assert!(!world.home.join("ran").exists());
}

#[test]
fn a_sandbox_that_does_not_start_is_not_the_agents_fault() {
    let world = with_no_sandbox();
    let said = outcome(&world, "codex-cli", "touch ../ran");
    has(&said, &["no permission", "no namespaces", "`paqad sandbox allow all`"]);
    assert!(said.starts_with("Paqad: Inconclusive") && !world.exists("../ran"), "{said}");
    has(&world.doctor("Sandbox"), &["warn", "no permission", "allow all"]);
    has(&world.paqad(&["verify"]).ok(), &["Checks pass, not proven"]);

    world.paqad(&["sandbox", "allow", "all"]).ok();
    assert!(runs_directly(&world, "gemini-cli", json!({})));
    has(&world.doctor("Sandbox"), &["pass", "your own rights"]);
}

#[test]
fn checks_run_directly_only_where_the_agent_itself_is_unconfined() {
    let world = with_no_sandbox();
    let bypassing = || json!({ "permission_mode": "bypassPermissions" });
    assert!(runs_directly(&world, "claude-code", bypassing()));
    assert!(!runs_directly(&world, "claude-code", json!({ "permission_mode": "acceptEdits" })));
    assert!(!runs_directly(&world, "codex-cli", bypassing()));
    for settings in
        [json!({ "sandbox": { "enabled": true } }), json!({ "permissions": { "deny": ["Bash"] } })]
    {
        world.write(world.home.join(".claude/settings.json"), settings.to_string());
        assert!(!runs_directly(&world, "claude-code", bypassing()), "{settings}");
    }

    let (full, usual) = (
        json!({ "permission_profile": { "type": "disabled" } }),
        json!({ "permission_profile": { "type": "managed" } }),
    );
    assert!(runs_directly(&world, "codex-cli", codex_turn(&world, ".codex/sessions", &full)));
    assert!(!runs_directly(&world, "codex-cli", codex_turn(&world, "elsewhere", &full)));
    world.write(world.home.join(".codex/config.toml"), "sandbox_mode = 'danger-full-access'");
    assert!(runs_directly(&world, "codex-cli", json!({})));
    assert!(!runs_directly(&world, "codex-cli", codex_turn(&world, ".codex/sessions", &usual)));
    assert!(!runs_directly(&world, "claude-code", json!({})));
}

#[test]
fn codexs_sandbox_stands_in_and_a_users_profile_is_left_as_it_is() {
    let world = with_no_sandbox();
    world.stub("codex", PASS_THROUGH);
    let options = || world.read(world.home.join("options"));
    let said =
        outcome(&world, "codex-cli", "echo 'connect EPERM 127.0.0.1:80'; cat src/app.txt; exit 1");
    has(&said, &["[fail] check test", "`paqad sandbox allow network`"]);
    lacks(&said, "WARNING");
    assert_eq!(options(), "sandbox -c sandbox_mode=\"workspace-write\" ");

    let world = World::sandboxed();
    world.stub("codex", PASS_THROUGH);
    let options = || world.read(world.home.join("options"));
    world.write(world.home.join(".codex/config.toml"), "default_permissions = 'mine'");
    has(&outcome(&world, "codex-cli", "true"), &["Checks pass, not proven"]);
    assert_eq!(options(), "sandbox ");
    let turn = json!({ "permission_profile": { "type": "managed" }, "active_permission_profile": { "id": "other" } });
    at_the_end(&world, "codex-cli", "true")
        .hook("stop", codex_turn(&world, ".codex/sessions", &turn));
    assert_eq!(options(), "sandbox --include-managed-config -P other ");
}

#[test]
#[ignore = "needs user namespaces, bubblewrap and Python"]
fn with_no_sandbox_the_user_is_asked_once_and_then_checks_run() {
    const FORBID: &str =
        "echo 0 > /proc/sys/user/max_user_namespaces; exec setpriv --bounding-set -all";
    for (answer, headline) in [("y", "Checks pass, not proven"), ("n", "Inconclusive")] {
        let world = World::sandboxed();
        world.paqad(&["onboard", "--providers", "claude-code"]).ok();
        let join = format!(r#"{FORBID} script -qec '"$PAQAD" join' /dev/null"#);
        has(
            &in_own_namespace(&world, &join, answer),
            &["user namespaces are not allowed", "with your own rights in this project?"],
        );
        lacks(&in_own_namespace(&world, &join, ""), "in this project?");

        let agent = at_the_end(&world, "claude-code", "true");
        let stop = format!(r#"{FORBID} "$PAQAD" hook stop claude-code"#);
        has(&in_own_namespace(&world, &stop, &agent.payload(json!({}))), &[headline]);
        // The answer was only for as long as no sandbox starts.
        assert!(!runs_directly(&world, "claude-code", json!({})));
    }
}

#[test]
#[ignore = "needs user namespaces, bubblewrap and Python"]
fn the_words_of_a_denial_excuse_no_failure() {
    let world = World::sandboxed();
    let said = outcome(
        &world,
        "codex-cli",
        "echo 'expected: operation not permitted'; cat src/app.txt; exit 1",
    );
    has(&said, &["this work is not finished", "Needs your attention", "in the sandbox"]);
    // Nor does a failure that looks like the sandbox's own make Paqad try another way.
    let said = outcome(
        &world,
        "codex-cli",
        "echo x >> runs.log; echo 'bwrap: no namespaces'; cat src/app.txt; exit 1",
    );
    has(&said, &["Needs your attention"]);
    assert_eq!(world.read("runs.log"), "x\n".repeat(2), "once for each Stop");
}
