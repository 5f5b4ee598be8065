//! How checks run, apart from the sandbox: their environment, their order, and what is shown of them.

mod environment;
mod order;
mod shown;

use crate::support::{Agent, PLAN, SPEC, World};

/// What the user is told after an agent of `host` has done its work, with `run` as the one check.
fn receipt(world: &World, host: &'static str, run: &str) -> String {
    world.set_check(run);
    let agent = Agent::new(world, "a").on(host);
    agent.prompt("Go.");
    agent.edit(&[PLAN]).allowed();
    agent.edit(&[SPEC]).allowed();
    agent.develop(&format!("{:?}", std::time::SystemTime::now()));
    agent.receipt()
}

fn executable(world: &World, path: impl AsRef<std::path::Path>, script: &str) {
    world.stub("new", script);
    let path = world.root.join(path);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::rename(world.base.join("bin/new"), path).unwrap();
}
