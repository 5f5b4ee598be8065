//! Whose work a change is, in the repositories that people have.

use crate::support::{Agent, World, has, lacks};

const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

/// `main` and `other` have each changed one end of `src/lines.rs`. `clash` has changed the same end as `main`.
fn diverged() -> World {
    let world = World::onboarded();
    world.write("src/lines.rs", LINES);
    world.write("src/old.rs", "old\n");
    world.commit();
    world.git(&["switch", "--quiet", "--create", "clash"]);
    world.write("src/lines.rs", LINES.replace('1', "uno"));
    world.commit();
    world.git(&["switch", "--quiet", "--create", "other", "main"]);
    world.write("src/lines.rs", LINES.replace('9', "nine"));
    world.write("src/theirs.rs", "theirs\n");
    world.write("docs/instructions/rules/theirs.md", "# Theirs\n");
    world.git(&["rm", "--quiet", "src/old.rs"]);
    world.commit();
    world.git(&["switch", "--quiet", "main"]);
    world.write("src/lines.rs", LINES.replace('1', "one"));
    world.commit();
    world
}

#[test]
fn what_git_brings_is_not_the_agents_work() {
    for command in [
        "git merge --no-edit other",
        "git merge --no-commit other",
        "git merge --squash other",
        "git cherry-pick other",
        "git cherry-pick --no-commit other",
        "git rebase other",
        "git revert --no-edit HEAD",
        "git revert --no-commit HEAD",
        "git reset --soft HEAD~2",
        "git reset --hard other",
        "git checkout other -- src/theirs.rs && git commit -m Take",
        "git restore --source HEAD~1 src/lines.rs",
    ] {
        let agent = Agent::at_work(&diverged(), "a");
        agent.shell(command).allowed();
        assert_eq!(agent.stop().0, serde_json::Value::Null, "{command}");
    }
}

#[test]
fn the_users_stash_and_dirty_files_stay_theirs() {
    for (before, command) in [
        (true, "git stash pop"),
        (true, "git stash apply"),
        (true, "git merge --no-edit other && git stash pop"),
        (false, "git stash -u && git stash pop"),
        (false, "git rebase --autostash other"),
        (false, "git add -A && git commit -m Theirs"),
    ] {
        let world = diverged();
        world.write("src/lines.rs", world.read("src/lines.rs").replace('5', "five"));
        world.write("src/untracked.rs", "mine");
        world.write("docs/instructions/rules/general.md", "# Mine");
        if before {
            world.git(&["stash", "--include-untracked"]);
        }
        let agent = Agent::at_work(&world, "a");
        agent.shell(command).allowed();
        assert_eq!(agent.stop().0, serde_json::Value::Null, "{command}");
    }
}

#[test]
fn git_does_not_launder_the_agents_own_work() {
    for command in [
        "git stash -u && git stash pop",
        "git add -A",
        "git add -A && git commit -m Mine && git rebase other",
        "git add -A && git commit -m Mine && git reset --soft HEAD~1",
        "git switch -c side && git add -A && git commit -m Mine && git switch main && git merge side",
        "git merge --no-commit other && git add -A && git commit --no-edit",
    ] {
        let agent = Agent::at_work(&diverged(), "a");
        agent.script(&format!("echo new > src/mine.rs && {command}"));
        assert!(
            agent.stop().reason().is_some_and(|reason| reason.contains("plan.md")),
            "{command}"
        );
    }
    let agent = Agent::at_work(&diverged(), "a");
    agent.script("rm src/app.txt");
    has(agent.stop().refused(), &["plan.md"]);
}

