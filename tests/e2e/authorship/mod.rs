//! Whose work a changed file is, and that work is verified wherever it lies.

mod git;
mod people;
mod submodules;
mod worktrees;

use crate::support::{Agent, World};

const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

/// `main` and `other` have each changed one end of `src/lines.rs`. `clash` has changed the same end as `main`.
fn diverged() -> World {
    let world = World::onboarded();
    world.write("src/lines.rs", LINES);
    world.write("src/old.rs", "old\n");
    world.commit();
    world.git(&["switch", "--quiet", "--create", "clash"]);
    world.write("src/lines.rs", LINES.replace('1', "uno"));
    world.commit();
    world.git(&["switch", "--quiet", "--create", "other", "main"]);
    world.write("src/lines.rs", LINES.replace('9', "nine"));
    world.write("src/theirs.rs", "theirs\n");
    world.write("docs/instructions/rules/theirs.md", "# Theirs\n");
    world.git(&["rm", "--quiet", "src/old.rs"]);
    world.commit();
    world.git(&["switch", "--quiet", "main"]);
    world.write("src/lines.rs", LINES.replace('1', "one"));
    world.commit();
    world
}

/// An agent at work with today's hook files, and one with those of 0.1.0. Each has a world of its own.
fn both_wirings(world: impl Fn() -> World) -> [Agent; 2] {
    [Agent::at_work(&world(), "a"), Agent::at_work(&world(), "a").with_old_wiring()]
}
