//! A hook with bad input or broken state lets the work go on, and shows in `doctor`.

use std::fs;

use serde_json::json;

use crate::support::{Agent, Outcome, PAQAD, PLAN, REVIEW, SPEC, World, has, patch};

const APP: (&str, &str) = ("src/app.txt", "broken");

#[test]
fn bad_input_refuses_nothing_and_is_logged() {
    let world = World::onboarded();
    let agent = Agent::at_work(&world, "a");
    let edit = agent
        .payload(json!({ "tool_name": "apply_patch", "tool_input": { "command": patch(&[APP]) } }));
    let usual = ["hook", "pre-tool-use", "codex-cli"];
    let cases: [(&[&str], String, &str); 12] = [
        (&usual, String::new(), "not a hook's JSON"),
        (&usual, edit[..40].to_owned(), "not a hook's JSON"),
        (&usual, "null".to_owned(), "not a hook's JSON"),
        (&usual, format!("{{\"tool_input\":{}", "[".repeat(100_000)), "not a hook's JSON"),
        (&usual, edit.replace("\"a\"", "\"\""), "session_id"),
        (&usual, edit.replace("Begin", "Start"), "Begin Patch"),
        (&usual, " ".repeat(65 << 20), "larger than 64 MB"),
        (&["hook", "pre-launch", "codex-cli"], edit.clone(), "unknown event"),
        (&["hook", "pre-tool-use", "other-cli"], edit.clone(), "not a host"),
        (&["hook", "pre-tool-use", "codex-cli", "--new-flag"], edit.clone(), "--new-flag"),
        (&["--new-flag", "hook", "pre-tool-use", "codex-cli"], edit.clone(), "--new-flag"),
        (&["hook"], edit.clone(), "EVENT HOST"),
    ];
    for (arguments, input, logged) in cases {
        assert_eq!(Outcome::of(world.command(PAQAD).args(arguments), input.as_bytes()).ok(), "");
        has(&world.doctor("Hook faults"), &["warn: 1 in the last week", logged]);
        fs::remove_file(world.root.join(".git/paqad/faults.jsonl")).unwrap();
    }
    has(
        &Outcome::of(world.command(PAQAD).args(usual), format!("\u{feff}{edit}").as_bytes()).ok(),
        &["deny"],
    );
}

#[test]
#[cfg(debug_assertions)]
fn a_panic_refuses_nothing_and_is_logged() {
    let world = World::onboarded();
    world.expect_fault("as a test asked");
    Agent::new(&world.with("PAQAD_TEST_PANIC_AT", "hook"), "a").edit(&[APP]).silent();
    has(&world.doctor("Hook faults"), &["warn", "panicked"]);
    world.with("PAQAD_TEST_PANIC_AT", "policy").paqad(&["policy", "check", "codex -m x"]).ok();
}

#[test]
#[cfg(debug_assertions)]
#[should_panic(expected = "did not expect")]
fn a_crashed_hook_does_not_pass_for_one_that_allows_the_call() {
    let world = World::onboarded().with("PAQAD_TEST_PANIC_AT", "hook");
    Agent::new(&world, "a").edit(&[APP]).silent();
}

#[test]
fn corrupt_state_asks_for_no_plan_again_and_still_checks_the_work() {
    for garbage in ["{\"format\":1,\"da", ""] {
        let world = World::onboarded();
        world.expect_fault("corrupt");
        let agent = Agent::planned(&world);
        for path in world.snapshot(".git/paqad").keys() {
            world.write(path, garbage);
        }
        agent.edit(&[APP]).silent();
        agent.edit(&[("src/other.rs", "x")]).silent();
        has(agent.stop().refused(), &["the app is broken"]);
        has(agent.stop_again().notice(), &["[inconclusive] state", "[fail] check test"]);
        has(&world.doctor("Hook faults"), &["warn", "corrupt"]);

        agent.prompt("Go on.");
        has(agent.edit(&[(APP.0, "more")]).refused(), &["plan.md"]);
    }
}

#[test]
fn any_one_corrupt_file_never_refuses_a_planned_edit_or_stays_corrupt() {
    let prepare = || {
        let world = World::onboarded();
        world.expect_fault("corrupt");
        let agent = Agent::planned(&world);
        agent.develop("two");
        agent.stop();
        agent.prompt("Go on.");
        (world, agent)
    };
    let count = prepare().0.snapshot(".git/paqad").len();
    for index in 0..count {
        let (world, agent) = prepare();
        let file = world.snapshot(".git/paqad").into_keys().nth(index).unwrap();
        world.write(&file, "garbage");
        agent.develop("three");
        agent.stop().allowed();
        agent.prompt("Go on.");
        agent.edit(&[PLAN]);
        agent.develop("four");
        assert!(agent.stop().notice().contains("Checks pass, not proven"), "{}", file.display());
    }
}

