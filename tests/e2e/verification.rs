//! The end of a turn: blocking once, and the receipt.

use serde_json::json;

use crate::support::{Agent, PLAN, REVIEW, World, has, lacks};

#[test]
fn a_whole_feature_ends_in_a_receipt_and_a_ledger() {
    let world = World::onboarded();
    let agent = Agent::planned(&world);
    agent.develop("two");
    let message = "paqad:stage development start\npaqad:stage development end";
    has(
        agent.hook("stop", json!({ "last_assistant_message": message })).notice(),
        &["Paqad: Checks pass, not proven (demo)", "[pass] check test"],
    );

    let rows = world.rows("stage");
    let stages: Vec<_> = rows.iter().map(|row| row["stage"].as_str().unwrap()).collect();
    assert_eq!(
        stages,
        ["planning", "specification", "review", "development", "checks", "documentation_sync"]
    );
    assert!(rows.iter().all(|row| row["host"] == "codex-cli" && row["session"] == "a"));
    assert_eq!(rows[0]["sha256"], paqad_engine::util::digest::Digest::of(PLAN.1).to_string());
    assert_eq!(world.rows("marker").len(), 2);
    has(
        &world.paqad(&["log"]).ok(),
        &["codex-cli a  planning recorded", "Checks pass, not proven"],
    );

    let status = world.at("src").json("status");
    assert!(
        status["change"]["stages"]
            .as_array()
            .unwrap()
            .iter()
            .all(|stage| stage["recorded"] == true),
        "{status}"
    );
    world.write("src/app.txt", "three");
    has(
        &world.paqad(&["status"]).ok(),
        &["[x] review", "[ ] checks", "the tree has changed since"],
    );
}

#[test]
fn markers_never_stand_in_for_artifacts() {
    let world = World::onboarded();
    let agent = Agent::planned(&world);
    agent.edit(&[("src/app.txt", "two")]);
    agent
        .subagent("paqad-review")
        .hook("subagent-stop", json!({ "last_assistant_message": "Fine." }))
        .silent();
    let answer = agent.hook("stop", json!({ "last_assistant_message": "paqad:stage review end" }));
    has(answer.refused(), &["demo/review.md", "documentation_sync"]);
    let ended = &world.rows("helper-end")[0];
    assert_eq!([&ended["helper"], &ended["stage"]], ["paqad-review", "review"]);
    agent.edit(&[
        ("README.md", "Now two."),
        (REVIEW.0, "AC-1: No test: by eye\nVerdict: safe-to-merge"),
    ]);
    has(agent.stop_again().notice(), &["Checks pass, not proven"]);
}

#[test]
fn a_failure_blocks_once_a_turn_and_not_again_on_the_same_content() {
    let world = World::onboarded();
    world.set_check("date +%N > output.txt; ! grep broken src/app.txt");
    let agent = Agent::planned(&world);
    agent.develop("broken");
    agent.stop().refused();
    agent.develop("still broken");
    has(agent.stop().notice(), &["Needs your attention", "[fail] check test"]);

    agent.prompt("Why did it fail?");
    has(agent.stop().notice(), &["Needs your attention"]);
    agent.prompt("Try again.");
    agent.develop("broken again");
    agent.stop().refused();
    agent.develop("two");
    has(agent.stop_again().notice(), &["Checks pass, not proven"]);
    agent.prompt("Thanks.");
    agent.stop().silent();
}

#[test]
fn the_block_holds_the_relevant_output_in_4000_bytes() {
    let world = World::onboarded();
    world.set_check(
        "cat src/app.txt; seq 50000; echo 'error: the needle'; seq 50000; echo the summary; exit 1",
    );
    let agent = Agent::planned(&world);
    agent.develop("two");
    let answer = agent.stop();
    has(answer.refused(), &["\nerror: the needle", "\nthe summary"]);
    assert!(answer.refused().len() <= 4000);
}

#[test]
fn what_cannot_be_proved_is_inconclusive() {
    for (checks, why) in [
        ("", "no check covers"),
        ("[[check]]\nname='a'\nrun='no-such-tool'", "a tool is missing"),
        ("[[check]]\nname='a'\nrun='echo no tests ran in 0.01s; exit 5'", "found no tests"),
        ("[[check]]\nname='a'\nrun='true'\ndir='..'", "leads out of the repository"),
        ("[[check]]\nname='a'\nrun='true'\ndir='/'", "leads out of the repository"),
    ] {
        let world = World::onboarded();
        world.set_project(checks);
        let agent = Agent::planned(&world);
        agent.develop("two");
        has(agent.stop().notice(), &["Paqad: Inconclusive", why]);
    }
}

