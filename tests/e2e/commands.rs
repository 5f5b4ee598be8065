//! The smaller commands.

use crate::support::{Outcome, World, has};

#[test]
fn the_demo_plays_a_gated_turn_and_leaves_nothing() {
    let world = World::new();
    let before = world.snapshot("..");
    let shown = world.paqad(&["demo"]).ok();
    let places = [
        "Refused:",
        "Keep prices in whole cents",
        "silenced test: `nine_cost_the_full_price`",
        "Paqad: Safe to merge",
        "`ten_get_the_discount` passed, and failed without the change",
    ]
    .map(|part| shown.find(part));
    assert!(places[0].is_some() && places.is_sorted(), "{shown}");
    assert_eq!(world.snapshot(".."), before);
}

#[test]
fn config_shows_each_value_and_its_source() {
    let world = World::onboarded();
    world.write(
        ".paqad/configs/.config.z",
        "\u{feff}export RULE_COMPLIANCE = \"Strict\" # ours\r\n",
    );
    world.write(".paqad/configs/.config.example", "stages_mode=off");
    let listing = world.with("PAQAD_AUTO_UPDATE", "0").paqad(&["config", "list"]).ok();
    let words: Vec<_> = listing.split_whitespace().collect();
    has(
        &words.join(" "),
        &[
            "rule_compliance=strict .paqad/configs/.config.z:1",
            "auto_update=false PAQAD_AUTO_UPDATE",
            "stages_mode=strict default",
        ],
    );
}

#[test]
fn config_set_respects_the_floor_and_the_layer() {
    let world = World::onboarded();
    let get =
        |key| world.at("/").paqad(&["-C", world.root.to_str().unwrap(), "config", "get", key]).ok();
    has(&world.paqad(&["config", "set", "stages_mode", "off"]).stderr, &["still strict", "floor"]);
    assert_eq!(get("stages_mode"), "strict\n");
    world.paqad(&["config", "set", "--team", "stages_mode", "WARN"]).ok();
    assert_eq!(get("stages_mode"), "warn\n");
    has(&world.paqad(&["config", "set", "checks_sandbox", "on"]).ok(), &["~/.paqad-ai/config"]);
    assert_eq!(get("checks_sandbox"), "true\n");
    has(
        &world.paqad(&["config", "set", "stages_mode", "x\npaqad_enable=0"]).failed(),
        &["off, warn or strict"],
    );
    assert_eq!(world.read(".paqad/.config"), "stages_mode=off\n");
}

#[test]
fn commands_outside_a_project_say_so_and_make_none() {
    let world = World::new();
    for command in ["status", "log", "verify", "join", "disable", "doctor"] {
        has(&world.paqad(&[command]).failed(), &["paqad onboard"]);
    }
    assert!(!world.exists(".paqad"));
}

#[test]
fn intake_asks_gh_or_says_what_to_do() {
    let world = World::onboarded();
    world.stub("gh", r#"echo "$@" > ../asked; printf '%s' '{"title":"Add tax","state":"OPEN","url":"u","body":"At 9%.\u001b[2J","comments":[{"body":"Round up."}]}'"#);
    let printed = world.paqad(&["intake", "fetch", "https://github.com/o/r/issues/7"]).ok();
    has(&printed, &["# Add tax (o/r#7, open)", "At 9%.\u{fffd}", "Round up."]);
    has(&world.read("../asked"), &["issue view 7", "--repo o/r"]);
    has(&world.paqad(&["intake", "fetch", "PROJ-1"]).ok(), &["tracker"]);
    has(&world.paqad(&["intake", "fetch", "7; ls"]).failed(), &["is not a ticket"]);
    world.stub("gh", "echo 'not logged in' >&2; exit 4");
    has(&world.paqad(&["intake", "fetch", "7"]).failed(), &["not logged in", "gh auth login"]);
}

#[test]
fn the_alias_is_the_same_program() {
    let world = World::new();
    let alias = |arguments: &[&str]| {
        Outcome::of(world.command(env!("CARGO_BIN_EXE_paqad-ai")).args(arguments), b"")
    };
    assert_eq!(alias(&["--version"]).ok(), format!("paqad {}\n", env!("CARGO_PKG_VERSION")));
    has(&alias(&["completions", "fish"]).ok(), &["complete -c paqad-ai", "onboard"]);
    has(&world.paqad(&["completions", "bash"]).ok(), &["_paqad()"]);
    alias(&["status"]).failed();
}
