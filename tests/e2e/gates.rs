//! The entry and stage gates, and what counts as feature work.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::support::{Agent, PLAN, SPEC, World, has, lacks, patch};

const APP: (&str, &str) = ("src/app.txt", "two\n");
const FRAMEWORK: &str = "# Paqad: how work is done here";

#[test]
fn a_feature_edit_needs_a_plan_and_a_spec() {
    let world = World::onboarded();
    let agent = Agent::at_work(&world, "a");
    has(
        agent.edit(&[APP]).refused(),
        &["src/app.txt", ".paqad/changes/<name>/plan.md", "AC-1", "# Working here"],
    );
    agent.edit(&[PLAN]).silent();
    let refusal = agent.edit(&[APP]);
    has(refusal.refused(), &[".paqad/changes/demo/spec.md"]);
    lacks(refusal.refused(), "plan.md");
    agent.edit(&[(SPEC.0, "AC-1: <criterion>\n")]).silent();
    agent.edit(&[APP]).refused();
    agent.edit(&[SPEC]).silent();
    agent.edit(&[APP]).silent();
}

#[test]
fn an_artifact_counts_only_if_it_is_there() {
    let world = World::onboarded();
    let agent = Agent::at_work(&world, "a");
    agent.tool("apply_patch", &patch(&[PLAN, SPEC])).allowed();
    agent.edit(&[APP]).refused();
    agent.edit(&[APP, PLAN, SPEC]).silent();
    agent
        .tool(
            "apply_patch",
            &format!(
                "*** Begin Patch\n*** Delete File: {}\n*** Add File: b.rs\n+x\n*** End Patch",
                SPEC.0
            ),
        )
        .refused();
}

#[test]
fn artifacts_read_the_same_however_they_are_saved() {
    let world = World::onboarded();
    let agent = Agent::planned(&world);
    world.write(PLAN.0, "\u{feff}# DEMO \r\n\r\n * [ ] Edit it \r\n");
    world.write(
        SPEC.0,
        [0xff, 0xfe]
            .into_iter()
            .chain("ac-1 : two\r\n".encode_utf16().flat_map(u16::to_le_bytes))
            .collect::<Vec<_>>(),
    );
    agent.edit(&[APP]).silent();
}

#[test]
fn artifacts_written_by_a_command_count() {
    let world = World::onboarded();
    let agent = Agent::at_work(&world, "a");
    let written = agent.shell("d=.paqad/changes/x; mkdir -p $d; echo '# X,- do' | tr , '\\n' > $d/plan.md; echo y | sed 's/^/AC-1: /' | dd of=$d/spec.md");
    has(written.allowed(), &["# Working here"]);
    agent.edit(&[APP]).silent();
}

#[test]
fn no_conversation_rides_on_anothers_plan() {
    let world = World::onboarded();
    let first = Agent::planned(&world);
    let second = Agent::at_work(&world, "b");
    second.shell("cat .paqad/changes/demo/plan.md");
    first.edit(&[(PLAN.0, "# Demo\n- Edit it well.\n")]).allowed();
    has(second.edit(&[APP]).refused(), &["continuing the open change `demo`"]);
    second.edit(&[(PLAN.0, "# Demo\n- Go on.\n")]).allowed();
    second.edit(&[APP]).silent();
}

#[test]
fn only_feature_work_is_gated() {
    let world = World::onboarded();
    world.write(".gitignore", "build/\n*.gen\n!keep.gen\n");
    world.write("src/.gitignore", "/local.rs\n");
    world.write(".git/info/exclude", "mine.rs\n");
    world.write(world.home.join("ignore"), "*.scratch\n");
    world.git(&["config", "core.excludesFile", "~/ignore"]);
    world.set_project("exempt = ['scripts/**']\n");
    symlink("src", world.root.join("manual")).unwrap();
    symlink("../src/new.rs", world.root.join("docs/note.md")).unwrap();
    let agent = Agent::at_work(&world, "a");
    let ask = |path: &str| agent.tool("apply_patch", &patch(&[(path, "x")]));

    let free = [
        "README.md",
        "docs/a.png",
        "LICENSE",
        "Cargo.lock",
        "scripts/a.py",
        "build/a.rs",
        "src/a.gen",
        "src/local.rs",
        "mine.rs",
        "a.scratch",
        "../outside.rs",
        "src/../docs/b.md",
    ];
    for path in free {
        assert_eq!(ask(path).reason(), None, "{path}");
    }
    for path in [
        "docs/conf.py",
        "license.js",
        "keep.gen",
        "local.rs",
        "docs/../src/b.txt",
        "manual/b.txt",
        "docs/note.md",
        "../my project/a.rs",
    ] {
        assert!(ask(path).reason().is_some(), "{path}");
    }
    for (from, to) in [("src/app.txt", "docs/app.md"), ("README.md", "src/b.rs")] {
        agent.tool("apply_patch", &format!("*** Begin Patch\n*** Update File: {from}\n*** Move to: {to}\n@@\n one\n*** End Patch")).refused();
    }
}

