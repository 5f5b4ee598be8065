//! Many hooks at once.

use std::collections::BTreeSet;
use std::sync::Barrier;

use serde_json::{Value, json};

use crate::support::{Agent, Answer, HOSTS, PLAN, REVIEW, SPEC, World, has};

const CALLS: usize = 64;

/// Eight conversations, on all the hosts.
fn conversations(world: &World) -> Vec<Agent> {
    let agent =
        |number: usize| Agent::new(world, &format!("s{number}")).on(HOSTS[number % HOSTS.len()]);
    (0..8).map(agent).collect()
}

/// The agents take turns to make the calls, which all start together.
fn at_once(agents: &[Agent], call: impl Fn(usize, &Agent) -> Answer + Sync) -> Vec<Answer> {
    let (start, call) = (&Barrier::new(CALLS), &call);
    std::thread::scope(|scope| {
        let spawn = |(number, agent)| {
            scope.spawn(move || {
                start.wait();
                call(number, agent)
            })
        };
        let calls: Vec<_> = (0..CALLS).zip(agents.iter().cycle()).map(spawn).collect();
        calls.into_iter().map(|call| call.join().unwrap()).collect()
    })
}

#[track_caller]
fn nothing_was_torn(world: &World) {
    has(&world.doctor("Hook faults"), &["pass"]);
    has(&world.doctor("State"), &["pass"]);
}

#[test]
fn first_calls_of_every_kind_lose_and_tear_no_record() {
    let world = World::onboarded();
    let answers = at_once(&conversations(&world), |number, agent| match number / 8 {
        0 => agent.start("startup"),
        1 => agent.prompt("Go."),
        2 => agent.stop(),
        3 => agent.shell("true > /dev/null; sh -c :"),
        _ => agent.edit(&[("src/a.rs", "x")]),
    });
    let refused = answers.iter().filter(|answer| answer.reason().is_some()).count();
    assert!(refused > 0 && answers[..32].iter().all(|answer| answer.reason().is_none()));
    assert_eq!(world.rows("refusal").len(), refused);
    nothing_was_torn(&world);
}

#[test]
fn edits_and_stops_are_all_recorded_and_each_turn_is_blocked_once() {
    let world = World::onboarded();
    world.set_check("! ls src/*.rs");
    let agents = conversations(&world);
    let own = |number: usize, (path, text): (&str, &'static str)| {
        (path.replace("demo", &format!("change-{}", number % 8)), text)
    };
    at_once(&agents, |_, agent| agent.prompt("Go."));
    for answer in at_once(&agents, |_, agent| agent.edit(&[("src/a.rs", "x")])) {
        answer.refused();
    }
    assert_eq!(world.rows("refusal").len(), CALLS);
    for (number, agent) in agents.iter().enumerate() {
        for (path, text) in [PLAN, SPEC].map(|file| own(number, file)) {
            agent.edit(&[(&path, text)]).allowed();
        }
    }

    for answer in
        at_once(&agents, |number, agent| agent.edit(&[(&format!("src/{number}.rs"), "x")]))
    {
        answer.allowed();
    }
    let journal = world.read(".git/paqad/activity.jsonl");
    let file = |row| {
        serde_json::from_str::<Value>(row).unwrap()["action"]["begin"]["files"][0].to_string()
    };
    let edited: BTreeSet<_> = journal.lines().map(file).collect();
    assert_eq!(edited.iter().filter(|path| path.contains("src/")).count(), CALLS);
    at_once(&agents, |number, agent| {
        agent
            .subagent(&format!("paqad-review-{number}"))
            .on("codex-cli")
            .hook("subagent-stop", json!({}))
    });
    assert_eq!(world.rows("helper-end").len(), CALLS);

    for (number, agent) in agents.iter().enumerate() {
        let (path, text) = own(number, REVIEW);
        agent.edit(&[(&path, text)]).allowed();
    }
    let stops = at_once(&agents, |_, agent| agent.stop());
    let mut blocked: Vec<_> =
        (0..CALLS).filter(|&call| stops[call].reason().is_some()).map(|call| call % 8).collect();
    blocked.sort_unstable();
    assert_eq!(blocked, [0, 1, 2, 3, 4, 5, 6, 7]);
    assert_eq!(world.rows("verification").len(), CALLS);
    let plans = world.rows("stage").into_iter().filter(|row| row["stage"] == "planning");
    assert_eq!(plans.count(), agents.len());
    nothing_was_torn(&world);
}