#[test]
fn unwritable_state_leaves_protection_and_tells_the_user() {
    let world = World::onboarded();
    world.expect_fault(".git/paqad");
    std::fs::remove_dir_all(world.root.join(".git/paqad")).unwrap();
    world.write(".git/paqad", "a file where the folder should be");
    let agent = Agent::at_work(&world, "a");
    agent.edit(&[APP]).silent();
    has(agent.edit(&[(".paqad/project.toml", "")]).refused(), &["protected"]);
    has(agent.shell("paqad disable").refused(), &["the user's to run"]);
    has(agent.stop().notice(), &["this turn is not verified", "Not a directory"]);
    has(&world.doctor("State"), &["fail", "cannot be written"]);
    has(&world.doctor("Hook faults"), &["warn", "hook stop"]);
}

#[test]
fn an_unreadable_project_file_costs_the_checks_and_no_gate() {
    let world = World::onboarded();
    world.expect_fault("project.toml:3");
    world.set_project("[[check]\n");
    let agent = Agent::new(&world, "a");
    has(agent.prompt("Go.").notice(), &["can run no check", "project.toml:3"]);
    has(agent.edit(&[APP]).refused(), &["plan.md"]);
    has(agent.edit(&[(".paqad/project.toml", "")]).refused(), &["protected"]);
    agent.edit(&[PLAN, SPEC, APP, REVIEW]).allowed();
    has(agent.stop().notice(), &["Paqad: Inconclusive", "project.toml:3", "[pass] review"]);
    has(&world.doctor("Project"), &["fail", "project.toml:3"]);
}

#[test]
fn outside_a_project_a_hook_does_nothing() {
    let world = World::new();
    let before = world.snapshot("..");
    let agent = Agent::at_work(&world, "a");
    agent.stop().silent();
    assert_eq!(world.snapshot(".."), before);
    assert!(!world.exists(".git/paqad"));
}

#[test]
fn no_damaged_file_opens_more_than_the_gate_that_needs_it() {
    let prepare = || {
        let world = World::onboarded();
        world.expect_fault("");
        world.write("src/dirty.rs", "the user's");
        let agent = Agent::at_work(&world, "a");
        agent.script("true");
        (world, agent)
    };
    let count = prepare().0.snapshot(".git/paqad").len();
    for (index, damage) in
        (0..count).flat_map(|index| [(index, ""), (index, r#"{"format":9,"data":1}"#)])
    {
        let (world, agent) = prepare();
        let file = world.snapshot(".git/paqad").into_keys().nth(index).unwrap();
        world.write(&file, damage);
        let name = file.strip_prefix(world.root.join(".git/paqad")).unwrap().to_str().unwrap();
        has(agent.edit(&[(".paqad/project.toml", "")]).refused(), &["protected"]);
        has(agent.shell("codex exec -m other go").refused(), &["model settings"]);
        // Only the conversation's own record knows whether it has a plan.
        let is_the_record = name.starts_with("conversations/") && !name.contains("baseline");
        assert!(is_the_record || agent.edit(&[APP]).reason().is_some(), "{name}");
        agent.script("echo broken > src/app.txt");
        let said = agent.receipt();
        assert!(
            said.contains("[fail] check test") || said.contains("not verified"),
            "{name}: {said}"
        );
    }
}

#[test]
#[cfg(debug_assertions)]
fn a_turn_whose_last_hook_crashes_is_said_to_be_unverified() {
    let world = World::onboarded();
    world.expect_fault("as a test asked");
    Agent::planned(&world).develop("broken");
    let answer = Agent::new(&world.with("PAQAD_TEST_PANIC_AT", "hook"), "a").stop();
    has(answer.notice(), &["this turn is not verified", "paqad verify"]);
    has(&world.paqad(&["status", "--fail-on=inconclusive"]).inconclusive(), &["Not verified"]);
}

#[test]
fn a_stored_document_may_lack_any_field_or_have_new_ones() {
    let world = World::onboarded();
    let agent = Agent::planned(&world);
    agent.develop("two");
    agent.stop();
    agent.prompt("Go on.");
    let state = world.snapshot(".git/paqad");
    for (file, bytes) in
        state.iter().filter(|(file, _)| file.extension().is_some_and(|end| end == "json"))
    {
        let document: serde_json::Value = serde_json::from_slice(bytes).unwrap();
        for field in document["data"].as_object().into_iter().flat_map(|data| data.keys()) {
            let mut changed = document.clone();
            changed["data"].as_object_mut().unwrap().remove(field);
            changed["data"]["added_later"] = json!([1]);
            world.write(file, changed.to_string());
            // Any fault that this logs fails the test.
            agent.edit(&[(APP.0, field)]);
            agent.stop();
            for (file, bytes) in &state {
                world.write(file, bytes);
            }
        }
    }
    has(&world.doctor("Hook faults"), &["pass"]);
}