#[test]
fn patch_paths_start_from_the_calls_folder() {
    let world = World::onboarded();
    let agent = Agent::at_work(&world, "a");
    let ask = |folder: &str| {
        agent.hook("pre-tool-use", json!({ "cwd": world.root.join(folder), "tool_name": "apply_patch", "tool_input": { "command": patch(&[("a.txt", "x")]) } }))
    };
    ask("docs").silent();
    has(ask("src").refused(), &["src/a.txt"]);
}

#[test]
fn a_file_in_another_project_meets_that_projects_gates() {
    let world = World::onboarded();
    let other = world.at("../other");
    other.git(&["init", "--quiet"]);
    other.paqad(&["onboard"]).ok();
    let agent = Agent::planned(&world);
    has(agent.edit(&[("../other/a.rs", "x")]).refused(), &["another project", "plan.md"]);
    other.paqad(&["disable"]).ok();
    agent.edit(&[("../other/a.rs", "x")]).silent();
}

#[test]
fn the_framework_comes_at_the_start_or_the_prompt_or_the_refusal() {
    let world = World::onboarded();
    let started = Agent::new(&world, "a");
    let start = started.start("startup");
    has(start.allowed(), &[FRAMEWORK, ".paqad-ai/bin/paqad"]);
    assert!(start.allowed().len() + world.read("AGENTS.md").len() <= 3000);
    started.prompt("What does this do?").silent();

    let prompted = Agent::new(&world, "b");
    has(prompted.prompt("Go.").allowed(), &[FRAMEWORK]);
    prompted.prompt("Go on.").silent();

    for late in [Agent::new(&world, "c"), started.subagent("worker")] {
        has(late.edit(&[("README.md", "x")]).refused(), &[FRAMEWORK]);
        late.edit(&[("README.md", "x")]).silent();
    }
}

#[test]
fn a_compaction_repeats_the_instructions_and_keeps_the_stages() {
    let world = World::onboarded();
    let agent = Agent::planned(&world);
    has(agent.start("compact").allowed(), &[FRAMEWORK, ".paqad/changes/demo", "# Working here"]);
    agent.edit(&[APP]).silent();
}

#[test]
fn hard_entry_refuses_a_prompt_whose_start_was_missed() {
    let world = World::onboarded();
    world.set_team("agent_entry_mode=hard");
    let agent = Agent::new(&world, "a");
    has(agent.prompt("Go.").refused(), &["Start a new conversation"]);
    agent.start("startup");
    agent.prompt("Go.").silent();
    has(agent.subagent("worker").prompt("Go.").allowed(), &[FRAMEWORK]);
}

#[test]
fn warn_says_what_strict_would_refuse_and_loosening_waits_for_the_next_prompt() {
    let world = World::onboarded();
    let agent = Agent::at_work(&world.with("PAQAD_STAGES_MODE", "off"), "a");
    agent.edit(&[APP]).refused();
    world.set_team("stages_mode=warn");
    agent.edit(&[APP]).refused();
    agent.prompt("Go on.");
    has(agent.edit(&[APP]).allowed(), &["strict mode would have refused", "plan.md"]);
    has(agent.stop().notice(), &["[warn] planning", "[pass] check test"]);
    world.set_team("stages_mode=off");
    agent.prompt("Go on.");
    agent.edit(&[("src/app.txt", "three")]).silent();
}

#[test]
fn disabled_is_silent_and_leaves_a_row() {
    let world = World::onboarded();
    let check = |world: &World| {
        let agent = Agent::new(world, "off");
        for answer in [
            agent.start("startup"),
            agent.prompt("Fix #12"),
            agent.edit(&[("src/app.txt", "broken")]),
            agent.stop(),
        ] {
            answer.silent();
        }
    };
    check(&world.with("PAQAD_DISABLED", "1").with("PAQAD_ENABLE", "true"));
    let running = Agent::at_work(&world, "a");
    world.paqad(&["disable"]).ok();
    check(&world);
    running.edit(&[APP]).silent();
    world.paqad(&["enable"]).ok();
    running.edit(&[APP]).refused();
    assert_eq!(
        world.rows("disabled-session").iter().map(|row| &row["session"]).collect::<Vec<_>>(),
        ["off", "off"]
    );
}

#[test]
fn a_ticket_in_the_prompt_is_to_be_read_first() {
    let world = World::onboarded();
    let agent = Agent::at_work(&world, "a");
    has(
        agent.prompt("Do PROJ-12 and #34.").allowed(),
        &["read the ticket first", "PROJ-12", "intake fetch '#34'"],
    );
    agent.prompt("Use UTF-8 and SHA-256.").silent();
    agent.subagent("worker").hook("subagent-start", json!({}));
    agent.subagent("worker").prompt("Do #56.").silent();
    assert_eq!(world.rows("ticket").len(), 2);
}

#[test]
fn an_edit_of_some_lines_meets_the_gates_on_every_host() {
    let world = World::onboarded();
    world.write("src/app.rs", "one\n");
    for host in crate::support::HOSTS {
        let agent = Agent::new(&world, "a").on(host);
        agent.prompt("Go.");
        let edit = |new| agent.hook("pre-tool-use", agent.replacing("src/app.rs", "one\n", new));
        has(edit("two\n").refused(), &["plan.md"]);
        edit("  one\n").allowed();
    }
}
