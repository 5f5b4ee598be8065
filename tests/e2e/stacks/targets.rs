//! The targets of Make, just and Task.

use super::{expect, onboarded};
use crate::support::has;

#[test]
fn a_target_is_a_check_if_it_is_fit_to_run_unattended() {
    expect(&[
        (
            &[(
                "Makefile",
                "\u{feff}.PHONY: test\r\nlint test: build # Both\r\n\t@sh run.sh\r\nbuild: ; cc a.c\r\n",
            )],
            "make lint; make test",
        ),
        (&[("Makefile", "check:\n\t./run\n")], "make check"),
        (&[("Makefile", "FMT := gofmt -w\ntest: tidy\n\t./run\ntidy:\n\t$(FMT) .\n")], ""),
        (&[("Makefile", "test:\n\t$(MAKE) up\n\t./run\nup:\n\tdocker compose up -d\n")], ""),
        (
            &[
                ("Makefile", ".PHONY: test\ntest:\nTEST = a:b\n"),
                ("lib/Makefile", "test:\n\t./run\n"),
            ],
            "",
        ),
        (
            &[(
                "justfile",
                "set shell := ['sh']\n[private]\n@test *args: build\n  ./run {{args}}\nlint file:\n  x {{file}}\n",
            )],
            "just test",
        ),
        (
            &[(
                "Taskfile.yml",
                "tasks:\n  lint: ./lint\n  test:\n    deps: [build]\n    cmds: [{cmd: './run {{.ARGS}}'}]\n",
            )],
            "task lint; task test",
        ),
        (
            &[(
                "Taskfile.yml",
                "tasks:\n  test:\n    cmds: [{task: fix}]\n  fix: [eslint --fix]\n",
            )],
            "",
        ),
    ]);
}

#[test]
fn a_target_takes_the_place_of_the_checks_that_it_runs() {
    let makefile = (
        "Makefile",
        "GO ?= go\ntest: vet\n\t$(GO) test -tags=all ./...\nvet:\n\t${GO} vet ./...\n",
    );
    let ci = (".github/workflows/ci.yml", "on: push\njobs: {a: {steps: [run: go test ./...]}}");
    expect(&[
        (&[("go.mod", ""), makefile], "make test"),
        (&[("go.mod", ""), makefile, ci], "go test ./..."),
        (&[("go.mod", ""), ("Makefile", "test:\n\t./unknown\n")], "go vet ./...; go test ./..."),
    ]);
    let world = onboarded(&[
        ("mix.exs", ""),
        ("package.json", r#"{"scripts":{"test":"jest"}}"#),
        ("Makefile", "test:\n\tnpm test\n"),
    ]);
    assert_eq!(world.check_commands(), "make test; mix test");
    has(&world.read(".paqad/project.toml"), &["run = \"make test\"\ncovers = [\"*.{js,"]);
}

#[test]
fn a_target_is_followed_through_variables_includes_and_attributes() {
    expect(&[
        (&[("justfile", "dc := 'docker compose'\ntest:\n  {{ dc }} run app\n")], ""),
        (
            &[("justfile", "[confirm('Sure: yes?')]\nlint:\n  ./lint\ntest:\n  ./run\n")],
            "just test",
        ),
        (&[("Taskfile.yml", "vars: {DC: docker}\ntasks:\n  test: ['{{.DC}} run']\n")], ""),
        (&[("Taskfile.yml", "tasks:\n  test: {watch: true, cmds: [./run]}\n")], ""),
        (
            &[
                ("Makefile", "include db.mk\ntest: db\n\t./run\n"),
                ("db.mk", "db:\n\tdocker start db"),
            ],
            "",
        ),
        (&[("Makefile", "test:\n\tnpm ci\n\t./run\nlint:\n\tuv sync && ./lint\n")], ""),
    ]);
}
