//! What the sandbox adds to a check, and what running two side by side saves.

use std::path::PathBuf;

use serde_json::json;

use crate::project::{CHECK, SOURCE, agent, code};
use crate::stopwatch::Run;
use crate::support::{Agent, PLAN, REVIEW, SPEC, World};
use crate::timing::{median, once};

/// In milliseconds.
const SANDBOX_LIMIT: f64 = 30.0;
const SIDE_BY_SIDE_LIMIT: f64 = 1.15;

pub fn table(world: &World) {
    let original = world.read(".paqad/project.toml");
    println!("| The sandbox | Stop without, ms | With, ms | Added to a check, ms | Of its limit |");
    println!("| --- | --: | --: | --: | --: |");
    sandbox_row(world, "Default settings", 1);
    sandbox_row(world, "Each of ten checks", 10);
    world.paqad(&["sandbox", "allow", "port", "5432"]).ok();
    sandbox_row(world, "With a granted port", 1);
    world.paqad(&["sandbox", "revoke"]).ok();
    let settings = world.home.join(".claude/settings.json");
    world.write(
        &settings,
        json!({ "permissions": { "deny": ["Read(.env*)", "Read(**/*.pem)"] } }).to_string(),
    );
    sandbox_row(world, "With denials that match at any depth", 1);
    world.write(&settings, "{}");

    side_by_side(world);
    set_sandbox(world, false);
    world.write(".paqad/project.toml", original);
}

fn set_sandbox(world: &World, is_on: bool) {
    world.write(world.home.join(".paqad-ai/config"), format!("checks_sandbox={is_on}\n"));
}

fn planned(world: &World, session: &str, checks: &[(String, bool)]) -> Agent {
    let table = |(number, (run, parallel))| {
        format!("[[check]]\nname = '{number}'\nrun = {}\nparallel = {parallel}\n", json!(run))
    };
    world.write(
        ".paqad/project.toml",
        checks.iter().cloned().enumerate().map(table).collect::<String>(),
    );
    let agent = agent(world, "claude-code", session);
    agent.edit(&[(PLAN.0, &format!("{}{session}", PLAN.1))]).allowed();
    agent.edit(&[SPEC]).allowed();
    agent.edit(&[(SOURCE, &code(0, 40))]);
    agent
}

/// The end of a turn with new work, in milliseconds.
fn time_stop(agent: &Agent, round: usize) -> f64 {
    let stop = || {
        agent.edit(&[(SOURCE, &code(fastrand::usize(..), 40))]).allowed();
        agent.edit(&[(REVIEW.0, &format!("{}Round {}.", REVIEW.1, fastrand::usize(..)))]).allowed();
        Run::hook(agent, "stop", json!({}))
    };
    if round == 0 {
        let receipt = stop().output();
        assert!(receipt.contains("Checks pass, not proven"), "{receipt}");
    }
    stop().time(&input(&agent.world))
}

fn input(world: &World) -> PathBuf {
    world.base.join("inputs/checks")
}

pub fn verdict(used: f64) -> String {
    format!("{:.0}%{}", used * 100.0, if used > 1.0 { " **missed**" } else { "" })
}

fn sandbox_row(world: &World, name: &str, count: u8) {
    let agent = planned(world, name, &vec![(CHECK.to_owned(), false); count.into()]);
    let (mut without, mut with) = (Vec::new(), Vec::new());
    for round in 0..31 {
        for (is_on, times) in [(false, &mut without), (true, &mut with)] {
            set_sandbox(world, is_on);
            times.push(time_stop(&agent, round));
        }
    }
    let (without, with) = (median(without), median(with));
    let added = (with - without) / f64::from(count);
    println!(
        "| {name} | {without:.1} | {with:.1} | {added:.1} | {} |",
        verdict(added / SANDBOX_LIMIT)
    );
}

/// Each keeps one core busy, for some seconds.
fn side_by_side(world: &World) {
    let busy = |rounds: u32| format!("i=0; while [ $i -lt {rounds} ]; do i=$((i + 1)); done");
    let (longer, shorter) = (busy(3_000_000), busy(2_400_000));
    set_sandbox(world, true);
    let agent = planned(world, "side by side", &[(shorter, true), (longer.clone(), true)]);
    let (mut both, mut alone) = (Vec::new(), Vec::new());
    for round in 0..5 {
        both.push(time_stop(&agent, round));
        let mut command = world.command("/bin/sh");
        command.args(["-c", &longer]);
        alone.push(once(command, &input(world)));
    }
    let (both, alone) = (median(both), median(alone));
    println!(
        "\n| Two checks side by side | The longer alone, ms | Stop, ms | × | Of its limit |\n| --- | --: | --: | --: | --: |"
    );
    println!(
        "| In the sandbox | {alone:.0} | {both:.0} | {:.2} | {} |",
        both / alone,
        verdict(both / alone / SIDE_BY_SIDE_LIMIT)
    );
}
