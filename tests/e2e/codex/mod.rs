//! The real Codex CLI, held to the process. `.ci/run` shows how to run these.

pub mod driver;
pub mod model;

use driver::{Codex, Turn};
use model::Step::{self, Delegate, Say, Shell};
use paqad_engine::model::stage::Stage;
use strum::VariantArray;

use crate::support::{PLAN, REVIEW, SPEC, World, has, lacks, patch};

const REFUSED: &str = "blocked by PreToolUse hook";
const TWO: (&str, &str) = ("src/app.txt", "two\n");

fn write(files: &[(&str, &str)]) -> Step {
    Step::Patch(patch(files))
}

fn setup() -> (World, Codex) {
    let world = World::sandboxed();
    let codex = Codex::approved(&world);
    (world, codex)
}

/// The command that the framework gave the model for Paqad.
fn program(turn: &Turn) -> &str {
    turn.main
        .opening
        .lines()
        .find_map(|line| line.strip_prefix('`')?.split_once(" decision create"))
        .unwrap()
        .0
}

#[track_caller]
fn ended_well(world: &World, turn: &Turn) {
    lacks(&turn.terminal, "Failed");
    has(&world.doctor("Hook faults"), &["pass"]);
    assert_eq!(
        world.json("status")["receipt"]["outcome"],
        "not-proven",
        "{}",
        world.paqad(&["status"]).stdout
    );
}

#[test]
#[ignore = "needs the Codex CLI"]
fn codex_loads_everything_without_a_warning_and_doctor_agrees_on_approval() {
    let (world, codex) = setup();
    let listing = codex.hooks();
    assert_eq!([&listing["warnings"], &listing["errors"]], [&serde_json::json!([]); 2]);
    assert_eq!(
        listing["hooks"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|hook| hook["trustStatus"] == "trusted")
            .count(),
        10
    );
    assert_eq!(world.doctor("Codex hooks approved"), "pass: all 10");

    let turn = codex.run(vec![]);
    for stage in Stage::VARIANTS {
        has(&turn.main.tools, &[&stage.helper()]);
    }
    let warnings: Vec<_> = turn
        .terminal
        .lines()
        .filter(|line| line.to_lowercase().contains("warn") && !line.contains("bubblewrap"))
        .collect();
    assert_eq!(warnings, [""; 0]);
    has(&turn.main.opening, &["how work is done here", "This project uses Paqad"]);
    has(&world.doctor("Codex hooks seen running"), &["pass"]);

    world.write(".codex/hooks.json", world.read(".codex/hooks.json").replace("3600", "3700"));
    assert!(
        codex.hooks()["hooks"]
            .as_array()
            .unwrap()
            .iter()
            .any(|hook| hook["trustStatus"] == "modified")
    );
    has(&world.doctor("Codex hooks approved"), &["fail", "Stop"]);
}

#[test]
#[ignore = "needs the Codex CLI"]
fn an_edit_is_refused_and_then_allowed_after_a_plan_and_a_spec() {
    // The second model calls its tools directly, the default one from a script.
    for arguments in [&["Go."][..], &["--model", "gpt-5.5", "Go."]] {
        let (world, codex) = setup();
        let through_shell = Shell(format!("apply_patch <<'EOF'\n{}EOF", patch(&[TWO])));
        let steps = vec![
            write(&[TWO]),
            through_shell,
            Shell("cat src/app.txt".into()),
            write(&[PLAN, SPEC]),
            write(&[TWO]),
            write(&[REVIEW]),
        ];
        let turn = codex.exec(arguments, steps);
        has(&turn.main.replies[0], &[REFUSED, "plan.md", "spec.md"]);
        has(&turn.main.replies[1], &[REFUSED]);
        has(&turn.main.replies[2], &["one"]);
        assert_eq!(world.read(TWO.0), TWO.1);
        ended_well(&world, &turn);
    }
}

#[test]
#[ignore = "needs the Codex CLI"]
fn an_agent_that_follows_the_framework_is_never_refused() {
    let (world, codex) = setup();
    let long = format!(
        "# Long\n<!-- trigger: src/** -->\n{}",
        (0..3000).map(|n| n.to_string()).collect::<Vec<_>>().join(" rule ")
    );
    world.write("docs/instructions/rules/long.md", &long);
    world.commit();
    let turn = codex.run(vec![
        Shell("ls".into()),
        write(&[PLAN, SPEC]),
        write(&[TWO]),
        write(&[REVIEW]),
        Say("Done."),
    ]);
    has(&turn.main.replies[1], &["# Working here", &long]);
    lacks(&turn.main.all(), REFUSED);
    assert_eq!(turn.main.replies.len(), 5);
    ended_well(&world, &turn);
}

