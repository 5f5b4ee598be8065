//! Faults that other tools' users have reported, where no other test shows the right outcome.

use serde_json::{Value, json};

use crate::support::{Agent, Outcome, PAQAD, PLAN, SPEC, World, has, patch};

#[test]
fn a_refusal_survives_a_shell_that_changes_exit_codes() {
    let agent = Agent::at_work(&World::onboarded(), "a");
    let call = json!({ "tool_name": "apply_patch", "tool_input": { "command": patch(&[("src/a.rs", "x")]) } });
    let mut wrapper = agent.world.command("sh");
    wrapper.args(["-c", r#""$0" hook pre-tool-use codex-cli || exit 1"#, PAQAD]);
    has(
        &Outcome::of(&mut wrapper, agent.payload(call).as_bytes()).ok(),
        &[r#""permissionDecision":"deny""#],
    );
}

#[test]
fn a_call_with_no_session_rides_on_nobodys_plan_and_is_held_for_nobodys_work() {
    let world = World::onboarded();
    world.expect_fault("session_id");
    Agent::planned(&world).edit(&[("src/app.txt", "broken")]).allowed();
    for id in [Value::Null, json!("")] {
        Agent::new(&world, "unused").hook("stop", json!({ "session_id": id })).allowed();
    }
    assert!(world.rows("stage").iter().all(|row| row["session"] == "a"));
}

#[test]
fn prose_in_a_here_document_is_no_command() {
    let agent = Agent::at_work(&World::onboarded(), "a");
    let document = "<<'EOF'\nSay \"codex exec --model x\nEOF\n";
    for command in [
        format!("cat > notes.md {document}"),
        format!("git commit -F - {document}"),
        format!("git commit -m \"$(cat {document})\""),
    ] {
        agent.tool("Bash", &command).silent();
    }
    for command in [
        "bash <<'EOF'\ncodex exec --model x\nEOF".to_owned(),
        format!("cat {document}codex exec --model x"),
    ] {
        agent.tool("Bash", &command).refused();
    }
}

#[test]
fn a_hook_file_with_a_byte_order_mark_is_named_mended_and_given_back() {
    let (world, path) = (World::new(), ".claude/settings.local.json");
    let original = "\u{feff}{\"note\": \"é’\"}";
    world.paqad(&["onboard", "--providers", "claude-code"]).ok();
    world.write(path, original);
    has(&world.doctor("Claude Code hooks wired"), &["fail", "BOM"]);
    world.paqad(&["onboard"]).ok();
    assert!(world.read(path).starts_with('{') && world.read(path).contains("é’"));
    world.paqad(&["offboard"]).ok();
    assert_eq!(world.read(path), original);
}

#[test]
fn verified_work_is_not_asked_for_its_stages_again() {
    let world = World::onboarded();
    let agent = Agent::at_work(&world, "a");
    agent.edit(&[PLAN, SPEC]).allowed();
    agent.develop("two");
    has(agent.stop().notice(), &["Checks pass, not proven"]);
    for agent in [agent, Agent::at_work(&world, "b")] {
        agent.prompt("Explain it.");
        agent.script("true");
        agent.stop().silent();
    }
}
