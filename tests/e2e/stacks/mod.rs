//! The checks, starter rules and suggestions that `onboard` finds for a project.

mod ci;
mod monorepos;
mod targets;

use crate::support::{PLAN, REVIEW, SPEC, World, has};

type Files<'a> = &'a [(&'a str, &'a str)];

fn onboarded(files: Files) -> World {
    let world = World::new();
    for (path, text) in files {
        world.write(path, text);
    }
    world.paqad(&["onboard"]).ok();
    world
}

#[track_caller]
fn expect(cases: &[(Files, &str)]) {
    for (files, expected) in cases {
        assert_eq!(onboarded(files).check_commands(), *expected, "{files:?}");
    }
}

#[test]
fn checks_are_those_of_the_stack() {
    let unittest = "import unittest\nclass T(unittest.TestCase): pass";
    let cases: &[(Files, &str)] = &[
        (
            &[("Cargo.toml", "[lints.clippy]")],
            "cargo clippy --workspace --all-targets; cargo test --workspace",
        ),
        (&[("go.mod", "")], "go vet ./...; go test ./..."),
        (
            &[(
                "package.json",
                "\u{feff}{\"scripts\":{\"test\":\"jest\",\"lint\":\"eslint --fix .\"}}",
            )],
            "npm test",
        ),
        (
            &[
                ("package.json", r#"{"scripts":{"test":"vitest","typecheck":"tsc"}}"#),
                ("pnpm-lock.yaml", ""),
            ],
            "pnpm run typecheck; pnpm test",
        ),
        (
            &[("package.json", r#"{"packageManager":"bun@1","scripts":{"test":"x"}}"#)],
            "bun run test",
        ),
        (
            &[(
                "package.json",
                r#"{"scripts":{"test":"echo \"Error: no test specified\" && exit 1"}}"#,
            )],
            "",
        ),
        (
            &[("pyproject.toml", "[tool.ruff]\n[tool.pytest.ini_options]"), ("uv.lock", "")],
            "uv run python -m ruff check --no-fix .; uv run python -m pytest",
        ),
        (
            &[("setup.py", ""), ("tests/test_a.py", unittest)],
            "python3 -m unittest discover -s tests",
        ),
        (
            &[("setup.py", ""), ("tests/test_a.py", unittest), ("tests/__init__.py", "")],
            "python3 -m unittest discover -s tests -t .",
        ),
        (
            &[("setup.py", ""), ("tests/test_a.py", unittest), ("tests/unit/test_b.py", unittest)],
            "python3 -m pytest",
        ),
        (
            &[
                ("setup.py", ""),
                ("tests/test_a.py", unittest),
                ("tests/test_b.py", "def test_b(): pass"),
            ],
            "python3 -m pytest",
        ),
        (&[("requirements.txt", "flask")], ""),
    ];
    expect(cases);
}

#[test]
fn the_other_stacks_use_their_own_tools() {
    expect(&[
        (&[("manage.py", ""), ("poetry.lock", "")], "poetry run python manage.py test --noinput"),
        (
            &[("composer.json", r#"{"require-dev":{"laravel/pint":"1"}}"#), ("artisan", "")],
            "vendor/bin/pint --test; php artisan test",
        ),
        (
            &[
                (
                    "composer.json",
                    r#"{"scripts":{"test":["@fix","phpunit"],"fix":"php-cs-fixer fix"}}"#,
                ),
                ("phpunit.xml.dist", ""),
            ],
            "vendor/bin/phpunit",
        ),
        (&[("Gemfile", "gem 'rubocop'"), (".rspec", "")], "bundle exec rubocop; bundle exec rspec"),
        (&[("Gemfile", ""), ("bin/rails", ""), (".rubocop.yml", "")], "bin/rails test"),
        (
            &[("pom.xml", "<modules>"), ("core/pom.xml", ""), ("mvnw", "")],
            "./mvnw --batch-mode test",
        ),
        (
            &[("settings.gradle.kts", ""), ("app/build.gradle.kts", ""), ("gradlew", "")],
            "./gradlew test --console=plain",
        ),
        (&[("Shop.sln", ""), ("src/Shop/Shop.csproj", "")], "dotnet test --nologo"),
        (
            &[
                ("pubspec.yaml", "flutter:\r\n  sdk:  flutter"),
                ("test/a.dart", ""),
                ("android/build.gradle", ""),
            ],
            "flutter analyze; flutter test",
        ),
        (&[("pubspec.yaml", "")], "dart analyze"),
        (
            &[
                ("Cargo.toml", "[workspace]"),
                ("crates/a/Cargo.toml", ""),
                ("examples/web/go.mod", ""),
            ],
            "cargo test --workspace",
        ),
    ]);
}

#[test]
fn more_stacks_and_their_environments() {
    let cmake = "cmake -S . -B build && cmake --build build --config Debug --parallel 4 && \
        ctest --test-dir build -C Debug --output-on-failure --no-tests=error";
    let tox = "[testenv]\ncommands = pytest\n[testenv:typing]\ncommands = mypy\n[testenv:style]\ncommands = pre-commit run";
    expect(&[
        (
            &[("mix.exs", "apps_path: \"apps\""), ("apps/a/mix.exs", ""), (".credo.exs", "")],
            "mix credo; mix test",
        ),
        (&[("Package.swift", ""), ("Tests/A/a.swift", "")], "swift test --disable-sandbox"),
        (
            &[(
                "deno.jsonc",
                "{ // Ours\n \"tasks\": { \"test\": { \"command\": \"deno test\" }, }, \"lint\": {} }",
            )],
            "deno lint; deno task test",
        ),
        (
            &[
                ("CMakeLists.txt", "PROJECT (a)\ninclude(CTest)"),
                ("lib/CMakeLists.txt", "project(b)\nenable_testing()"),
            ],
            cmake,
        ),
        (&[("CMakeLists.txt", "project(a)")], ""),
        (&[("pyproject.toml", "[tool.hatch.envs.hatch-test]\n[tool.pytest]")], "hatch test"),
        (&[("tox.ini", tox), ("mypy.ini", "")], "tox -e typing; tox -e py"),
        (&[("tox.ini", tox), ("uv.lock", "")], "uv run python -m pytest"),
        (
            &[
                ("pytest.ini", ""),
                ("env/pyvenv.cfg", ""),
                ("env/lib/a/setup.py", ""),
                ("env/lib/a/pytest.ini", ""),
            ],
            "python3 -m pytest",
        ),
    ]);
}

#[test]
fn type_and_format_checks_are_taken_where_they_are_set_up() {
    let node = |scripts: &str| {
        format!(r#"{{"devDependencies":{{"typescript":"5"}},"scripts":{{{scripts}}}}}"#)
    };
    expect(&[
        (
            &[(
                "package.json",
                &node(r#""format":"prettier -w .","format:check":"prettier -c .""#),
            )],
            "npm run format:check",
        ),
        (&[("package.json", &node("")), ("tsconfig.json", "{}")], "npx --no-install tsc --noEmit"),
        (
            &[("package.json", &node(r#""check":"tsc --noEmit""#)), ("tsconfig.json", "{}")],
            "npm run check",
        ),
        (
            &[("package.json", &node(r#""lint":"eslint","test":"npm run lint && jest""#))],
            "npm test",
        ),
        (
            &[("pyproject.toml", "[tool.mypy]\nfiles = ['a']\n[tool.black]")],
            "python3 -m black --check .; python3 -m mypy",
        ),
        (&[("pyproject.toml", "[tool.mypy]"), ("src/a.py", "")], "python3 -m mypy src"),
        (&[("pyproject.toml", "[tool.ruff]"), (".pre-commit-config.yaml", "- id: ruff")], ""),
    ]);
}

#[test]
fn a_check_vouches_only_for_its_own_stacks_files() {
    let world = onboarded(&[("package.json", r#"{"scripts":{"test":"x"}}"#), ("lib/app.hs", "")]);
    world.stub("npm", "true");
    world.commit();
    for (file, is_covered) in [("lib/app.hs", false), ("lib/app.ts", true), ("page.html", true)] {
        for (path, text) in [PLAN, SPEC, (file, "x"), REVIEW] {
            world.write(path, text);
        }
        let receipt = world.paqad(&["verify"]).ok();
        has(&receipt, &["[pass] check test"]);
        assert_eq!(!receipt.contains("no check covers"), is_covered, "{receipt}");
        world.sh("git checkout --quiet . && git clean --quiet -fd");
    }
}

#[test]
fn only_checks_that_cannot_disturb_each_other_run_side_by_side() {
    let node = |scripts: &str| format!(r#"{{"scripts":{{{scripts}}}}}"#);
    let plain = node(r#""lint":"eslint","typecheck":"tsc --noEmit","test":"jest""#);
    let cases: [(Files, &str); 4] = [
        (&[("package.json", &plain)], "lint types test"),
        (&[("package.json", &node(r#""lint":"eslint","pretest":"tsc","test":"jest""#))], ""),
        (&[("Cargo.toml", "[lints.clippy]")], ""),
        (&[("a/go.mod", ""), ("b/go.mod", "")], "a: vet b: vet a: test"),
    ];
    for (files, expected) in cases {
        let file: toml::Table = onboarded(files).read(".paqad/project.toml").parse().unwrap();
        let checks = file["check"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|check| check.get("parallel").is_some());
        assert_eq!(
            checks.map(|check| check["name"].as_str().unwrap()).collect::<Vec<_>>().join(" "),
            expected
        );
    }
}

#[test]
fn a_script_that_rewrites_files_or_waits_is_no_check() {
    for (scripts, expected) in [
        (r#""test":"jest --watchAll","test:ci":"jest""#, "npm run test:ci"),
        (r#""test":"jest --watchAll=false""#, "npm test"),
        (r#""test":"npm run tidy && jest","tidy":"prettier -w .""#, ""),
        (r#""pretest":"eslint --fix .","test":"jest""#, ""),
        (r#""lint":"run-p lint:*","lint:js":"eslint --fix .","test":"npm test""#, "npm test"),
        (r#""test":"ng test","lint":"dprint fmt""#, "npx --no-install ng test --watch=false"),
    ] {
        expect(&[(&[("package.json", &format!(r#"{{"scripts":{{{scripts}}}}}"#))], expected)]);
    }
}

#[test]
fn an_option_is_judged_by_its_words_and_its_program() {
    let lint = |body: &str| {
        let manifest = serde_json::json!({ "scripts": { "lint": body } }).to_string();
        let fixing = "#!/bin/sh\neslint \\\n  --fix .\n";
        let careful = "#!/bin/sh\n# Never --fix here.\nset -u\neslint .\n";
        onboarded(&[("package.json", &manifest), ("fix.sh", fixing), ("lint.sh", careful)])
            .check_commands()
    };
    for body in [
        "rubocop -A",
        "rubocop --autocorrect-all",
        "clang-format -i a.c",
        "swiftformat .",
        "prettier -lw .",
        "vue-cli-service lint",
        "vitest -w",
        "jest --updateSnapshot",
        "black . && eslint --check",
        "./fix.sh",
    ] {
        assert_eq!(lint(body), "", "{body}");
    }
    for body in
        ["mocha -u tdd", "python -u lint.py", "jest --watchAll=false", "xo --no-fix", "sh lint.sh"]
    {
        assert_eq!(lint(body), "npm run lint", "{body}");
    }
    expect(&[(&[("CMakeLists.txt", "project(a)\n# enable_testing()")], "")]);
}
