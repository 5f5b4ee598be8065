//! Every command that needs no network. The other benchmark has `self`.

use crate::calls::planned;
use crate::project::{SOURCE, code};
use crate::stopwatch::{Run, Yardstick, measure};
use crate::support::{HOSTS, REVIEW, World};

const RAISE: [&str; 8] = [
    "decision",
    "create",
    "--title",
    "Which?",
    "--option",
    "a=A",
    "--option=b=B",
    "--category=design",
];

fn row(name: &str, prepare: impl Fn(usize) -> Run) {
    let reading = measure(name, Yardstick::GitStatus, prepare);
    let ratio = reading.time / reading.yardstick;
    println!("| `{name}` | {:.1} | {ratio:.2} | {:.1} |", reading.time, reading.megabytes);
}

pub fn table(world: &World) {
    println!("| Command | ms | × `git status` | Peak MB |\n| --- | --: | --: | --: |");
    let plain =
        |line: &str| row(line, |_| Run::command(world, &line.split(' ').collect::<Vec<_>>()));
    let agent = planned(world, HOSTS[0]);
    agent.edit(&[(SOURCE, &code(3, 40))]).allowed();
    agent.edit(&[(REVIEW.0, &format!("{}For the commands.", REVIEW.1))]).allowed();
    world.stub("gh", r#"echo '{"title": "Add a total"}'"#);
    world.write(
        world
            .home
            .join(".claude/plugins/cache/openai-codex/codex/1.0.0/scripts/codex-companion.mjs"),
        "",
    );
    [
        "--version",
        "status",
        "log",
        "log --json",
        "doctor",
        "onboard",
        "join",
        "update",
        "offboard --dry-run",
        "rules list",
        "rules check",
        "verify",
        "config list",
        "config set agent_entry_mode soft",
        "disable",
        "enable",
        "policy check ls",
        "policy audit",
        "policy companion",
        "intake fetch 7",
        "completions bash",
        "demo",
    ]
    .into_iter()
    .for_each(plain);

    let answer_all = || {
        for decision in world
            .paqad(&["decision", "list"])
            .ok()
            .lines()
            .filter(|line| line.contains("[pending]"))
        {
            world.paqad(&["decision", "resolve", decision.split(' ').next().unwrap(), "a"]).ok();
        }
    };
    row("decision resolve", |_| {
        Run::command(world, &["decision", "resolve", world.paqad(&RAISE).ok().trim(), "a"])
    });
    row("decision create", |_| {
        answer_all();
        Run::command(world, &RAISE)
    });
    answer_all();
    plain("decision list");
    world.commit();
    plain("verify --base HEAD~1");
}
