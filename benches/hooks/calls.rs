//! Every hook on every host, against its limit.

use serde_json::{Value, json};

use crate::project::{FORBIDDEN, SOURCE, agent, code};
use crate::stopwatch::{Reading, Run, Yardstick, measure};
use crate::support::{Agent, HOSTS, REVIEW, SPEC, World};

const CHAIN: &str = r#"cd src && for f in $(git diff --name-only); do grep -n 'fn ' "$f" | head -5; done; timeout 60 cargo test 2>&1 | tail -20"#;

#[derive(Clone, Copy)]
struct Limit {
    times: f64,
    of: Yardstick,
    /// In milliseconds.
    plus: f64,
    plus_empty_processes: f64,
    megabytes: f64,
}

const TOOL_CALL: Limit = Limit {
    times: 2.5,
    of: Yardstick::EmptyProcess,
    plus: 0.0,
    plus_empty_processes: 0.0,
    megabytes: 8.0,
};
/// Its peak memory is that of git.
const CALL_OF_GIT: Limit =
    Limit { times: 1.0, of: Yardstick::GitStatus, plus_empty_processes: 2.5, ..START };
const START: Limit = Limit { times: 4.0, megabytes: f64::INFINITY, ..TOOL_CALL };
const ONE_LOOK: Limit = Limit { times: 1.2, of: Yardstick::GitStatus, plus: 3.0, ..START };
const VERIFICATION: Limit =
    Limit { times: 2.5, of: Yardstick::GitStatusBesidesCheck, plus: 5.0, ..ONE_LOOK };

impl Limit {
    /// The share of the allowed time that was used.
    fn used(self, reading: &Reading) -> f64 {
        let fixed = self.plus + self.plus_empty_processes * reading.empty_process;
        reading.time / (self.times * reading.yardstick + fixed)
    }
}

struct Row {
    name: &'static str,
    limit: Limit,
    /// One for each host that has this hook.
    readings: Vec<Reading>,
}

#[derive(Default)]
struct Table(Vec<Row>);

impl Table {
    /// The reply must hold `expected`, or be empty if that is.
    fn add(
        &mut self,
        name: &'static str,
        limit: Limit,
        expected: &str,
        prepare: impl Fn(usize) -> Run,
    ) {
        let reading = measure(name, limit.of, prepare);
        let output = &reading.output;
        assert!(
            output.contains(expected) && output.is_empty() == expected.is_empty(),
            "{name}: {output}"
        );
        match self.0.iter_mut().find(|row| row.name == name) {
            Some(row) => row.readings.push(reading),
            None => self.0.push(Row { name, limit, readings: vec![reading] }),
        }
    }

    fn before_tool(&mut self, name: &'static str, agent: &Agent, expected: &str, call: &Value) {
        self.add(name, TOOL_CALL, expected, |_| Run::hook(agent, "pre-tool-use", call.clone()));
    }
}

pub fn table(world: &World) {
    let mut table = Table::default();
    for host in HOSTS {
        without_work(&mut table, world, host);
        let agent = planned(world, host);
        tool_calls(&mut table, &agent);
        verifications(&mut table, &agent);
    }
    with_gits_cache(&mut table, world);
    println!("| Call | Yardstick | Codex | Claude Code | Gemini | ms | Peak MB | Of its limit |");
    println!("| --- | --- | --: | --: | --: | --: | --: | --: |");
    for Row { name, limit, readings } in &table.0 {
        let worst =
            |figure: &dyn Fn(&Reading) -> f64| readings.iter().map(figure).fold(0.0, f64::max);
        let ratio = |host| {
            readings.get(host).map_or("–".to_owned(), |reading: &Reading| {
                format!("{:.2}", reading.time / reading.yardstick)
            })
        };
        let (time, megabytes) =
            (worst(&|reading| reading.time), worst(&|reading| reading.megabytes));
        let used = worst(&|reading| limit.used(reading)).max(megabytes / limit.megabytes);
        let (ratios, missed) =
            ([0, 1, 2].map(ratio).join(" | "), if used > 1.0 { " **missed**" } else { "" });
        println!(
            "| {name} | {} | {ratios} | {time:.2} | {megabytes:.1} | {:.0}%{missed} |",
            limit.of.name(),
            used * 100.0
        );
    }
}

fn heredoc() -> String {
    format!("cat > {SOURCE} <<'EOF'\n{}EOF\ncargo fmt", code(1, 40))
}

fn prompt(agent: &Agent) -> Run {
    Run::hook(agent, "user-prompt-submit", json!({ "prompt": "Go on." }))
}

fn stop(agent: &Agent) -> Run {
    Run::hook(agent, "stop", json!({ "last_assistant_message": "Done." }))
}

