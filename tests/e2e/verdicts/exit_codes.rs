//! What a script learns from `verify` and `status`.

use super::{change, receipts};
use crate::support::{Agent, REVIEW, World, has};

#[test]
fn fail_on_sets_the_line_for_verify_and_for_status() {
    let covering = "[[check]]\nname = 'test'\nrun = '[ -e src/a.rs ] || [ ! -e test.sh ]'\n";
    let proving = format!("AC-1: `test`\n{}", REVIEW.1);
    for (checks, review, outcome, codes) in [
        (covering, &*proving, "safe-to-merge", [0, 0, 0]),
        (&format!("{covering}paths = ['web/']"), REVIEW.1, "not-proven", [0, 0, 1]),
        (
            &covering.replace("[ -e src/a.rs ] || [ ! -e test.sh ]", "no-such-tool"),
            REVIEW.1,
            "inconclusive",
            [0, 3, 3],
        ),
        (covering, "Verdict: needs-attention\nDocs: none apply", "needs-attention", [1, 1, 1]),
    ] {
        let world = World::onboarded();
        world.set_project(checks);
        let mut files = change("a", review);
        files.insert(2, ("test.sh".to_owned(), "true".to_owned()));
        receipts(&world, &files);
        assert_eq!(world.json("status")["receipt"]["outcome"], outcome);
        assert_eq!(world.paqad(&["status"]).code, Some(0));
        assert_eq!(world.paqad(&["verify", "--base=main"]).code, Some(codes[1]), "{outcome}");
        for (line, code) in ["attention", "inconclusive", "not-proven"].into_iter().zip(codes) {
            for command in [&["verify", "--base=main"][..], &["status"]] {
                let found = world.paqad(&[command, &["--fail-on", line]].concat());
                assert_eq!(found.code, Some(code), "{command:?} {line} for {outcome}: {found:?}");
            }
        }
    }
}

#[test]
fn status_does_not_pass_a_turn_that_was_cut_short() {
    let world = World::onboarded();
    let agent = Agent::planned(&world);
    agent.develop("two");
    agent.stop().notice();
    world.paqad(&["status", "--fail-on", "inconclusive"]).ok();
    agent.prompt("More.");
    agent.develop("broken");
    has(&world.paqad(&["status", "--fail-on", "inconclusive"]).inconclusive(), &["Not verified"]);
}
