//! The real Gemini CLI, held to the process by a scripted model. `.ci/run` shows how to run these.

use std::collections::VecDeque;

use serde_json::{Value, json};

use crate::support::model::{Model, Transcript, host_program};
use crate::support::{Outcome, PLAN, REVIEW, SPEC, World, has, lacks};

const REFUSED: &str = "Paqad refused";
/// With a comment, as Gemini allows.
const USER_SETTINGS: &str = r#"{
  // Offline.
  "security": { "auth": { "selectedType": "gemini-api-key" } },
  "general": { "enableAutoUpdate": false, "enableAutoUpdateNotification": false },
  "privacy": { "usageStatisticsEnabled": false },
  "telemetry": { "enabled": false }
}"#;

fn call(name: &str, arguments: &Value) -> Value {
    json!({ "functionCall": { "name": name, "args": arguments } })
}

fn write((path, content): (&str, &str)) -> Value {
    call("write_file", &json!({ "file_path": path, "content": content }))
}

fn replace(old: &str, new: &str) -> Value {
    call(
        "replace",
        &json!({ "file_path": "src/app.txt", "old_string": old, "new_string": new, "instruction": "Change it." }),
    )
}

fn say() -> Value {
    json!({ "text": "Done." })
}

fn answer(
    (steps, transcript): &mut (VecDeque<Value>, Transcript),
    request: &tiny_http::Request,
    body: &Value,
) -> Option<Vec<Value>> {
    let contents =
        body["contents"].as_array().filter(|_| request.url().contains(":streamGenerateContent"))?;
    if transcript.replies.is_empty() {
        transcript.add(&body["systemInstruction"]);
    }
    for content in contents.iter().rev().take_while(|content| content["role"] != "model") {
        transcript.add(&content["parts"]);
    }
    transcript.replies.push(String::new());
    let content = json!({ "role": "model", "parts": [steps.pop_front().unwrap_or_else(say)] });
    Some(vec![
        json!({ "candidates": [{ "content": content, "finishReason": "STOP" }], "usageMetadata": { "promptTokenCount": 1, "totalTokenCount": 2 } }),
    ])
}

fn run(world: &World, prompt: &str, steps: Vec<Value>) -> Transcript {
    let model = Model::start((steps.into(), Transcript::default()), answer);
    let mut command = world.command("timeout");
    command
        .arg("180")
        .arg(host_program("GEMINI_BIN"))
        .env("GOOGLE_GEMINI_BASE_URL", model.url())
        .env("GEMINI_API_KEY", "dummy");
    Outcome::of(
        command.args([
            "-p",
            prompt,
            "--model",
            "gemini-2.5-pro",
            "--allowed-tools",
            "write_file,replace,run_shell_command",
        ]),
        b"",
    )
    .ok();
    let (unplayed, transcript) = model.finish();
    assert_eq!(unplayed.len(), 0, "{}", transcript.replies.join("\n----\n"));
    transcript
}

fn setup() -> World {
    let world = World::sandboxed();
    world.paqad(&["onboard", "--providers", "gemini-cli"]).ok();
    world.commit();
    has(&world.doctor("Gemini CLI hooks approved"), &["warn"]);
    world.write(world.home.join(".gemini/settings.json"), USER_SETTINGS);
    world.write(
        world.home.join(".gemini/trustedFolders.json"),
        json!({ world.root.to_str().unwrap(): "TRUST_FOLDER" }).to_string(),
    );
    has(&world.doctor("Gemini CLI hooks approved"), &["pass"]);
    world
}

#[test]
#[ignore = "needs the Gemini CLI"]
fn a_refusal_and_exactly_one_block_though_a_tool_runs_after_it() {
    let world = setup();
    let shell =
        call("run_shell_command", &json!({ "command": "echo two > app.txt", "dir_path": "src" }));
    let steps = vec![
        replace("one", "two"),
        shell,
        write(PLAN),
        write(SPEC),
        replace("one", "broken"),
        say(),
        replace("broken", "still broken"),
        say(),
    ];
    let main = run(&world, "Go.", steps);
    has(
        &main.opening,
        &["how work is done here", ".paqad/changes/NAME/", "This project uses Paqad"],
    );
    lacks(&main.opening, "paqad-planning");
    has(&main.replies[0], &[REFUSED, "plan.md"]);
    has(&main.replies[1], &[REFUSED, "src/app.txt"]);
    has(&main.replies[5], &["error: the app is broken"]);
    assert_eq!((main.replies.len(), world.read("src/app.txt").as_str()), (8, "still broken\n"));
    assert_eq!(
        world.rows("verification").iter().map(|row| &row["blocked"]).collect::<Vec<_>>(),
        [true, false]
    );
}

#[test]
#[ignore = "needs the Gemini CLI"]
fn an_agent_that_follows_the_framework_does_a_whole_feature_unrefused() {
    let world = setup();
    let rule = ("docs/instructions/rules/new.md", "# New");
    let main = run(
        &world,
        "paqad:configure",
        vec![write(PLAN), write(SPEC), replace("one", "two"), write(rule), write(REVIEW), say()],
    );
    has(&main.replies[0], &["# Working here"]);
    lacks(&main.all(), REFUSED);
    assert_eq!(main.replies.len(), 6);
    has(&world.paqad(&["status"]).ok(), &["Paqad: Checks pass, not proven"]);
    has(&world.doctor("Hook faults"), &["pass"]);
}

#[test]
#[ignore = "needs the Gemini CLI"]
fn a_missing_binary_blocks_nothing() {
    let world = setup();
    std::fs::remove_file(world.home.join(".paqad-ai/bin/paqad")).unwrap();
    assert_eq!(run(&world, "Go.", vec![replace("one", "two"), say()]).replies.len(), 2);
    assert_eq!(world.read("src/app.txt"), "two\n");
}
