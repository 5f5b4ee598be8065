//! An agent that calls the hooks in the order and form that its host does.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::{Outcome, PAQAD, World};

pub const HOSTS: [&str; 3] = ["codex-cli", "claude-code", "gemini-cli"];

pub const PLAN: (&str, &str) =
    (".paqad/changes/demo/plan.md", "# Demo\n\n1. Edit `src/app.txt`.\n");
pub const SPEC: (&str, &str) = (".paqad/changes/demo/spec.md", "AC-1: It says two.\n");
pub const REVIEW: (&str, &str) = (
    ".paqad/changes/demo/review.md",
    "AC-1: No test: tried by hand\nVerdict: safe-to-merge\nDocs: none describe it\n",
);

/// Gives each command an id of its own.
static CALLS: AtomicUsize = AtomicUsize::new(0);

/// A patch that writes these files whole.
pub fn patch(files: &[(&str, &str)]) -> String {
    let hunks: Vec<_> = files
        .iter()
        .map(|(path, text)| {
            format!("*** Add File: {path}\n+{}", text.trim_end().replace('\n', "\n+"))
        })
        .collect();
    format!("*** Begin Patch\n{}\n*** End Patch\n", hunks.join("\n"))
}

fn call(tool: &str, command: &str) -> Value {
    json!({ "tool_name": tool, "tool_input": { "command": command } })
}

#[derive(Clone)]
pub struct Agent {
    pub world: World,
    identity: Value,
    program: PathBuf,
    pub host: &'static str,
    /// Whether a hook runs after each command. The hook files of 0.1.0 have none.
    has_hook_after_commands: bool,
}

/// A hook's reply.
#[derive(Debug)]
pub struct Answer(pub Value);

impl Answer {
    pub fn reason(&self) -> Option<&str> {
        self.0["hookSpecificOutput"]["permissionDecisionReason"]
            .as_str()
            .or(self.0["reason"].as_str())
    }

    /// The reason, after a refusal or a block.
    #[track_caller]
    pub fn refused(&self) -> &str {
        assert!(
            self.0["hookSpecificOutput"]["permissionDecision"] == "deny"
                || self.0["decision"] == "block"
                || self.0["decision"] == "deny",
            "not refused: {self:?}"
        );
        self.reason().unwrap()
    }

    /// The context, if any, after anything but a refusal.
    #[track_caller]
    pub fn allowed(&self) -> &str {
        assert_eq!(self.reason(), None);
        assert!(self.0["hookSpecificOutput"]["permissionDecision"].is_null());
        self.0["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default()
    }

    /// What the user is told, after anything but a refusal.
    #[track_caller]
    pub fn notice(&self) -> &str {
        self.allowed();
        self.0["systemMessage"].as_str().unwrap_or_default()
    }

    #[track_caller]
    pub fn silent(&self) {
        assert_eq!(self.0, Value::Null);
    }
}

impl Agent {
    /// One that no hook has seen yet.
    pub fn new(world: &World, session: &str) -> Self {
        Self {
            world: world.clone(),
            identity: json!({ "session_id": session, "cwd": world.root }),
            program: PAQAD.into(),
            host: "codex-cli",
            has_hook_after_commands: true,
        }
    }

    /// One whose session has started, and whose first prompt has arrived.
    pub fn at_work(world: &World, session: &str) -> Self {
        let agent = Self::new(world, session);
        agent.start("startup");
        agent.prompt("Go.");
        agent
    }

    /// One that has also written a plan and a spec.
    pub fn planned(world: &World) -> Self {
        let agent = Self::at_work(world, "a");
        agent.edit(&[PLAN, SPEC]).allowed();
        agent
    }

    /// The same agent, with its hooks wired to another copy of Paqad.
    pub fn calling(self, program: PathBuf) -> Self {
        Self { program, ..self }
    }

    /// The same agent, in another host.
    pub fn on(self, host: &'static str) -> Self {
        Self { host, ..self }
    }

    /// The same agent, with the hook files that Paqad 0.1.0 wrote.
    pub fn with_old_wiring(self) -> Self {
        Self { has_hook_after_commands: false, ..self }
    }

    /// The same agent, once it has gone to another folder. Its hooks still start where it did.
    pub fn in_folder(&self, folder: &str) -> Self {
        let (mut agent, root) = (self.clone(), self.world.at(folder).root);
        agent.identity["cwd"] = json!(root);
        agent
    }

    /// Where it works.
    pub fn folder(&self) -> World {
        self.world.at(self.identity["cwd"].as_str().unwrap())
    }

    /// The host's call that writes a file whole.
    pub fn writing(&self, path: &str, content: &str) -> Value {
        let tool = match self.host {
            "claude-code" => "Write",
            "gemini-cli" => "write_file",
            _ => return call("apply_patch", &patch(&[(path, content)])),
        };
        let input = json!({ "file_path": self.folder().root.join(path), "content": content });
        json!({ "tool_name": tool, "tool_input": input })
    }

