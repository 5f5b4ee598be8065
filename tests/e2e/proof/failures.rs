//! Whose a failure is.

use super::{
    DISCOUNT, INCONCLUSIVE, ONE, RUNNER, SAFE, TEN, TESTS, WRONG, both_say, change, discount, shop,
};
use crate::support::{World, has, lacks};

const LEGACY: (&str, &str) = ("tests/legacy.sh", "holds legacy false\n");

#[test]
fn an_old_failure_blocks_nothing_and_hides_nothing() {
    let agent = discount(&shop(&[LEGACY]), "AC-1: `ten`");
    agent.stop().allowed();
    both_say(
        &discount(&shop(&[LEGACY]), "AC-1: `ten`"),
        INCONCLUSIVE,
        &["`legacy` failed, as before this change"],
    );

    let agent = change(&shop(&[LEGACY]), &[("price.sh", WRONG)], "AC-1: `one`");
    has(
        agent.stop().refused(),
        &["one (tests/price.sh): 1 cost 200", "Failing before this change too: `legacy`"],
    );
    let agent = change(&shop(&[LEGACY]), &[("price.sh", WRONG), (TESTS, TEN)], "AC-1: `ten`");
    has(agent.stop().refused(), &["silenced test: `one`"]);
}

#[test]
fn an_old_failure_is_no_evidence_for_a_criterion() {
    has(discount(&shop(&[LEGACY]), "AC-1: `legacy`").stop().refused(), &["AC-1: `legacy` fails"]);
}

#[test]
fn a_test_that_fails_only_in_a_copy_excuses_nothing() {
    let test = "if [ -d .git/hooks ]; then expect one 1 250; else holds one false 'no hooks'; fi\n";
    has(
        change(&shop(&[(TESTS, test)]), &[("price.sh", WRONG)], "AC-1: `one`").stop().refused(),
        &["1 cost 200"],
    );
}

#[test]
fn with_other_packages_installed_no_failure_is_called_old() {
    let world = shop(&[LEGACY, ("yarn.lock", "a 1\n")]);
    has(
        change(&world, &[("price.sh", DISCOUNT), ("yarn.lock", "a 2\n")], "AC-1: `one`")
            .stop()
            .refused(),
        &["legacy"],
    );
}

#[test]
fn with_no_names_the_outputs_are_compared() {
    for (content, is_old) in [("fine", true), ("broken too", false)] {
        let world = World::onboarded();
        world.write("src/old.txt", "broken\n");
        world.set_check("echo \"$PWD took 0.$$ s\"; ! grep -n broken src/*.txt");
        let answer = change(&world, &[("src/app.txt", content)], "AC-1: No test: by eye").stop();
        if is_old {
            has(answer.notice(), &[INCONCLUSIVE, "just as it did before this change: src/old.txt"]);
        } else {
            has(answer.refused(), &["broken too"]);
        }
    }
}

#[test]
fn a_flaky_test_is_named_and_not_blocked() {
    let coin = ("tests/coin.sh", "holds coin '[ -e coin.log ]'; touch coin.log\n");
    has(discount(&shop(&[coin]), "AC-1: `ten`").stop().notice(), &[SAFE, "[warn] flaky: `coin`"]);
}

#[test]
fn a_test_that_passes_only_on_its_own_is_not_flaky() {
    let world = shop(&[("tests/z.sh", "holds clean '[ -z \"$dirty\" ]'\n")]);
    let agent = change(
        &world,
        &[("price.sh", DISCOUNT), (TESTS, &format!("{ONE}{TEN}dirty=1\n"))],
        "AC-1: `ten`",
    );
    let said = agent.stop();
    has(said.refused(), &["clean (tests/z.sh)"]);
    lacks(said.refused(), "flaky");
}

#[test]
fn a_failed_test_is_a_failure_whatever_the_exit_code() {
    let world = shop(&[("runner.sh", &RUNNER.replace("status=1", "true"))]);
    has(
        change(&world, &[("price.sh", WRONG)], "AC-1: `one`").stop().refused(),
        &["though it exits with 0", "1 cost 200"],
    );
}

#[test]
fn a_report_of_an_earlier_run_is_not_read() {
    let world = shop(&[("runner.sh", "true\n")]);
    world.write("junit.xml", "<testsuite><testcase name='ten'/></testsuite>");
    has(discount(&world, "AC-1: `ten`").stop().notice(), &["`ten` was not seen to run"]);
}

#[test]
fn a_container_is_not_taken_for_a_copy() {
    for (said, is_blocked) in
        [("Cannot connect to the Docker daemon", false), ("1 test failed", true)]
    {
        let world = World::onboarded();
        world.stub("docker", &format!("echo {said}; exit 1"));
        world.set_check("docker exec app test");
        let answer = change(&world, &[("src/app.txt", "two")], "AC-1: No test: by eye").stop();
        assert_eq!(answer.reason().is_some(), is_blocked, "{answer:?}");
    }
}
