//! `doctor` tells wired, approved and seen running apart.

use std::fs;

use crate::support::{Agent, World, has};

const HOOKS: &str = ".codex/hooks.json";

#[test]
fn a_fresh_setup_is_wired_but_neither_approved_nor_seen() {
    let world = World::onboarded();
    world.paqad(&["doctor"]).ok();
    has(&world.doctor("Codex hooks wired"), &["pass"]);
    has(&world.doctor("Codex hooks approved"), &["warn", "/hooks"]);
    has(&world.doctor("Codex hooks seen running"), &["warn", "/hooks"]);

    Agent::new(&world.with("PAQAD_STAGES_MODE", "strict"), "a").tool("Bash", "ls");
    has(&world.doctor("Codex hooks seen running"), &["pass", "PAQAD_STAGES_MODE=strict"]);
    world.write(HOOKS, world.read(HOOKS).replace("3600", "3700"));
    has(&world.doctor("Codex hooks seen running"), &["warn"]);
}

#[test]
fn wiring_that_codex_would_not_run_fails() {
    let world = World::onboarded();
    let wired = world.read(HOOKS);
    for (broken, cause) in [
        (r#"{"hooks":{}}"#.to_owned(), "SessionStart"),
        (wired.replace("\"Stop\"", "\"Halt\""), "for Stop"),
        (format!("\u{feff}{wired}"), "byte-order mark"),
        (wired.replacen('{', "{\"version\":1,", 1), "`version`"),
        (wired.replace("3600", "1.5"), "1.5"),
        (wired[..50].to_owned(), "line"),
    ] {
        world.write(HOOKS, broken);
        has(&world.doctor("Codex hooks wired"), &["fail", cause]);
        world.paqad(&["doctor"]).failed();
    }
}

#[test]
fn a_missing_program_fails_and_join_restores_it() {
    let world = World::onboarded();
    fs::remove_file(world.home.join(".paqad-ai/bin/paqad")).unwrap();
    has(&world.doctor("Hook program"), &["fail", "paqad join"]);
    world.paqad(&["join"]).ok();
    has(&world.doctor("Hook program"), &["pass"]);
}

#[test]
fn settings_are_checked_with_file_and_line() {
    let world = World::onboarded();
    world.write(".paqad/.config", "# mine\nstage_mode=off\nrule_compliance=loud\n");
    has(
        &world.doctor("Settings"),
        &["warn", ".paqad/.config:2: unknown key `stage_mode`", ".paqad/.config:3: `loud`"],
    );

    world.write(".paqad/configs/.config.policy", "stages_mode=warn");
    has(&world.doctor("Team floor committed"), &["warn", "stages_mode"]);
    world.commit();
    has(&world.doctor("Team floor committed"), &["pass"]);

    world.set_team("minimum_version=999.0");
    has(&world.doctor("Minimum version"), &["fail", "999.0.0"]);
    has(Agent::new(&world, "a").start("startup").notice(), &["needs Paqad 999.0.0"]);
}
