//! A check has the variables and the programs that the agent's shell has.

use super::{executable, receipt};
use crate::support::{World, has, lacks};

const PASS: &str = "Paqad: Checks pass, not proven";

#[test]
fn claudes_session_files_are_sourced_in_their_order() {
    let world = World::onboarded();
    executable(&world, world.home.join("tools/tool"), r#"test "$A" = "it's 2 10""#);
    let folder = world.home.join(".claude/session-env/a");
    world.write(
        folder.join("setup-hook-0.sh"),
        "echo noise\nexport A=\"it's\" PATH=\"$HOME/tools:$PATH\"",
    );
    world.write(folder.join("sessionstart-hook-10.sh"), "declare -x A=\"$A 10\"");
    world.write(folder.join("sessionstart-hook-2.sh"), "export A=\"$A 2\"");
    has(&receipt(&world, "claude-code", "tool"), &[PASS]);
    has(&receipt(&world, "gemini-cli", "tool"), &["a tool is missing"]);

    world.write(world.home.join("own.sh"), "export B=own");
    has(
        &receipt(
            &world.with("CLAUDE_ENV_FILE", world.home.join("own.sh")),
            "claude-code",
            "test $B = own",
        ),
        &[PASS],
    );
}

#[test]
fn codexs_environment_policy_holds() {
    let world = World::onboarded().with("A_TOKEN", "a").with("AWS_REGION", "a").with("KEPT", "a");
    let policy = "[shell_environment_policy]\nignore_default_excludes = false\nexclude = ['aws_*']\nset = { ADDED = 'b' }";
    world.write(world.home.join(".codex/config.toml"), policy);
    has(&receipt(&world, "codex-cli", r#"test "$A_TOKEN$AWS_REGION$KEPT$ADDED" = ab"#), &[PASS]);
}

#[test]
fn a_host_with_a_bare_path_gets_the_login_shells() {
    for profile in [".profile", ".bashrc"] {
        let world = World::onboarded();
        executable(&world, world.home.join("tools/tool"), "test $MODE = own");
        // A newer one than the system's.
        executable(&world, world.home.join("tools/false"), "true");
        world.write(world.home.join(profile), "echo Hello; export PATH=~/tools:$PATH MODE=own");
        let bare = world.with("PATH", "/usr/local/bin:/usr/bin:/bin").with("SHELL", "/bin/bash");
        has(&receipt(&bare, "claude-code", "sh -c 'env false'"), &[PASS]);
        has(&receipt(&world, "codex-cli", "tool"), &[PASS]);
        has(&bare.doctor("Checks"), &["pass"]);
    }
}

#[test]
fn a_virtual_environment_is_found_by_its_content() {
    for name in [".venv", "venv", "env", "my env 3.12"] {
        let world = World::onboarded();
        world.write(".gitignore", name);
        world.write(format!("{name}/pyvenv.cfg"), "home = /usr/bin\n");
        for program in ["python", "pytest"] {
            executable(&world, format!("{name}/bin/{program}"), "true");
        }
        for run in [
            "python3 -m none",
            ".venv/bin/python -m none",
            r".venv\Scripts\python.exe -m none",
            "cd src && sh -c pytest",
        ] {
            has(&receipt(&world, "claude-code", run), &[PASS]);
            has(&world.paqad(&["verify"]).ok(), &[PASS]);
        }
        has(
            &receipt(&world.with("VIRTUAL_ENV", "/active"), "claude-code", "sh -c 'pytest --none'"),
            &["fails, just as it did"],
        );
    }
}

#[test]
fn a_missing_program_is_known_by_lookup_and_not_by_words() {
    let world = World::onboarded();
    world.stub(
        "python3",
        r#"case "$*" in -c*absent*) exit 86;; -m*) echo "No module named $2"; exit 1; esac"#,
    );
    for (run, expected) in [
        ("absent 2>/dev/null", "a tool is missing (`absent`"),
        ("true && cd src && A=b ./absent", "a tool is missing (`./absent`"),
        ("python3 -m absent", "a tool is missing (`absent`"),
        ("python3 -m present", "fails, just as it did"),
        ("sh -c \"echo 'sh: 1: sh: not found'; exit 127\"", "fails, just as it did"),
        ("false && absent", "fails, just as it did"),
    ] {
        has(&receipt(&world, "claude-code", run), &[expected]);
    }
}

#[test]
fn doctor_tries_each_checks_program_and_runs_no_check() {
    let world = World::onboarded();
    world.stub("python3", "exit 86");
    let check = |name: &str, run: &str| format!("[[check]]\nname = '{name}'\nrun = '{run}'\n");
    let checks = [
        check("a", "touch ran"),
        check("b", "true && absent"),
        check("c", "python3 -m pytest"),
        check("d", "true") + "dir = 'gone'",
    ];
    world.set_project(&checks.concat());
    let found = world.doctor("Checks");
    has(
        &found,
        &["warn", "b: `absent` is not installed", "c: `pytest` is not installed", "d: its folder"],
    );
    lacks(&found, "\na:");
    assert!(!world.exists("ran"));
}