fn without_work(table: &mut Table, world: &World, host: &'static str) {
    let new = |name: &str, run| {
        Agent::new(world, &format!("{name}-{run}")).on(host).calling(crate::timing::binary())
    };
    table.add("SessionStart", START, "plan.md", |run| {
        Run::hook(&new("start", run), "session-start", json!({ "source": "startup" }))
    });
    table.add("First prompt", ONE_LOOK, "", |run| {
        let agent = new("first", run);
        agent.start("startup");
        prompt(&agent)
    });
    let idle = agent(world, host, "idle");
    table.add("Later prompt", ONE_LOOK, "", |_| prompt(&idle));
    table.add("Stop, nothing to verify", ONE_LOOK, "", |_| {
        idle.hook("pre-tool-use", idle.running("cargo test")).silent();
        stop(&idle)
    });
    table.before_tool("Edit, refused", &idle, "plan.md", &idle.writing(SOURCE, &code(1, 40)));
    table.before_tool("Shell write, refused", &idle, "plan.md", &idle.running(&heredoc()));
    table.before_tool(
        "Codex override, refused",
        &idle,
        "-m",
        &idle.running("codex exec -m o3 'Fix it'"),
    );
    idle.stop();
}

/// Large repositories often have this, and it makes the yardstick quicker.
fn with_gits_cache(table: &mut Table, world: &World) {
    let switch = |value| {
        world.git(&["config", "core.untrackedCache", value]);
        world.git(&["status"]);
    };
    switch("true");
    let idle = agent(world, HOSTS[0], "idle");
    table.add("Later prompt, with git's untracked cache", ONE_LOOK, "", |_| prompt(&idle));
    switch("false");
}

/// An agent that has its plan and spec, and has been given its rules.
pub fn planned(world: &World, host: &'static str) -> Agent {
    let agent = agent(world, host, "busy");
    agent
        .edit(&[(".paqad/changes/demo/plan.md", &format!("# Total\n- Add it in {SOURCE}\n"))])
        .allowed();
    agent.edit(&[SPEC]).allowed();
    // More rules than the host takes as context come in a refusal.
    agent.edit(&[(SOURCE, &code(1, 40))]);
    agent.edit(&[(SOURCE, &code(1, 40))]).allowed();
    agent.hook("post-tool-use", json!({ "tool_name": "wait_agent" }));
    agent
}

fn tool_calls(table: &mut Table, agent: &Agent) {
    let (old, new) = (code(1, 3), code(2, 4));
    table.before_tool("Edit, whole file", agent, "", &agent.writing(SOURCE, &code(2, 40)));
    table.before_tool("Edit, some lines", agent, "", &agent.replacing(SOURCE, &old, &new));
    table.before_tool(
        "Edit, refused by a rule",
        agent,
        "forbids",
        &agent.replacing(SOURCE, &old, FORBIDDEN),
    );
    table.before_tool("Shell, one command", agent, "", &agent.running("cargo test"));
    table.before_tool("Shell, a chain", agent, "", &agent.running(CHAIN));
    let message = "Add a total (of all items).\n\n".repeat(30);
    let commit = agent.running(&format!("git add -A && git commit -m \"{message}\""));
    table.add("Shell, a long commit", CALL_OF_GIT, "", |_| {
        Run::hook(agent, "pre-tool-use", commit.clone())
    });
    table.add("Shell, a stash after an edit", CALL_OF_GIT, "", |run| {
        agent.edit(&[(SOURCE, &code(run + 1000, 40))]).allowed();
        Run::hook(agent, "pre-tool-use", agent.running("git stash"))
    });
    agent.edit(&[(SOURCE, &code(1, 40))]).allowed();
    table.before_tool("Shell write", agent, "", &agent.running(&heredoc()));
    table.add("After a command", TOOL_CALL, "", |_| {
        let mut call = agent.running("cargo test");
        agent.hook("pre-tool-use", call.clone()).silent();
        call["tool_response"] = "test total ... ok\n".repeat(500).into();
        Run::hook(agent, "post-tool-use", call)
    });
    if agent.host != "gemini-cli" {
        let helper = |run: usize| agent.subagent(&format!("paqad-review-{}", run % 20));
        table.add("SubagentStart", START, "plan.md", |run| {
            Run::hook(&helper(run), "subagent-start", json!({}))
        });
        table.add("SubagentStop", START, "", |run| {
            Run::hook(&helper(run), "subagent-stop", json!({}))
        });
        table.before_tool(
            "Edit, after 20 helpers",
            agent,
            "",
            &agent.replacing(SOURCE, &old, &new),
        );
    }
}

/// The content is new each time, so the check always runs.
fn verifications(table: &mut Table, agent: &Agent) {
    let turn = |name, table: &mut Table, write: &dyn Fn(String)| {
        agent.prompt("Go on.");
        table.add(name, VERIFICATION, "Checks pass, not proven", |run| {
            write(code(run + 10, 40));
            agent.edit(&[(REVIEW.0, &format!("{}Round {run} of {name}.", REVIEW.1))]).allowed();
            stop(agent)
        });
    };
    table.add("Shell, a commit after a review", CALL_OF_GIT, "", |run| {
        // The first call after a review reads the turn's journal, so a turn has a usual length.
        if run % 20 == 0 {
            agent.prompt("Go on.");
        }
        agent.edit(&[(REVIEW.0, &format!("{}Round {run}.", REVIEW.1))]).allowed();
        Run::hook(agent, "pre-tool-use", agent.running("git commit -am 'Add a total'"))
    });
    turn("Stop, an edit to verify", table, &|text| drop(agent.edit(&[(SOURCE, &text)])));
    turn("Stop, a script's work to verify", table, &|text| {
        agent.hook("pre-tool-use", agent.running("python3 generate.py")).allowed();
        agent.world.write(SOURCE, text);
    });
}
