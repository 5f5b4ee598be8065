//! Delivering rules, and the scripted ones.

use crate::support::{Agent, PLAN, REVIEW, SPEC, World, has, lacks};

const NO_DEBUG: &str =
    "\u{feff}# No debug\r\n<!-- Trigger: src/**/*.rs -->\r\n<!-- forbid: \\bdbg!\\( -->\r\n";

fn with_rule(rule: &str, mode: &str) -> World {
    let world = World::onboarded();
    world.write("docs/instructions/rules/deep/rule.md", rule);
    world.write("src/old.rs", "dbg!(old);\n");
    world.set_team(&format!("rule_compliance={mode}"));
    world
}

#[test]
fn the_plan_brings_the_rules_for_the_files_that_it_names() {
    let world = with_rule(NO_DEBUG, "warn");
    let long = "Sentence. ".repeat(3000);
    world.write(
        "docs/instructions/rules/web.md",
        format!("# Web\n<!-- trigger: web/ -->\n{long}END"),
    );
    let agent = Agent::at_work(&world, "a");
    let answer = agent.edit(&[(PLAN.0, "# Demo\n- Edit `src/a.rs`.\n"), SPEC]);
    has(answer.allowed(), &["# Working here", "# No debug"]);
    lacks(answer.allowed(), "# Web");
    agent.edit(&[("src/a.rs", "x")]).silent();

    let refusal = agent.edit(&[("web/a.js", "x")]);
    has(refusal.refused(), &[&format!("{long}END")]);
    lacks(refusal.refused(), "# No debug");
    agent.edit(&[("web/a.js", "x")]).silent();

    world.write("docs/instructions/rules/web.md", "# Web, revised\n<!-- trigger: web/ -->");
    lacks(agent.prompt("Go on.").allowed(), "# No debug");
    has(agent.edit(&[("web/a.js", "y")]).refused(), &["# Web, revised"]);
}

#[test]
fn forbid_judges_the_edit_and_not_the_disk() {
    let world = with_rule(NO_DEBUG, "strict");
    let agent = Agent::at_work(&world, "a");
    agent.edit(&[(PLAN.0, "# Demo\n- Edit old.rs\n"), SPEC]).allowed();
    has(
        agent.edit(&[("src/a.rs", "dbg!(new);")]).refused(),
        &["src/a.rs", "dbg!(new);", "deep/rule.md"],
    );
    agent.edit(&[("tests/a.rs", "dbg!(new);")]).silent();
    agent.tool("apply_patch", "*** Begin Patch\n*** Update File: src/old.rs\n@@\n-dbg!(old);\n+log(old);\n*** End Patch").silent();
    agent.edit(&[("src/old.rs", "dbg!(old);\nmore();\n")]).silent();
    agent.script("mv src/old.rs src/moved.rs");
    agent.edit(&[REVIEW]);
    has(agent.stop().notice(), &["Checks pass, not proven"]);
}

#[test]
fn a_finding_that_a_command_wrote_is_caught_at_the_end() {
    for mode in ["strict", "warn", "off"] {
        let world = with_rule(NO_DEBUG, mode);
        let agent = Agent::planned(&world);
        agent.script("echo 'dbg!(new);' >> src/old.rs");
        agent.edit(&[REVIEW]);
        let answer = agent.stop();
        match mode {
            "strict" => has(answer.refused(), &["src/old.rs:2"]),
            "warn" => has(answer.notice(), &["[warn] rules", "src/old.rs:2"]),
            _ => lacks(answer.notice(), "rules"),
        }
        let by_hand = world.paqad(&["rules", "check"]).failed();
        has(&by_hand, &["src/old.rs:2"]);
        lacks(&by_hand, "src/old.rs:1");
    }
}

#[test]
fn a_rule_program_gets_the_files_and_a_crash_is_inconclusive() {
    let world = with_rule("# Scripted\n<!-- check: sh rule.sh -->", "strict");
    world.write("rule.sh", r#"cat > ../input.json; grep -q crash src/app.txt && exit 3; echo '{"findings":[{"file":"src/app.txt","line":1,"message":"too plain"}]}'"#);
    world.commit();
    let agent = Agent::planned(&world);
    agent.develop("two");
    has(agent.stop().refused(), &["src/app.txt:1: too plain"]);
    let input: serde_json::Value = serde_json::from_str(&world.read("../input.json")).unwrap();
    assert_eq!(input, serde_json::json!({ "projectRoot": world.root, "files": ["src/app.txt"] }));
    agent.develop("crash");
    has(agent.stop_again().notice(), &["Paqad: Inconclusive", "crashed"]);
}

#[test]
fn a_broken_rule_is_named_and_blocks_nothing() {
    let world = with_rule("# Broken\n\n<!-- forbid: (a -->", "strict");
    has(&world.doctor("Rules"), &["fail", "deep/rule.md:3"]);
    has(
        &world.paqad(&["rules", "list"]).ok(),
        &["deep/rule.md", "general.md", "for: all feature work"],
    );
    let agent = Agent::planned(&world);
    agent.develop("(a");
    has(agent.stop().notice(), &["Paqad: Inconclusive", "deep/rule.md:3"]);
}

#[test]
fn a_link_out_of_the_repository_is_never_read_to_the_model() {
    let world = World::onboarded();
    world.write("../secret", "the secret");
    std::os::unix::fs::symlink(
        world.base.join("secret"),
        world.root.join("docs/instructions/rules/link.md"),
    )
    .unwrap();
    let agent = Agent::at_work(&world, "a");
    lacks(agent.edit(&[PLAN, SPEC]).allowed(), "the secret");
    has(&world.doctor("Rules"), &["link.md", "leads out of the repository"]);
}

#[test]
fn a_later_turn_is_blamed_for_its_own_lines_and_not_for_the_users() {
    for by_user in [false, true] {
        let world = with_rule(NO_DEBUG, "strict");
        let agent = Agent::planned(&world);
        agent.script("echo 'fine();' >> src/old.rs");
        agent.edit(&[REVIEW]);
        agent.stop().notice();
        if by_user {
            world.write("src/old.rs", world.read("src/old.rs") + "dbg!(new);\n");
        }
        agent.prompt("More.");
        agent.script(if by_user {
            "echo 'more();' >> src/old.rs"
        } else {
            "echo 'dbg!(new);' >> src/old.rs"
        });
        agent.edit(&[REVIEW]);
        assert_eq!(agent.stop().reason().is_none(), by_user);
    }
}

#[test]
fn a_forbidden_line_that_may_be_the_users_is_neither_blamed_nor_passed() {
    let world = with_rule(NO_DEBUG, "strict");
    world.write("src/huge.rs", "fn a() {}\n".repeat(110_000));
    let agent = Agent::planned(&world);
    agent.script("echo 'dbg!(new);' >> src/huge.rs");
    agent.edit(&[REVIEW]).allowed();
    has(
        agent.stop().notice(),
        &["Paqad: Inconclusive", "src/huge.rs", "earlier text is not known"],
    );
}
