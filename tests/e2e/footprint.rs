//! Verifying leaves the user's repository and remote alone, and its cost grows no faster than the job.

use crate::support::{Agent, PLAN, REVIEW, SPEC, World, has};

#[test]
fn no_hook_lets_git_fetch_in_a_partial_clone() {
    let origin = World::onboarded();
    for number in 0..5 {
        origin.write(format!("src/{number}.rs"), "old\n");
    }
    origin.commit();
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    origin.stub(
        "counted-upload-pack",
        "echo fetch >> \"$HOME/fetches\"; exec git upload-pack \"$@\"",
    );
    origin.sh("git clone -q --filter=blob:none \"file://$PWD\" ../clone");
    let world = origin.at("../clone");
    world.paqad(&["join"]).ok();
    world.git(&["config", "remote.origin.uploadpack", "counted-upload-pack"]);

    let agent = Agent::planned(&world);
    agent.script("for file in src/*.rs; do echo new > $file; done; echo new > src/new.rs");
    agent.shell("git commit -qam Work").allowed();
    has(&agent.receipt(), &["[pass] check test"]);
    agent.prompt("Go on.");
    assert!(!world.home.join("fetches").exists());
    world.git(&["fetch", "--quiet"]);
    assert!(world.home.join("fetches").exists(), "the counter does not work");
}

#[test]
fn no_hook_writes_an_object_or_runs_a_filter_on_an_untracked_file() {
    let world = World::onboarded();
    world.git(&["config", "filter.large.clean", "echo %f >> \"$HOME/filtered\"; cat"]);
    world.write(".gitattributes", "*.bin filter=large\n");
    world.commit();
    let stored =
        || (world.snapshot(".git/objects"), std::fs::read(world.root.join(".git/index")).unwrap());
    let before = stored();

    let agent = Agent::planned(&world);
    world.write("model.bin", "the user's");
    agent.script("echo output > made.bin");
    agent.develop("two");
    has(&agent.receipt(), &["Checks pass, not proven"]);
    agent.prompt("Go on.");
    assert_eq!(stored(), before);
    assert!(!world.home.join("filtered").exists());
}

#[test]
fn a_branch_starts_as_many_git_processes_for_many_changes_as_for_few() {
    let count = |changes: usize| {
        let world = World::onboarded();
        world.git(&["switch", "--quiet", "--create", "work"]);
        for number in 0..changes {
            for (path, text) in [PLAN, SPEC, REVIEW] {
                let text = text.replace("app.txt", &format!("{number}.rs"));
                world.write(
                    path.replace("demo", &format!("c{number}")),
                    format!("{text}\nNumber {number}\n"),
                );
            }
            world.write(format!("src/{number}.rs"), "fn a() {}\n");
            world.commit();
        }
        let trace = world.base.join("trace");
        world.with("GIT_TRACE", &trace).paqad(&["verify", "--base", "main"]).ok();
        world.read(trace).matches("built-in: git").count()
    };
    let few = count(2);
    assert!(few > 0);
    assert_eq!(count(20), few);
}
