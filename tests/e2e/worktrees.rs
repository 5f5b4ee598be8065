//! A worktree that Claude Code moves its agent into.

use serde_json::json;

use crate::support::{Agent, PLAN, SPEC, World, has, lacks};

/// One agent, in the main checkout and in the worktree.
fn moved() -> (Agent, Agent) {
    let world = World::onboarded();
    let world = world.with("CLAUDE_PROJECT_DIR", &world.root).with("CLAUDECODE", "1");
    world.git(&["worktree", "add", "--quiet", ".claude/worktrees/w"]);
    let [main, inside] = [".", ".claude/worktrees/w"]
        .map(|folder| Agent::new(&world.at(folder), "a").on("claude-code"));
    main.start("startup");
    main.prompt("Go.");
    (main, inside)
}

fn plan(agent: &Agent) -> String {
    [PLAN, SPEC].map(|file| agent.edit(&[file]).allowed().to_owned()).concat()
}

#[test]
fn its_work_is_verified_even_once_the_agent_has_left() {
    let (main, inside) = moved();
    lacks(&plan(&inside), "how work is done here");
    inside.develop("broken");
    has(main.stop().refused(), &["the app is broken"]);
}

#[test]
fn the_users_own_edit_there_is_not_the_agents() {
    let (_, inside) = moved();
    inside.prompt("Look around.");
    inside.shell("ls").silent();
    inside.world.write("src/app.txt", "broken");
    has(inside.stop().notice(), &["not by the agent"]);
}

#[test]
fn switching_paqad_off_holds_there_too() {
    let (main, inside) = moved();
    main.world.with("CLAUDECODE", "").paqad(&["disable"]).ok();
    inside.prompt("Go on.");
    inside.script("echo broken > src/app.txt");
    inside.stop().silent();
}

#[test]
fn its_rules_come_again_after_a_compaction_and_the_question_tool_counts() {
    let (_, inside) = moved();
    has(&plan(&inside), &["# Working here"]);
    inside.start("compact");
    has(inside.shell("cargo --version; true > out.log").allowed(), &["# Working here"]);

    let raise = ["decision", "create", "--title=Which?", "--option=a=A", "--option=b=B"];
    let id = inside.world.paqad(&raise).ok();
    inside.edit(&[("src/app.txt", "two")]).refused();
    inside.hook("post-tool-use", json!({ "tool_name": "AskUserQuestion" }));
    inside.world.paqad(&["decision", "resolve", id.trim(), "a"]).ok();
    inside.edit(&[("src/app.txt", "two")]).allowed();
}
