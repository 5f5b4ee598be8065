//! A project as Paqad 0.1.0 left it in the middle of a turn: its history, files, state and hook wiring.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::support::{Agent, HOSTS, Outcome, PLAN, REVIEW, SPEC, World};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/state-0.1.0.json");
const SCRATCH: &str = "[SCRATCH]";

#[derive(Serialize, Deserialize)]
struct Recording {
    /// The output of `git fast-export`.
    history: String,
    /// The work tree and `.git/paqad/`, by path.
    files: BTreeMap<String, String>,
}

/// The program that was released as 0.1.0.
pub fn released() -> PathBuf {
    std::env::var_os("RELEASED_BIN").unwrap().into()
}

/// Plays the recorded scenario with the released program.
///
/// The change `first` is verified and committed, and a decision has been answered. The user has
/// edited `src/mine.rs`. Conversation `a` has planned `demo`, edited `src/app.txt` so that the check
/// fails, and written `src/generated.rs` through a script. Conversation `b` has only read.
pub fn play() -> World {
    let world = World::new();
    let run = |arguments: &[&str]| Outcome::of(world.command(released()).args(arguments), b"").ok();
    world.write("src/app.txt", "one\n");
    world.write(world.home.join(".paqad-ai/config"), "checks_sandbox=false\n");
    run(&["onboard", "--providers", &HOSTS.join(",")]);
    // Committed hook files hold no path of this machine.
    let hook_files = [".codex/hooks.json", ".claude/settings.local.json", ".gemini/settings.json"];
    world.git(&[&["add", "--force"], &hook_files[..]].concat());
    run(&["update"]);
    world.set_check("if grep broken src/app.txt; then echo 'error: the app is broken'; exit 1; fi");

    let agent = Agent::new(&world, "a").calling(released());
    agent.start("startup");
    agent.prompt("Do PROJ-1.");
    for (path, text) in [PLAN, SPEC, ("src/first.rs", "first"), REVIEW] {
        agent.edit(&[(&path.replace("demo", "first"), text)]).allowed();
    }
    agent.stop().notice();
    let id = run(&["decision", "create", "--title=Which?", "--option=a=A", "--option=b=B"]);
    run(&["decision", "resolve", id.trim(), "a"]);
    world.commit();

    world.write("src/mine.rs", "the user's");
    agent.prompt("Go on.");
    for file in [PLAN, SPEC, ("src/app.txt", "broken")] {
        agent.edit(&[file]).allowed();
    }
    agent.script("echo generated > src/generated.rs");
    let reader = Agent::new(&world, "b").calling(released());
    reader.prompt("Explain it.");
    reader.shell("cat src/app.txt");
    world
}

/// Builds the project from the fixture.
pub fn restore() -> World {
    let world = World::new();
    let recording: Recording = serde_json::from_str(&fs::read_to_string(FIXTURE).unwrap()).unwrap();
    let mut import = world.command("git");
    Outcome::of(import.args(["fast-import", "--quiet"]), recording.history.as_bytes()).ok();
    world.git(&["reset", "--quiet", "--hard"]);
    world.write(world.home.join(".paqad-ai/config"), "checks_sandbox=false\n");
    for (path, text) in recording.files {
        let text = text.replace(SCRATCH, world.base.to_str().unwrap());
        if fs::read(world.root.join(&path)).ok().as_deref() != Some(text.as_bytes()) {
            world.write(path, text);
        }
    }
    world
}

/// With `PAQAD_TEST_BLESS=1` it writes the fixture anew.
#[test]
#[ignore = "needs Paqad 0.1.0 in RELEASED_BIN"]
fn the_fixture_is_what_the_released_program_writes() {
    let world = play();
    let mut files = BTreeMap::new();
    for (path, bytes) in world.snapshot(".").into_iter().chain(world.snapshot(".git/paqad")) {
        let name = path.strip_prefix(&world.root).unwrap().to_str().unwrap().to_owned();
        let text = String::from_utf8(bytes).unwrap();
        files.insert(name, text.replace(world.base.to_str().unwrap(), SCRATCH));
    }
    let played = Recording { history: world.git(&["fast-export", "--all"]), files };
    if std::env::var_os("PAQAD_TEST_BLESS").is_some() {
        fs::write(FIXTURE, serde_json::to_string_pretty(&played).unwrap() + "\n").unwrap();
    }
    let stored: Recording = serde_json::from_str(&fs::read_to_string(FIXTURE).unwrap()).unwrap();
    let names = |recording: &Recording| -> Vec<_> {
        recording.files.keys().filter(|name| !name.contains("/D-")).cloned().collect()
    };
    assert_eq!(names(&played), names(&stored));
    assert_eq!(played.files[".codex/hooks.json"], stored.files[".codex/hooks.json"]);
}
