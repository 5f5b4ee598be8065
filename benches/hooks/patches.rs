//! How the cost of an edit grows with its size.

use serde_json::{Value, json};

use crate::calls::planned;
use crate::project::{SOURCE, agent, code};
use crate::stopwatch::{Run, Yardstick, measure};
use crate::support::{Agent, HOSTS, World, patch};

/// The lines of code in about 0.05, 0.5 and 5 MB.
const LINES: [usize; 3] = [600, 6000, 60_000];

fn applying(patch: &str) -> Value {
    json!({ "tool_name": "apply_patch", "tool_input": { "command": patch } })
}

fn many_files(lines: usize) -> Value {
    let (names, text): (Vec<_>, _) =
        ((0..lines / 50).map(|number| format!("src/m0/new{number}.rs")).collect(), code(2, 50));
    applying(&patch(&names.iter().map(|name| (name.as_str(), text.as_str())).collect::<Vec<_>>()))
}

/// Rewrites each line of a file in a hunk of its own.
fn many_hunks(world: &World, lines: usize) -> Value {
    let (path, old, new) = ("src/m0/long.rs", code(1, lines / 6), code(2, lines / 6));
    world.write(path, &old);
    let hunks = old
        .lines()
        .zip(new.lines())
        .map(|(old, new)| format!("@@\n-{old}\n+{new}\n+{new}\n+{new}\n+{new}\n+{new}\n"));
    applying(&format!(
        "*** Begin Patch\n*** Update File: {path}\n{}*** End Patch\n",
        hunks.collect::<Vec<_>>().concat()
    ))
}

fn row(name: &str, agent: &Agent, is_refused: bool, call: impl Fn(usize) -> Value) {
    let readings = LINES.map(|lines| {
        let call = call(lines);
        let reading = measure(name, Yardstick::EmptyProcess, |_| {
            Run::hook(agent, "pre-tool-use", call.clone())
        });
        assert_eq!(reading.output.contains("deny"), is_refused, "{name}: {}", reading.output);
        reading
    });
    let times = readings.each_ref().map(|reading| format!("{:.1}", reading.time)).join(" | ");
    println!("| {name} | {} | {times} | {:.0} |", agent.host, readings[2].megabytes);
}

pub fn table(world: &World) {
    println!("| Edit | Host | 0.05 MB, ms | 0.5 MB, ms | 5 MB, ms | Peak MB |");
    println!("| --- | --- | --: | --: | --: | --: |");
    for host in HOSTS {
        let agent = planned(world, host);
        row("One file", &agent, false, |lines| agent.writing(SOURCE, &code(2, lines)));
    }
    let (busy, idle) = (planned(world, HOSTS[0]), agent(world, HOSTS[0], "idle"));
    row("Many files", &busy, false, many_files);
    row("Many hunks", &busy, false, |lines| many_hunks(world, lines));
    row("Many files, refused", &idle, true, many_files);
    row("Many hunks, refused", &idle, true, |lines| many_hunks(world, lines));
    std::fs::remove_file(world.root.join("src/m0/long.rs")).unwrap();
}
