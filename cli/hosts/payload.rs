//! What the three hosts' payloads have in common, which is nearly all of their shape.

use std::path::{Path, PathBuf};

use anyhow::Context;
use paqad_engine::model::edit::{FileEdit, Operation, Place, Replacement};
use paqad_engine::model::event::{
    Call, CallInfo, Caller, Event, EventKind, History, Subagent, TurnEnd,
};
use paqad_engine::model::tool::Dialect;
use paqad_engine::util::digest::ShortHash;
use paqad_engine::util::paths;
use paqad_installer::Host;
use paqad_installer::rights::Session;
use serde::Deserialize;
use serde_json::Value;

use super::Request;

/// Prompts that start with these come from the host, not from the user.
const NOT_THE_USERS: [&str; 3] = ["<task-notification>", "<subagent_notification>", "<hook_prompt"];

#[derive(Deserialize)]
pub struct Payload {
    pub session_id: Option<String>,
    cwd: Option<PathBuf>,
    transcript_path: Option<PathBuf>,
    agent_id: Option<String>,
    agent_type: Option<String>,
    hook_event_name: Option<String>,
    permission_mode: Option<String>,
    tool_use_id: Option<String>,
    source: Option<String>,
    pub prompt: Option<String>,
    pub tool_name: Option<String>,
    #[serde(default)]
    pub tool_input: Value,
    #[serde(default)]
    pub tool_response: Value,
    #[serde(default)]
    pub tool_target_is_remote: bool,
    stop_hook_active: Option<bool>,
    #[serde(alias = "prompt_response")]
    last_assistant_message: Option<String>,
    #[serde(default)]
    background_tasks: Value,
    /// Cursor's name for the session.
    pub conversation_id: Option<String>,
    /// The call's folder, or else the hook's.
    #[serde(skip)]
    pub folder: PathBuf,
}

impl Payload {
    pub fn parse(text: &str, workdir: &Path) -> anyhow::Result<Self> {
        let mut payload: Self =
            serde_json::from_str(text).context("the input is not a hook's JSON")?;
        payload.folder = workdir.join(payload.cwd.take().unwrap_or_default());
        Ok(payload)
    }

    pub fn tool(&self) -> anyhow::Result<&str> {
        self.tool_name.as_deref().context("the payload has no `tool_name`")
    }

    /// One of the tool's text arguments.
    pub fn argument(&self, name: &str) -> anyhow::Result<&str> {
        self.tool_input[name]
            .as_str()
            .with_context(|| format!("the payload has no `tool_input.{name}`"))
    }

    pub fn call_info(&self) -> CallInfo {
        // Gemini gives a call no id, so there its tool and command line stand in.
        let (tool, input) = (self.tool_name.as_deref().unwrap_or_default(), &self.tool_input);
        let id = match &self.tool_use_id {
            Some(id) => ShortHash::of(id),
            None => {
                ShortHash::of(format!("{tool}\0{}", input["command"].as_str().unwrap_or_default()))
            }
        };
        let is_in_background = tool == "Monitor"
            || input["run_in_background"] == true
            || input["is_background"] == true
            || self.tool_response["backgroundTaskId"].is_string();
        CallInfo { id, is_in_background }
    }

    pub fn shell(&self, folder: PathBuf, dialect: Dialect) -> anyhow::Result<Call> {
        Ok(Call::Shell { command: self.argument("command")?.to_owned(), folder, dialect })
    }

    /// An edit of the file that this argument names.
    pub fn edit(&self, path: &str, operation: Operation, added: &str) -> anyhow::Result<FileEdit> {
        Ok(FileEdit {
            added: added.to_owned(),
            ..FileEdit::new(paths::normalize(&self.folder.join(self.argument(path)?)), operation)
        })
    }

    /// A tool that writes `content` to `file_path`.
    pub fn whole_file(&self) -> anyhow::Result<Call> {
        Ok(Call::Edit(vec![self.edit("file_path", Operation::Write, self.argument("content")?)?]))
    }

    /// A tool that replaces each change's `old_string` with its `new_string`. An empty one makes the file.
    pub fn replacements(&self, changes: &[Value], everywhere: &str) -> anyhow::Result<Call> {
        let mut edit = self.edit("file_path", Operation::Update, "")?;
        for change in changes {
            let [Some(old), Some(new)] =
                ["old_string", "new_string"].map(|name| change[name].as_str())
            else {
                anyhow::bail!("the payload has no `old_string` or `new_string`")
            };
            edit.added.extend([new, "\n"]);
            edit.removed.extend([old, "\n"]);
            edit.replacements.push(Replacement {
                old: old.to_owned(),
                new: new.to_owned(),
                place: if change[everywhere] == true { Place::Everywhere } else { Place::First },
            });
        }
        Ok(Call::Edit(vec![edit]))
    }

    pub fn start(&self) -> EventKind {
        EventKind::Start(if self.source.as_deref() == Some("resume") {
            History::Kept
        } else {
            History::Empty
        })
    }

    pub fn prompt(&mut self) -> EventKind {
        let text = self.prompt.take().unwrap_or_default();
        if NOT_THE_USERS.iter().any(|tag| text.trim_start().starts_with(tag)) {
            EventKind::Notification
        } else {
            EventKind::Prompt(text)
        }
    }

    pub fn message(&mut self) -> String {
        self.last_assistant_message.take().unwrap_or_default()
    }

    pub fn stop(&mut self) -> EventKind {
        // A background shell, such as a development server, may never end, so it is not waited for.
        let is_agent_at_work = |task: &Value| {
            (task["type"] == "subagent" || task["type"] == "workflow")
                && task["status"] == "running"
        };
        EventKind::Stop(TurnEnd {
            continued: self.stop_hook_active == Some(true),
            is_waiting: self
                .background_tasks
                .as_array()
                .is_some_and(|tasks| tasks.iter().any(is_agent_at_work)),
            is_in_plan_mode: self.permission_mode.as_deref() == Some("plan"),
            message: self.message(),
        })
    }

    pub fn into_request(self, host: Host, kind: Option<EventKind>) -> anyhow::Result<Request> {
        let session = Session {
            id: self.session_id.clone(),
            transcript: self.transcript_path,
            permission_mode: self.permission_mode,
        };
        let caller = Caller {
            host: host.to_string(),
            session: self
                .session_id
                .filter(|id| !id.is_empty())
                .context("the payload has no `session_id`")?,
            subagent: self
                .agent_id
                .filter(|id| !id.is_empty())
                .map(|id| Subagent { id, name: self.agent_type.unwrap_or_default() }),
        };
        let event = kind.map(|kind| Event { caller, folder: self.folder.clone(), kind });
        Ok(Request { event, folder: self.folder, event_name: self.hook_event_name, session })
    }
}
