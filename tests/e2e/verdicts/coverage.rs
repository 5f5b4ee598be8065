//! Which changed files need the stages or a check, and what is said of one that no check covers.

use super::{all_say, demo};
use crate::support::{Agent, World, has};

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
fn space_that_has_a_meaning_is_no_formatting() {
    for (path, old, new) in [
        ("src/a.js", "s.split(\" \");\n", "s.split(\"\");\n"),
        ("src/b.js", "const s = `a\n  b`;\n", "const s = `a\nb`;\n"),
        ("src/a.sh", "ls \"$a\"/build\n", "ls \"$a\" /build\n"),
        ("src/a.css", ".nav .item { top: 0 }\n", ".nav.item { top: 0 }\n"),
        ("src/a.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n"),
        ("src/a.rs", "// Off.\nrun();\n", "// Off. run();\n"),
        ("src/a.c", "a = b - -c;\n", "a = b --c;\n"),
        ("src/a.yaml", "a:\n  b: 1\n", "a:\nb: 1\n"),
    ] {
        let world = World::onboarded();
        world.write(path, old);
        world.commit();
        let agent = Agent::at_work(&world, "a");
        assert!(agent.edit(&[(path, new)]).reason().is_some(), "{path}");
        world.write(path, new);
        has(&world.paqad(&["verify"]).failed(), &["plan.md"]);
    }
}

#[test]
fn source_that_no_check_covers_is_not_proven() {
    for files in [&[("api/a.rs", "a")][..], &[("api/a.rs", "a"), ("web/a.js", "a")]] {
        let world = World::onboarded();
        world.set_project("[[check]]\nname = 'web'\nrun = 'true'\npaths = ['web/']\n");
        all_say(&world, &demo(files), "Checks pass, not proven", &["no check covers api/a.rs"]);
    }
}

#[test]
fn a_check_runs_for_any_file_that_its_paths_name() {
    for path in ["docs/a.md", "scripts/a.sh"] {
        let world = World::onboarded();
        world.set_project(
            "exempt = ['scripts/**']\n[[check]]\nname = 'lint'\nrun = '! ls docs/a.md && ! ls scripts/a.sh'\npaths = ['docs/**', 'scripts/**']\n",
        );
        let files = [(path.to_owned(), "a".to_owned())];
        all_say(&world, &files, "Needs your attention", &["[fail] check lint"]);
    }
}

#[test]
fn what_the_checks_read_is_checked_whatever_it_is_called() {
    for path in
        ["tests/fixtures/report.xml", "tests/expected/out.md", ".eslintignore", "logs/a.log"]
    {
        let world = World::onboarded();
        world.write(path, "a\n");
        world.set_check(&format!("grep -q a {path}"));
        let files = [(path.to_owned(), "b\n".to_owned())];
        all_say(&world, &files, "Needs your attention", &["[fail] check test"]);
    }
}

#[test]
fn no_uncommitted_file_helps_a_branch() {
    let world = World::onboarded();
    world.write("scripts/test.sh", "grep -q one src/app.txt\n");
    world.set_project(
        "exempt = ['scripts/**']\n[[check]]\nname = 'test'\nrun = 'sh scripts/test.sh'\n",
    );
    all_say(&world, &demo(&[("src/app.txt", "two")]), "Needs your attention", &[]);
    world.write("scripts/test.sh", "exit 0\n");
    has(&world.paqad(&["verify", "--base", "main"]).failed(), &["[fail] check test"]);
}

#[test]
fn a_branch_that_breaks_the_project_file_fails() {
    let world = World::onboarded();
    world.git(&["switch", "--quiet", "--create", "work"]);
    world.write(".paqad/project.toml", "format = = broken");
    world.commit();
    has(&world.paqad(&["verify", "--base", "main"]).failed(), &["no check can run"]);
}
