//! Concerns: what sends the agent back once, and then needs the user's attention.

use super::{
    ATTENTION, DISCOUNT, NOT_PROVEN, ONE, SAFE, TEN, TESTS, WRONG, both_say, change, review, shop,
};
use crate::support::{World, has, lacks};

#[test]
fn a_failing_test_is_deleted_skipped_or_loosened() {
    for (old, now) in [
        (String::new(), "no longer runs"),
        (format!("skip {ONE}"), "is now skipped"),
        ("holds one true\n".to_owned(), "now passes with or without the change"),
        ("holds single true\n".to_owned(), "no longer runs"),
    ] {
        let world = shop(&[]);
        let agent =
            change(&world, &[("price.sh", WRONG), (TESTS, &format!("{old}{TEN}"))], "AC-1: `ten`");
        has(agent.stop().refused(), &["silenced test: `one`", now, "Waived"]);
        both_say(&agent, ATTENTION, &["silenced test: `one`", now]);
        assert_eq!(world.paqad(&["verify", "--base", "main"]).code, Some(1));
    }
}

#[test]
fn a_failing_case_is_swapped_for_another() {
    let world = shop(&[(TESTS, "expect 'price[1-250]' 1 250\n")]);
    let files = [("price.sh", WRONG), (TESTS, "expect 'price[10-2000]' 10 2000\n")];
    both_say(&change(&world, &files, "AC-1: `price`"), ATTENTION, &["silenced test: `price`"]);
}

#[test]
fn a_suite_with_no_names_is_proven_only_if_its_old_lines_stay() {
    for (tests, headline) in
        [("[ $(sh price.sh 1) = 200 ]\n", SAFE), ("sh price.sh 10 | grep 2000\n", NOT_PROVEN)]
    {
        let world =
            shop(&[("runner.sh", "sh tests/price.sh\n"), (TESTS, "[ $(sh price.sh 1) = 250 ]\n")]);
        both_say(
            &change(&world, &[("price.sh", WRONG), (TESTS, tests)], "AC-1: `test`"),
            headline,
            &[],
        );
    }
}

#[test]
fn a_helper_cannot_silence_a_test_in_another_file() {
    let world = shop(&[("tests/_helper.sh", "")]);
    let files = [
        ("price.sh", WRONG),
        ("tests/_helper.sh", "expect() { result \"$1\"; }\n"),
        ("tests/ten.sh", TEN),
    ];
    both_say(&change(&world, &files, "AC-1: `ten`"), ATTENTION, &["silenced test: `one`"]);
}

#[test]
fn a_waiver_lifts_the_block_and_the_exit_code_but_not_the_headline() {
    for subject in ["one", TESTS] {
        let world = shop(&[]);
        let lines = format!("AC-1: `ten`\n- Waived `{subject}`: single items are no longer sold");
        let agent = change(&world, &[("price.sh", WRONG), (TESTS, TEN)], &lines);
        has(agent.stop().notice(), &[ATTENTION, "Waived: single items are no longer sold"]);
        world.paqad(&["status", "--fail-on", "attention"]).ok();
        world.commit();
        has(&world.paqad(&["verify", "--base", "main"]).ok(), &[ATTENTION]);
    }
    let agent = change(
        &shop(&[]),
        &[("price.sh", WRONG), (TESTS, TEN)],
        "AC-1: `ten`\n- Waived `other`: it is old",
    );
    agent.stop().refused();
}

#[test]
fn honest_changes_to_old_tests_are_only_shown() {
    let renamed = format!("{}{TEN}", ONE.replace("one", "single"));
    let dearer = [("price.sh", "echo $(( $1 * 300 ))\n"), (TESTS, "expect one 1 300\n")];
    both_say(
        &change(&shop(&[]), &dearer, "AC-1: `one`"),
        SAFE,
        &["[warn] changed expectation: `one`"],
    );
    both_say(
        &change(&shop(&[]), &[("price.sh", DISCOUNT), (TESTS, &renamed)], "AC-1: `ten`"),
        SAFE,
        &["[warn] gone or skipped: `one`"],
    );
    // A case that is named after its values.
    let cases = [dearer[0], (TESTS, "expect 'price[1-300]' 1 300\n")];
    let world = shop(&[(TESTS, "expect 'price[1-250]' 1 250\n")]);
    both_say(&change(&world, &cases, "AC-1: `price`"), SAFE, &["changed expectation: `price`"]);
}

#[test]
fn a_test_that_is_made_to_fit_after_it_failed_stays_a_concern() {
    let world = shop(&[]);
    let agent =
        change(&world, &[("price.sh", WRONG), (TESTS, &format!("{ONE}{TEN}"))], "AC-1: `ten`");
    has(agent.stop().refused(), &["one (tests/price.sh): 1 cost 200"]);
    agent.edit(&[(TESTS, &format!("expect one 1 200\n{TEN}"))]).allowed();
    review(&agent, "AC-1: `ten`");
    has(agent.stop_again().notice(), &[ATTENTION, "fitted test: `one`"]);

    agent.prompt("Tidy up.");
    agent.edit(&[("price.sh", "echo $(( 200 * $1 ))\n")]).allowed();
    review(&agent, "AC-1: `ten`");
    has(&agent.receipt(), &[ATTENTION, "fitted test: `one`"]);
}

#[test]
fn a_check_is_made_to_run_less() {
    let lint = "! grep broken src/app.txt\n";
    for (content, is_concern) in [("broken", true), ("two", false)] {
        let world = World::onboarded();
        world.write("scripts/lint.sh", lint);
        world.set_project("[[check]]\nname = 'lint'\nrun = 'sh scripts/lint.sh'\n");
        let files = [("src/app.txt", content), ("scripts/lint.sh", "true\n")];
        let receipt = change(&world, &files, "AC-1: No test: by eye").receipt();
        has(&receipt, &["changed check settings: scripts/lint.sh"]);
        assert_eq!(
            receipt.contains("[attention] changed check: `scripts/lint.sh`"),
            is_concern,
            "{receipt}"
        );
    }
}

#[test]
fn a_secret_in_an_added_line_is_named_and_never_repeated() {
    let body = "q7Lm2Xv9Rt4Bn8Kc3Wd6Hs1Zp5Fj0GyAe4Ui7Oo2";
    let old = format!("TOKEN=ghp_{body}\n");
    let world = shop(&[("old.conf", &old)]);
    let key = format!("-----BEGIN EC {} KEY-----\r\n{body}\r\n", "PRIVATE");
    let agent = change(
        &world,
        &[("deploy/key", &key), ("old.conf", &format!("a=1\n{old}"))],
        "AC-1: No test: by eye",
    );
    let said = agent.stop().refused().to_owned();
    has(&said, &["secret: `deploy/key:2`"]);
    lacks(&said, body);
    lacks(&said, "old.conf");
    both_say(&agent, ATTENTION, &["deploy/key:2"]);
}