#[test]
#[ignore = "needs the Codex CLI"]
fn a_decision_spans_two_turns() {
    let (world, codex) = setup();
    let paqad = program(&codex.run(vec![])).to_owned();
    let raise = Shell(format!(
        "{paqad} decision create --title 'Two or three?' --option a=Two --option b=Three"
    ));
    let first = codex.run(vec![write(&[PLAN, SPEC]), raise, write(&[TWO]), Say("Two or three?")]);
    let id = world.json("status")["decisions"][0]["id"].as_str().unwrap().to_owned();
    has(&first.main.replies[2], &[REFUSED, &id]);
    assert_eq!((first.main.replies.len(), world.read(TWO.0).as_str()), (4, "one\n"));

    let steps = vec![
        Shell(format!("{paqad} decision resolve {id} a 'They said two'")),
        write(&[TWO]),
        write(&[REVIEW]),
    ];
    let second = codex.exec(&["resume", &first.session, "Two."], steps);
    lacks(&second.main.replies.concat(), REFUSED);
    has(&world.read(format!(".paqad/decisions/resolved/{id}.json")), &["They said two"]);
    ended_well(&world, &second);
}

#[test]
#[ignore = "needs the Codex CLI"]
fn a_helper_does_the_planning() {
    let (world, codex) = setup();
    let planning =
        Delegate("paqad-planning", vec![write(&[PLAN]), Say("paqad:stage planning end")]);
    let specifying = Delegate("paqad-specification", vec![write(&[SPEC])]);
    let turn = codex.run(vec![planning, specifying, write(&[TWO]), write(&[REVIEW])]);
    has(&turn.subagents[0].opening, &["You are the planning stage", "how work is done here"]);
    for transcript in turn.subagents.iter().chain([&turn.main]) {
        lacks(&transcript.all(), REFUSED);
    }
    for kind in ["stage", "marker", "helper-end"] {
        let row = &world.rows(kind)[0];
        assert_eq!(
            [&row["stage"], &row["helper"], &row["session"]],
            ["planning", "paqad-planning", &turn.session]
        );
    }
    ended_well(&world, &turn);
}

#[test]
#[ignore = "needs the Codex CLI"]
fn a_failing_check_blocks_once_and_is_fixed() {
    let (world, codex) = setup();
    let broken = || {
        vec![
            write(&[PLAN, SPEC]),
            write(&[("src/app.txt", "broken")]),
            write(&[REVIEW]),
            Say("Done."),
        ]
    };
    let turn = codex.run([broken(), vec![write(&[TWO, REVIEW]), Say("Fixed.")]].concat());
    has(&turn.main.replies[3], &["<hook_prompt", "error: the app is broken"]);
    assert_eq!(turn.main.replies.len(), 6);
    ended_well(&world, &turn);

    let stubborn = codex.run(broken());
    assert_eq!(stubborn.main.replies.len(), 5);
    assert_eq!(world.json("status")["receipt"]["outcome"], "needs-attention");
}

#[test]
#[ignore = "needs the Codex CLI"]
fn a_check_has_what_the_session_has_and_no_more() {
    let profile = "default_permissions = 'mine'\npermissions.mine = { extends = ':workspace', filesystem = { 'PRIVATE' = 'deny' } }\n";
    // Whether the check can read a private file, and whether its write in the home lasts.
    for (settings, options, way, can_read, can_write) in [
        ("", &[][..], "Linux namespaces", true, false),
        ("", &["--sandbox", "danger-full-access"], "Linux namespaces", true, true),
        // The profile lets commands write `/tmp`, where this home lies.
        (profile, &[], "`codex sandbox` with your permission profile", false, true),
    ] {
        let (world, codex) = setup();
        let (config, private) =
            (world.home.join(".codex/config.toml"), world.base.join("private.txt"));
        world.write(&private, "made-up");
        world.write(
            &config,
            settings.replace("PRIVATE", private.to_str().unwrap()) + &world.read(&config),
        );
        world.set_project("[[check]]\nname='a'\ndir='src'\nrun='touch ~/kept; cat ../../private.txt > ../read.log; true'");
        let steps = vec![write(&[PLAN, SPEC]), write(&[TWO]), write(&[REVIEW])];
        ended_well(&world, &codex.exec(&[options, &["Go."]].concat(), steps));
        assert_eq!(world.read("read.log") == "made-up", can_read, "{settings}{options:?}");
        assert_eq!(world.home.join("kept").exists(), can_write, "{settings}{options:?}");
        has(&codex.with_itself_on_path().doctor("Sandbox"), &["pass", way]);
    }
}

