//! A pass is reused only by a hook, from a hook's run, and only if nothing could have written since.

use crate::support::{Agent, PAQAD, REVIEW, World, has, wait_until};

#[test]
fn only_a_pass_is_reused() {
    let world = World::onboarded();
    world.set_project("[[check]]\nname='a'\nrun='echo >> ../passes'\n[[check]]\nname='b'\nrun='echo >> ../failures; false'");
    let agent = Agent::planned(&world);
    agent.edit(&[("src/app.txt", "two")]);
    agent.stop().refused();
    agent.edit(&[REVIEW]);
    agent.stop_again();
    assert_eq!((world.read("../passes").len(), world.read("../failures").len()), (1, 2));
    agent.develop("three");
    agent.stop_again();
    assert_eq!(world.read("../passes").len(), 2);
}

#[test]
fn any_command_since_the_pass_runs_the_checks_again() {
    let world = World::onboarded();
    world.write(".gitignore", "generated/\n");
    world.set_check("! grep -rs broken generated");
    let agent = Agent::planned(&world);
    agent.edit(&[("src/app.txt", "two")]).allowed();
    has(agent.stop().refused(), &["review.md"]);
    agent.script("mkdir generated; echo broken > generated/a.rs");
    agent.edit(&[REVIEW]).allowed();
    has(agent.stop_again().notice(), &["generated/a.rs:broken"]);
}

#[test]
fn a_pass_in_the_agents_own_shell_counts_for_nothing() {
    let world = World::onboarded();
    world.set_check("test -n \"$SKIP\" || grep -q one src/app.txt");
    let agent = Agent::planned(&world);
    agent.develop("two");
    agent.shell(&format!("SKIP=1 '{PAQAD}' verify")).allowed();
    has(&agent.receipt(), &["[fail] check test"]);
}

/// The check passes at once, and then waits for `../go`.
fn with_a_slow_check() -> World {
    let world = World::onboarded();
    // The run on the old code lies elsewhere, and does not wait.
    let wait = "touch ../started && until test -e ../go -o ! -d ../tmp; do sleep 0.02; done";
    world.set_check(&format!("! grep -r broken src && {wait}"));
    world
}

/// Ends the agent's turn, with `meanwhile` done while its check runs.
fn stop_with(agent: &Agent, meanwhile: impl FnOnce()) -> String {
    std::thread::scope(|scope| {
        let stop = scope.spawn(|| agent.receipt());
        wait_until(|| agent.world.exists("../started"));
        meanwhile();
        agent.world.write("../go", "");
        stop.join().unwrap()
    })
}

#[test]
fn another_conversations_edit_during_the_checks_inherits_no_pass() {
    let world = with_a_slow_check();
    let (first, second) = (Agent::planned(&world), Agent::at_work(&world, "b"));
    first.develop("two");
    let files = super::change("broken", REVIEW.1);
    stop_with(&first, || {
        for (path, text) in &files {
            second.edit(&[(path, text)]).allowed();
        }
    });
    has(&second.receipt(), &["[fail] check test"]);
}

#[test]
fn a_pass_is_not_about_a_file_that_changed_while_the_checks_ran() {
    let world = with_a_slow_check();
    let agent = Agent::planned(&world);
    agent.develop("two");
    let receipt = stop_with(&agent, || world.write("src/app.txt", "broken"));
    has(&receipt, &["Paqad: Inconclusive", "src/app.txt changed while they ran"]);
}
