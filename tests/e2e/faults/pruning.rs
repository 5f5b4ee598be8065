//! Old state goes, and what is in use stays.

use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::{set_time, the_next_turn_works};
use crate::support::{Agent, PLAN, SPEC, World, has};

const FOLDERS: [&str; 3] = ["conversations", "changes", "policies"];

fn days_ago(days: u64) -> SystemTime {
    SystemTime::now() - Duration::from_hours(24 * days)
}

/// Makes the next prompt the first of a day.
fn end_the_day(world: &World) {
    let mut state: Value = serde_json::from_str(&world.read(".git/paqad/project.json")).unwrap();
    state["data"]["pruned"] = serde_json::to_value(days_ago(2)).unwrap();
    world.write(".git/paqad/project.json", state.to_string());
}

fn fill(world: &World, numbers: std::ops::Range<u64>, days: u64) {
    for (folder, number) in numbers.flat_map(|number| FOLDERS.map(|folder| (folder, number))) {
        let path = world.root.join(format!(".git/paqad/{folder}/{number:016x}.json"));
        world.write(&path, "{\"format\":1}");
        set_time(&path, days_ago(days));
    }
}

fn filled(world: &World) -> [usize; 3] {
    FOLDERS.map(|folder| {
        let files = world.snapshot(format!(".git/paqad/{folder}"));
        files
            .keys()
            .filter(|path| path.file_name().unwrap().to_string_lossy().starts_with("00000000"))
            .count()
    })
}

#[test]
fn state_is_pruned_by_age_and_number_once_a_day_and_the_ledger_never() {
    let world = World::onboarded();
    let agent = Agent::planned(&world);
    agent.develop("two");
    agent.stop();
    for path in world.snapshot(".git/paqad").keys() {
        set_time(path, days_ago(400));
    }
    let (ledger, leftover) =
        (world.read(".git/paqad/ledger.jsonl"), ".git/paqad/changes/.paqad-new-x");
    fill(&world, 0..150, 10);
    fill(&world, 150..300, 40);
    world.write(leftover, "");
    set_time(&world.root.join(leftover), days_ago(2));
    Agent::at_work(&world, "b");
    assert_eq!(filled(&world), [300; 3]);

    // The oldest conversation of all comes back, and finds its change.
    end_the_day(&world);
    has(agent.prompt("Go on.").allowed(), &["your open change"]);
    assert_eq!(filled(&world), [150; 3]);
    assert!(!world.exists(leftover) && world.read(".git/paqad/ledger.jsonl") == ledger);
    agent.develop("three");
    has(agent.stop().notice(), &["Checks pass, not proven"]);

    fill(&world, 150..1200, 5);
    end_the_day(&world);
    the_next_turn_works(&agent);
    assert!(
        filled(&world).iter().all(|count| (995..=1000).contains(count)),
        "{:?}",
        filled(&world)
    );
    has(&world.doctor("Hook faults"), &["pass"]);
}

#[test]
fn a_turn_under_way_still_knows_whose_edit_is_whose_when_the_journal_is_shortened() {
    let world = World::onboarded();
    let journal = ".git/paqad/activity.jsonl";
    Agent::at_work(&world, "first").edit(&[("README.md", "x")]).allowed();
    world.write(journal, world.read(journal).replace("README.md", "src/unseen.rs").repeat(6000));
    let (idle, other) = (Agent::at_work(&world, "idle"), Agent::at_work(&world, "other"));
    other.edit(&[PLAN, SPEC]).allowed();
    other.edit(&[("src/before.rs", "x")]).allowed();
    end_the_day(&world);
    Agent::at_work(&world, "third");
    assert!(world.read(journal).len() < 1000);
    other.edit(&[("src/after.rs", "x")]).allowed();

    idle.script("true");
    idle.stop().silent();
    // What the journal said before the prompt excuses nothing.
    idle.script("echo x > src/unseen.rs");
    has(idle.stop().refused(), &["plan.md"]);
}
