//! The projects to measure in. Their past is made by the real hooks.

use std::fmt;
use std::time::Duration;

use crate::support::{Agent, HOSTS, PLAN, REVIEW, SPEC, World};
use crate::timing;

pub struct Size {
    pub name: &'static str,
    files: usize,
    dirty: usize,
    rules: usize,
    /// Changes, each with its own conversation.
    past: usize,
    ledger_rows: usize,
}

pub const SMALL: Size =
    Size { name: "small", files: 20, dirty: 2, rules: 3, past: 1, ledger_rows: 10 };
pub const LARGE: Size = Size {
    name: "large",
    files: 100_000,
    dirty: 1000,
    rules: 300,
    past: 1000,
    ledger_rows: 100_000,
};

/// A tracked file that starts clean, and that the agents edit.
pub const SOURCE: &str = "src/m0/total.rs";
/// The project's one check.
pub const CHECK: &str = "true";
/// A line that the first rule forbids.
pub const FORBIDDEN: &str = "let total = old_0(items);\n";

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, files, dirty, rules, past, ledger_rows } = self;
        write!(f, "{name}: {files} files, {dirty} dirty, {rules} rules, ")?;
        write!(f, "{past} past changes and conversations, {ledger_rows} ledger rows")
    }
}

/// Source code that differs with `variant`, about 90 bytes to a line.
pub fn code(variant: usize, lines: usize) -> String {
    let line = |line| {
        format!(
            "pub fn total_{line}(items: &[u32]) -> u32 {{ items.iter().sum::<u32>() + {variant} }} // \"sum\"\n"
        )
    };
    (0..lines).map(line).collect()
}

/// A third of the rules are general, a third are for a language, and a third for one folder.
fn rule(number: usize) -> String {
    let trigger = match number % 3 {
        0 => String::new(),
        1 => format!("<!-- trigger: **/*.{} -->", ["rs", "{ts,tsx}", "py"][number / 3 % 3]),
        _ => format!("<!-- trigger: src/m{0}/**/*.rs, tests/m{0}/** -->", number / 3),
    };
    let text = "Say why in the commit message. ".repeat(20);
    format!("# Rule {number}\n{trigger}\n<!-- forbid: \\bold_{number}\\( -->\n{text}")
}

pub fn agent(world: &World, host: &'static str, session: &str) -> Agent {
    let agent = Agent::new(world, session).on(host).calling(timing::binary());
    agent.start("startup");
    agent.prompt("Add a total.");
    agent
}

pub fn make(size: &Size) -> World {
    let world = World::onboarded();
    world.set_check(CHECK);
    world.write(".gitignore", "/target/\n*.log\nnode_modules/\n.env\n*.py[cod]\n");
    world.write(SOURCE, code(0, 40));
    world.paqad(&["onboard", "--providers", &HOSTS.join(",")]).ok();
    world.set_team("rule_compliance=strict\n");
    live_through(&world, size);

    let name = |number: usize| format!("src/m{}/f{number}.rs", number / 100);
    for number in 0..size.files {
        world.write(name(number), code(number, 1));
    }
    for number in 0..size.rules {
        world.write(format!("docs/instructions/rules/r{number}.md"), rule(number));
    }
    world.commit();
    for number in 0..size.dirty {
        world.write(name(number * (size.files / size.dirty)), code(number, 50));
    }
    // Git rereads files that are as new as its index, and no real tree is that young.
    std::thread::sleep(Duration::from_millis(2100));
    world.git(&["status", "--porcelain"]);
    world
}

fn live_through(world: &World, size: &Size) {
    for number in 0..size.past {
        let agent = agent(world, HOSTS[number % HOSTS.len()], &format!("past-{number}"));
        let write = |(path, text): (&str, &str)| {
            agent.edit(&[(&path.replace("demo", &format!("past-{number}")), text)]).allowed();
        };
        [PLAN, SPEC, ("src/app.txt", &format!("version {number}")), REVIEW]
            .into_iter()
            .for_each(write);
        assert!(agent.stop().notice().contains("Checks pass, not proven"));
        if number % 10 == 0 {
            world.commit();
        }
    }
    let ledger = ".git/paqad/ledger.jsonl";
    let rows = world.read(ledger);
    world.write(
        ledger,
        rows.split_inclusive('\n').cycle().take(size.ledger_rows).collect::<String>(),
    );
}

/// Onboarded for every host, with nothing else in it.
pub fn empty() -> World {
    let world = World::onboarded();
    world.paqad(&["onboard", "--providers", &HOSTS.join(",")]).ok();
    world
}
