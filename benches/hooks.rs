//! Times every hook and the main commands as whole processes, each in turn with `/bin/true`.
//!
//! `cargo bench --bench hooks` times the release build. `BENCH_BINARY=path` times another one.
#![expect(
    clippy::unwrap_used,
    clippy::print_stdout,
    reason = "it prints a table, and a failed step ends it"
)]

#[path = "../tests/e2e/support/mod.rs"]
#[expect(dead_code, unused_imports, reason = "the tests use the rest")]
mod support;
mod timing;

use std::process::Command;

use serde_json::{Value, json};
use support::{Agent, Outcome, PLAN, SPEC, World, patch};

/// A case is timed for this many milliseconds, within these numbers of runs.
const BUDGET: f64 = 1500.0;
const RUNS: std::ops::RangeInclusive<usize> = 15..=1000;

struct Bench {
    world: World,
}

fn main() {
    for (name, files, rules, dirty) in [("Small", 20, 1, 2), ("Large", 100_000, 300, 1000)] {
        println!("\n{name}: {files} files, {dirty} of them dirty, and {rules} scripted rules\n");
        println!(
            "| Call | Median ms | × /bin/true | Peak MB | Bytes out |\n| --- | --: | --: | --: | --: |"
        );
        Bench { world: project(files, rules, dirty) }.all();
    }
}

fn project(files: usize, rules: usize, dirty: usize) -> World {
    let world = World::onboarded();
    let name = |number: usize| format!("src/m{}/f{number}.rs", number / 100);
    for number in 0..files {
        world.write(name(number), format!("pub fn f{number}() {{}}\n"));
    }
    for number in 0..rules {
        let text = "Say why in the commit message. ".repeat(20);
        let rule = format!(
            "# Rule {number}\n<!-- trigger: src/m{number}/**/*.rs, tests/m{number}/** -->\n<!-- forbid: \\bold_{number}\\( -->\n{text}"
        );
        world.write(format!("docs/instructions/rules/r{number}.md"), rule);
    }
    world.write(".gitignore", "/target/\n*.log\nnode_modules/\n.env\n*.py[cod]\n");
    world.set_check("true");
    for number in 0..dirty {
        world.write(name(number * (files / dirty)), "// The user's own edit.\n");
    }
    // Git rereads files that are as new as its index, and no real tree is that young.
    std::thread::sleep(std::time::Duration::from_millis(2100));
    world.git(&["status", "--porcelain"]);
    world
}

impl Bench {
    fn all(&self) {
        let world = &self.world;
        let edit = |text: &str| json!({ "tool_name": "apply_patch", "tool_input": { "command": patch(&[("src/m0/new.rs", text)]) } });
        let shell = |line: &str| json!({ "tool_name": "Bash", "tool_input": { "command": line } });
        let code = "pub fn total(items: &[u32]) -> u32 { items.iter().sum() }\n";
        let idle = Agent::at_work(world, "idle");
        self.hook("SessionStart", &idle, "session-start", json!({ "source": "startup" }));
        self.hook(
            "UserPromptSubmit",
            &idle,
            "user-prompt-submit",
            json!({ "prompt": "Add a total." }),
        );
        self.hook("Stop, nothing to verify", &idle, "stop", json!({}));
        idle.edit(&[("src/m0/new.rs", code)]).refused();
        self.hook("PreToolUse, edit refused", &idle, "pre-tool-use", edit(&code.repeat(20)));
        let heredoc = format!("cat > src/m0/new.rs <<'EOF'\n{}EOF\ncargo fmt", code.repeat(20));
        idle.tool("Bash", &heredoc).refused();
        self.hook("PreToolUse, shell write refused", &idle, "pre-tool-use", shell(&heredoc));

        let agent = Agent::at_work(world, "busy");
        agent.edit(&[(PLAN.0, "# Total\n- Add it in src/m0/new.rs\n"), SPEC]).allowed();
        agent.edit(&[("src/m0/new.rs", code)]).silent();
        self.hook("PreToolUse, edit allowed", &agent, "pre-tool-use", edit(&code.repeat(20)));
        let chain = r#"cd src && for f in $(git diff --name-only); do grep -n 'fn ' "$f" | head -5; done; timeout 60 cargo test 2>&1 | tail -20"#;
        for (name, line) in
            [("one command", "cargo test"), ("chain", chain), ("write allowed", &heredoc)]
        {
            agent.tool("Bash", line).silent();
            self.hook(&format!("PreToolUse, shell {name}"), &agent, "pre-tool-use", shell(line));
        }
        self.hook("PostToolUse", &agent, "post-tool-use", json!({ "tool_name": "wait_agent" }));
        self.hook("SubagentStart", &agent.subagent("paqad-review"), "subagent-start", json!({}));
        self.hook("SubagentStop", &agent.subagent("paqad-review"), "subagent-stop", json!({}));
        agent.develop("two");
        assert!(agent.stop().notice().contains("Safe to merge"));
        self.hook("Stop, work to verify (pass reused)", &agent, "stop", json!({}));

        for command in ["onboard", "doctor", "status"] {
            self.time(&format!("`paqad {command}`"), "", || self.paqad(&[command]));
        }
        self.time("`git status`, for scale", "", || {
            let mut git = world.command("git");
            git.args(["--no-optional-locks", "status", "--porcelain"]);
            git
        });
        assert!(world.doctor("Hook faults").starts_with("pass"), "a hook that failed was timed");
    }

    fn paqad(&self, arguments: &[&str]) -> Command {
        let mut command = self.world.command(timing::binary());
        command.args(arguments);
        command
    }

    fn hook(&self, name: &str, agent: &Agent, event: &str, fields: Value) {
        self.time(name, &agent.payload(fields), || self.paqad(&["hook", event, "codex-cli"]));
    }

    fn time(&self, name: &str, input: &str, command: impl Fn() -> Command) {
        let input_file = self.world.base.join("input");
        self.world.write(&input_file, input);
        let once = |command| timing::once(command, &input_file);
        let bytes = Outcome::of(&mut command(), input.as_bytes()).ok().len();
        let (mut own, mut empty, mut peak) = (Vec::new(), Vec::new(), 0);
        while own.len() < *RUNS.start()
            || own.len() < *RUNS.end() && own.iter().sum::<f64>() < BUDGET
        {
            let (time, memory) = once(command());
            own.push(time);
            peak = peak.max(memory);
            // After a long process the caches are cold, which would flatter the ratio.
            once(self.world.command("/bin/true"));
            empty.push(once(self.world.command("/bin/true")).0);
        }
        let [own, empty] = [own, empty].map(timing::median);
        let megabytes = f64::from(u32::try_from(peak >> 10).unwrap()) / 1024.0;
        println!("| {name} | {own:.2} | {:.2} | {megabytes:.1} | {bytes} |", own / empty);
    }
}
