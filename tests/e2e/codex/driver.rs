//! Runs the real Codex CLI: with a scratch home, a dummy key, and no network but loopback.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::model::{self, Step};
use crate::support::model::{Transcript, host_program};
use crate::support::{Outcome, World};

/// The sandbox would let commands write all of `/tmp`, where the scratch project and home lie.
const CONFIG: &str = r#"
check_for_update_on_startup = false
approval_policy = "never"
model_provider = "scripted"
analytics.enabled = false
feedback.enabled = false
sandbox_workspace_write.exclude_slash_tmp = true

[features]
plugins = false
remote_plugin = false
apps = false
daemon_auto_start = false
api_key_model_discovery = false
unbounded_connection_retries = false

[model_providers.scripted]
name = "scripted"
wire_api = "responses"
env_key = "DUMMY_KEY"
base_url = "http://127.0.0.1:9/v1"
request_max_retries = 0
stream_max_retries = 0
"#;

pub struct Codex {
    pub world: World,
    program: PathBuf,
}

/// One `codex exec`.
pub struct Turn {
    pub main: Transcript,
    pub subagents: Vec<Transcript>,
    pub session: String,
    pub terminal: String,
}

impl Codex {
    /// Trusts the project and approves its hooks, through the calls that `/hooks` makes.
    pub fn approved(world: &World) -> Self {
        let program = host_program("CODEX_BIN");
        world.write(world.home.join(".codex/config.toml"), CONFIG);
        let codex = Self { world: world.with("DUMMY_KEY", "dummy"), program };
        let upsert = |key, value| {
            (
                "config/batchWrite",
                json!({ "edits": [{ "keyPath": key, "value": value, "mergeStrategy": "upsert" }] }),
            )
        };
        codex.ask(upsert(
            "projects",
            json!({ world.root.to_str().unwrap(): { "trust_level": "trusted" } }),
        ));
        let hooks = codex.hooks();
        let approve = |hook: &Value| {
            (
                hook["key"].as_str().unwrap().to_owned(),
                json!({ "trusted_hash": hook["currentHash"] }),
            )
        };
        codex.ask(upsert(
            "hooks.state",
            Value::Object(hooks["hooks"].as_array().unwrap().iter().map(approve).collect()),
        ));
        codex
    }

    pub fn at(&self, folder: &str) -> Self {
        Self { world: self.world.at(folder), program: self.program.clone() }
    }

    /// The user's terminal, from which they start Codex.
    pub fn with_itself_on_path(&self) -> World {
        let mut folders = vec![self.program.parent().unwrap().to_owned()];
        folders.extend(std::env::split_paths(&self.world.variables["PATH"]));
        self.world.with("PATH", std::env::join_paths(folders).unwrap())
    }

    fn command(&self) -> Command {
        let mut command = self.world.command("timeout");
        command.arg("120").arg(&self.program);
        command
    }

    /// Codex's own view: `hooks`, `warnings` and `errors`.
    pub fn hooks(&self) -> Value {
        self.ask(("hooks/list", json!({ "cwds": [self.world.root] })))["data"][0].take()
    }

    fn ask(&self, (method, parameters): (&str, Value)) -> Value {
        let mut server = self
            .command()
            .arg("app-server")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut input = server.stdin.take().unwrap();
        let mut messages = BufReader::new(server.stdout.take().unwrap())
            .lines()
            .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        writeln!(input, "{}", json!({ "id": 1, "method": "initialize", "params": { "clientInfo": { "name": "tests", "version": "1" } } })).unwrap();
        messages.find(|message| message["id"] == 1).unwrap();
        writeln!(
            input,
            "{}\n{}",
            json!({ "method": "initialized" }),
            json!({ "id": 2, "method": method, "params": parameters })
        )
        .unwrap();
        let mut reply = messages.find(|message| message["id"] == 2).unwrap();
        drop(input);
        server.wait().unwrap();
        assert!(reply["error"].is_null(), "{reply}");
        reply["result"].take()
    }

    /// A new conversation.
    pub fn run(&self, steps: Vec<Step>) -> Turn {
        self.exec(&["Go."], steps)
    }

    /// `arguments` end with the prompt. Unless they name a sandbox, Codex uses its default.
    pub fn exec(&self, arguments: &[&str], steps: Vec<Step>) -> Turn {
        let model = model::start(steps);
        let address = format!("model_providers.scripted.base_url=\"{}/v1\"", model.url());
        let outcome =
            Outcome::of(self.command().args(["exec", "-c", &address]).args(arguments), b"");
        let mut subagents = model.finish().transcripts();
        let terminal = outcome.stderr.clone();
        outcome.ok();
        assert!(subagents.iter().all(|transcript| transcript.unplayed == 0), "{terminal}");
        assert!(
            terminal.contains("sandbox: workspace-write") || arguments.contains(&"--sandbox"),
            "{terminal}"
        );
        let session =
            terminal.lines().find_map(|line| line.strip_prefix("session id: ")).unwrap().to_owned();
        Turn { main: subagents.remove(0), subagents, session, terminal }
    }
}
