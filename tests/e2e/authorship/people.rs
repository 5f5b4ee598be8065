//! The agent is held for its own work, and never for the user's or another conversation's.

use serde_json::json;

use super::both_wirings;
use crate::support::{Agent, PLAN, SPEC, World, has, wait_until};

#[test]
fn the_users_editor_is_reported_and_not_blocked() {
    let world = World::onboarded();
    let agent = Agent::at_work(&world, "a");
    world.write("src/app.txt", "broken");
    has(agent.stop().notice(), &["src/app.txt", "not by the agent"]);
    agent.prompt("Use your tools.");
    agent.tool("mcp__files__write", "").silent();
    world.write("src/app.txt", "broken anew");
    agent.stop().refused();
}

#[test]
fn one_conversation_is_not_held_for_anothers_edits() {
    let world = World::onboarded();
    let asker = Agent::at_work(&world, "b");
    let worker = Agent::planned(&world);
    worker.edit(&[("src/app.txt", "broken")]);
    asker.script("ls");
    asker.stop().silent();
    worker.stop().refused();
}

#[test]
fn unseen_work_goes_to_the_conversation_that_planned_it() {
    let world = World::onboarded();
    let (asking, working) = (Agent::at_work(&world, "b"), Agent::planned(&world));
    asking.script("true");
    working.script("echo broken > src/app.txt");
    asking.stop().allowed();
    has(working.stop().refused(), &["the app is broken"]);
}

#[test]
fn an_edit_between_two_commands_is_the_users() {
    let agent = Agent::at_work(&World::onboarded(), "a");
    agent.script("true");
    agent.world.write("src/app.txt", "broken");
    agent.world.sh("echo x > src/new.rs");
    agent.script("true");
    has(agent.stop().notice(), &["src/app.txt", "src/new.rs", "not by the agent"]);
}

#[test]
fn with_the_old_wiring_the_next_hook_ends_a_command() {
    let agent = Agent::at_work(&World::onboarded(), "a").with_old_wiring();
    agent.script("true");
    agent.shell("ls").silent();
    agent.world.write("src/app.txt", "broken");
    has(agent.stop().notice(), &["not by the agent"]);
}

#[test]
fn a_user_who_keeps_editing_gets_their_questions_answered() {
    for agent in both_wirings(World::onboarded) {
        agent.script("true");
        agent.world.write("src/app.txt", "broken");
        agent.receipt();
        for number in 0..3 {
            agent.world.write("src/app.txt", format!("broken {number}"));
            agent.prompt("A question.");
            agent.stop().allowed();
        }
    }
}

#[test]
fn an_edit_after_an_interruption_sends_nobody_back() {
    for agent in both_wirings(World::onboarded) {
        // The user presses Escape while it runs, so neither its own hook nor Stop follows.
        agent.hook("pre-tool-use", agent.running("sh test.sh")).allowed();
        agent.world.write("src/app.txt", "broken");
        agent.prompt("What does this do?");
        has(agent.stop().notice(), &["src/app.txt", "is not verified"]);
        agent.prompt("And this?");
        agent.stop().silent();
    }
}

#[test]
fn a_conversation_about_docs_is_not_held_for_anothers_script() {
    for worker in both_wirings(World::onboarded) {
        let writer = Agent::at_work(&worker.world, "b");
        worker.edit(&[PLAN, SPEC]).allowed();
        worker.script("echo broken > src/app.txt");
        writer.edit(&[("README.md", "# Docs")]).allowed();
        writer.stop().silent();
        has(worker.stop().refused(), &["the app is broken"]);
    }
}

#[test]
fn another_conversations_commit_hides_no_work() {
    let world = World::onboarded();
    let (committer, worker) = (Agent::at_work(&world, "b"), Agent::planned(&world));
    worker.script("echo broken > src/app.txt");
    committer.shell("git stash -q && git stash pop -q && git commit -qam Theirs").allowed();
    committer.stop().silent();
    has(worker.stop().refused(), &["the app is broken"]);
}

#[test]
fn what_a_background_command_writes_later_is_verified() {
    let world = World::onboarded();
    let agent = Agent::planned(&world);
    let script =
        "until test -e ../go; do sleep 0.02; done; echo broken > src/app.txt; touch ../done";
    world.write("../late.sh", script);
    agent.shell("sh ../late.sh > /dev/null 2>&1 &").allowed();
    world.write("../go", "");
    wait_until(|| world.exists("../done"));
    has(agent.stop().refused(), &["the app is broken"]);
}

#[test]
fn what_tools_leave_behind_needs_no_plan() {
    for name in [
        "test-results/.last-run.json",
        ".playwright-mcp/page.png",
        ".idea/workspace.xml",
        ".turbo/cache/a.json",
        "tsconfig.tsbuildinfo",
        ".eslintcache",
        "cover.out",
        "profile.pb.gz",
        ".bashrc",
    ] {
        let agent = Agent::at_work(&World::onboarded(), "a");
        agent.script(&format!("mkdir -p \"$(dirname {name})\"; : > {name}"));
        assert_eq!(agent.stop().reason(), None, "{name}");
    }
}

#[test]
fn nobody_is_sent_back_in_plan_mode_or_while_background_agents_work() {
    let agent = Agent::new(&World::onboarded(), "a").on("claude-code");
    agent.prompt("Go.");
    agent.edit(&[PLAN]).allowed();
    agent.edit(&[SPEC]).allowed();
    agent.develop("broken");
    for kind in ["subagent", "workflow"] {
        let tasks = json!([{ "id": "t", "type": kind, "status": "running" }]);
        agent.hook("stop", json!({ "background_tasks": tasks })).silent();
    }
    let planning = agent.hook("stop", json!({ "permission_mode": "plan" }));
    has(planning.notice(), &["not verified yet", "plan mode"]);
    agent.prompt("Go on.");
    has(agent.stop().refused(), &["the app is broken"]);
}

#[test]
fn a_deletion_goes_to_the_conversation_that_made_it() {
    let world = World::onboarded();
    let (tester, worker) = (Agent::planned(&world), Agent::at_work(&world, "b"));
    tester.script("true");
    worker.script("rm src/app.txt");
    tester.stop().silent();
    has(worker.stop().refused(), &["plan.md"]);

    // A new file beside it leaves the folder with the other's time.
    let world = World::onboarded();
    let (worker, other) = (Agent::planned(&world), Agent::at_work(&world, "b"));
    worker.script("rm src/app.txt");
    other.script("echo new > src/new.rs");
    has(worker.stop().refused(), &["review.md"]);
}

#[test]
fn a_scripts_work_that_the_users_git_moves_is_still_named() {
    for command in ["git stash -q", "git stash -q && git stash pop -q"] {
        let agent = Agent::planned(&World::onboarded());
        agent.script("echo broken > src/app.txt");
        agent.world.sh(command);
        has(agent.stop().notice(), &["src/app.txt", "`paqad verify` checks it"]);
    }
}
