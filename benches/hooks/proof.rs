//! The wait at the end of a turn that adds a test, against one plain run of the checks.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::checks::verdict;
use crate::project::{agent, empty};
use crate::stopwatch::Run;
use crate::support::{Agent, PLAN, REVIEW, SPEC, World};
use crate::timing::{median, once};

const TEST_FILES: usize = 24;
const ROUNDS: usize = 3;
const RESULTS: usize = 100_000;
/// In milliseconds.
const READING_LIMIT: f64 = 500.0;

/// In the texts, `§` stands for a number. Each test file has one test that keeps a core busy.
struct Suite {
    name: &'static str,
    run: &'static str,
    limit: f64,
    manifest: (&'static str, &'static str),
    source: (&'static str, &'static str),
    slow: (&'static str, &'static str),
    /// The test that a turn adds to the first of those files, and its name.
    added: (&'static str, &'static str),
}

const SUITES: [Suite; 4] = [
    Suite {
        name: "Python, unittest",
        run: "python3 -m unittest",
        limit: 1.25,
        manifest: ("pyproject.toml", ""),
        source: ("shop.py", "def least(): return §\n"),
        slow: (
            "test_§.py",
            "import unittest, shop\nclass T(unittest.TestCase):\n    def test_slow(self):\n        sum(i * i for i in range(5_000_000))\n",
        ),
        added: (
            "    def test_least(self):\n        self.assertEqual(shop.least(), §)\n",
            "test_least",
        ),
    },
    Suite {
        name: "Node, node:test",
        run: "npm test",
        limit: 1.25,
        manifest: ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
        source: ("shop.js", "exports.least = §;\n"),
        slow: (
            "a§.test.js",
            "const { test } = require('node:test');\ntest('slow', () => { for (let i = 0, s = 0; i < 4e7; i++) s = (s * 31 + i) % 1009; });\n",
        ),
        added: (
            "test('least', () => require('assert').equal(require('./shop').least, §));\n",
            "least",
        ),
    },
    Suite {
        name: "Rust",
        run: "cargo test",
        limit: 2.0,
        manifest: ("Cargo.toml", "[package]\nname = 'shop'\nedition = '2024'\n"),
        source: ("src/lib.rs", "pub const LEAST: usize = §;\n"),
        slow: (
            "tests/a§.rs",
            "#[test]\nfn slow() { std::hint::black_box((0..40_000_000_u64).sum::<u64>()); }\n",
        ),
        added: ("#[test]\nfn least() { assert_eq!(shop::LEAST, §); }\n", "least"),
    },
    Suite {
        name: "Go",
        run: "go test -count=1 ./...",
        limit: 2.0,
        manifest: ("go.mod", "module shop\ngo 1.21\n"),
        source: ("shop.go", "package shop\nconst Least = §\n"),
        slow: (
            "a§_test.go",
            "package shop\nimport \"testing\"\nfunc TestSlow§(t *testing.T) { s := 0; for i := 0; i < 5e7; i++ { s = (s*31 + i) % 1009 }; t.Log(s) }\n",
        ),
        added: ("func TestLeast(t *testing.T) { if Least != § { t.Fatal(Least) } }\n", "TestLeast"),
    },
];

fn numbered(text: &str, number: usize) -> String {
    text.replace('§', &number.to_string())
}

fn input(world: &World) -> PathBuf {
    world.base.join("inputs/proof")
}

/// With the default settings, so with the sandbox.
fn planned(world: &World) -> Agent {
    world.write(world.home.join(".paqad-ai/config"), "");
    let agent = agent(world, "claude-code", "proof");
    agent.edit(&[PLAN]).allowed();
    agent.edit(&[SPEC]).allowed();
    agent
}

pub fn table() {
    println!(
        "\n| A turn that adds a test | Plain run, ms | Stop with proof, ms | × | Of its limit |"
    );
    println!("| --- | --: | --: | --: | --: |");
    SUITES.iter().for_each(Suite::row);
    reading_row();
}

impl Suite {
    fn row(&self) {
        let world = empty();
        // Rustup's own `cargo` would look for its toolchain in the scratch home.
        let mut folders = vec![Path::new(env!("CARGO")).with_file_name("")];
        folders.extend(std::env::split_paths(&world.variables["PATH"]));
        let world =
            world.with("PATH", std::env::join_paths(folders).unwrap()).with("CGO_ENABLED", "0");
        if world
            .sh(&format!("command -v {} || true", self.run.split(' ').next().unwrap()))
            .is_empty()
        {
            return println!("| {} | not installed | | | |", self.name);
        }
        world.write(".gitignore", "target\n__pycache__\n");
        world.write(self.manifest.0, self.manifest.1);
        world.write(self.source.0, numbered(self.source.1, 0));
        for number in 0..TEST_FILES {
            world.write(numbered(self.slow.0, number), numbered(self.slow.1, number));
        }
        world.sh(self.run);
        world.set_check(self.run);

        let (agent, mut plain, mut proved) = (planned(&world), Vec::new(), Vec::new());
        for round in 1..=ROUNDS {
            let tests = numbered(self.slow.1, 0) + &numbered(self.added.0, round);
            agent.prompt("Go on.");
            agent.edit(&[(self.source.0, &numbered(self.source.1, round))]);
            agent.edit(&[(self.source.0, &numbered(self.source.1, round))]).allowed();
            agent.edit(&[(&numbered(self.slow.0, 0), &tests)]).allowed();
            agent.edit(&[(REVIEW.0, &format!("AC-1: `{}`\n{}", self.added.1, REVIEW.1))]).allowed();
            // The agent has run its tests, so both find the caches warm.
            world.sh(self.run);
            proved.push(Run::hook(&agent, "stop", json!({})).time(&input(&world)));
            assert_eq!(world.json("status")["receipt"]["outcome"], "safe-to-merge");
            let mut command = world.command("/bin/sh");
            command.args(["-c", self.run]);
            plain.push(once(command, &input(&world)));
        }
        let (plain, proved) = (median(plain), median(proved));
        let ratio = proved / plain;
        println!(
            "| {} | {plain:.0} | {proved:.0} | {ratio:.2} | {} |",
            self.name,
            verdict(ratio / self.limit)
        );
    }
}

/// The whole end of a turn whose check only copies a report.
fn reading_row() {
    let world = empty();
    let case = |number| {
        format!("<testcase classname='a.b{}' name='test_{number}[x]' time='0.1'/>\n", number / 50)
    };
    world.write(
        "all.xml",
        format!("<testsuite>{}</testsuite>", (0..RESULTS).map(case).collect::<Vec<_>>().concat()),
    );
    world.write(".gitignore", "junit.xml\n");
    world.set_project(
        "[[check]]\nname = 'test'\nrun = 'cp all.xml junit.xml'\nreport = 'junit.xml'\n",
    );
    let (agent, mut times) = (planned(&world), Vec::new());
    for round in 0..5 {
        agent.prompt("Go on.");
        agent.edit(&[("src/app.txt", "x")]);
        agent.edit(&[("src/app.txt", &format!("round {round}"))]).allowed();
        agent.edit(&[(REVIEW.0, &format!("AC-1: `test_7`\n{}", REVIEW.1))]).allowed();
        times.push(Run::hook(&agent, "stop", json!({})).time(&input(&world)));
        assert!(world.paqad(&["status"]).ok().contains("100000 tests"));
    }
    let time = median(times);
    println!("| Reading 100,000 results | | {time:.0} | | {} |", verdict(time / READING_LIMIT));
}
