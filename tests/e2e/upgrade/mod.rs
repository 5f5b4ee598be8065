//! What Paqad 0.1.0 stored keeps working, even when the update comes in the middle of a turn.

#[cfg(target_os = "linux")]
mod live;
mod recording;

use crate::support::{Agent, REVIEW, has, lacks};

#[test]
fn a_turn_that_the_old_program_began_ends_rightly() {
    let world = recording::restore();
    let agent = Agent::new(&world, "a");
    agent.edit(&[(".paqad/project.toml", "")]).refused();
    agent.edit(&[REVIEW]).silent();
    let block = agent.stop();
    has(block.refused(), &["the app is broken"]);
    lacks(block.refused(), "mine.rs");
    agent.develop("two");
    has(agent.stop_again().notice(), &["Paqad: Checks pass, not proven (demo)"]);
    Agent::new(&world, "b").stop().allowed();
}

#[test]
fn the_old_ledger_receipt_and_decisions_open_whole() {
    let world = recording::restore();
    let log = world.paqad(&["log"]);
    assert_eq!(log.stderr, "");
    assert_eq!(log.ok().lines().count(), world.read(".git/paqad/ledger.jsonl").lines().count());
    has(
        &world.paqad(&["status"]).ok(),
        &["Open change: demo", "Paqad: Safe to merge (first)", "[pass] check test: passed"],
    );
    has(&world.paqad(&["decision", "list"]).ok(), &["[resolved] Which?"]);
}