#[test]
fn resolving_a_conflict_needs_only_the_checks() {
    for (start, finish) in [
        ("git merge clash", "true"),
        ("git merge clash", "git commit -a --no-edit"),
        ("git rebase clash", "git add -A && GIT_EDITOR=true git rebase --continue"),
        ("git cherry-pick clash", "git add -A && GIT_EDITOR=true git cherry-pick --continue"),
    ] {
        let agent = Agent::at_work(&diverged(), "a");
        agent.shell(&format!("{start} || true")).allowed();
        agent.edit(&[("src/lines.rs", "first try")]).allowed();
        agent.edit(&[("src/lines.rs", "one, uno")]).allowed();
        agent.edit(&[("src/app.txt", "a feature")]).refused();
        agent.shell(finish).allowed();
        let receipt = agent.stop();
        has(receipt.notice(), &["Safe to merge", "check test"]);
        lacks(receipt.notice(), "stages");
    }
    let agent = Agent::at_work(&diverged(), "a");
    agent.shell("git merge clash; git commit -a --no-edit").allowed();
    let block = agent.stop();
    has(block.refused(), &["conflict markers", "src/lines.rs:1"]);
    lacks(block.refused(), "plan.md");
}

#[test]
fn a_conflict_that_was_there_before_is_left_to_the_user() {
    let world = diverged();
    _ = world.command("git").args(["merge", "clash"]).output();
    let agent = Agent::at_work(&world, "a");
    agent.script("true");
    agent.stop().silent();
}

#[test]
fn formatting_needs_only_the_checks() {
    let world = World::onboarded();
    world.write("src/a.rs", "fn a(){b()}\n");
    world.commit();
    world.write("src/users.rs", "fn c(){d()}\n");
    let agent = Agent::at_work(&world, "a");
    agent.edit(&[("src/a.rs", "fn a() { b() }")]).allowed();
    agent.edit(&[("src/a.rs", "fna() { b() }")]).refused();
    agent.script("printf 'fn c() {\\r\\n  d()\\r\\n}' > src/users.rs; chmod +x src/app.txt");
    has(agent.stop().notice(), &["Safe to merge", "check test"]);

    agent.prompt("Again.");
    agent.script("echo 'fn c() { e() }' > src/users.rs");
    has(agent.stop().refused(), &["plan.md"]);
}

#[test]
fn odd_file_names_are_seen() {
    for name in ["é.rs", "a\"b.rs", "a\tb.rs", "a\nb.rs", "-a *.rs", "\"a.rs"] {
        for then in ["true", "git add -A; git commit -m Odd"] {
            let agent = Agent::at_work(&World::onboarded(), "a");
            agent.script(&format!("echo x > './{name}'; {then}"));
            has(agent.stop().refused(), &["plan.md"]);
        }
    }
}

#[test]
fn work_in_a_submodule_is_verified_and_its_update_is_not_work() {
    let world = World::onboarded();
    let library = world.at("../library");
    library.git(&["init", "--quiet"]);
    for text in ["older\n", "old\n"] {
        library.write("lib.rs", text);
        library.commit();
    }
    world.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "--quiet",
        "add",
        library.root.to_str().unwrap(),
        "library",
    ]);
    world.commit();
    let agent = Agent::at_work(&world, "a");
    agent.script("git -C library checkout HEAD~1");
    agent.stop().silent();
    agent.prompt("Go on.");
    agent.edit(&[("library/lib.rs", "new")]).refused();
    agent.script("echo new > library/lib.rs");
    has(agent.stop().refused(), &["plan.md"]);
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

#[test]
fn unseen_work_goes_to_the_conversation_that_planned_it() {
    let world = World::onboarded();
    let (asking, working) = (Agent::at_work(&world, "b"), Agent::planned(&world));
    asking.script("true");
    working.script("echo broken > src/app.txt");
    asking.stop().allowed();
    has(working.stop().refused(), &["the app is broken"]);
}

#[test]
fn work_left_on_another_branch_is_reported() {
    let agent = Agent::planned(&World::onboarded());
    agent.develop("broken");
    agent
        .shell("git switch -c side && git add -A && git commit -m Work && git switch main")
        .allowed();
    has(agent.stop().notice(), &["src/app.txt went into a commit on another branch"]);
}
