//! Whole receipts, refusals and JSON, word for word. `UPDATE_EXPECT=1` writes the snapshots anew.

use std::fmt::Write;

use crate::support::{Agent, Answer, HOSTS, PLAN, REVIEW, SPEC, World};

/// What Paqad said at each step of a scenario.
struct Transcript {
    world: World,
    text: String,
}

impl Transcript {
    fn new(world: &World) -> Self {
        Self { world: world.clone(), text: String::new() }
    }

    fn add(&mut self, title: &str, text: &str) {
        writeln!(self.text, "### {title}\n{}", self.world.redact(text)).unwrap();
    }

    fn answer(&mut self, title: &str, answer: &Answer) {
        match answer.reason() {
            Some(reason) => self.add(&format!("{title}: to the agent"), reason),
            None => self.add(&format!("{title}: to the user"), answer.notice()),
        }
    }

    fn command(&mut self, line: &str) {
        let outcome = self.world.paqad(&line.split(' ').collect::<Vec<_>>());
        let title = format!("paqad {line}: exit {}", outcome.code.unwrap());
        self.add(&title, &(outcome.stdout + &outcome.stderr));
    }

    #[track_caller]
    fn matches(self, name: &str) {
        let path = format!("{}/tests/snapshots/{name}.txt", env!("CARGO_MANIFEST_DIR"));
        expect_test::expect_file![path].assert_eq(&self.text);
    }
}

#[test]
fn refusals() {
    let world = World::onboarded();
    world.write("docs/instructions/rules/general.md", "# No debug\n<!-- forbid: dbg! -->\n");
    world.set_team("rule_compliance=strict");
    let (agent, mut said) = (Agent::at_work(&world, "a"), Transcript::new(&world));
    said.answer("No framework", &Agent::new(&world, "b").edit(&[("README.md", "x")]));
    said.answer("No plan", &agent.edit(&[("src/app.txt", "two")]));
    said.answer("No plan, in a command", &agent.shell("echo two > src/app.txt"));
    said.answer("A protected file", &agent.edit(&[(".paqad/project.toml", "")]));
    said.answer("A shared settings file", &agent.shell("sed -i s/a/b/ .codex/hooks.json"));
    said.answer("The user's command", &agent.shell("paqad disable"));
    said.answer("A Codex override", &agent.shell("codex exec -m other go"));
    agent.edit(&[PLAN, SPEC]).allowed();
    said.answer("A broken rule", &agent.edit(&[("src/app.txt", "dbg!(a)")]));
    world.paqad(&["decision", "create", "--title=Which?", "--option=a=A", "--option=b=B"]).ok();
    said.answer("A pending decision", &agent.edit(&[("src/app.txt", "two")]));
    said.matches("refusals");
}

#[test]
fn each_hosts_replies() {
    let world = World::onboarded();
    let mut said = Transcript::new(&world);
    for host in HOSTS {
        let agent = Agent::new(&world, "a").on(host);
        agent.prompt("Go.");
        let mut add = |title: &str, answer: Answer| {
            said.add(&format!("{host}: {title}"), &format!("{:#}", answer.0));
        };
        add("a refusal", agent.shell("paqad disable"));
        add("context", agent.prompt("Do PROJ-1."));
        agent.edit(&[("Cargo.lock", host)]);
        add("a receipt", agent.stop());
        agent.prompt("Go on.");
        agent.script(&format!("echo {host} > src/app.txt"));
        add("a block", agent.stop());
    }
    said.matches("replies");
}

#[test]
fn the_end_of_a_turn() {
    let reviewed = |verdict: &str| {
        format!("AC-1: No test: tried by hand\nVerdict: {verdict}\nDocs: none describe it\n")
    };
    let mut text = String::new();
    for (title, code, review) in [
        ("Sound work", "two", reviewed("safe-to-merge")),
        ("A failing check", "broken", reviewed("safe-to-merge")),
        ("A review that objects", "two", reviewed("needs-attention")),
        ("A verdict with a condition", "two", reviewed("safe-to-merge once CI passes")),
        ("No review", "two", String::new()),
    ] {
        let world = World::onboarded();
        let (agent, mut said) = (Agent::planned(&world), Transcript::new(&world));
        agent.edit(&[("src/app.txt", code)]).allowed();
        agent.edit(&[(REVIEW.0, &review)]).allowed();
        let first = agent.stop();
        said.answer(title, &first);
        if first.reason().is_some() {
            said.answer(title, &agent.stop_again());
        }
        text += &said.text;
    }

    let world = World::onboarded();
    let (agent, mut said) = (Agent::planned(&world), Transcript { text, world: world.clone() });
    agent.develop("two");
    agent.edit(&[("src/app.txt", "three")]).allowed();
    said.answer("An edit after the review", &agent.stop());
    said.answer("An edit after the review", &agent.stop_again());
    agent.prompt("A question.");
    world.write("src/mine.rs", "mine");
    said.answer("The user's own edit", &agent.stop());
    said.matches("receipts");
}

#[test]
fn explanations() {
    let mut said = Transcript::new(&World::onboarded());
    for line in [
        "explain src/app.txt",
        "explain .codex/hooks.json",
        "explain git pull",
        "explain --json cp a src/b.rs",
    ] {
        said.command(line);
    }
    said.matches("explanations");
}

#[test]
fn verify_and_status() {
    let world = World::onboarded();
    let mut said = Transcript::new(&world);
    said.command("verify");
    said.command("verify --json");
    world.git(&["switch", "--quiet", "--create", "feature"]);
    let agent = Agent::planned(&world);
    agent.develop("broken");
    said.command("verify");
    said.command("verify --json");
    agent.develop("two");
    agent.stop();
    for line in ["status", "status --json", "log", "log --json"] {
        said.command(line);
    }
    world.commit();
    for format in ["", " --json", " --markdown"] {
        said.command(&format!("verify --base main{format}"));
    }
    said.matches("commands");
}
