//! The released program updates itself to this one, and this one rolls back to it, in mid-turn.

use super::recording::released;
use crate::codex::driver::Codex;
use crate::codex::model::Step::{Patch, Say, Shell};
use crate::release::publisher::{CURRENT, Publisher, later};
use crate::support::{Agent, HOSTS, PLAN, REVIEW, SPEC, has, lacks, patch, wait_until};

const HOOK_FILES: [&str; 3] =
    [".codex/hooks.json", ".claude/settings.local.json", ".gemini/settings.json"];

/// 0.1.0 is installed and has onboarded the project. This version is published.
fn before_the_update() -> Publisher {
    let publisher = Publisher::new();
    let world = &publisher.world;
    publisher.install_program(&released(), "0.1.0");
    world.write("src/app.txt", "one\n");
    world.write(world.home.join(".paqad-ai/config"), "checks_sandbox=false\nauto_update=false\n");
    publisher.paqad(&["onboard", "--providers", &HOSTS.join(",")]).ok();
    world.set_check("if grep broken src/app.txt; then echo 'error: the app is broken'; exit 1; fi");
    publisher.publish(&publisher.release(CURRENT));
    publisher
}

fn planned(publisher: &Publisher, host: &'static str) -> Agent {
    let agent = publisher.agent(&publisher.world, "a").on(host).with_old_wiring();
    agent.start("startup");
    agent.prompt("Go.");
    for file in [PLAN, SPEC] {
        agent.edit(&[file]).allowed();
    }
    // Gemini CLI is given the rules after a call.
    agent.hook("post-tool-use", agent.writing(SPEC.0, SPEC.1));
    agent
}

#[test]
#[ignore = "needs Paqad 0.1.0 in RELEASED_BIN"]
fn a_silent_update_in_mid_turn_loses_no_work_and_changes_no_hook_file() {
    for host in HOSTS {
        let publisher = before_the_update();
        let world = &publisher.world;
        let wiring = HOOK_FILES.map(|file| world.read(file));
        world.write("src/mine.rs", "the user's");
        let agent = planned(&publisher, host);
        agent.edit(&[("src/app.txt", "broken")]).allowed();

        world.write(world.home.join(".paqad-ai/config"), "checks_sandbox=false\n");
        publisher.agent(world, "b").start("startup");
        wait_until(|| publisher.version() == CURRENT);
        publisher.wait_for_updaters();

        agent.edit(&[REVIEW]).allowed();
        let block = agent.stop();
        has(block.refused(), &["the app is broken"]);
        lacks(block.refused(), "mine.rs");
        agent.develop("two");
        has(agent.stop_again().notice(), &["Paqad: Checks pass, not proven (demo)"]);
        publisher.session();
        assert_eq!(HOOK_FILES.map(|file| world.read(file)), wiring);
    }
}

#[test]
#[ignore = "needs Paqad 0.1.0 in RELEASED_BIN"]
fn a_rollback_in_mid_turn_loses_nothing() {
    let publisher = before_the_update();
    let world = &publisher.world;
    world.set_project(
        "[[check]]\nname = 'test'\nrun = '! grep broken src/app.txt'\npaths = ['src/']\n",
    );
    publisher.paqad(&["self", "update"]).ok();
    publisher.paqad(&["join"]).ok();
    let agent = planned(&publisher, "codex-cli");
    agent.edit(&[("web/a.js", "uncovered")]).allowed();
    agent.develop("two");
    has(agent.stop().notice(), &["Checks pass, not proven"]);
    let id = publisher
        .paqad(&["decision", "create", "--title=Which?", "--option=a=A", "--option=b=B"])
        .ok();
    publisher.paqad(&["decision", "resolve", id.trim(), "a"]).ok();
    agent.prompt("More.");
    agent.script("echo broken > src/app.txt");
    let rows = world.json("log").as_array().unwrap().len();

    publisher.paqad(&["self", "rollback"]).ok();
    assert_eq!(publisher.version(), "0.1.0");
    let log = publisher.paqad(&["log"]);
    assert_eq!(log.stderr, "");
    assert_eq!(log.ok().lines().count(), rows);
    has(&publisher.paqad(&["status"]).ok(), &["Open change: demo", "no check covers web/a.js"]);
    has(&publisher.paqad(&["decision", "list"]).ok(), &["[resolved] Which?"]);
    // The handler that `join` has added is one that 0.1.0 answers too.
    agent.hook("post-tool-use", agent.running("true")).allowed();
    agent.edit(&[REVIEW]).allowed();
    has(agent.stop().refused(), &["check test"]);

    publisher.publish(&publisher.release(&later('8')));
    publisher.paqad(&["self", "update"]).ok();
    assert_eq!(publisher.version(), later('8'));
    agent.develop("three");
    has(agent.stop_again().notice(), &["Checks pass, not proven (demo)"]);
}

#[test]
#[ignore = "needs Paqad 0.1.0 in RELEASED_BIN, and the Codex CLI"]
fn codexs_approvals_outlast_the_update_and_a_new_handler() {
    let publisher = before_the_update();
    let (world, codex) = (&publisher.world, Codex::approved(&publisher.world));
    let steps = vec![
        Patch(patch(&[PLAN, SPEC])),
        Patch(patch(&[("src/app.txt", "broken\n")])),
        Shell("touch waiting.log; until test -e updated.log; do sleep 0.05; done".into()),
        Patch(patch(&[REVIEW])),
        Say("Done."),
        Patch(patch(&[("src/app.txt", "two\n")])),
        Patch(patch(&[(REVIEW.0, &format!("Mended.\n\n{}", REVIEW.1))])),
    ];
    let turn = std::thread::scope(|scope| {
        let turn = scope.spawn(|| codex.run(steps));
        wait_until(|| world.exists("waiting.log"));
        publisher.paqad(&["self", "update"]).ok();
        world.write("updated.log", "");
        turn.join().unwrap()
    });
    has(&turn.main.replies[4], &["the app is broken", "not from the user"]);
    has(&publisher.paqad(&["status"]).ok(), &["Paqad: Checks pass, not proven (demo)"]);

    let trusted = || {
        let listing = codex.hooks();
        let hooks = listing["hooks"].as_array().unwrap();
        (hooks.iter().filter(|hook| hook["trustStatus"] == "trusted").count(), hooks.len())
    };
    let (approved, all) = trusted();
    assert_eq!(approved, all);
    publisher.paqad(&["doctor"]).ok();
    publisher.paqad(&["join"]).ok();
    assert_eq!(trusted(), (all, all + 1));
}
