//! Raising and answering decisions.

use serde_json::{Value, json};

use crate::support::{Agent, World, has};

fn raise(world: &World, title: &str) -> String {
    let arguments = [
        "decision",
        "create",
        "--title",
        title,
        "--option",
        "a=Keep = it",
        "--option",
        "b=Drop it",
        "--recommendation",
        "a",
    ];
    world.paqad(&arguments).ok().trim().to_owned()
}

#[test]
fn a_pending_decision_pauses_edits_and_leaves_the_work_owed() {
    let world = World::onboarded();
    let agent = Agent::planned(&world);
    agent.edit(&[("src/app.txt", "broken")]).allowed();
    let id = raise(&world, "Keep the old API?");
    assert_eq!((&id[..2], id.len()), ("D-", 28));
    assert_eq!(world.git(&["status", "--porcelain", ".paqad/decisions"]), "");

    has(
        agent.edit(&[("README.md", "x")]).refused(),
        &[&id, "Keep the old API?", "a = Keep = it", "decision resolve"],
    );
    has(agent.stop().notice(), &["waiting for your decision"]);
    assert_eq!(world.json("status")["decisions"][0]["id"], id);

    has(agent.prompt("Drop it.").allowed(), &[&id]);
    has(
        &world.paqad(&["decision", "resolve", &id, "c"]).failed(),
        &["`c` is not one of the options"],
    );
    world.paqad(&["decision", "resolve", &id, "B", "Nobody uses it"]).ok();
    let resolved: Value =
        serde_json::from_str(&world.read(format!(".paqad/decisions/resolved/{id}.json"))).unwrap();
    assert_eq!(
        [&resolved["chosen"], &resolved["rationale"], &resolved["status"]],
        ["b", "Nobody uses it", "resolved"]
    );
    assert!(!world.exists(format!(".paqad/decisions/pending/{id}.json")));
    has(&world.paqad(&["decision", "resolve", &id, "a"]).failed(), &["already resolved"]);
    has(agent.stop().refused(), &["the app is broken"]);
}

#[test]
fn any_pending_file_pauses_and_can_be_answered_without_loss() {
    let world = World::onboarded();
    let agent = Agent::planned(&world);
    world.write(".paqad/decisions/pending/D-1.json", "{ cut off");
    world.write(".paqad/decisions/pending/D-2.json", json!({ "title": "Old", "status": "pending", "extra": 7, "options": [{ "option_key": "a", "label": "A", "why": 8 }] }).to_string());
    has(
        agent.edit(&[("src/app.txt", "two")]).refused(),
        &["D-1", "not a valid decision", "D-2: Old"],
    );
    world.paqad(&["decision", "resolve", "D-1", "--other", "Never mind"]).ok();
    world.paqad(&["decision", "resolve", "D-2", "a"]).ok();
    agent.edit(&[("src/app.txt", "two")]).silent();
    has(&world.read(".paqad/decisions/resolved/D-1.json"), &["{ cut off", "Never mind"]);
    has(&world.read(".paqad/decisions/resolved/D-2.json"), &[r#""extra": 7"#, r#""why": 8"#]);
}

#[test]
fn a_decision_in_a_subfolders_paqad_holds_the_whole_project() {
    let world = World::onboarded();
    let below = Agent::at_work(&world.at("src"), "below");
    let above = Agent::planned(&world);
    world.write("src/.paqad/decisions/pending/D-1.json", r#"{"title":"Which?"}"#);
    above.edit(&[("README.md", "x")]).refused();
    world.paqad(&["decision", "resolve", "D-1", "--other", "That one"]).ok();
    below.edit(&[("notes.md", "x")]).silent();
}

#[test]
fn bad_requests_write_nothing_and_text_stays_text() {
    let world = World::onboarded();
    for options in [&["a=A"][..], &["a=A", "A=B"]] {
        let options = options.iter().flat_map(|option| ["--option", option]);
        let arguments: Vec<_> =
            ["decision", "create", "--title", "T"].into_iter().chain(options).collect();
        has(&world.paqad(&arguments).failed(), &["at least two options"]);
    }
    world.paqad(&["decision", "resolve", "../../project", "a"]).failed();
    assert!(!world.exists(".paqad/decisions"));

    raise(&world.at("src"), "\u{1b}[2J \"quoted\"");
    assert!(!world.exists("src/.paqad"));
    let listing = world.paqad(&["decision", "list"]).ok();
    assert!(listing.contains("\"quoted\"") && !listing.contains('\u{1b}'));
}
