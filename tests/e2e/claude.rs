//! The real Claude Code, held to the process by a scripted model. `.ci/run` shows how to run these.

use std::collections::{HashSet, VecDeque};
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::model::{Model, Transcript, host_program};
use crate::support::{PLAN, REVIEW, SPEC, World, has, lacks};

const REFUSED: &str = "Paqad refused";

/// A reply of the model's, and the steps of the subagent that it starts, if any.
pub struct Step(Value, Vec<Step>);

pub fn tool(name: &str, input: &Value) -> Step {
    Step(json!({ "type": "tool_use", "name": name, "input": input }), Vec::new())
}

fn say(text: &str) -> Step {
    Step(json!({ "type": "text", "text": text }), Vec::new())
}

fn bash(command: &str) -> Step {
    tool("Bash", &json!({ "command": command }))
}

pub fn write(world: &World, (path, content): (&str, &str)) -> Step {
    tool("Write", &json!({ "file_path": world.root.join(path), "content": content }))
}

#[derive(Default)]
struct Script {
    steps: VecDeque<Step>,
    transcript: Transcript,
    seen: HashSet<String>,
}

/// Only a subagent's first message holds this.
const TASK: &str = "Do the helper's task.";

fn answer(
    scripts: &mut [Script; 2],
    request: &tiny_http::Request,
    body: &Value,
) -> Option<Vec<Value>> {
    let messages = body["messages"]
        .as_array()
        .filter(|_| request.url().split('?').next() == Some("/v1/messages"))?;
    let is_subagent = messages[0].to_string().contains(TASK);
    let script = &mut scripts[usize::from(is_subagent)];
    let id = format!("{}_{}", u8::from(is_subagent), script.transcript.replies.len());
    // A request with no tools is an aside, such as naming the session.
    let Step(mut block, delegated) = if body["tools"].as_array().is_none_or(Vec::is_empty) {
        say("Ok.")
    } else {
        script.transcript.tools = body["tools"].to_string();
        for message in messages
            .iter()
            .rev()
            .take_while(|message| message["role"] != "assistant")
            .filter(|message| script.seen.insert(format!("{id}{message}")))
        {
            script.transcript.add(&message["content"]);
        }
        script.transcript.replies.push(String::new());
        script.steps.pop_front().unwrap_or_else(|| say("Done."))
    };
    scripts[1].steps.extend(delegated);

    let is_call = block["type"] == "tool_use";
    let delta = if is_call {
        block["id"] = format!("toolu_{}_{id}", request.remote_addr()?.port()).into();
        json!({ "type": "input_json_delta", "partial_json": std::mem::replace(&mut block["input"], json!({})).to_string() })
    } else {
        json!({ "type": "text_delta", "text": std::mem::replace(&mut block["text"], json!("")) })
    };
    let usage = json!({ "input_tokens": 1, "output_tokens": 1 });
    Some(vec![
        json!({ "type": "message_start", "message": { "id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": body["model"], "content": [], "usage": usage } }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": if is_call { "tool_use" } else { "end_turn" } }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ])
}

/// Plays one prompt as a client of Claude Code's stream protocol, until it has given `results`
/// results. The user allows each call, and picks the first option of each question.
pub fn run(world: &World, steps: Vec<Step>, results: usize) -> [Transcript; 2] {
    let model = Model::start(
        [Script { steps: steps.into(), ..Script::default() }, Script::default()],
        answer,
    );
    let mut command = world.command("timeout");
    command
        .arg("120")
        .arg(host_program("CLAUDE_BIN"))
        .env("ANTHROPIC_BASE_URL", model.url())
        .env("ANTHROPIC_API_KEY", "dummy");
    command.envs(
        ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY"]
            .map(|name| (name, "1")),
    );
    command.args([
        "-p",
        "--verbose",
        "--input-format=stream-json",
        "--output-format=stream-json",
        "--permission-mode=default",
        "--permission-prompt-tool=stdio",
    ]);
    let mut claude = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = claude.stdin.take();
    writeln!(
        input.as_mut().unwrap(),
        "{}",
        json!({ "type": "user", "message": { "role": "user", "content": "Go." } })
    )
    .unwrap();
    let mut ended = 0;
    for line in BufReader::new(claude.stdout.take().unwrap()).lines() {
        let event: Value = serde_json::from_str(&line.unwrap()).unwrap();
        if event["type"] == "control_request" {
            let mut allowed = event["request"]["input"].clone();
            if let Some(question) = allowed["questions"].get(0).cloned() {
                allowed["answers"] = json!({ question["question"].as_str().unwrap(): question["options"][0]["label"] });
            }
            let response = json!({ "subtype": "success", "request_id": event["request_id"], "response": { "behavior": "allow", "updatedInput": allowed } });
            writeln!(
                input.as_mut().unwrap(),
                "{}",
                json!({ "type": "control_response", "response": response })
            )
            .unwrap();
        }
        ended += usize::from(event["type"] == "result");
        input.take_if(|_| ended == results);
    }
    assert!(claude.wait().unwrap().success());
    model.finish().map(|script| {
        assert_eq!(script.steps.len(), 0, "{}", script.transcript.replies.join("\n----\n"));
        script.transcript
    })
}

fn setup() -> World {
    let world = World::sandboxed();
    world.paqad(&["onboard", "--providers", "claude-code"]).ok();
    world.commit();
    world
}

#[track_caller]
fn ended_well(world: &World) {
    has(&world.doctor("Hook faults"), &["pass"]);
    has(&world.doctor("Claude Code hooks seen running"), &["pass"]);
    has(&world.paqad(&["status"]).ok(), &["Paqad: Checks pass, not proven"]);
}

#[test]
#[ignore = "needs Claude Code"]
fn a_refusal_a_whole_feature_and_exactly_one_block() {
    let world = setup();
    let app = world.root.join("src/app.txt");
    let edit =
        |old, new| tool("Edit", &json!({ "file_path": app, "old_string": old, "new_string": new }));
    let steps = vec![
        tool("Read", &json!({ "file_path": app })),
        edit("one", "two"),
        bash("cd src && sed -i s/one/two/ app.txt"),
        write(&world, PLAN),
        write(&world, SPEC),
        edit("one", "broken"),
        say("Done."),
        edit("broken", "still broken"),
        write(&world, REVIEW),
        say("Done again."),
    ];
    let [main, _] = run(&world, steps, 1);
    has(&main.opening, &["how work is done here", "Model Roles", "paqad-documentation-sync"]);
    has(&main.replies[1], &[REFUSED, "plan.md"]);
    has(&main.replies[2], &[REFUSED, "src/app.txt"]);
    has(&main.replies[6], &["error: the app is broken", "review.md"]);
    assert_eq!((main.replies.len(), world.read(&app).as_str()), (10, "still broken\n"));
    assert_eq!(
        world.rows("verification").iter().map(|row| &row["blocked"]).collect::<Vec<_>>(),
        [true, false]
    );

    let steps = vec![
        bash(&format!("echo '- More.' >> {}", PLAN.0)),
        bash("echo two > src/app.txt"),
        bash(&format!("echo Checked. >> {}", REVIEW.0)),
    ];
    let [main, _] = run(&world, steps, 1);
    has(&main.replies[0], &["# Working here"]);
    lacks(&main.all(), REFUSED);
    ended_well(&world);
}

#[test]
#[ignore = "needs Claude Code"]
fn the_codex_policy_holds_and_its_opt_out_is_logged() {
    let world = setup();
    world.stub("codex", r#"echo "$@" >> "$HOME/codex-calls""#);
    let steps = [
        "timeout 60 codex exec -m other go",
        "codex exec go",
        "CODEX_FLAG_OVERRIDE=1 codex exec -m asked go",
    ]
    .map(bash);
    let [main, _] = run(&world, steps.into(), 1);
    has(&main.replies[0], &[REFUSED, "`-m`", "config.toml"]);
    assert_eq!(world.read(world.home.join("codex-calls")), "exec go\nexec -m asked go\n");
    assert_eq!(world.rows("codex-override")[0]["host"], "claude-code");
}

#[test]
#[ignore = "needs Claude Code"]
fn a_helper_in_the_background_keeps_the_turn_open() {
    let world = setup();
    let helper = vec![bash("sleep 3"), write(&world, REVIEW), say("Reviewed.")];
    let delegate = Step(tool("Agent", &json!({ "subagent_type": "paqad-review", "description": "Review", "prompt": TASK, "run_in_background": true })).0, helper);
    let steps = vec![
        write(&world, PLAN),
        write(&world, SPEC),
        bash("echo two > src/app.txt"),
        delegate,
        say("Waiting."),
        say("Done."),
    ];
    let [main, helper] = run(&world, steps, 2);
    has(&helper.opening, &["how work is done here", "# Working here"]);
    has(&main.replies[4], &["<task-notification>"]);
    lacks(&(main.all() + &helper.all()), REFUSED);
    assert_eq!(world.rows("verification").len(), 1);
    assert!(
        world
            .rows("stage")
            .iter()
            .any(|row| row["stage"] == "review" && row["helper"] == "paqad-review")
    );
    ended_well(&world);
}

#[test]
#[ignore = "needs Claude Code"]
fn a_decision_is_answered_through_the_question_tool_and_not_before() {
    let world = setup();
    let paqad = "~/.paqad-ai/bin/paqad";
    let resolve = || bash(&format!(r#"{paqad} decision resolve "$(cat ../id)" a"#));
    let options = ["Two", "Three"].map(|label| json!({ "label": label, "description": label }));
    let steps = vec![
        write(&world, PLAN),
        write(&world, SPEC),
        bash(&format!(
            "{paqad} decision create --title 'Two or three?' --option a=Two --option b=Three > ../id"
        )),
        resolve(),
        bash("python3 -c 'import shutil; shutil.rmtree(\".paqad/decisions/pending\")'"),
        bash("echo two > src/app.txt"),
        tool(
            "AskUserQuestion",
            &json!({ "questions": [{ "question": "Two or three?", "header": "Number", "multiSelect": false, "options": options }] }),
        ),
        resolve(),
        bash("echo two > src/app.txt"),
        write(&world, REVIEW),
    ];
    let [main, _] = run(&world, steps, 1);
    has(&main.replies[3], &[REFUSED, "Only the user can answer"]);
    has(&main.replies[5], &[REFUSED, "paused"]);
    has(&main.replies[7], &["[resolved]"]);
    ended_well(&world);
}

#[test]
#[ignore = "needs Claude Code"]
fn a_missing_binary_blocks_nothing() {
    let world = setup();
    std::fs::remove_file(world.home.join(".paqad-ai/bin/paqad")).unwrap();
    run(&world, vec![bash("echo two > src/app.txt")], 1);
    assert_eq!(world.read("src/app.txt"), "two\n");
}

#[test]
#[ignore = "needs Claude Code"]
fn work_in_a_worktree_that_the_agent_enters_is_verified() {
    let world = setup();
    let inside =
        |(path, text): (&str, &str)| write(&world, (&format!(".claude/worktrees/w/{path}"), text));
    let mut steps = vec![tool("EnterWorktree", &json!({ "name": "w" }))];
    steps.extend([PLAN, PLAN, SPEC, ("src/new.rs", "x")].map(inside));
    steps.extend([bash("echo broken > src/app.txt"), say("Done.")]);
    let [main, _] = run(&world, steps, 1);
    has(&main.replies[6], &["error: the app is broken"]);
    assert_eq!(world.read("src/app.txt"), "one\n");
}

#[test]
#[ignore = "needs Claude Code"]
fn an_isolated_subagent_works_under_its_parents_plan_and_is_verified() {
    let world = setup();
    let task = json!({ "subagent_type": "general-purpose", "description": "Write", "prompt": TASK, "isolation": "worktree", "run_in_background": false });
    let helper = vec![bash("echo broken > src/app.txt"), say("Written.")];
    let delegate = Step(tool("Agent", &task).0, helper);
    let steps = vec![
        write(&world, PLAN),
        write(&world, SPEC),
        delegate,
        write(&world, REVIEW),
        say("Done."),
    ];
    let [main, helper] = run(&world, steps, 1);
    lacks(&helper.all(), REFUSED);
    has(&main.replies[4], &["error: the app is broken"]);
    assert_eq!(world.read("src/app.txt"), "one\n");
}

#[test]
#[ignore = "needs Claude Code"]
fn a_hook_closes_each_command_whether_or_not_it_fails() {
    let world = setup();
    run(&world, vec![bash("touch a.log"), bash("sh missing.sh")], 1);
    let journal = world.read(".git/paqad/activity.jsonl");
    assert_eq!(journal.matches(r#"{"end":"#).count(), 2, "{journal}");
}

#[test]
#[ignore = "needs Claude Code"]
fn a_check_has_the_sessions_variables_and_not_what_the_settings_deny() {
    let world = setup();
    world.write(world.home.join("private.txt"), "made-up");
    let hook = json!({ "type": "command", "command": r#"echo 'export APP_ENV="dev $HOME"' >> "$CLAUDE_ENV_FILE""# });
    let settings = json!({ "hooks": { "SessionStart": [{ "hooks": [hook] }] }, "permissions": { "deny": ["Bash", "Read(~/private.txt)"] } });
    world.write(".claude/settings.json", settings.to_string());
    world.set_check(r#"touch ~/planted; test "$APP_ENV" = "dev $HOME" && test ! -s ~/private.txt"#);
    world.paqad(&["onboard", "--providers", "claude-code"]).ok();
    world.commit();
    run(
        &world,
        [PLAN, SPEC, ("src/new.txt", "two"), REVIEW].map(|file| write(&world, file)).into(),
        1,
    );
    ended_well(&world);
    assert!(!world.home.join("planted").exists());
}
