//! "Safe to merge" is said only on evidence, and the three ways to verify agree.

mod checks;
mod coverage;
mod exit_codes;
mod reuse;
mod reviews;

use crate::support::{Agent, PLAN, REVIEW, SPEC, World};

/// A whole change called `name`, whose one file is `src/NAME.rs`.
fn change(name: &str, review: &str) -> Vec<(String, String)> {
    let folder = format!(".paqad/changes/{name}");
    vec![
        (format!("{folder}/plan.md"), format!("# {name}\n- Write `src/{name}.rs`.\n")),
        (format!("{folder}/spec.md"), SPEC.1.to_owned()),
        (format!("src/{name}.rs"), format!("fn {name}() {{}}\n")),
        (
            format!("{folder}/review.md"),
            format!("# {name}\n\nAC-1: No test: tried by hand\n\n{review}\n"),
        ),
    ]
}

/// The demo change, with these files as its work.
fn demo(files: &[(&str, &str)]) -> Vec<(String, String)> {
    let all = [&[PLAN, SPEC], files, &[REVIEW]].concat();
    all.into_iter().map(|(path, text)| (path.to_owned(), text.to_owned())).collect()
}

/// Has an agent write the files on a new branch, and gives the receipts for its turn, for the
/// uncommitted work, and for the branch.
fn receipts(world: &World, files: &[(String, String)]) -> [String; 3] {
    world.git(&["switch", "--quiet", "--create", "work"]);
    let agent = Agent::at_work(world, "a");
    for (path, text) in files {
        agent.edit(&[(path, text)]).allowed();
    }
    let (turn, uncommitted) = (agent.receipt(), world.paqad(&["verify"]).stdout);
    world.commit();
    [turn, uncommitted, world.paqad(&["verify", "--base", "main"]).stdout]
}

/// Asserts that all three receipts have this headline, and hold these parts.
#[track_caller]
fn all_say(world: &World, files: &[(String, String)], headline: &str, parts: &[&str]) {
    for (way, receipt) in ["turn", "uncommitted", "branch"].iter().zip(receipts(world, files)) {
        let is_right = receipt.starts_with(&format!("Paqad: {headline}"))
            && parts.iter().all(|part| receipt.contains(part));
        assert!(is_right, "{way}: expected {headline:?} and {parts:?} for {files:?}:\n{receipt}");
    }
}
