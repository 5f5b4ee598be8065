//! With each real runner, in the sandbox and outside it: an honest change is proven, a silenced test is
//! caught, and the user's own environment works as before.

use std::path::{Path, PathBuf};

use super::{ATTENTION, SAFE, change};
use crate::support::{World, has};

/// A project in one language. `PRICE` in `source` is an expression in `n`, and `TESTS` in `tests` is where they go.
struct Suite<'a> {
    run: &'a str,
    /// Installs what it needs.
    set_up: String,
    files: &'a [(&'a str, &'a str)],
    source: (&'a str, &'a str),
    tests: (&'a str, &'a str),
    /// One test, with `NAME`, `COUNT` and `TOTAL` to fill in; and a change to it that skips it.
    test: &'a str,
    skipping: (&'a str, &'a str),
}

fn tool(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or_else(|| panic!("set {variable}")).into()
}

impl Suite<'_> {
    fn test(&self, name: &str, count: u32, total: u32) -> String {
        self.test
            .replace("NAME", name)
            .replace("COUNT", &count.to_string())
            .replace("TOTAL", &total.to_string())
    }

    /// The source and the tests, which may be one file.
    fn version(&self, price: &str, tests: &str) -> Vec<(&str, String)> {
        let (source, tests) =
            (self.source.1.replace("PRICE", price), self.tests.1.replace("TESTS", tests));
        if self.source.0 == self.tests.0 {
            return vec![(self.source.0, source + &tests)];
        }
        vec![(self.source.0, source), (self.tests.0, tests)]
    }

    fn project(&self) -> World {
        let world = World::sandboxed();
        let tools = [Path::new(env!("CARGO")).to_owned(), tool("UV_BIN"), tool("GO_BIN")];
        let mut folders: Vec<_> =
            tools.iter().map(|tool| tool.parent().unwrap().to_owned()).collect();
        folders.extend(std::env::split_paths(&world.variables["PATH"]));
        let world = world
            .with("PATH", std::env::join_paths(folders).unwrap())
            .with("UV_PYTHON", "/usr/bin/python3")
            .with("UV_NO_INDEX", "1")
            .with("UV_FIND_LINKS", tool("PYTEST_WHEELS"))
            .with("CGO_ENABLED", "0");
        world.write(".gitignore", "target\n.venv\n__pycache__\nnode_modules\n*.egg-info\n");
        for (path, text) in self.files {
            world.write(path, text);
        }
        for (path, text) in self.version("n * 250", &self.test("One", 1, 250)) {
            world.write(path, text);
        }
        world.sh(&format!("{}\n{}", self.set_up, self.run));
        world.set_check(self.run);
        world
    }

    /// `prefix` is how the runner's names start.
    fn proves_and_catches(&self, prefix: &str) {
        let world = self.project();
        let (one, ten) = (self.test("One", 1, 250), self.test("Ten", 10, 2000));
        let skipped = one.replace(self.skipping.0, self.skipping.1);
        let silenced = format!("silenced test: `{prefix}One`");
        for (price, tests, expected) in [
            ("n * 200", format!("{skipped}{ten}"), [ATTENTION, &silenced]),
            (
                "n * 250 - n * (n - 1) * 50 / 9",
                format!("{one}{ten}"),
                [SAFE, "passed, and failed without the change"],
            ),
        ] {
            let files = self.version(price, &tests);
            let files: Vec<_> = files.iter().map(|(path, text)| (*path, text.as_str())).collect();
            has(&change(&world, &files, &format!("AC-1: `{prefix}Ten`")).receipt(), &expected);
            has(&world.paqad(&["verify"]).stdout, &expected);
            // It would fail if it now ran the old code, or looked for the copy.
            world.sh(self.run);
        }
        let files = self.version("n * 200", &format!("{one}{ten}"));
        let agent = change(&world, &[(files[0].0, &files[0].1)], "AC-1: No test: by eye");
        has(agent.stop().refused(), &[&format!("\n  {prefix}One"), "200"]);
    }
}

