//! A project's CI as evidence of which checks it really runs.

use super::{Files, expect, onboarded};

/// `steps` are those of a GitHub workflow's one job.
#[track_caller]
fn with_steps(files: Files, steps: &[&str], expected: &str) {
    let workflow = format!(
        "\u{feff}on: [pull_request]\r\njobs:\r\n  a:\r\n    steps:\r\n    - {}\r\n",
        steps.join("\r\n    - ")
    );
    let world = onboarded(&[files, &[(".github/workflows/ci.yml", &workflow)]].concat());
    assert_eq!(world.check_commands(), expected, "{steps:?}");
}

#[test]
fn what_ci_runs_is_taken_with_its_options() {
    with_steps(
        &[("Cargo.toml", "")],
        &[
            "run: cargo fmt -- --check",
            "run: cargo clippy --all-targets -- -D warnings",
            "run: cargo test --all-features",
        ],
        "cargo fmt --all --check; cargo clippy --all-targets -- -D warnings; cargo test --workspace --all-features",
    );
    with_steps(
        &[("api/setup.py", ""), ("api/tox.ini", "[testenv]\ncommands = pytest")],
        &[
            "{run: 'mypy --strict app', working-directory: ./api}",
            "run: cd api && pytest -v --cov=app -m 'not slow'",
        ],
        "python3 -m mypy --strict app; python3 -m pytest -m \"not slow\"",
    );
    let scripts = r#"{"scripts":{"test":"jest","lint:css":"stylelint","check:deps":"npm audit","release":"x"}}"#;
    with_steps(
        &[("package.json", scripts)],
        &["run: npm run lint:css && npm run check:deps && npm run release"],
        "npm run lint:css; npm test",
    );
}

#[test]
fn what_ci_only_installs_or_tolerates_or_varies_is_no_evidence() {
    let cargo: Files = &[("Cargo.toml", "")];
    for step in [
        "run: rustup component add clippy && echo cargo clippy",
        "run: cargo +nightly fmt --check",
        "{run: cargo clippy, continue-on-error: true}",
    ] {
        with_steps(cargo, &[step], "cargo test --workspace");
    }
    with_steps(
        cargo,
        &["run: cargo clippy ${{ matrix.options }}"],
        "cargo clippy --workspace --all-targets; cargo test --workspace",
    );
    with_steps(&[("setup.py", "")], &["run: pytest a", "run: pytest b"], "python3 -m pytest");
    let release = (
        ".github/workflows/release.yml",
        "on: {push: {tags: ['v*']}}\njobs: {a: {steps: [run: cargo clippy]}}",
    );
    assert_eq!(onboarded(&[cargo[0], release]).check_commands(), "cargo test --workspace");
}

#[test]
fn a_linter_that_ci_visibly_does_without_is_left_out() {
    let files: Files =
        &[("pyproject.toml", "[tool.ruff]\n[tool.mypy]"), ("ci.sh", "#!/bin/sh\nruff check src")];
    with_steps(files, &["run: pytest"], "python3 -m pytest");
    with_steps(
        files,
        &["run: pytest && ./ci.sh"],
        "python3 -m ruff check --no-fix src; python3 -m pytest",
    );
    with_steps(
        files,
        &["run: pytest", "uses: ./.github/actions/more"],
        "python3 -m ruff check --no-fix .; python3 -m mypy .; python3 -m pytest",
    );
    with_steps(&[("Makefile", "test:\n\t./a\nlint:\n\t./b\n")], &["run: make test"], "make test");
}

#[test]
fn other_ci_systems_count_and_a_broken_file_does_not() {
    let gitlab = "lint:\n  script:\n    - cd core\n    - cargo fmt --check\n";
    let world = onboarded(&[
        ("core/Cargo.toml", ""),
        (".gitlab-ci.yml", gitlab),
        (".github/workflows/a.yml", "on: ["),
    ]);
    assert_eq!(world.check_commands(), "cargo fmt --all --check; cargo test --workspace");
}

#[test]
fn what_ci_skips_or_lets_fail_is_no_evidence() {
    let plain = "python3 -m pytest";
    for (steps, expected) in [
        ("run: pytest, run: mypy . || true", plain),
        ("run: pytest, run: flake8 --exit-zero", plain),
        ("run: pytest, {if: false, run: mypy .}", plain),
        ("run: pytest, run: make types", plain),
        ("run: pytest --snapshot-update", plain),
        ("run: pytest --splits 4 --group 1", plain),
        ("run: pytest, run: mypy . || exit 1", "python3 -m mypy .; python3 -m pytest"),
        ("run: hatch run test", "hatch run test"),
    ] {
        let workflow = format!("on: push\njobs: {{a: {{steps: [{steps}]}}}}");
        let makefile = ("Makefile", "types:\n\t-mypy .\n");
        expect(&[(
            &[("pytest.ini", ""), makefile, (".github/workflows/ci.yml", &workflow)],
            expected,
        )]);
    }
    let gitlab =
        ".old: {script: flake8}\n.base: {script: mypy .}\na: {extends: .base}\nb: {script: pytest}";
    let below = "a: {before_script: [cd api], script: [pytest -x]}";
    expect(&[
        (&[("pytest.ini", ""), (".gitlab-ci.yml", gitlab)], "python3 -m mypy .; python3 -m pytest"),
        (&[("api/pytest.ini", ""), (".gitlab-ci.yml", below)], "python3 -m pytest -x"),
    ]);
}
