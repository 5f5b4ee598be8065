//! What git moves keeps its owner, and what it brings is nobody's.

use super::{both_wirings, diverged};
use crate::support::{Agent, Outcome, PLAN, REVIEW, SPEC, World, has, lacks};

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
fn work_left_on_another_branch_is_reported() {
    let agent = Agent::planned(&World::onboarded());
    agent.develop("broken");
    agent
        .shell("git switch -c side && git add -A && git commit -m Work && git switch main")
        .allowed();
    has(agent.stop().notice(), &["src/app.txt went into a stash or a commit on another branch"]);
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
    let end_of_turn = |command: &str, is_in_script: bool, has_reftable: bool| {
        let world = diverged();
        world.write("src/lines.rs", world.read("src/lines.rs").replace('5', "five"));
        world.stub("git", &format!(r#"exec '{}' "$@""#, std::env::var("RECENT_GIT").unwrap()));
        world.git(&["stash"]);
        if has_reftable {
            let stash = world.git(&["rev-parse", "stash"]);
            world.git(&["stash", "clear"]);
            std::fs::remove_dir_all(world.root.join(".git/logs")).unwrap();
            world.git(&["refs", "migrate", "--ref-format=reftable"]);
            world.git(&["stash", "store", stash.trim()]);
            // The log is empty now, and its first entry would not tell where `HEAD` had been.
            world.git(&["switch", "--quiet", "main"]);
        }
        let agent = Agent::at_work(&world, "a");
        if is_in_script {
            agent.script(command);
        } else {
            agent.shell(command).allowed();
        }
        agent.stop().reason().map(|reason| world.redact(reason))
    };
    for (command, is_in_script, is_work) in [
        ("git switch other", true, false),
        ("git merge --no-edit other && git stash pop", false, false),
        ("git cherry-pick --no-commit other", false, false),
        ("git switch other && echo x > src/new.rs && git add -A && git commit -m Mine", true, true),
    ] {
        let reason = end_of_turn(command, is_in_script, true);
        assert_eq!(reason, end_of_turn(command, is_in_script, false), "{command}");
        assert_eq!(reason.is_some(), is_work, "{command}: {reason:?}");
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

#[test]
fn the_users_work_stays_theirs_through_any_line_of_git() {
    for command in [
        "git commit -qam Mine && git rebase -q other",
        "git commit -qam Mine && git merge -q --squash other && git commit -qm Squash",
        "git commit -qam Mine && git commit -q --amend -m Again && git reset -q --soft HEAD~1",
        "git switch -qc side && git commit -qam Mine && git switch -q main && git cherry-pick side",
        "git stash -q && git switch -q other && git stash pop -q",
    ] {
        for agent in both_wirings(diverged) {
            let world = &agent.world;
            agent.stop().silent();
            world.write("src/lines.rs", world.read("src/lines.rs").replace('5', "five"));
            agent.prompt("Put it in order.");
            agent.shell(command).allowed();
            assert_eq!(agent.stop().0, serde_json::Value::Null, "{command}");
        }
    }
}

#[test]
fn a_file_from_a_commit_of_any_age_is_nobodys() {
    let world = diverged();
    let commit = "commit refs/heads/busy\ncommitter T <t@example.com> now\ndata 1\nx\n";
    let mut import = world.command("git");
    import.args(["fast-import", "--quiet", "--date-format=now"]);
    Outcome::of(&mut import, commit.repeat(320).as_bytes()).ok();
    let agent = Agent::at_work(&world, "a");
    agent.shell("git checkout clash -- src/lines.rs").allowed();
    agent.stop().silent();
}

#[test]
fn a_script_that_restores_an_older_content_has_still_edited() {
    let world = World::onboarded();
    for content in ["broken\n", "sound\n"] {
        world.write("src/app.txt", content);
        world.commit();
    }
    let agent = Agent::at_work(&world, "a");
    agent.script("echo broken > src/app.txt");
    has(agent.stop().refused(), &["plan.md", "the app is broken"]);
}

#[test]
fn a_scripts_line_in_the_users_dirty_file_is_followed_through_git() {
    for command in [
        "git rebase -q --autostash other",
        "git stash -q && git merge -q --no-edit other && git stash pop -q",
        "git commit -qam Both && git rebase -q other",
    ] {
        for agent in both_wirings(diverged) {
            let world = &agent.world;
            agent.stop().silent();
            world.write("src/lines.rs", world.read("src/lines.rs").replace('3', "mine"));
            agent.prompt("Go.");
            agent.script("sed 's/6/six/' src/lines.rs > ../new && cat ../new > src/lines.rs");
            agent.shell(command).allowed();
            has(agent.stop().refused(), &["plan.md"]);
        }
    }
}

#[test]
fn an_edit_beside_a_conflict_is_work() {
    for finish in ["git add -A && GIT_EDITOR=true git rebase --continue", "true"] {
        let agent = Agent::planned(&diverged());
        agent.shell("git rebase clash || git checkout --theirs src/lines.rs").allowed();
        agent.edit(&[("src/app.txt", "broken")]).allowed();
        agent.shell(finish).allowed();
        has(agent.stop().refused(), &["the app is broken"]);
    }
}

#[test]
fn work_that_git_takes_away_is_named_and_verified_once_it_is_back() {
    for (away, back) in [
        ("git stash -qu", "git stash pop -q"),
        ("git stash -qu", "git merge -q --no-edit other && git stash apply -q"),
        (
            "git switch -qc side && git add -A && git commit -qm x && git switch -q main",
            "git merge -q side",
        ),
        (
            "git switch -qc side && git add -A && git commit -qm x && git switch -q other",
            "git cherry-pick side",
        ),
    ] {
        for agent in both_wirings(diverged) {
            agent.edit(&[PLAN, SPEC]).allowed();
            agent.develop("broken");
            agent.shell(away).allowed();
            has(agent.stop().notice(), &["src/app.txt", "is not verified"]);
            agent.prompt("A question.");
            agent.stop().silent();
            agent.prompt("Bring it back.");
            agent.shell(back).allowed();
            has(&agent.receipt(), &["Needs your attention", "[fail] check test"]);
        }
    }
}

#[test]
fn a_trip_through_git_leaves_a_review_current() {
    for trip in [
        "git stash -q; sh -c true; git stash pop -q",
        "git stash -qu && git stash pop -q",
        "git add -A && git commit -qm Work && git rebase -q other",
        "git merge -q --autostash --no-edit other",
    ] {
        let agent = Agent::planned(&diverged());
        let lines = agent.world.read("src/lines.rs").replace('5', "five");
        agent.edit(&[("src/lines.rs", &lines)]).allowed();
        agent.edit(&[REVIEW]).allowed();
        agent.shell(trip).allowed();
        let receipt = agent.stop();
        assert!(
            receipt.0.to_string().contains("Paqad: Checks pass, not proven"),
            "{trip}: {receipt:?}"
        );
    }
}

#[test]
fn what_stays_unclear_is_asked_once_by_name() {
    let world = diverged();
    let agent = Agent::at_work(&world, "a");
    agent
        .shell("git merge -q --no-commit other; sh -c 'echo x > \"$0\"' src/$(echo new).rs")
        .allowed();
    has(agent.stop().refused(), &["Git or the user may have changed", "src/new.rs"]);
    has(agent.stop_again().notice(), &["it is unclear who changed"]);
    for _ in 0..2 {
        agent.prompt("A question.");
        agent.script("true");
        agent.stop().silent();
    }
}

#[test]
fn a_stashed_part_of_a_file_is_named_and_verified_once_it_is_back() {
    let agent = Agent::planned(&World::onboarded());
    agent.develop("two\n");
    agent.shell("git add -A && git commit -qm Two").allowed();
    agent.edit(&[("src/app.txt", "two\nbroken\n")]).allowed();
    agent.shell("git stash -q").allowed();
    has(&agent.receipt(), &["[pass] check test", "src/app.txt went into a stash"]);
    agent.prompt("Bring it back.");
    agent.shell("git stash pop -q").allowed();
    has(agent.stop().refused(), &["the app is broken"]);
}
