//! What is a turn's work, and the life of a change across turns.

use crate::support::{Agent, PLAN, REVIEW, SPEC, World, has, lacks};

#[test]
fn an_unseen_edit_is_caught_even_after_a_commit() {
    let world = World::onboarded();
    let agent = Agent::at_work(&world, "a");
    agent.script("printf x > 'src/é \"odd\"\tname' && echo broken > src/app.txt && git add -A && git commit -qm x");
    has(agent.stop().refused(), &["planning", "specification", "the app is broken"]);
}

#[test]
fn what_was_dirty_before_or_is_not_feature_work_ends_in_silence() {
    let world = World::onboarded();
    world.write("src/app.txt", "broken by the user");
    let agent = Agent::at_work(&world, "a");
    agent.shell("touch src/app.txt; echo x > test.log; echo x > README.md");
    agent.stop().silent();
    agent.prompt("Commit it.");
    agent.shell("git commit -qam x");
    agent.stop().silent();
}

#[test]
fn a_switch_or_a_merge_is_not_the_agents_work() {
    let world = World::onboarded();
    world.git(&["switch", "-qc", "other"]);
    world.write("src/app.txt", "broken elsewhere");
    world.commit();
    world.git(&["switch", "-q", "main"]);
    let agent = Agent::at_work(&world, "a");
    agent.shell("git merge -q other");
    agent.stop().silent();
}

#[test]
fn an_interrupted_turns_work_stays_owed() {
    let world = World::onboarded();
    let agent = Agent::planned(&world);
    agent.develop("broken");
    agent.prompt("Wait, a question.");
    has(agent.stop().refused(), &["the app is broken"]);
}

#[test]
fn without_a_prompt_the_work_is_taken_from_head() {
    let world = World::onboarded();
    let agent = Agent::new(&world, "a");
    agent.start("startup");
    agent.script("echo two > src/app.txt");
    has(agent.stop().refused(), &["planning"]);
}

#[test]
fn a_change_that_a_script_wrote_unseen_counts_at_the_end() {
    let world = World::onboarded();
    let agent = Agent::at_work(&world, "a");
    let writes = [PLAN, SPEC, ("src/app.txt", "two"), REVIEW]
        .map(|(path, text)| format!("printf '{text}' > {path}"));
    agent.script(&format!("mkdir -p .paqad/changes/demo\n{}", writes.join("\n")));
    has(agent.stop().notice(), &["Checks pass, not proven (demo)"]);
}

#[test]
fn a_change_closes_when_committed_and_reopens_without_its_review() {
    let world = World::onboarded();
    let agent = Agent::planned(&world);
    agent.develop("two");
    agent.stop().notice();
    has(agent.prompt("A follow-up.").allowed(), &["open change is .paqad/changes/demo"]);
    agent.stop().silent();

    world.commit();
    assert!(world.json("status")["change"].is_null());
    agent.prompt("Something else.").silent();
    assert_eq!(world.rows("change-closed").len(), 1);
    agent.edit(&[("src/app.txt", "three")]).refused();

    agent.edit(&[(PLAN.0, "# Demo\n- Once more.\n")]).allowed();
    agent.edit(&[("src/app.txt", "three")]).silent();
    let answer = agent.stop();
    has(answer.refused(), &["review.md", "of earlier work"]);
    lacks(answer.refused(), "spec.md");
}

#[test]
fn a_repository_without_a_commit_works() {
    let world = World::new();
    world.paqad(&["onboard"]).ok();
    let agent = Agent::planned(&world);
    agent.develop("two");
    agent.shell("git add -A && git commit -qm first");
    has(agent.stop().notice(), &["Paqad: Inconclusive (demo)", "[pass] stages"]);
    assert_eq!(world.rows("change-closed").len(), 1);
}

#[test]
fn a_project_below_the_repositorys_root_minds_only_its_own_files() {
    let world = World::new();
    let backend = world.at("backend");
    has(&backend.paqad(&["onboard"]).stderr, &["below the repository's root"]);
    world.commit();
    let agent = Agent::at_work(&backend, "a");
    agent.edit(&[("../web/a.js", "x")]).silent();
    agent.stop().silent();
    agent.prompt("Go on.");
    agent.script("echo x > a.rs; git add a.rs; git commit -qm x");
    has(agent.stop().refused(), &["planning"]);
}

#[test]
fn a_commit_does_not_settle_what_is_owed_or_close_its_change() {
    for is_interrupted in [true, false] {
        let world = World::onboarded();
        let agent = Agent::planned(&world);
        agent.develop("broken");
        agent.shell("git add -A && git commit -qm x");
        if !is_interrupted {
            agent.stop().refused();
            agent.stop_again().notice();
        }
        agent.prompt("And now?");
        let answer = agent.stop();
        has(
            if is_interrupted { answer.refused() } else { answer.notice() },
            &["check test", "failed"],
        );
        agent.develop("two");
        has(agent.stop_again().notice(), &["Checks pass, not proven"]);
    }
}

#[test]
fn failed_work_is_let_go_once_the_user_commits_or_undoes_it() {
    for settle in [&["commit", "-qam", "accepted"][..], &["restore", "src"]] {
        let world = World::onboarded();
        let agent = Agent::planned(&world);
        agent.develop("broken");
        agent.stop().refused();
        agent.stop_again().notice();
        world.git(settle);
        agent.prompt("Something else.");
        agent.stop().silent();
    }
}

#[test]
fn what_the_user_does_while_paqad_is_off_is_not_an_interrupted_turn() {
    let world = World::onboarded();
    let agent = Agent::at_work(&world, "a");
    agent.script("true");
    world.paqad(&["disable"]).ok();
    agent.stop().silent();
    world.write("src/app.txt", "broken");
    world.paqad(&["enable"]).ok();
    agent.prompt("A question.");
    agent.stop().silent();
}

#[test]
fn a_change_closes_though_the_user_has_edited_it_since_its_commit() {
    let world = World::onboarded();
    let agent = Agent::planned(&world);
    agent.develop("two");
    agent.stop().allowed();
    world.commit();
    world.write("src/app.txt", "the user's");
    agent.prompt("Something else.");
    agent.edit(&[("src/other.rs", "x")]).refused();
}
