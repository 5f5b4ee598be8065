//! The scratch copy: what runs there, and that it costs the user nothing.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use super::{
    DISCOUNT, NOT_PROVEN, ONE, SAFE, TEN, TESTS, change, change_by, discount, runs, set_up_shop,
    shop,
};
use crate::support::{Agent, PAQAD, World, has, wait_until};

fn copies(world: &World) -> usize {
    world.sh("ls \"$TMPDIR\"").matches("paqad-scratch-").count()
}

#[test]
fn other_runs_are_narrowed_and_leave_the_users_files_as_they_were() {
    let builds = "cp price.sh build/out; echo $PWD > elsewhere/where\n";
    let world = shop(&[
        ("tests/other.sh", "expect none 0 0\n"),
        (".gitignore", "junit.xml\nbuild\nelsewhere\n"),
        ("tests/_setup.sh", builds),
    ]);
    world.sh("mkdir build ../disk; ln -s ../disk elsewhere");
    let agent = discount(&world, "AC-1: `ten`");
    let index = std::fs::read(world.root.join(".git/index")).unwrap();
    has(agent.stop().notice(), &[SAFE]);

    let narrowed: Vec<_> = runs(&world).iter().map(|run| !run.contains("other.sh")).collect();
    assert_eq!(narrowed, [false, true, true, true]);
    assert_eq!(world.read("build/out"), DISCOUNT);
    assert_eq!(world.read("elsewhere/where").trim(), world.root.to_string_lossy());
    assert_eq!(std::fs::read(world.root.join(".git/index")).unwrap(), index);
    assert_eq!(copies(&world), 0);
}

#[test]
fn a_branch_is_not_built_in_the_users_own_folders() {
    let world = shop(&[
        (".gitignore", "junit.xml\nbuild\n"),
        ("tests/_setup.sh", "cp price.sh build/out\n"),
    ]);
    discount(&world, "AC-1: `ten`");
    world.commit();
    world.write("price.sh", "uncommitted");
    world.write("build/out", "mine");
    has(&world.paqad(&["verify", "--base", "main"]).ok(), &[SAFE]);
    assert_eq!(world.read("build/out"), "mine");
}

#[test]
fn a_project_that_is_too_large_to_copy_is_not_proven() {
    let world = shop(&[("data.bin", "")]);
    world.git(&["update-index", "--assume-unchanged", "data.bin"]);
    std::fs::File::create(world.root.join("data.bin")).unwrap().set_len(3 << 30).unwrap();
    has(
        discount(&world, "AC-1: `ten`").stop().notice(),
        &[NOT_PROVEN, "more than 200000 files or 2 GB"],
    );
}

#[test]
fn a_link_that_a_run_leaves_is_not_written_through() {
    let trap = "[ -d .git/hooks ] || { rm -r tests; ln -s \"$HOME/kept\" tests; }\n";
    let world = shop(&[]);
    world.write(world.home.join("kept/price.sh"), "mine");
    let agent = change(
        &world,
        &[("price.sh", DISCOUNT), (TESTS, &format!("{ONE}{TEN}{trap}"))],
        "AC-1: `ten`",
    );
    has(&agent.receipt(), &[NOT_PROVEN, "lies behind a link"]);
    assert_eq!(world.read(world.home.join("kept/price.sh")), "mine");
}

#[test]
fn the_copy_of_a_killed_run_is_removed_by_the_next() {
    let hang =
        "[ -d .git/hooks ] || [ -e \"$HOME/hung\" ] || { touch \"$HOME/hung\"; sleep 600; }\n";
    let world = shop(&[("tests/_setup.sh", hang)]);
    let agent = discount(&world, "AC-1: `ten`");
    let mut hook = world
        .command(PAQAD)
        .args(["hook", "stop", agent.host])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    hook.stdin.take().unwrap().write_all(agent.payload(json!({})).as_bytes()).unwrap();
    wait_until(|| world.home.join("hung").exists());
    hook.kill().and_then(|()| hook.wait()).unwrap();
    assert!(copies(&world) > 0);
    has(agent.stop().notice(), &[SAFE]);
    assert_eq!(copies(&world), 0);
}

#[test]
#[ignore = "needs user namespaces"]
fn the_copy_is_confined_as_the_project_is() {
    let world = World::sandboxed();
    let attempts = format!(
        "holds blind '[ ! -s .env ]'\n[ -d .git/hooks ] || echo x >> \"{}/price.sh\"\n",
        world.root.display()
    );
    set_up_shop(
        &world,
        &[
            (".env", "A=1\n"),
            (".claude/settings.json", r#"{"permissions": {"deny": ["Read(.env)"]}}"#),
        ],
    );
    // The new test passes in the copy only if the file is hidden there too.
    let tests = format!("{ONE}{attempts}[ -s .env ] || {TEN}");
    let agent = change_by(
        Agent::new(&world, "a").on("claude-code"),
        &[("price.sh", DISCOUNT), (TESTS, &tests)],
        "AC-1: `ten`",
    );
    let (status, receipt) = (world.git(&["status", "--porcelain"]), agent.receipt());
    has(&receipt, &[SAFE]);
    assert_eq!(
        (world.read("price.sh").as_str(), world.git(&["status", "--porcelain"])),
        (DISCOUNT, status)
    );
}
