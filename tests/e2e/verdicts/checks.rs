//! When a check has passed, failed, or shown nothing.

use super::{all_say, demo};
use crate::support::{Agent, World, has};

fn says(check: &str, files: &[(&str, &str)], headline: &str, parts: &[&str]) {
    let world = World::onboarded();
    world.write("src/price.sh", "total() { echo 1; }\n");
    world.write("test.sh", "set -e\n. ./src/price.sh\ntotal\n");
    world.set_check(check);
    all_say(&world, &demo(files), headline, parts);
}

#[test]
fn a_check_of_several_lines_fails_with_any_of_them() {
    for check in [
        "\r\nfalse\r\ntrue\r\n",
        "false && echo built\necho linted",
        "! true\ntrue",
        "true\n# A comment.\nfalse &&\n  true\ntrue",
        "if true; then\n  false\nfi\ntrue",
        "grep -q absent <<END\ntext\nEND\ntrue",
    ] {
        says(check, &[("src/app.txt", "two")], "Inconclusive", &["fails, just as it did"]);
    }
}

#[test]
fn a_check_of_several_lines_keeps_its_meaning() {
    for check in [
        "false ||\n  true\ntrue",
        "cd src\nname=app\ntest -e $name.txt",
        "test a = \\\n  a\ntrue",
        "if false; then\n  false\nfi\ntrue",
        "for name in a b; do\n  test -n $name\ndone",
        "test \"$(cat <<END\nfalse\nEND\n)\" = false",
        "test 'a\nb' = \"$(printf 'a\\nb')\"",
        "case a in\n  a) true ;;\n  *) false ;;\nesac",
        "pass() {\n  true\n}\npass",
    ] {
        says(check, &[("src/app.txt", "two")], "Checks pass, not proven", &[]);
    }
}

#[test]
fn a_name_that_the_work_has_broken_is_no_missing_tool() {
    let renamed = [("src/price.sh", "totl() { echo 2; }\n")];
    for check in ["sh test.sh", ". ./src/price.sh; total"] {
        says(check, &renamed, "Needs your attention", &["[fail] check test"]);
    }
    says("./tool.sh", &[("tool.sh", "true\n")], "Needs your attention", &["[fail] check test"]);
    says("no-such-tool test", &renamed, "Inconclusive", &["a tool is missing"]);
}

#[test]
fn a_rule_that_cannot_be_compiled_costs_one_line_and_no_gate() {
    let world = World::onboarded();
    world.write("docs/instructions/rules/blob.md", "# No blobs\n<!-- forbid: [\\w+/]{300,} -->\n");
    world.write("docs/instructions/rules/debug.md", "# No debugging\n<!-- forbid: dbg! -->\n");
    world.set_team("rule_compliance=strict\n");
    has(&world.doctor("Rules"), &["blob.md"]);
    let agent = Agent::at_work(&world, "a");
    for _ in 0..2 {
        has(agent.edit(&[("src/a.rs", "a")]).refused(), &["plan.md"]);
    }
    let agent = Agent::planned(&world);
    has(agent.edit(&[("src/a.rs", "dbg!(a)")]).refused(), &["debug.md"]);
    agent.develop("broken");
    has(&agent.receipt(), &["[fail] check test", "blob.md"]);
}
