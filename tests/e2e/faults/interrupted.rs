//! A hook that is killed, or that finds the disk full, at each of its writes.
#![expect(clippy::print_stdout, reason = "the last line says which case failed")]

use super::the_next_turn_works;
use crate::support::{Agent, Outcome, PAQAD, PLAN, REVIEW, SPEC, World, has};

/// The system calls by which a hook changes state. Between two of them a kill changes nothing more.
const WRITES: [&str; 8] =
    ["write", "ftruncate", "rename", "renameat", "renameat2", "linkat", "mkdir", "unlink"];

/// A turn that reaches each kind of state. A hook that failed lets its step go on.
const TURN: [fn(&Agent); 10] = [
    |agent| drop(agent.start("startup")),
    |agent| drop(agent.prompt("Do PROJ-1.")),
    |agent| drop(agent.edit(&[("src/app.txt", "early")])),
    |agent| drop(agent.edit(&[PLAN, SPEC])),
    |agent| drop(agent.shell("echo broken > src/app.txt")),
    |agent| drop(agent.stop()),
    |agent| drop(agent.edit(&[("src/app.txt", "two"), REVIEW])),
    |agent| drop(agent.stop_again()),
    |agent| agent.world.commit(),
    |agent| drop(agent.prompt("Thanks.")),
];

fn start_again(world: &World, commit: &str) {
    world.git(&["reset", "--quiet", "--hard", commit.trim()]);
    world.git(&["clean", "--quiet", "--force", "-d"]);
    Outcome::of(world.command("find").args([".git/paqad", "-mindepth", "1", "-delete"]), b"").ok();
}

/// Has strace bring about `fault` at each write of each step, and gives how many there were.
fn at_each_write(fault: &str) -> usize {
    let world = World::onboarded();
    // Which fault a failed write causes depends on the write.
    world.expect_fault("");
    let (commit, mut count) = (world.git(&["rev-parse", "HEAD"]), 0);
    let strace = r#"strace -o "$LOG" -e trace="$CALLS" -e inject="$INJECT" "$PAQAD" "$@""#;
    world.stub("struck", &format!("{strace}; status=$?; [ $status = 137 ] || exit $status"));
    let log = world.base.join("log");
    let play = |step: usize, injection: &str| {
        start_again(&world, &commit);
        let traced = world.with("LOG", &log).with("PAQAD", PAQAD).with("CALLS", WRITES.join(","));
        let struck = Agent::new(&traced.with("INJECT", injection), "a")
            .calling(world.base.join("bin/struck"));
        let agent = Agent::new(&world, "a");
        TURN[..step].iter().for_each(|earlier| earlier(&agent));
        world.write(&log, "");
        TURN[step](&struck);
        agent
    };
    for step in 0..TURN.len() {
        play(step, "unlink:error=EIO:when=999");
        let calls = world.read(&log);
        for name in WRITES {
            for number in
                1..=calls.lines().filter(|line| line.starts_with(&format!("{name}("))).count()
            {
                let injection = format!("{name}:{fault}:when={number}");
                println!("step {step}, {injection}");
                let agent = play(step, &injection);
                assert!(
                    ["killed by SIGKILL", "(INJECTED)"]
                        .iter()
                        .any(|sign| world.read(&log).contains(sign))
                );
                the_next_turn_works(&agent);
                count += 1;
            }
        }
    }
    count
}

#[test]
#[ignore = "needs strace"]
fn a_kill_at_any_write_leaves_the_next_turn_working() {
    assert!(at_each_write("signal=KILL") > 50);
}

#[test]
#[ignore = "needs strace"]
fn a_failure_of_any_write_leaves_the_next_turn_working() {
    assert!(at_each_write("error=ENOSPC") > 50);
}

/// A real file system also takes a part of a write.
#[test]
#[ignore = "needs the mount namespace of tests/isolated.sh"]
fn a_full_disk_leaves_the_next_turn_working() {
    let world = World::onboarded();
    world.expect_fault("");
    let shell = |line: &str| Outcome::of(world.command("sh").args(["-c", line]), b"");
    let commit = world.git(&["rev-parse", "HEAD"]);
    shell("mount -t tmpfs -o size=1M none .git/paqad").ok();
    for (step, free_pages) in (0..TURN.len()).flat_map(|step| [(step, 0), (step, 1), (step, 3)]) {
        println!("step {step}, {free_pages} pages free");
        start_again(&world, &commit);
        (0..200).for_each(|number| world.write(format!("docs/{number}.md"), "The user's."));
        let agent = Agent::new(&world, "a");
        TURN[..step].iter().for_each(|earlier| earlier(&agent));
        shell(&format!(
            "cd .git/paqad; cat /dev/zero > fill; truncate -s -{}K fill",
            free_pages * 4
        ))
        .ok();
        TURN[step..].iter().for_each(|later| later(&agent));
        shell("rm .git/paqad/fill").ok();
        the_next_turn_works(&agent);
    }
    shell("umount .git/paqad").ok();
    has(&world.doctor("Hook faults"), &["warn", "No space left"]);
}
