//! Whatever goes wrong, the work goes on and the next turn is held to the process again.

mod broken;
#[cfg(target_os = "linux")]
mod checks;
#[cfg(target_os = "linux")]
mod clock;
#[cfg(target_os = "linux")]
mod interrupted;
mod load;
mod pruning;

use std::fs::File;
use std::path::Path;
use std::time::SystemTime;

use crate::support::{Agent, PLAN, REVIEW, SPEC, has};

/// A whole turn of this conversation gets its one block and its receipt, and another is still gated.
#[track_caller]
fn the_next_turn_works(agent: &Agent) {
    agent.prompt("Go on.").allowed();
    for file in [PLAN, SPEC, ("src/app.txt", "broken anew"), REVIEW] {
        agent.edit(&[file]).allowed();
    }
    has(agent.stop().refused(), &["the app is broken"]);
    agent.develop("mended");
    has(agent.stop_again().notice(), &["Paqad: Checks pass, not proven"]);
    has(Agent::at_work(&agent.world, "next").edit(&[("src/a.rs", "x")]).refused(), &["plan.md"]);
}

fn set_time(path: &Path, time: SystemTime) {
    File::open(path).unwrap().set_modified(time).unwrap();
}
