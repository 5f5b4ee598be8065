//! Work in another worktree: one that the host moves its agent into, or that the agent makes.

use serde_json::json;

use crate::support::{Agent, PLAN, REVIEW, SPEC, World, has, lacks};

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

/// An agent that has made the worktree `../side`, and written a whole change there.
fn after_work_in_a_sibling(content: &str) -> Agent {
    let agent = Agent::at_work(&World::onboarded(), "a");
    agent.shell("git worktree add -q ../side -b side").allowed();
    agent.edit(&[("../side/src/app.txt", content)]).refused();
    for (path, text) in [PLAN, SPEC, ("src/app.txt", content), REVIEW] {
        agent.edit(&[(&format!("../side/{path}"), text)]).allowed();
    }
    agent
}

#[test]
fn a_sibling_is_verified_where_it_is() {
    for then in ["true", "cd ../side && git add -A && git commit -qm Work"] {
        let agent = after_work_in_a_sibling("broken");
        agent.shell(then).allowed();
        has(agent.stop().refused(), &["side", "the app is broken"]);

        let agent = after_work_in_a_sibling("two");
        agent.shell(then).allowed();
        has(agent.stop().notice(), &["Paqad: Checks pass, not proven", "side"]);
    }
}

#[test]
fn its_work_is_followed_into_the_main_checkout() {
    let merge = "git -C ../side add -A && git -C ../side commit -qm Work && git merge -q side";
    for then in ["true", "git worktree remove ../side"] {
        for (content, headline) in
            [("two", "Checks pass, not proven"), ("broken", "Needs your attention")]
        {
            let agent = after_work_in_a_sibling(content);
            agent.shell(&format!("{merge} && {then}")).allowed();
            has(&agent.receipt(), &[&format!("Paqad: {headline} (demo)")]);
        }
    }
}

#[test]
fn work_that_goes_with_a_removed_worktree_is_named() {
    let agent = after_work_in_a_sibling("broken");
    agent.shell("git -C ../side add -A && git -C ../side commit -qm Work").allowed();
    agent.shell("git worktree remove ../side").allowed();
    has(agent.stop().notice(), &["src/app.txt is not verified", "worktree has been removed"]);
}

#[test]
fn a_worktree_that_only_a_script_knows_of_is_verified() {
    let agent = Agent::at_work(&World::onboarded(), "a");
    agent.script("git worktree add -q ../side && echo broken > ../side/src/app.txt");
    has(agent.stop().refused(), &["the app is broken"]);
}

#[test]
fn the_users_own_worktree_is_left_alone() {
    let agent = Agent::at_work(&World::onboarded(), "a");
    agent.script("true");
    agent.world.sh("git worktree add -q ../mine && echo broken > ../mine/src/app.txt");
    agent.shell("cat ../mine/src/app.txt").silent();
    agent.stop().silent();
}

#[test]
fn an_isolated_subagent_works_under_its_parents_plan() {
    let (parent, _) = moved();
    let start = |name| {
        let child = parent.subagent(name).in_folder(".claude/worktrees/w");
        child.hook("subagent-start", json!({}));
        child
    };
    has(start("early").edit(&[("src/app.txt", "broken")]).refused(), &["plan.md"]);
    plan(&parent);
    let child = start("worker");
    child.edit(&[("src/app.txt", "broken")]).allowed();
    child.hook("subagent-stop", json!({})).silent();
    parent.edit(&[REVIEW]).allowed();
    let block = parent.stop();
    has(block.refused(), &["the app is broken"]);
    lacks(block.refused(), "missing");
}

#[test]
fn a_stash_of_another_worktree_takes_nothing_away() {
    let world = World::onboarded();
    world.sh("git worktree add -q ../mine && echo mine > ../mine/src/app.txt");
    let agent = Agent::planned(&world);
    agent.develop("two");
    world.sh("git -C ../mine stash -q");
    lacks(agent.stop().notice(), "stash");
}
