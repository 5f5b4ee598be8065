//! What is shown, and does not change the headline.

use super::{DISCOUNT, ONE, SAFE, TEN, TESTS, both_say, change, discount, review, shop};
use crate::support::{has, lacks};

const SPEC: &str = ".paqad/changes/demo/spec.md";

#[test]
fn stubs_suppressions_settings_and_unplanned_files() {
    let old = "a = 1  # noqa\n";
    let world = shop(&[("a.py", old), ("tax.py", "RATE = 2\n"), ("ruff.toml", "")]);
    let code = format!("{old}def refund():  # type: ignore\n    raise NotImplementedError\n");
    let files = [
        ("price.sh", DISCOUNT),
        (TESTS, &format!("{ONE}{TEN}")),
        ("a.py", &code),
        ("ruff.toml", "exclude = ['a.py']"),
    ];
    let agent = change(&world, &files, "");
    agent.shell("rm tax.py; echo 'b = 1' > extra.py").allowed();
    review(&agent, "AC-1: `ten`");
    let parts = [
        "new suppression: `type: ignore` at a.py:2\n",
        "new stub: `NotImplementedError` at a.py:3",
        "not in the plan: extra.py, tax.py (deleted)",
        "changed check settings: ruff.toml",
    ];
    both_say(&agent, SAFE, &parts);
}

#[test]
fn a_criterion_that_is_dropped_after_the_work_began() {
    let world = shop(&[]);
    let agent = discount(&world, "AC-1: `ten`");
    agent.edit(&[(SPEC, "AC-1: Ten cost 2000.\nAC-2: Refunds work.\n")]).allowed();
    agent.shell("git add -A && git commit -qm spec").allowed();
    agent.edit(&[(SPEC, "- **AC-1:** ten cost 2000\n")]).allowed();
    both_say(&agent, SAFE, &["reworded after the work began: AC-2 (Refunds work.)"]);
}

#[test]
fn a_verdict_that_improves_with_no_edit() {
    let world = shop(&[]);
    let agent = discount(&world, "AC-1: `ten`");
    agent
        .edit(&[(
            ".paqad/changes/demo/review.md",
            "AC-1: `ten`\nVerdict: needs-attention\nDocs: none",
        )])
        .allowed();
    lacks(&agent.receipt(), "now approves");
    agent.prompt("Finish.");
    review(&agent, "AC-1: `ten`");
    has(&agent.receipt(), &[SAFE, "now approves, with no edit"]);
}
