//! A seeded random walk. Two conversations, a user and a teammate share one repository, and an oracle
//! that knows who wrote what judges the end of every turn.
//!
//! A failure prints its seed and each step. `PAQAD_TEST_WALK=SEED` takes that walk alone, with Paqad's
//! debug log between the steps. `PAQAD_TEST_SEED` and `PAQAD_TEST_ROUNDS` take other walks, and more.
#![expect(clippy::print_stdout, reason = "the test runner shows it after a failure")]

mod oracle;
mod steps;
mod vcs;

use oracle::Tally;
use steps::{Detail, Walk};
use vcs::Vcs;

use crate::support::fuzz;

const TURNS_PER_WALK: usize = 25;

/// Takes `walks` walks, from seeds that no other `series` has.
fn walk(vcs: Vcs, series: u64, walks: u32) {
    let mut tally = Tally::default();
    if let Ok(seed) = std::env::var("PAQAD_TEST_WALK") {
        return Walk::new(vcs, seed.parse().unwrap(), Detail::DebugLog)
            .take(TURNS_PER_WALK, &mut tally);
    }
    for number in 0..walks * fuzz::rounds() {
        let seed = (fuzz::seed() * 10 + series) * 100_000 + u64::from(number);
        Walk::new(vcs, seed, Detail::Steps).take(TURNS_PER_WALK, &mut tally);
    }
    println!("{tally:?}");
    // A walk in which nothing happens would show nothing.
    for count in [tally.passes, tally.blocks, tally.silences] {
        assert!(count * 10 > tally.turns, "{tally:?}");
    }
}

// Two tests, so that they run side by side.

#[test]
fn five_hundred_turns_have_no_wrong_pass_block_or_silence() {
    walk(Vcs::Git, 0, 20);
}

#[test]
fn nor_have_five_hundred_more() {
    walk(Vcs::Git, 1, 20);
}

#[test]
#[ignore = "needs jj in JJ_BIN"]
fn nor_have_turns_with_jj() {
    walk(Vcs::Jj, 2, 8);
}