#[test]
fn the_review_decides_the_receipt_while_it_is_current() {
    let world = World::onboarded();
    let agent = Agent::planned(&world);
    agent.edit(&[REVIEW, ("src/app.txt", "two")]);
    has(agent.stop().notice(), &["Checks pass, not proven"]);

    agent.prompt("More.");
    agent.edit(&[("src/app.txt", "three")]);
    has(agent.stop().refused(), &["src/app.txt changed after the review", "review.md"]);
    has(agent.stop_again().notice(), &["Paqad: Inconclusive", "changed after the review"]);

    agent.prompt("More.");
    agent.develop("four");
    agent.script("sleep 0.05; echo five > src/app.txt");
    has(&agent.receipt(), &["Paqad: Inconclusive"]);

    agent.prompt("More.");
    agent.edit(&[("src/app.txt", "six"), (REVIEW.0, "Verdict: needs-attention\nDocs: none apply")]);
    has(agent.stop().notice(), &["Needs your attention"]);
}

#[test]
fn conflict_markers_are_a_hard_failure() {
    let world = World::onboarded();
    let agent = Agent::planned(&world);
    agent.develop(&format!(
        "one\n{} ours\na\n=======\nb\n{} theirs\n",
        "<".repeat(7),
        ">".repeat(7)
    ));
    has(agent.stop().refused(), &["conflict markers", "src/app.txt:2"]);
}

#[test]
fn a_lockfile_needs_only_the_checks() {
    let world = World::onboarded();
    let agent = Agent::at_work(&world, "a");
    agent.edit(&[("Cargo.lock", "x")]).silent();
    let answer = agent.stop();
    has(answer.notice(), &["Safe to merge", "check test"]);
    lacks(answer.notice(), "review");
}

#[test]
fn verify_by_hand_fails_on_a_hard_failure_and_leaves_the_index_alone() {
    let world = World::onboarded();
    has(&world.paqad(&["verify"]).ok(), &["Nothing to verify"]);
    world.write("src/app.txt", "broken");
    let index = std::fs::read(world.root.join(".git/index")).unwrap();
    has(&world.paqad(&["verify"]).failed(), &["[fail] planning", "the app is broken"]);
    for (path, text) in [("src/app.txt", "two"), PLAN, crate::support::SPEC, REVIEW] {
        world.write(path, text);
    }
    assert_eq!(world.at("src").json("verify")["outcome"], "not-proven");
    assert_eq!(std::fs::read(world.root.join(".git/index")).unwrap(), index);
}

#[test]
fn a_receipt_is_about_the_whole_change() {
    let world = World::onboarded();
    world.set_project("[[check]]\nname='src'\nrun='no-such-tool'\npaths=['src']\n[[check]]\nname='all'\nrun='true'");
    let agent = Agent::planned(&world);
    agent.develop("two");
    agent.stop().notice();
    agent.prompt("Now the lockfile.");
    agent.edit(&[("Cargo.lock", "x")]);
    has(agent.stop().notice(), &["Paqad: Inconclusive", "check src", "[pass] review"]);
}

#[test]
fn a_known_review_is_compared_by_content_and_a_new_one_gets_a_receipt() {
    let world = World::onboarded();
    world.write("src/other.txt", "x");
    world.commit();
    let agent = Agent::planned(&world);
    agent.develop("two");
    agent.stop().notice();
    agent.prompt("Tidy up.");
    agent.shell("git stash -q && git stash pop -q && echo x > Cargo.lock");
    has(agent.stop().notice(), &["Checks pass, not proven"]);
    agent.prompt("Drop the other.");
    agent.shell("rm src/other.txt");
    has(&agent.receipt(), &["Paqad: Inconclusive", "changed after the review"]);
    agent.prompt("Review it.");
    agent.edit(&[(REVIEW.0, "Verdict: needs-attention")]);
    has(agent.stop().notice(), &["Needs your attention"]);
}