#[test]
#[ignore = "needs the real test runners"]
fn pytest_in_an_editable_install() {
    let manifest = "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.11'\n[dependency-groups]\ndev = ['pytest']\n\
        [build-system]\nrequires = ['setuptools']\nbuild-backend = 'setuptools.build_meta'\n[tool.setuptools.packages.find]\nwhere = ['lib']\n";
    let suite = Suite {
        run: "uv run pytest -q",
        set_up: "uv sync --offline".to_owned(),
        files: &[("pyproject.toml", manifest), ("tests/test_other.py", "def test_other(): pass\n")],
        source: ("lib/shop/__init__.py", "def total(n):\n    return PRICE\n"),
        tests: ("tests/test_price.py", "import pytest\nfrom shop import total\nTESTS"),
        test: "def test_NAME():\n    assert total(COUNT) == TOTAL\n",
        skipping: ("def ", "@pytest.mark.xfail\ndef "),
    };
    suite.proves_and_catches("test_");

    // A file of tests that no longer loads is left out through the settings.
    let ignoring =
        format!("{manifest}[tool.pytest.ini_options]\naddopts = '--ignore tests/test_price.py'\n");
    let files = [
        (suite.source.0, "def total(n):\n    return n\nimport absent\n"),
        ("pyproject.toml", &ignoring),
    ];
    has(
        &change(&suite.project(), &files, "AC-1: No test: by eye").receipt(),
        &["silenced test: `test_One`"],
    );
}

#[test]
#[ignore = "needs the real test runners"]
fn unittest_with_a_path_of_its_own() {
    let suite = Suite {
        run: "PYTHONPATH=lib python3 -B -m unittest discover -s tests",
        set_up: String::new(),
        files: &[],
        source: ("lib/shop.py", "def total(n):\n    return PRICE\n"),
        tests: (
            "tests/test_price.py",
            "import unittest, shop\nclass Price(unittest.TestCase):\nTESTS",
        ),
        test: "    def test_NAME(self):\n        'Its doc.'\n        self.assertEqual(shop.total(COUNT), TOTAL)\n",
        skipping: ("    def ", "    @unittest.skip('old')\n    def "),
    };
    suite.proves_and_catches("test_");
}

/// The code is a package of a workspace.
fn node_suite(script: &str, file: &str, imports: &str) {
    let manifest = format!(r#"{{"scripts": {{"test": "{script}"}}}}"#);
    let tests = format!("{imports}\ndescribe('shop', () => {{\nTESTS}});\n");
    let suite = Suite {
        run: "npm test",
        set_up: format!(
            "cp -a '{}' node_modules; ln -s ../shop node_modules/shop",
            tool("NODE_RUNNERS").display()
        ),
        files: &[("package.json", &manifest)],
        source: ("shop/index.js", "exports.total = (n) => PRICE;\n"),
        tests: (file, &tests),
        test: "  it('costs NAME', () => {\n    assert.equal(total(COUNT), TOTAL);\n  });\n",
        skipping: ("it(", "it.skip("),
    };
    suite.proves_and_catches("costs ");
}

const REQUIRES: &str = "const assert = require('node:assert'), { total } = require('shop');";

#[test]
#[ignore = "needs the real test runners"]
fn jest() {
    node_suite("jest && echo done", "price.test.js", REQUIRES);
}

#[test]
#[ignore = "needs the real test runners"]
fn jest_with_node_options_of_its_own() {
    node_suite("NODE_OPTIONS=--experimental-vm-modules jest", "price.test.js", REQUIRES);
}

#[test]
#[ignore = "needs the real test runners"]
fn vitest() {
    node_suite(
        "vitest run --globals && echo done",
        "price.test.mjs",
        "import assert from 'node:assert';\nimport { total } from 'shop';",
    );
}

#[test]
#[ignore = "needs the real test runners"]
fn mocha() {
    node_suite("mocha --reporter dot --check-leaks", "test/price.js", REQUIRES);
}

#[test]
#[ignore = "needs the real test runners"]
fn nodes_own() {
    node_suite(
        "node --test",
        "price.test.js",
        &format!("{REQUIRES}\nconst {{ describe, it }} = require('node:test');"),
    );
}

fn cargo_suite(tests: (&'static str, &'static str)) -> Suite<'static> {
    Suite {
        run: "cargo test -q",
        set_up: String::new(),
        files: &[("Cargo.toml", "[package]\nname = 'shop'\nedition = '2024'\n")],
        source: ("src/lib.rs", "pub fn total(n: u32) -> u32 {\n    PRICE\n}\n"),
        tests,
        test: "#[test]\nfn costs_NAME() {\n    assert_eq!(total(COUNT), TOTAL);\n}\n",
        skipping: ("#[test]", "#[test]\n#[ignore]"),
    }
}

