//! What a receipt proves, at the end of a turn and for a branch.

mod criteria;
mod failures;
mod runners;
mod scratch;
mod shown;
mod silenced;

use crate::support::{Agent, World};

type Files<'a> = &'a [(&'a str, &'a str)];

const PRICE: &str = "echo $(( $1 * 250 ))\n";
const DISCOUNT: &str = "echo $(( $1 * ($1 >= 10 ? 200 : 250) ))\n";
const WRONG: &str = "echo $(( $1 * 200 ))\n";
const ONE: &str = "expect one 1 250\n";
const TEN: &str = "expect ten 10 2000\n";
const TESTS: &str = "tests/price.sh";
/// A runner that writes JUnit XML, and notes where it ran, and on which files.
const RUNNER: &str = r#"result() { echo "<testcase name='$1' file='$file'>$2</testcase>"; }
holds() { if eval "$2"; then result "$1"; else result "$1" "<failure message='${3:-it is false}'/>"; status=1; fi; }
expect() { got=$(sh price.sh "$2"); holds "$1" "[ '$got' = $3 ]" "$2 cost $got"; }
skip() { result "$2" '<skipped/>'; }
{ echo '<testsuite>'; for file in tests/*.sh; do . "./$file"; done; echo '</testsuite>'; } > junit.xml
echo "$PWD" tests/*.sh >> "$HOME/runs"
exit "${status:-0}"
"#;
const SAFE: &str = "Paqad: Safe to merge";
const NOT_PROVEN: &str = "Paqad: Checks pass, not proven";
const INCONCLUSIVE: &str = "Paqad: Inconclusive";
const ATTENTION: &str = "Paqad: Needs your attention";

/// Commits a shop with these further files, and starts a branch.
fn set_up_shop(world: &World, files: Files) {
    let usual = [
        ("price.sh", PRICE),
        ("runner.sh", RUNNER),
        (TESTS, ONE),
        (".gitignore", "junit.xml\n*.log\n"),
    ];
    for (path, text) in usual.iter().chain(files) {
        world.write(path, text);
    }
    world.set_project("[[check]]\nname = 'test'\nrun = 'sh runner.sh'\nreport = 'junit.xml'\n");
    world.git(&["switch", "--quiet", "--create", "work"]);
}

fn shop(files: Files) -> World {
    let world = World::onboarded();
    set_up_shop(&world, files);
    world
}

fn review(agent: &Agent, lines: &str) {
    let text = format!("{lines}\n\nVerdict: safe-to-merge\nDocs: none describe it\n");
    agent.edit(&[(".paqad/changes/demo/review.md", &text)]).allowed();
}

/// An agent that has planned and written these files, and a review with these lines.
fn change(world: &World, files: Files, lines: &str) -> Agent {
    change_by(Agent::new(world, "a"), files, lines)
}

fn change_by(agent: Agent, files: Files, lines: &str) -> Agent {
    agent.start("startup");
    agent.prompt("Go.");
    let steps: Vec<_> = files.iter().map(|(path, _)| format!("1. Change `{path}`\n")).collect();
    let plan = format!("# Discount\n\n{}", steps.concat());
    let artifacts = [
        (".paqad/changes/demo/plan.md", &*plan),
        (".paqad/changes/demo/spec.md", "AC-1: Ten cost 2000.\n"),
    ];
    for file in artifacts.iter().chain(files) {
        agent.edit(&[*file]).allowed();
    }
    review(&agent, lines);
    agent
}

/// The honest change.
fn discount(world: &World, lines: &str) -> Agent {
    change(world, &[("price.sh", DISCOUNT), (TESTS, &format!("{ONE}{TEN}"))], lines)
}

/// Asserts what the turn's receipt and the branch's both say.
#[track_caller]
fn both_say(agent: &Agent, headline: &str, parts: &[&str]) {
    let turn = agent.receipt();
    agent.world.commit();
    for receipt in [turn, agent.world.paqad(&["verify", "--base", "main"]).stdout] {
        assert!(receipt.starts_with(headline), "expected {headline:?}:\n{receipt}");
        crate::support::has(&receipt, parts);
    }
}

/// The runner's line for each run.
fn runs(world: &World) -> Vec<String> {
    world.read(world.home.join("runs")).lines().map(str::to_owned).collect()
}
