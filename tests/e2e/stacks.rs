//! The checks, starter rules and suggestions that `onboard` finds for a project.

use crate::support::{Agent, PLAN, REVIEW, SPEC, World, has, lacks};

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
fn a_monorepo_checks_the_packages_that_a_change_can_break() {
    let package = |name: &str, uses: &str| {
        format!(r#"{{"name":"{name}","dependencies":{{"{uses}":"*"}},"scripts":{{"test":"x"}}}}"#)
    };
    let world = onboarded(&[
        ("package.json", r#"{"scripts":{"test":"pnpm -r test"}}"#),
        ("pnpm-lock.yaml", ""),
        ("apps/web [new]/package.json", &package("web", "@a/ui")),
        ("packages/ui/package.json", &package("@a/ui", "react")),
        ("packages/cli/package.json", &package("cli", "other")),
        ("generated/package.json", &package("generated", "other")),
        (".gitignore", "generated/"),
        ("api/go.mod", ""),
    ]);
    has(&world.read("docs/instructions/rules/react.md"), &["# React"]);
    has(&world.read(".codex/mcp.json"), &["gopls", "playwright"]);
    world.write(world.home.join(".paqad-ai/config"), "checks_sandbox=false\n");
    world.stub("pnpm", r#"basename "$PWD" >> "$HOME/ran""#);
    world.commit();
    lacks(&world.read(".paqad/project.toml"), "generated");
    for (file, ran) in [
        ("packages/ui/a.ts", "web [new]\nui\n"),
        ("apps/web [new]/a.ts", "web [new]\n"),
        ("pnpm-lock.yaml", "web [new]\ncli\nui\n"),
    ] {
        world.write(world.home.join("ran"), "");
        let agent = Agent::at_work(&world, file);
        agent.edit(&[PLAN, SPEC]).allowed();
        agent.edit(&[(file, "x")]).allowed();
        agent.edit(&[(REVIEW.0, &format!("{}{file}", REVIEW.1))]).allowed();
        has(agent.stop().notice(), &["Safe to merge"]);
        assert_eq!(world.read(world.home.join("ran")), ran);
        world.commit();
    }
}

#[test]
fn a_package_that_uses_very_many_others_is_always_checked() {
    let manifest = |number: usize| {
        let uses = format!(r#""dependencies": {{"p{}": "*"}}"#, number + 1);
        let text = format!(r#"{{"name": "p{number}", "scripts": {{"test": "jest"}}, {uses}}}"#);
        (format!("packages/p{number}/package.json"), text)
    };
    let files: Vec<_> = (0..200).map(manifest).collect();
    let world = onboarded(&files.iter().map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>());
    let project: toml::Table = world.read(".paqad/project.toml").parse().unwrap();
    let paths = |folder: &str| {
        let check = project["check"]
            .as_array()
            .unwrap()
            .iter()
            .find(|check| check["dir"].as_str() == Some(folder));
        check.unwrap().get("paths").map(ToString::to_string)
    };
    assert_eq!(paths("packages/p198").unwrap(), r#"["/packages/p198", "/packages/p199"]"#);
    assert_eq!(paths("packages/p0"), None);
}
