//! Each criterion is tied to a test, and one of those needs the change.

use super::{
    DISCOUNT, NOT_PROVEN, ONE, SAFE, TEN, TESTS, both_say, change, discount, review, runs, shop,
};
use crate::support::{Agent, World, has};

#[test]
fn a_test_that_fails_without_the_change_proves_it() {
    let world = shop(&[]);
    let receipt = discount(&world, "- AC-1: `ten`").stop();
    expect_test::expect![["
        Paqad: Safe to merge (demo)
          [pass] stages: planned, specified, reviewed, docs considered
          [pass] review: safe-to-merge
          [pass] check test: passed (2 tests)
          [pass] AC-1: `ten` passed, and failed without the change"]]
    .assert_eq(receipt.notice());
    world.commit();
    has(&world.paqad(&["verify", "--base", "main", "--fail-on", "not-proven"]).ok(), &[SAFE]);
}

#[test]
fn without_such_a_test_it_is_not_proven() {
    let weak = format!("{ONE}holds ten 'sh price.sh 10 > /dev/null'\n");
    for (files, line, why) in [
        (&[("price.sh", DISCOUNT)][..], "AC-1: `one`", "no test is shown to need this change"),
        (&[("price.sh", DISCOUNT)], "AC-1: No test: needs the till", "no test: needs the till"),
        (&[("price.sh", DISCOUNT), (TESTS, &weak)], "AC-1: `ten`", "passed without the change too"),
        // It fails in a copy whatever the code.
        (
            &[("price.sh", DISCOUNT), (TESTS, &format!("{ONE}holds ten '[ -d .git/hooks ]'\n"))],
            "AC-1: `ten`",
            "does not pass in a copy",
        ),
    ] {
        both_say(&change(&shop(&[]), files, line), NOT_PROVEN, &[why]);
    }
}

#[test]
fn a_criterion_with_no_evidence_goes_back_once_and_fails_no_branch() {
    let skipped = format!("{ONE}skip {TEN}");
    for (tests, line, fault) in [
        (format!("{ONE}{TEN}"), "Looks fine.", "AC-1: the review names no test for it"),
        (format!("{ONE}{TEN}"), "AC-1: No test", "AC-1: the review names no test for it"),
        (format!("{ONE}{TEN}"), "AC-1: `eleven`", "AC-1: `eleven` did not run"),
        (format!("{ONE}{TEN}"), "AC-1: `test`", "AC-1: `test` did not run"),
        (skipped, "AC-1: `one` and `ten`", "AC-1: `ten` was skipped"),
    ] {
        let world = shop(&[]);
        let agent = change(&world, &[("price.sh", DISCOUNT), (TESTS, &tests)], line);
        has(agent.stop().refused(), &[fault, "No test: the reason"]);
        has(agent.stop_again().notice(), &[NOT_PROVEN, fault]);
        world.commit();
        has(&world.paqad(&["verify", "--base", "main"]).ok(), &[NOT_PROVEN, fault]);
    }
}

#[test]
fn mending_the_review_runs_no_check_again() {
    let world = shop(&[]);
    let agent = discount(&world, "Looks fine.");
    agent.stop().refused();
    review(&agent, "| AC-1 | `tests/price.sh::ten` |");
    has(agent.stop_again().notice(), &[SAFE, "passed earlier"]);
    let root = world.root.to_string_lossy();
    assert_eq!(runs(&world).iter().filter(|run| run.starts_with(&*root)).count(), 1);
}

#[test]
fn a_turn_that_changes_no_test_and_passes_makes_no_other_run() {
    let world = shop(&[]);
    has(change(&world, &[("price.sh", DISCOUNT)], "AC-1: `one`").stop().notice(), &[NOT_PROVEN]);
    assert_eq!(runs(&world).len(), 1);
}

#[test]
fn a_check_that_gives_no_results_is_one_test() {
    let world = World::onboarded();
    world.write("test.sh", "true\n");
    world.set_check("sh test.sh");
    world.git(&["switch", "--quiet", "--create", "work"]);
    let agent = change(
        &world,
        &[("src/app.txt", "two"), ("test.sh", "grep two src/app.txt\n")],
        "AC-1: `says_two`",
    );
    has(agent.stop().refused(), &["`says_two` did not run; these ran: `test`"]);
    review(&agent, "AC-1: `test`");
    both_say(&agent, SAFE, &["`test` passed, and failed without the change"]);
}

#[test]
fn work_with_no_criteria_is_proven_by_any_test_that_needs_it() {
    for (tests, headline) in [(format!("{ONE}{TEN}"), SAFE), (ONE.to_owned(), NOT_PROVEN)] {
        let world = shop(&[]);
        world.set_team("stages_mode=off\n");
        let agent = Agent::at_work(&world, "a");
        has(agent.edit(&[("price.sh", DISCOUNT)]).refused(), &["The team's rules"]);
        agent.edit(&[("price.sh", DISCOUNT), (TESTS, &tests)]).allowed();
        has(agent.stop().notice(), &[headline, "proof: "]);
    }
}

#[test]
fn a_fix_for_a_hang_is_proven() {
    let world = shop(&[("price.sh", "[ $1 != 10 ] || sleep 600\necho $(( $1 * 250 ))\n")]);
    world.set_project(
        "[[check]]\nname = 'test'\nrun = 'sh runner.sh'\nreport = 'junit.xml'\ntimeout = 5\n",
    );
    let agent = change(&world, &[("price.sh", DISCOUNT), ("tests/ten.sh", TEN)], "AC-1: `ten`");
    has(agent.stop().notice(), &[SAFE, "hang without the change"]);
}