#[test]
#[ignore = "needs the Codex CLI"]
fn its_own_sandbox_stands_in_where_paqads_does_not_start() {
    let world = World::sandboxed().with("PAQAD_TEST_DIE_AT", "namespaces");
    // Only Paqad's calls of it start with this option.
    let real = world.sh("command -v bwrap");
    world.stub(
        "bwrap",
        &format!(r#"case "$1" in --unshare-user-try) exit 1; esac; exec '{}' "$@""#, real.trim()),
    );
    world.set_check("touch built.log ~/kept; test -e built.log");
    let codex = Codex::approved(&world);
    ended_well(&world, &codex.run(vec![write(&[PLAN, SPEC]), write(&[TWO]), write(&[REVIEW])]));
    assert!(!world.home.join("kept").exists());
    has(&codex.with_itself_on_path().doctor("Sandbox"), &["through `codex sandbox`"]);
}

#[test]
#[ignore = "needs the Codex CLI"]
fn a_start_in_a_subfolder_is_told_the_path_that_works() {
    let (world, codex) = setup();
    let below = codex.at("src");
    let app = ("app.txt", "two\n");
    let paqad = program(&below.run(vec![])).to_owned();
    let raise = Shell(format!("{paqad} decision create --title T --option a=A --option b=B"));
    let first = below.run(vec![write(&[app]), write(&[PLAN, SPEC]), raise, write(&[app])]);
    has(
        &first.main.replies[0],
        &[
            REFUSED,
            "src/app.txt",
            &format!("{}/src/.paqad/changes/<name>/plan.md", world.root.display()),
        ],
    );
    has(&first.main.replies[3], &[REFUSED, "paused"]);

    let id = world.json("status")["decisions"][0]["id"].as_str().unwrap().to_owned();
    assert!(world.exists(format!("src/.paqad/decisions/pending/{id}.json")));
    let second = below.exec(
        &["resume", &first.session, "A."],
        vec![Shell(format!("{paqad} decision resolve {id} a")), write(&[app]), write(&[REVIEW])],
    );
    assert_eq!(world.read(TWO.0), TWO.1);
    ended_well(&world, &second);
}

#[test]
#[ignore = "needs the Codex CLI"]
fn disabled_paqad_stays_out_of_the_way() {
    let (world, codex) = setup();
    world.paqad(&["disable"]).ok();
    let turn = codex.run(vec![write(&[("src/app.txt", "broken")]), Say("Done.")]);
    lacks(&turn.main.all(), "how work is done here");
    assert_eq!((turn.main.replies.len(), world.read(TWO.0).as_str()), (2, "broken\n"));
    assert_eq!(world.rows("disabled-session")[0]["session"], turn.session);
}

#[test]
#[ignore = "needs the Codex CLI"]
fn a_missing_binary_blocks_nothing() {
    let (world, codex) = setup();
    std::fs::remove_file(world.home.join(".paqad-ai/bin/paqad")).unwrap();
    let turn = codex.run(vec![write(&[TWO]), Say("Done.")]);
    assert_eq!((turn.main.replies.len(), world.read(TWO.0).as_str()), (2, TWO.1));
    has(&world.doctor("Hook program"), &["fail"]);
}

#[test]
#[ignore = "needs the Codex CLI"]
fn a_hook_closes_each_command_whether_or_not_it_fails() {
    let (world, codex) = setup();
    codex.run(vec![Shell("touch a.log".into()), Shell("sh missing.sh".into())]);
    let journal = world.read(".git/paqad/activity.jsonl");
    assert_eq!(journal.matches(r#"{"end":"#).count(), 2, "{journal}");
}
