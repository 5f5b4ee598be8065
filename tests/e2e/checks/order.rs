//! Checks run in their order, and neighbours with `parallel = true` side by side.

use crate::support::{Agent, Outcome, PAQAD, World, has};

fn check(name: &str, run: &str, rest: &str) -> String {
    format!("[[check]]\nname = '{name}'\nrun = '{run}'\ntimeout = 60\n{rest}\n")
}

fn changed(checks: &[String]) -> Agent {
    let world = World::onboarded();
    world.set_project(&checks.concat());
    let agent = Agent::planned(&world);
    agent.develop("two");
    agent
}

#[test]
fn neighbours_overlap_and_are_reported_in_their_order() {
    if std::thread::available_parallelism().unwrap().get() < 2 {
        return;
    }
    // Each of the two ends only once the other has started.
    let meeting = |own: &str, other: &str| {
        format!(
            "test -e ../first && touch ../{own} && until test -e ../{other}; do sleep 0.01; done"
        )
    };
    let agent = changed(&[
        check("first", "sleep 0.1; touch ../first", ""),
        check("a", &(meeting("a", "b") + "; sleep 0.1; touch ../done"), "parallel = true"),
        check("b", &meeting("b", "a"), "parallel = true"),
        check("last", "test -e ../done", ""),
    ]);
    has(
        agent.stop().notice(),
        &[
            "Checks pass, not proven",
            "first: passed\n  [pass] check a: passed\n  [pass] check b: passed\n  [pass] check last",
        ],
    );
}

#[test]
fn no_more_run_at_once_than_there_are_cores_and_one_failure_is_not_lost() {
    let cores = std::thread::available_parallelism().unwrap().get();
    let counting = format!(
        "mkdir -p ../now; touch ../now/$$; sleep 0.05; n=$(ls ../now | wc -l); rm ../now/$$; test $n -le {cores}"
    );
    let mut checks: Vec<_> = (0..=2 * cores)
        .map(|name| check(&name.to_string(), &counting, "parallel = true"))
        .collect();
    checks
        .insert(1, check("bad", "echo its own output; cat src/app.txt; false", "parallel = true"));
    let agent = changed(&checks);
    has(agent.stop().refused(), &["Output of check bad:\nits own output"]);
    assert_eq!(agent.stop_again().notice().matches("[fail]").count(), 1);
}

#[test]
#[ignore = "needs `script`"]
fn verify_shows_a_line_for_each_check_only_on_a_terminal() {
    let agent = changed(&[
        check("slow", "sleep 0.5", "parallel = true"),
        check("bad", "sleep 0.3; grep -q one src/app.txt", "parallel = true"),
    ]);
    let world = agent.world.with("TERM", "xterm").with("PAQAD", PAQAD);
    let line = r#"stty cols 80 rows 24; "$PAQAD" verify"#;
    let shown =
        Outcome::of(world.command("script").args(["-qec", line, "/dev/null"]), b"").failed();
    has(
        &shown,
        &[
            "slow: running for",
            "bad: running for",
            "slow: passed after",
            "bad: failed after",
            "Needs your attention",
        ],
    );
    assert_eq!(world.paqad(&["verify"]).stderr, "");
}