    /// The host's call that replaces whole lines of a file.
    pub fn replacing(&self, path: &str, old: &str, new: &str) -> Value {
        let tool = match self.host {
            "claude-code" => "Edit",
            "gemini-cli" => "replace",
            _ => {
                let [old, new] = [(old, "\n-"), (new, "\n+")]
                    .map(|(text, sign)| sign.to_owned() + &text.trim_end().replace('\n', sign));
                let hunk = format!("*** Update File: {path}\n@@{old}{new}");
                return call("apply_patch", &format!("*** Begin Patch\n{hunk}\n*** End Patch\n"));
            }
        };
        let file = self.world.root.join(path);
        let input = json!({ "file_path": file, "old_string": old, "new_string": new });
        json!({ "tool_name": tool, "tool_input": input })
    }

    /// The host's call that runs a command line.
    pub fn running(&self, command: &str) -> Value {
        call(if self.host == "gemini-cli" { "run_shell_command" } else { "Bash" }, command)
    }

    pub fn subagent(&self, name: &str) -> Self {
        let mut agent = self.clone();
        agent.identity["agent_id"] = format!("id of {name}").into();
        agent.identity["agent_type"] = name.into();
        agent
    }

    pub fn payload(&self, fields: Value) -> String {
        let mut payload = self.identity.clone();
        let Value::Object(fields) = fields else { panic!("not an object") };
        payload.as_object_mut().unwrap().extend(fields);
        payload.to_string()
    }

    pub fn hook(&self, event: &str, fields: Value) -> Answer {
        self.world.let_file_times_advance();
        let outcome = Outcome::of(
            self.world.command(&self.program).args(["hook", event, self.host]),
            self.payload(fields).as_bytes(),
        );
        self.world.let_file_times_advance();
        // A fault that cannot be logged goes to standard error.
        let fault = &outcome.stderr;
        assert!(fault.is_empty() || self.world.is_expected_fault(fault), "{fault}");
        let reply = outcome.ok();
        Answer(if reply.is_empty() { Value::Null } else { serde_json::from_str(&reply).unwrap() })
    }

    pub fn start(&self, source: &str) -> Answer {
        self.hook("session-start", json!({ "source": source }))
    }

    pub fn prompt(&self, prompt: &str) -> Answer {
        self.hook("user-prompt-submit", json!({ "prompt": prompt }))
    }

    pub fn tool(&self, name: &str, command: &str) -> Answer {
        self.hook("pre-tool-use", call(name, command))
    }

    /// Asks, and writes the files unless it is refused.
    pub fn edit(&self, files: &[(&str, &str)]) -> Answer {
        let call = match files {
            [(path, content)] => self.writing(path, content),
            files => call("apply_patch", &patch(files)),
        };
        let answer = self.hook("pre-tool-use", call);
        for (path, text) in files.iter().filter(|_| answer.reason().is_none()) {
            self.folder().write(path, text);
        }
        answer
    }

    /// Asks, and runs the command unless it is refused.
    pub fn shell(&self, command: &str) -> Answer {
        let mut call = self.running(command);
        call["tool_use_id"] = format!("call {}", CALLS.fetch_add(1, Ordering::Relaxed)).into();
        let answer = self.hook("pre-tool-use", call.clone());
        if answer.reason().is_some() {
            return answer;
        }
        Outcome::of(self.folder().command("sh").args(["-c", command]), b"").ok();
        if !self.has_hook_after_commands {
            return answer;
        }
        let after = self.hook("post-tool-use", call);
        if answer.0.is_null() { after } else { answer }
    }

    /// Runs a command from a script, where Paqad cannot see it.
    pub fn script(&self, command: &str) {
        self.world.write(self.world.base.join("script.sh"), command);
        self.shell(&format!("sh '{}/script.sh'", self.world.base.display())).allowed();
    }

    /// Edits the app, and then reviews it.
    pub fn develop(&self, content: &str) {
        self.edit(&[("src/app.txt", content)]).allowed();
        self.edit(&[REVIEW]).allowed();
    }

    pub fn stop(&self) -> Answer {
        self.hook("stop", json!({ "stop_hook_active": false, "last_assistant_message": "Done." }))
    }

    /// Ends the turn, a second time if it is blocked, and gives what the user is told.
    pub fn receipt(&self) -> String {
        let first = self.stop();
        let last = if first.reason().is_some() { self.stop_again() } else { first };
        last.notice().to_owned()
    }

    /// The Stop that follows a block.
    pub fn stop_again(&self) -> Answer {
        self.hook("stop", json!({ "stop_hook_active": true, "last_assistant_message": null }))
    }
}
