//! Times every hook on every host, and every command, as whole processes.
//!
//! `cargo bench --bench hooks` times the release build, and `BENCH_BINARY=path` another one. After
//! `--`, the words `small` or `large`, and `hooks`, `patches`, `commands`, `checks`, `branches` or `proof`,
//! choose a part; `keep` leaves the project and each call's input on disk, for a profiler.
#![expect(
    clippy::unwrap_used,
    clippy::print_stdout,
    reason = "it prints tables, and a failed step ends it"
)]

mod branches;
mod calls;
mod checks;
mod commands;
mod patches;
mod project;
mod proof;
mod stopwatch;
#[path = "../../tests/e2e/support/mod.rs"]
#[expect(dead_code, unused_imports, reason = "the tests use the rest")]
mod support;
#[path = "../timing/mod.rs"]
mod timing;

use project::{LARGE, SMALL};
use support::World;

type Part = fn(&World);

const PARTS: [(&str, Part); 5] = [
    ("hooks", calls::table),
    ("patches", patches::table),
    ("commands", commands::table),
    ("checks", checks::table),
    ("branches", branches::table),
];

fn main() {
    let words: Vec<String> = std::env::args().skip(1).collect();
    if let Some(command) = words.strip_prefix(&[stopwatch::WEIGH.to_owned()]) {
        return stopwatch::weigh(command);
    }
    let is_given = |word: &str| words.iter().any(|given| given == word);
    let is_chosen =
        |word: &str, among: &[&str]| is_given(word) || !among.iter().copied().any(is_given);
    let parts = [&PARTS.map(|part| part.0)[..], &["proof"]].concat();
    if is_chosen("proof", &parts) {
        proof::table();
    }
    if !PARTS.iter().any(|(name, _)| is_chosen(name, &parts)) {
        return;
    }
    for size in [SMALL, LARGE].iter().filter(|size| is_chosen(size.name, &[SMALL.name, LARGE.name]))
    {
        println!("\n## {size}");
        let world = project::make(size);
        for (_, table) in PARTS.iter().filter(|(name, _)| is_chosen(name, &parts)) {
            println!();
            table(&world);
        }
        let faults = world.doctor("Hook faults");
        assert!(faults.starts_with("pass"), "a hook that failed was timed: {faults}");
        if is_given("keep") {
            println!("\nKept {}", world.base.display());
            std::mem::forget(world);
        }
    }
}
