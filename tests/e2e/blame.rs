//! Whose work a change is, in the repositories that people have.

use crate::support::{Agent, Outcome, World, has, lacks};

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

#[test]
fn a_reflog_that_git_shortens_blames_nobody() {
    let world = diverged();
    let old = world.read(".git/logs/HEAD");
    let dated = |line: &str| {
        let (who, rest) = line.split_once("> ").unwrap();
        format!("{who}> 1000000000 +0000\t{}\n", rest.split_once('\t').unwrap().1)
    };
    world.write(".git/logs/HEAD", old.lines().map(dated).collect::<String>());
    let agent = Agent::at_work(&world, "a");
    agent.shell("git switch --quiet other && git gc --quiet").allowed();
    assert_eq!(world.read(".git/logs/HEAD").lines().count(), 1);
    agent.stop().silent();
}

#[test]
#[ignore = "needs a git of 2.46 or later in RECENT_GIT"]
fn a_reftable_changes_nothing() {
    for (command, is_work) in [
        ("git switch other", false),
        ("git merge --no-edit other && git stash pop", false),
        ("git cherry-pick --no-commit other", false),
        ("git switch other && echo x > src/new.rs && git add -A && git commit -m Mine", true),
    ] {
        let world = diverged();
        world.write("src/lines.rs", world.read("src/lines.rs").replace('5', "five"));
        world.stub("git", &format!(r#"exec '{}' "$@""#, std::env::var("RECENT_GIT").unwrap()));
        world.git(&["stash"]);
        let stash = world.git(&["rev-parse", "stash"]);
        world.git(&["stash", "clear"]);
        std::fs::remove_dir_all(world.root.join(".git/logs")).unwrap();
        world.git(&["refs", "migrate", "--ref-format=reftable"]);
        world.git(&["stash", "store", stash.trim()]);
        let agent = Agent::at_work(&world, "a");
        agent.script(command);
        assert_eq!(agent.stop().reason().is_some(), is_work, "{command}");
    }
}

#[test]
fn what_git_has_finished_with_excuses_no_later_edit() {
    let rebased = "git rebase clash; git checkout --theirs src/lines.rs; git add -A; GIT_EDITOR=true git rebase --continue";
    for (earlier, now) in
        [(rebased, ""), ("echo mine >> src/lines.rs; git stash", "git stash drop")]
    {
        let world = diverged();
        Outcome::of(world.command("sh").args(["-c", earlier]), b"").ok();
        let agent = Agent::at_work(&world, "a");
        agent.script(&format!("{now}\necho more >> src/lines.rs"));
        has(agent.stop().refused(), &["plan.md"]);
    }
}

#[test]
fn conflicts_are_known_whatever_marks_git_is_set_to_use() {
    let world = diverged();
    world.git(&["config", "core.commentChar", ";"]);
    world.write(".git/info/attributes", "* conflict-marker-size=32\n");
    world.write("src/old.rs", "changed\n");
    world.commit();
    let agent = Agent::at_work(&world, "a");
    agent.shell("git merge other || true").allowed();
    agent.shell("git rm src/old.rs && git commit --no-edit").allowed();
    agent.shell("git merge clash || true").allowed();
    has(agent.stop().refused(), &["conflict markers", "src/lines.rs"]);
}

#[test]
fn an_old_file_that_another_commit_does_not_ignore_is_not_work() {
    for (also, is_work) in [("", false), ("echo x > src/new.rs", true)] {
        let world = diverged();
        world.write(".gitignore", "generated/\n");
        world.commit();
        world.write("generated/a.rs", "x");
        let agent = Agent::new(&world, "a");
        Outcome::of(world.command("touch").args(["-t", "202001010000", "generated/a.rs"]), b"")
            .ok();
        agent.prompt("Go.");
        agent.script(&format!("git switch other; {also}"));
        assert_eq!(agent.stop().reason().is_some(), is_work);
    }
}

#[test]
fn gits_cache_of_untracked_files_hides_no_work_and_makes_none() {
    for folders in [1, 150] {
        let world = World::onboarded();
        world.git(&["config", "feature.manyFiles", "true"]);
        world.write(".git/info/exclude", "*.gen.rs\n");
        (0..folders).for_each(|number| world.write(format!("mine{number}/deep/a.rs"), "mine"));
        world.git(&["status"]);
        let agent = Agent::at_work(&world, "a");
        has(&world.read(".git/paqad/project.json"), &[r#""git_caches_folders":true"#]);
        agent.script("echo x > mine0/deep/b.gen.rs");
        agent.stop().silent();
        agent.prompt("Go on.");
        agent.script("echo x > mine0/deep/b.rs");
        has(agent.stop().refused(), &["plan.md"]);
        agent.prompt("Go on.");
        agent.script(
            r"cd src; rm app.txt; mkdir app.txt; printf '<<<<<<< a\n>>>>>>> b\n' > app.txt/a.rs",
        );
        has(agent.stop().refused(), &["src/app.txt/a.rs:1"]);
    }
}

#[test]
fn a_stash_behind_hundreds_of_commits_is_still_the_users() {
    let world = diverged();
    world.write("src/lines.rs", "mine\n");
    world.write("src/untracked.rs", "mine too\n");
    Outcome::of(
        world
            .command("git")
            .args(["stash", "-u"])
            .env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z"),
        b"",
    )
    .ok();
    let commit = "commit refs/heads/busy\ncommitter T <t@example.com> now\ndata 1\nx\n";
    Outcome::of(
        world.command("git").args(["fast-import", "--quiet", "--date-format=now"]),
        commit.repeat(320).as_bytes(),
    )
    .ok();
    let agent = Agent::at_work(&world, "a");
    agent.shell("git stash pop").allowed();
    agent.stop().silent();
}

#[test]
fn the_reflog_may_lose_the_very_entry_that_the_prompt_saw() {
    let world = diverged();
    world.write("src/lines.rs", "abandoned\n");
    world.commit();
    world.git(&["reset", "--quiet", "--hard", "HEAD~1"]);
    let log = world.read(".git/logs/HEAD");
    let agent = Agent::at_work(&world, "a");
    agent.shell("sleep 1; git merge --quiet --no-edit other").allowed();
    let last = log.lines().next_back().unwrap();
    world.write(".git/logs/HEAD", world.read(".git/logs/HEAD").replace(&format!("{last}\n"), ""));
    agent.stop().silent();
}
