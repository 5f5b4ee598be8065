//! `offboard`, and that no run of `onboard` loses a byte.

use std::fs;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};

use crate::support::{Agent, PLAN, World, has, lacks};

const ONBOARD: [&str; 3] = ["onboard", "--providers", "codex-cli,claude-code,gemini-cli,cursor"];

fn text_file() -> impl Strategy<Value = String> {
    let pieces = [
        "# Title",
        "text é",
        "---",
        "a: 1",
        "```",
        "<!-- note -->",
        " ",
        "\t",
        "\n",
        "\n",
        "\r\n",
        "\r",
    ];
    (select(&["", "\u{feff}"][..]), prop::collection::vec(select(pieces.to_vec()), 0..9))
        .prop_map(|(mark, pieces)| format!("{mark}{}", pieces.concat()))
}

fn hook_file(has_comments: bool) -> impl Strategy<Value = String> {
    let theirs =
        r#"{"matcher": "Bash", "hooks": [{"type": "command", "command": "guard https://é"}]}"#;
    let events = vec![
        format!(r#""PreToolUse":~[~{theirs}~]"#),
        format!(r#""Stop": [{theirs},~{theirs}]"#),
        r#""SessionStart": [~]"#.to_owned(),
    ];
    let gaps = ["", " ", "\n", "\n  ", "\r\n\t", if has_comments { " // why\n" } else { "\n\n" }];
    (
        subsequence(events, 0..=3),
        0..4,
        select(gaps.to_vec()),
        select(&["", "\u{feff}"][..]),
        select(&["", "\n", "\r\n"][..]),
    )
        .prop_map(|(events, form, gap, mark, end)| {
            let hooks = format!(r#""hooks": {{~{}~}}"#, events.join(",~"));
            let body = match form {
                0 => String::new(),
                1 => r#"{~"description": "a\/b"~}"#.to_owned(),
                2 => format!("{{~{hooks}~}}"),
                _ => format!(r#"{{~{hooks},~"description" : "x"~}}"#),
            };
            format!("{mark}{}{end}", body.replace('~', gap))
        })
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 40, ..crate::support::fuzz::config(40) })]

    #[test]
    fn onboarding_twice_is_once_and_offboarding_gives_the_bytes_back(
        texts in prop::collection::vec(prop::option::of(text_file()), 6),
        hooks in (prop::option::of(hook_file(false)), prop::option::of(hook_file(false)), prop::option::of(hook_file(true))),
    ) {
        let world = World::new();
        let names = "AGENTS.md CLAUDE.md GEMINI.md .cursor/rules/paqad.mdc .codex/.gitignore .claude/.gitignore .codex/hooks.json .claude/settings.local.json .gemini/settings.json";
        for (path, text) in names.split(' ').zip(texts.into_iter().chain(<[_; 3]>::from(hooks))) {
            if let Some(text) = text {
                world.write(path, text);
            }
        }
        let original = world.snapshot(".");
        world.paqad(&ONBOARD).ok();
        let once = world.snapshot(".");
        world.paqad(&ONBOARD).ok();
        prop_assert!(world.snapshot(".") == once);
        world.paqad(&["offboard"]).ok();
        prop_assert_eq!(world.snapshot("."), original);
        prop_assert!(!world.exists(".paqad") && !world.exists("docs"));
    }
}

#[test]
fn a_kill_at_any_step_leaves_each_file_whole_and_the_next_run_finishes() {
    let start = || {
        let world = World::new();
        world.write("AGENTS.md", "Ours.");
        world.write(".codex/hooks.json", "{ }");
        world
    };
    let files = |world: &World| {
        let named = world.snapshot(".").into_iter().map(|(path, bytes)| {
            (
                path.strip_prefix(&world.root).unwrap().to_owned(),
                String::from_utf8(bytes).unwrap().replace(world.base.to_str().unwrap(), ""),
            )
        });
        named.collect::<std::collections::BTreeMap<_, _>>()
    };
    let whole = start();
    let original = files(&whole);
    let steps = whole
        .paqad(&["onboard"])
        .ok()
        .lines()
        .filter(|line| line.starts_with("  create") || line.starts_with("  update"))
        .count();
    let finished = files(&whole);
    for step in
        (0..steps).map(|number| format!("commit-{number}")).chain([format!("stage-{}", steps - 1)])
    {
        let world = start();
        assert_eq!(world.with("PAQAD_TEST_DIE_AT", &step).paqad(&["onboard"]).code, Some(137));
        for (path, text) in
            files(&world).iter().filter(|(path, _)| !path.to_str().unwrap().contains(".paqad-new-"))
        {
            assert!(
                [&original, &finished].iter().any(|files| files.get(path) == Some(text)),
                "{step}: {path:?}"
            );
        }
        world.paqad(&["onboard"]).ok();
        assert_eq!(files(&world), finished, "{step}");
        world.paqad(&["offboard"]).ok();
        assert_eq!(files(&world), original, "{step}");
    }
}

#[test]
fn a_write_that_fails_changes_nothing() {
    let world = World::new();
    world.write("AGENTS.md", "Ours.");
    world.write("docs", "a file where a folder must go");
    let before = world.snapshot("..");
    world.paqad(&["onboard"]).failed();
    assert!(world.snapshot("..") == before && !world.exists(".paqad"));
}

#[test]
fn what_people_wrote_since_stays_unless_purged() {
    let world = World::onboarded();
    let agent = Agent::planned(&world);
    world.write("AGENTS.md", world.read("AGENTS.md") + "\nOurs.\n");
    world.write("docs/instructions/rules/general.md", "# Ours\n");
    let theirs = json!({ "hooks": [{ "type": "command", "command": "guard" }] });
    let mut hooks: Value = serde_json::from_str(&world.read(".codex/hooks.json")).unwrap();
    hooks["hooks"]["Stop"].as_array_mut().unwrap().push(theirs.clone());
    world.write(".codex/hooks.json", hooks.to_string());
    world.write(".gemini/settings.json", "{ not Paqad's to judge");

    let before = world.snapshot(".");
    has(&world.paqad(&["offboard", "--dry-run", "--purge"]).ok(), &["-This project uses Paqad"]);
    assert_eq!(world.snapshot("."), before);
    has(
        &world.at("src").paqad(&["offboard"]).ok(),
        &["approve them again", "Kept what people wrote in .paqad/"],
    );
    assert_eq!(world.read("AGENTS.md"), "Ours.\n");
    assert_eq!(
        serde_json::from_str::<Value>(&world.read(".codex/hooks.json")).unwrap(),
        json!({ "hooks": { "Stop": [theirs] } })
    );
    assert!(
        world.exists(PLAN.0)
            && world.exists(".paqad/project.toml")
            && !world.exists(".codex/cache.json")
    );
    agent.edit(&[("src/other.rs", "x")]).silent();

    world.paqad(&["offboard", "--purge"]).ok();
    assert!(
        !world.exists(".paqad")
            && !world.exists(".git/paqad")
            && world.exists("docs/instructions/rules/general.md")
    );
}

#[test]
fn a_clone_with_no_record_gets_the_teams_files_back_too() {
    let world = World::new();
    let settings = "{\r\n\t// ours\r\n\t\"hooks\": {\r\n\t\t\"BeforeTool\": [\r\n\t\t\t{ \"hooks\": [] }\r\n\t\t]\r\n\t},\r\n\t\"theme\": 1\r\n}";
    let files = [
        ("CLAUDE.md", "\u{feff}---\r\na: 1\r\n---\r\nOurs"),
        (".codex/.gitignore", "a\r\nb"),
        (".gemini/settings.json", settings),
    ];
    for (path, text) in files {
        world.write(path, text);
    }
    world.commit();
    world.paqad(&ONBOARD).ok();
    fs::remove_dir_all(world.root.join(".git/paqad")).unwrap();
    lacks(&world.paqad(&["offboard", "--purge"]).ok(), "approve");
    assert_eq!(world.git(&["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn the_projects_own_folder_stays_though_it_is_empty() {
    let inner = World::new().at("backend");
    inner.paqad(&["onboard"]).ok();
    inner.paqad(&["offboard"]).ok();
    assert!(inner.snapshot(".").is_empty());
}
