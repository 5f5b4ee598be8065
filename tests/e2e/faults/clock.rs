//! A clock that jumps.

use std::time::{Duration, SystemTime};

use super::{set_time, the_next_turn_works};
use crate::support::{Agent, PAQAD, PLAN, REVIEW, SPEC, World, has};

const YEAR: Duration = Duration::from_hours(365 * 24);

/// Plays `before` as if a year ahead or behind. The clock then jumps to the true time.
fn after_a_jump(before: impl Fn(&Agent), after: impl Fn(&Agent)) {
    for (offset, then) in [("+365d", SystemTime::now() + YEAR), ("-365d", SystemTime::now() - YEAR)]
    {
        let world = World::onboarded();
        world.stub(
            "then",
            &format!(
                r#"NO_FAKE_STAT=1 exec faketime --exclude-monotonic -f {offset} '{PAQAD}' "$@""#
            ),
        );
        before(&Agent::new(&world, "a").calling(world.base.join("bin/then")));
        for path in world.snapshot(".").into_keys().chain(world.snapshot(".git/paqad").into_keys())
        {
            set_time(&path, then);
        }
        after(&Agent::new(&world, "a"));
        has(&world.doctor("Hook faults"), &["pass"]);
    }
}

fn work_without_a_review(agent: &Agent) {
    agent.prompt("Go.");
    agent.edit(&[PLAN, SPEC]).allowed();
    agent.edit(&[("src/app.txt", "two")]).allowed();
}

#[test]
#[ignore = "needs faketime"]
fn a_review_after_a_jump_covers_the_work_before_it() {
    let before = |agent: &Agent| {
        work_without_a_review(agent);
        has(agent.stop().refused(), &["review.md"]);
    };
    after_a_jump(before, |agent| {
        agent.prompt("Review it.");
        agent.edit(&[REVIEW]).allowed();
        has(agent.stop().notice(), &["Paqad: Checks pass, not proven"]);
        the_next_turn_works(agent);
    });
}

#[test]
#[ignore = "needs faketime"]
fn a_jump_within_a_turn_refuses_nothing_and_hides_nothing() {
    after_a_jump(work_without_a_review, |agent| {
        agent.develop("broken");
        has(agent.stop().refused(), &["the app is broken"]);
        agent.stop_again().allowed();
        the_next_turn_works(agent);
    });
}

#[test]
#[ignore = "needs faketime"]
fn another_conversations_prompt_after_a_jump_prunes_nothing_in_use() {
    after_a_jump(work_without_a_review, |agent| {
        Agent::at_work(&agent.world, "b");
        agent.develop("three");
        has(agent.stop().notice(), &["Paqad: Checks pass, not proven"]);
    });
}
