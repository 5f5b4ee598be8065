//! The Linux programs as they are shipped.

use serde_json::json;

use super::publisher::{CURRENT, Publisher, TARGET, built};
use crate::support::{Agent, Outcome, World, has, lacks, patch};

#[test]
#[ignore = "needs the shipped builds and binutils"]
fn the_shipped_programs_are_static_and_position_independent() {
    let publisher = Publisher::new();
    for variable in ["PAQAD_LINUX_BIN", "PAQAD_ARM_BIN"] {
        let mut readelf = publisher.world.command("readelf");
        readelf.args(["--program-headers", "--dynamic"]).arg(built(variable));
        let headers = Outcome::of(&mut readelf, b"").ok();
        has(&headers, &["Elf file type is DYN", "PIE"]);
        lacks(&headers, "INTERP");
        lacks(&headers, "NEEDED");
    }
}

#[test]
#[ignore = "needs the shipped build"]
fn the_shipped_program_is_small_and_names_no_builder() {
    let publisher = Publisher::new();
    let program = built("PAQAD_LINUX_BIN");
    let bytes = std::fs::read(program).unwrap();
    assert_eq!(memchr::memmem::find(&bytes, b"/.cargo/registry"), None);
    assert_eq!(memchr::memmem::find(&bytes, b"PAQAD_TEST_"), None);
    publisher.publish(&publisher.release_of(CURRENT, TARGET, &bytes));
    assert!(
        publisher.world.snapshot(&publisher.folder).values().all(|file| file.len() <= 4_500_000)
    );
}

#[test]
#[ignore = "needs the Arm build and QEMU"]
fn the_arm_program_answers_a_hook() {
    let world = World::onboarded();
    let payload = Agent::at_work(&world, "a").payload(
        json!({ "tool_name": "apply_patch", "tool_input": { "command": patch(&[("a.rs", "x")]) } }),
    );
    let mut command = world.command("qemu-aarch64");
    command.arg(built("PAQAD_ARM_BIN")).args(["hook", "pre-tool-use", "codex-cli"]);
    has(
        &Outcome::of(&mut command, payload.as_bytes()).ok(),
        &[r#""permissionDecision":"deny""#, "plan.md"],
    );
}
