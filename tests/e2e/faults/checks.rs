//! Checks that hang, fork or print without end.

use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Agent, PAQAD, World, has, wait_until};

/// Starts processes in the check's group, in another group and in another session, with and without
/// their parents, and one that keeps making more.
const FORKS: &str = "sleep 600 &
timeout 600 sleep 600 &
setsid sh -c 'sleep 600 & sleep 600 &'
setsid sh -c 'trap \"\" TERM HUP; while :; do setsid sleep 600 & sleep 0.05; done' &
sleep 0.2; touch ../started";

fn agent_with(check: &str, timeout: u32) -> Agent {
    let world = World::onboarded();
    world.set_project(&format!(
        "[[check]]\nname='a'\ntimeout={timeout}\nrun={}",
        Value::from(check)
    ));
    let agent = Agent::planned(&world);
    agent.develop("two");
    agent
}

/// How many processes are running in the project's folder.
fn running(world: &World) -> usize {
    let folders =
        std::fs::read_dir("/proc").unwrap().flatten().map(|process| process.path().join("cwd"));
    folders.filter(|folder| folder.read_link().is_ok_and(|folder| folder == world.root)).count()
}

#[test]
fn one_that_hangs_is_ended_with_all_that_it_started() {
    let agent = agent_with(&format!("{FORKS}\nsleep 600"), 2);
    has(agent.stop().notice(), &["Paqad: Inconclusive", "timed out after 2 s"]);
    assert!(agent.world.exists("../started") && running(&agent.world) == 0);
}

#[test]
fn one_that_passes_leaves_nothing_behind() {
    let agent = agent_with(FORKS, 60);
    has(agent.stop().notice(), &["Paqad: Checks pass, not proven"]);
    assert_eq!(running(&agent.world), 0);
}

#[test]
fn a_process_that_a_check_has_ended_is_gone_at_once() {
    let check = "sh -c 'sleep 600 & echo $! > ../pid'\nkill $(cat ../pid)\nwhile kill -0 $(cat ../pid); do sleep 0.01; done";
    has(agent_with(check, 60).stop().notice(), &["Paqad: Checks pass, not proven"]);
}

#[test]
fn killing_the_hook_ends_its_check() {
    let agent = agent_with(&format!("{FORKS}\nsleep 600"), 600);
    let mut hook = agent.world.command(PAQAD);
    let mut hook = hook.args(["hook", "stop", agent.host]).stdin(Stdio::piped()).spawn().unwrap();
    hook.stdin.take().unwrap().write_all(agent.payload(json!({})).as_bytes()).unwrap();
    wait_until(|| agent.world.exists("../started"));
    std::thread::sleep(Duration::from_millis(100));
    assert!(running(&agent.world) > 5);
    hook.kill().and_then(|()| hook.wait()).unwrap();
    wait_until(|| running(&agent.world) == 0);
}

#[test]
fn a_gigabyte_of_output_is_cut_in_little_memory() {
    let peak = "grep VmHWM /proc/$(cut -d ' ' -f 4 /proc/$PPID/stat)/status > ../peak";
    for flood in ["yes", "cat /dev/zero"] {
        let check = format!(
            "echo error: the first; {flood} | head -c 1G; {peak}; echo; echo the last; exit 1"
        );
        let agent = agent_with(&check, 600);
        let answer = agent.stop();
        has(answer.refused(), &["\nerror: the first", "\nthe last"]);
        let kilobytes: u32 =
            agent.world.read("../peak").split_whitespace().nth(1).unwrap().parse().unwrap();
        assert!(answer.refused().len() <= 4000 && kilobytes < 60_000, "{kilobytes} KB");
    }
}

#[test]
fn endless_output_ends_with_the_time_or_the_limit_of_an_answer() {
    has(agent_with("yes", 1).stop().notice(), &["timed out after 1 s"]);

    let world = World::onboarded();
    world.write("docs/instructions/rules/loud.md", "# Loud\n<!-- check: yes -->");
    world.commit();
    let agent = Agent::planned(&world);
    agent.develop("two");
    has(
        agent.stop().notice(),
        &["Paqad: Inconclusive", "`yes` of docs/instructions/rules/loud.md"],
    );
    assert_eq!(running(&world), 0);
}

#[test]
fn a_warden_that_is_told_to_end_takes_the_check_along_and_blames_nobody() {
    let agent = agent_with(&format!("{FORKS}\nkill -TERM $PPID\nsleep 600"), 600);
    has(agent.stop().notice(), &["Paqad: Inconclusive", "interrupted"]);
    assert_eq!(running(&agent.world), 0);
}
