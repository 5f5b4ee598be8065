//! Which review approves, and of what.

use super::{all_say, change, demo};
use crate::support::{Agent, REVIEW, World, has};

const APPROVAL: &str = REVIEW.1;

#[test]
fn only_a_bare_verdict_approves() {
    for (verdict, headline) in [
        ("**Verdict:** `safe-to-merge`", "Checks pass, not proven"),
        ("\u{feff}## Verdict\r\n\r\nSafe to merge.\r", "Checks pass, not proven"),
        ("Verdict: safe-to-merge, pending a security review", "Inconclusive"),
        ("Verdict: safe-to-merge - only a comment changed", "Inconclusive"),
        ("Verdict: Safe to merge? **No.**", "Inconclusive"),
        ("Verdict: inconclusive", "Inconclusive"),
        ("Verdict: safe-to-merge\n\nVerdict: needs-attention", "Needs your attention"),
    ] {
        let files = change("a", &format!("{verdict}\n\nDocs: none apply"));
        all_say(&World::onboarded(), &files, headline, &[]);
    }
}

#[test]
fn of_several_changes_the_worst_counts() {
    for objection in ["Verdict: needs-attention\nDocs: none apply", "Verdict: needs-attention"] {
        for files in [
            [change("auth", objection), change("typo", APPROVAL)],
            [change("typo", APPROVAL), change("auth", objection)],
        ] {
            all_say(&World::onboarded(), &files.concat(), "Needs your attention", &["auth"]);
        }
    }
    let files = [change("auth", APPROVAL), change("typo", APPROVAL)].concat();
    all_say(&World::onboarded(), &files, "Checks pass, not proven", &["auth", "typo"]);
}

#[test]
fn no_change_passes_under_anothers_review() {
    let unreviewed = &change("auth", "")[..3];
    let files = [unreviewed, &change("typo", APPROVAL)].concat();
    all_say(&World::onboarded(), &files, "Needs your attention", &["auth/review.md"]);
}

#[test]
fn whatever_changes_after_the_review_sends_the_agent_back() {
    for script in [
        "rm src/other.rs",
        "mv src/other.rs src/renamed.rs",
        "echo 'fn new() {}' > src/new.rs",
        "cp -p ../old.rs src/other.rs",
        "echo three > src/app.txt && git commit -qam Three",
    ] {
        let world = World::onboarded();
        world.write("src/other.rs", "fn other() {}\n");
        world.sh("echo 'fn old() {}' > ../old.rs && touch -t 202001010000 ../old.rs");
        world.commit();
        let agent = Agent::planned(&world);
        agent.develop("two");
        agent.script(script);
        has(agent.stop().refused(), &["changed after the review", "demo/review.md"]);
        agent.edit(&[(REVIEW.0, &format!("Read again.\n\n{APPROVAL}"))]).allowed();
        has(agent.stop_again().notice(), &["Paqad: Checks pass, not proven"]);
    }
}

#[test]
fn touching_or_formatting_a_file_leaves_its_review_current() {
    let agent = Agent::planned(&World::onboarded());
    agent.edit(&[("src/a.rs", "fn a(){b()}\n")]).allowed();
    agent.develop("two");
    agent.script("touch src/app.txt; printf 'fn a() {\\n    b()\\n}\\n' > src/a.rs");
    has(agent.stop().notice(), &["Paqad: Checks pass, not proven"]);
}

#[test]
fn touching_an_old_review_does_not_cover_new_code() {
    let world = World::onboarded();
    for (path, text) in demo(&[("src/app.txt", "two")]) {
        world.write(path, text);
    }
    world.commit();
    let files = [(REVIEW.0, format!("{APPROVAL}\n")), ("src/new.rs", "fn new() {}\n".to_owned())];
    world.git(&["switch", "--quiet", "--create", "work"]);
    for (path, text) in files {
        world.write(path, text);
    }
    has(&world.paqad(&["verify"]).failed(), &["of earlier work"]);
    world.commit();
    has(&world.paqad(&["verify", "--base", "main"]).failed(), &["of earlier work"]);
}

#[test]
fn a_change_may_be_renamed_while_it_is_under_way() {
    let agent = Agent::planned(&World::onboarded());
    agent.edit(&[("src/other.rs", "fn other() {}")]).allowed();
    agent.shell("mv .paqad/changes/demo .paqad/changes/better").allowed();
    agent.edit(&[(".paqad/changes/better/review.md", APPROVAL)]).allowed();
    has(agent.stop().notice(), &["Paqad: Checks pass, not proven (better)"]);
}
