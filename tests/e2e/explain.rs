//! `paqad explain` and `PAQAD_LOG`.

use serde_json::Value;

use crate::support::{Agent, World, has, lacks};

fn explain(world: &World, subject: &str) -> Value {
    serde_json::from_str(&world.paqad(&["explain", "--json", subject]).ok()).unwrap()
}

#[test]
fn a_path_is_explained_as_the_gates_judge_it() {
    let world = World::onboarded();
    world.write(".gitignore", "generated/\n");
    world.set_project("exempt = ['scripts/**']\n[[check]]\nname = 'test'\nrun = 'true'\n");
    for (path, needs) in [
        ("src/new.rs", "stages"),
        ("Cargo.lock", "checks"),
        ("README.md", "nothing"),
        ("scripts/a.sh", "nothing"),
        ("generated/a.rs", "nothing"),
        ("../outside.rs", "nothing"),
        (".paqad/project.toml", "permission"),
    ] {
        assert_eq!(explain(&world, path)["needs"], needs, "{path}");
        let agent = Agent::at_work(&world, path);
        let is_refused = agent.edit(&[(path, "a")]).reason().is_some();
        assert_eq!(is_refused, matches!(needs, "stages" | "permission"), "{path}");
        assert_eq!(agent.receipt().is_empty(), needs != "checks", "{path}");
    }
    assert_eq!(explain(&world.at("src"), "app.txt")["path"], "src/app.txt");
}

#[test]
fn a_command_is_explained_and_not_run() {
    let world = World::onboarded();
    let before = world.snapshot(".");
    let found = explain(&world, "cd src && sudo tee a.rs < /dev/null");
    assert_eq!(found["writes"][0]["path"], "src/a.rs");
    assert_eq!(found["writes"][0]["needs"], "stages");
    assert_eq!(found["refusal"], Value::Null);
    has(explain(&world, "paqad disable")["refusal"].as_str().unwrap(), &["paqad disable"]);
    assert_eq!(world.snapshot("."), before);
}

#[test]
fn the_debug_log_says_why_and_changes_no_reply() {
    let world = World::onboarded();
    let log = world.base.join("debug.log");
    let agent = Agent::at_work(&world.with("PAQAD_LOG", &log), "a");
    agent.script("echo broken > src/app.txt");
    has(agent.stop().refused(), &["plan.md"]);
    has(&world.read(&log), &["src/app.txt: Agent(Timing)", "git", "status", "reply: "]);

    let (plain, logged) =
        (world.paqad(&["verify"]), world.with("PAQAD_LOG", "1").paqad(&["verify"]));
    assert_eq!(plain.stdout, logged.stdout);
    lacks(&plain.stderr, "paqad[");
    has(&logged.stderr, &["paqad[", "verified 1 files"]);
}
