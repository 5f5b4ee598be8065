//! Real test suites pass in the sandbox, under the real hosts, with the checks that `onboard` finds.

use std::path::Path;

use super::without_own_namespaces;
use crate::claude;
use crate::codex::driver::Codex;
use crate::codex::model::Step;
use crate::support::{PLAN, REVIEW, SPEC, World, has, patch};

const NODE_TEST: &str = "const { test } = require('node:test'), assert = require('node:assert');
test('serves', async () => {
  const server = require('node:http').createServer((_, reply) => reply.end(require('./app.js')));
  await new Promise((done) => server.listen(0, '127.0.0.1', done));
  const text = await (await fetch(`http://127.0.0.1:${server.address().port}`)).text();
  server.close(); server.closeAllConnections();
  assert.equal(text, 'two');
  assert.equal(require('node:child_process').execSync('echo child').toString(), 'child\\n');
});";
const PYPROJECT: &str = "[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3.11'\n[dependency-groups]\ndev = ['pytest']\n";
const PYTEST: &str = "import app\ndef test_value(tmp_path):\n    (tmp_path / 'a').write_text('a')\n    assert app.VALUE == 2\n";
const RUST_TEST: &str = "#[test]\nfn value() { std::net::TcpListener::bind(\"127.0.0.1:0\").unwrap(); assert_eq!(app::VALUE, 2); }\n";

/// Each suite fails until these are written.
const WORK: [(&str, &str); 3] = [
    ("web/app.js", "module.exports = 'two';\n"),
    ("api/app.py", "VALUE = 2\n"),
    ("core/src/lib.rs", "pub const VALUE: u8 = 2;\n"),
];

fn three_stacks(provider: &str) -> World {
    let world = World::new();
    let variable = |name| std::env::var_os(name).unwrap_or_else(|| panic!("set {name}"));
    // Rustup's own `cargo` would look for its toolchain in the scratch home.
    let tools = [Path::new(env!("CARGO")).to_owned(), variable("UV_BIN").into()];
    let mut folders: Vec<_> = tools.iter().map(|tool| tool.parent().unwrap().to_owned()).collect();
    folders.extend(std::env::split_paths(&world.variables["PATH"]));
    let world = world
        .with("PATH", std::env::join_paths(folders).unwrap())
        .with("UV_PYTHON", "/usr/bin/python3")
        .with("UV_NO_INDEX", "1")
        .with("UV_FIND_LINKS", variable("PYTEST_WHEELS"));
    for (path, text) in [
        (".gitignore", "target\n.venv\n__pycache__\n"),
        ("web/package.json", r#"{"scripts": {"test": "node --test"}}"#),
        ("web/app.test.js", NODE_TEST),
        ("api/pyproject.toml", PYPROJECT),
        ("api/test_app.py", PYTEST),
        ("core/Cargo.toml", "[package]\nname = 'app'\nedition = '2021'\n"),
        ("core/tests/value.rs", RUST_TEST),
    ] {
        world.write(path, text);
    }
    for (path, text) in WORK {
        world.write(path, text.replace("two", "one").replace('2', "1"));
    }
    world.sh("(cd api && uv sync --offline) && (cd core && cargo generate-lockfile --offline)");
    world.paqad(&["onboard", "--providers", provider]).ok();
    world.commit();
    world
}

/// Each way, with what `doctor` calls it.
fn both_ways(provider: &str) -> [(World, &'static str); 2] {
    [
        (three_stacks(provider), "Linux namespaces"),
        (without_own_namespaces(&three_stacks(provider)), "`bwrap`"),
    ]
}

#[track_caller]
fn all_passed(world: &World, way: &str) {
    assert_eq!(world.doctor("Sandbox"), format!("pass: checks run in a sandbox, through {way}"));
    has(&world.doctor("Checks"), &["pass", "npm test", "uv run python -m pytest", "cargo test"]);
    let passes = [
        "Paqad: Checks pass, not proven",
        "[pass] check web: test",
        "[pass] check api: test",
        "[pass] check core: test",
    ];
    has(&world.paqad(&["status"]).ok(), &passes);
    // npm writes a log in the home at every run.
    assert!(world.exists("core/target/debug") && !world.home.join(".npm/_logs").exists());
}

#[test]
#[ignore = "needs the Codex CLI, Node, uv, wheels of pytest, and bubblewrap"]
fn under_codex() {
    for (world, way) in both_ways("codex-cli") {
        let steps = [&[PLAN, SPEC][..], &WORK, &[REVIEW]].map(|files| Step::Patch(patch(files)));
        Codex::approved(&world).run(steps.into());
        all_passed(&world, way);
    }
}

#[test]
#[ignore = "needs Claude Code, Node, uv, wheels of pytest, and bubblewrap"]
fn under_claude_code() {
    for (world, way) in both_ways("claude-code") {
        let mut steps = vec![claude::write(&world, PLAN), claude::write(&world, SPEC)];
        for file in WORK {
            steps.push(claude::tool(
                "Read",
                &serde_json::json!({ "file_path": world.root.join(file.0) }),
            ));
            steps.push(claude::write(&world, file));
        }
        steps.push(claude::write(&world, REVIEW));
        claude::run(&world, steps, 1);
        all_passed(&world, way);
    }
}