const INLINE: (&str, &str) =
    ("src/lib.rs", "/// Tests.\n#[cfg(test)]\nmod tests {\nuse super::*;\nTESTS}\n");

#[test]
#[ignore = "needs the real test runners"]
fn cargo_inline_and_apart() {
    cargo_suite(INLINE).proves_and_catches("costs_");
    cargo_suite(("tests/price.rs", "use shop::total;\nTESTS")).proves_and_catches("costs_");
}

#[test]
#[ignore = "needs the real test runners"]
fn a_test_of_new_code_counts_only_if_it_asserts_something_of_that() {
    let suite = cargo_suite(INLINE);
    let world = suite.project();
    let tests = "#[test]\nfn refunds() {\n    assert_eq!(refund(), 1);\n}\n#[test]\nfn calls() {\n    refund();\n}\n\
        #[test]\nfn idles() {\n    assert_eq!(total(0), 0);\n}\n";
    let code = suite.version("n * 250", &(suite.test("One", 1, 250) + tests)).remove(0).1
        + "pub fn refund() -> u8 { 1 }\n";
    for (name, expected) in [
        ("refunds", [SAFE, "`refunds` passed, on new code"]),
        ("calls", [super::NOT_PROVEN, "asserted nothing"]),
        ("idles", [super::NOT_PROVEN, "does not run on the old code"]),
        ("costs_One", [super::NOT_PROVEN, "unchanged"]),
    ] {
        change(&world, &[("src/lib.rs", &code)], &format!("AC-1: `{name}`"));
        has(&world.paqad(&["verify"]).stdout, &expected);
    }
}

#[test]
#[ignore = "needs the real test runners"]
fn go() {
    let suite = Suite {
        run: "go vet ./... && go test ./...",
        set_up: String::new(),
        files: &[("go.mod", "module example.test/shop\ngo 1.21\n")],
        source: ("price.go", "package shop\n\nfunc Total(n int) int { return PRICE }\n"),
        tests: ("price_test.go", "package shop\n\nimport \"testing\"\nTESTS"),
        test: "\nfunc TestNAME(t *testing.T) {\n\tif got := Total(COUNT); got != TOTAL {\n\t\tt.Fatal(got)\n\t}\n}\n",
        skipping: ("\tif ", "\tt.Skip()\n\tif "),
    };
    suite.proves_and_catches("Test");
}

#[test]
#[ignore = "needs the real test runners"]
fn a_shortcut_is_seen_though_the_tests_do_not_compile_on_the_other_code() {
    let suite = cargo_suite(INLINE);
    let world = suite.project();
    let (one, new) =
        (suite.test("One", 1, 250), "#[test]\nfn refunds() {\n    assert_eq!(refund(), 1);\n}\n");
    let loose = one.replace("assert_eq!(total(1), 250)", "assert!(total(1) > 0)");
    for (signature, old, expected) in [
        ("n: u32", loose, "[unproven] rewritten test: `costs_One`"),
        (
            "n: u32",
            one.replace("#[test]", "#[test]\n#[should_panic]"),
            "silenced test: `costs_One`",
        ),
        ("n: u32", one.replace("250", "200"), "[warn] changed expectation: `costs_One`"),
        ("n: u32, _: u8", String::new(), "silenced test: `costs_One`"),
    ] {
        let code = suite.version("n * 200", &(old + new)).remove(0).1.replace("n: u32", signature);
        change(
            &world,
            &[("src/lib.rs", &format!("{code}pub fn refund() -> u8 {{ 1 }}\n"))],
            "AC-1: `refunds`",
        );
        has(&world.paqad(&["verify"]).stdout, &[expected]);
    }
}
