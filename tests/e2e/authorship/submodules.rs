//! Work in a submodule, or in a repository that merely lies within the project.

use crate::support::{Agent, REVIEW, World, has};

/// `library` is a submodule at a sound commit. Its upstream has a later one, which breaks the check.
fn with_submodule() -> World {
    let world = World::onboarded();
    world.sh("git config --global protocol.file.allow always
        git init -q ../library && echo sound > ../library/lib.rs
        git -C ../library add -A && git -C ../library commit -qm Sound
        git submodule -q add ../library library
        echo broken > ../library/lib.rs && git -C ../library commit -qam Broken");
    world.set_check("test -e library/lib.rs && ! grep broken library/lib.rs");
    world
}

#[test]
fn an_edit_there_is_work_however_it_is_committed() {
    for then in [
        "true",
        "git -C library commit -qam Mine",
        "git -C library commit -qam Mine && git commit -qam Bump",
    ] {
        let agent = Agent::at_work(&with_submodule(), "a");
        agent.edit(&[("library/lib.rs", "broken too")]).refused();
        agent.script(&format!("echo 'broken too' > library/lib.rs && {then}"));
        has(agent.stop().refused(), &["plan.md", "check test"]);

        let agent = Agent::planned(&with_submodule());
        agent.edit(&[("library/lib.rs", "broken too")]).allowed();
        agent.shell(then).allowed();
        has(agent.stop().refused(), &["check test"]);
    }
}

#[test]
fn moving_it_needs_the_checks_alone_and_never_an_earlier_pass() {
    let agent = Agent::planned(&with_submodule());
    agent.develop("two");
    has(agent.stop().notice(), &["Checks pass, not proven"]);
    agent.prompt("Bump the library.");
    agent.shell("git submodule -q update --remote").allowed();
    has(&agent.receipt(), &["[fail] check test", "[pass] review"]);
}

#[test]
fn a_branch_that_moves_it_is_checked() {
    let world = with_submodule();
    world.sh("git switch -qc bump && git submodule -q update --remote && git commit -qam Bump");
    has(&world.paqad(&["verify", "--base", "main"]).failed(), &["[fail] check test"]);
    // Uncommitted work sends it to a temporary checkout, which needs the submodule too.
    world.sh("git -C library checkout -q HEAD~1 && echo two > src/app.txt");
    has(&world.paqad(&["verify", "--base", "main"]).failed(), &["[fail] check test", "broken"]);
}

#[test]
fn a_nested_repository_is_verified_with_the_project_or_else_named() {
    let world = World::onboarded();
    world.write(".gitignore", "ignored/\n");
    world.set_check("! grep -s broken nested/lib.rs");
    for folder in ["nested", "ignored"] {
        let inner = world.at(folder);
        inner.git(&["init", "--quiet"]);
        inner.write("lib.rs", "sound\n");
        inner.commit();
    }
    let agent = Agent::planned(&world);
    agent.edit(&[("nested/lib.rs", "broken"), ("ignored/lib.rs", "broken"), REVIEW]).allowed();
    agent.shell("git -C nested commit -qam Mine").allowed();
    has(&agent.receipt(), &["[fail] check test", "ignored/lib.rs is not verified"]);
}
