//! What a host reports, and what it is told, in no host's own terms.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::model::edit::FileEdit;
use crate::model::tool::Dialect;
use crate::util::digest::ShortHash;

/// One hook call.
#[derive(Debug)]
pub struct Event {
    /// Who it is about.
    pub caller: Caller,
    /// The folder that the agent is working in.
    pub folder: PathBuf,
    /// What happened.
    pub kind: EventKind,
}

/// An agent in a conversation.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Caller {
    /// The host's name, for the record.
    pub host: String,
    /// The conversation's id, which its subagents share. Never empty.
    pub session: String,
    /// `None` for the agent that the user talks to.
    pub subagent: Option<Subagent>,
}

impl Caller {
    /// Names the conversation in a way that is safe in a file name.
    pub(crate) fn conversation(&self) -> ShortHash {
        ShortHash::of(format!("{}\0{}", self.host, self.session))
    }
}

/// An agent that another one started.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subagent {
    /// Tells it apart from others of the same name.
    pub id: String,
    /// Its role, such as `paqad-planning`.
    pub name: String,
}

/// The moments at which Paqad is asked.
#[derive(Debug, Clone)]
pub enum EventKind {
    /// An agent starts or resumes, or its history has been compacted.
    Start(History),
    /// A prompt has arrived, from the user or for a subagent.
    Prompt(String),
    /// A tool is about to run.
    BeforeTool(Call, CallInfo),
    /// A tool has returned.
    AfterTool(CallInfo),
    /// The turn goes on without a word from the user, as when a background task reports.
    Notification,
    /// The user has answered through the host's question tool.
    UserAnswered,
    /// The agent wants to end its turn.
    Stop(TurnEnd),
    /// A subagent has ended, with this last message.
    SubagentStop(String),
}

/// How an agent ends its turn.
#[derive(Debug, Clone)]
pub struct TurnEnd {
    /// Whether the host says that a hook has already kept this turn going.
    pub continued: bool,
    /// Whether a background agent is still at work, whose end will continue the turn.
    pub is_waiting: bool,
    /// Whether the agent is in a mode that lets it change nothing.
    pub is_in_plan_mode: bool,
    /// The agent's last message.
    pub message: String,
}

/// Whether an agent still has what it was told before.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum History {
    /// It has.
    Kept,
    /// It is new, or only a summary is left.
    Empty,
}

/// What the host says about a tool call, whatever its kind.
#[derive(Debug, Clone, Copy)]
pub struct CallInfo {
    /// The same before and after the call.
    pub id: ShortHash,
    /// Whether it goes on running after the tool has returned.
    pub is_in_background: bool,
}

/// A tool call that could write.
#[derive(Debug, Clone)]
pub enum Call {
    /// It edits exactly these files.
    Edit(Vec<FileEdit>),
    /// It runs a command line.
    Shell {
        /// The line.
        command: String,
        /// Where it runs.
        folder: PathBuf,
        /// Which shell reads it.
        dialect: Dialect,
    },
    /// What it does cannot be seen.
    Opaque,
}

/// The engine's answer.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    /// What the agent is told.
    pub reply: Reply,
    /// What the user is told.
    pub notice: Option<String>,
}

/// What the agent is told.
#[derive(Debug, Default, PartialEq, Eq)]
pub enum Reply {
    /// Nothing: the work goes on.
    #[default]
    Silence,
    /// The work goes on, and the agent reads this.
    Context(String),
    /// The call or prompt is refused, or the turn may not end yet, for this reason.
    Refuse(String),
}

impl Reply {
    pub(crate) fn into_context(self) -> Option<String> {
        if let Self::Context(text) = self { Some(text) } else { None }
    }

    /// The paragraphs as context, or silence if there are none.
    pub(crate) fn context(paragraphs: &[String]) -> Self {
        if paragraphs.is_empty() { Self::Silence } else { Self::Context(paragraphs.join("\n\n")) }
    }
}

impl Verdict {
    /// A word for the user alone.
    pub fn notice(text: impl Into<String>) -> Self {
        Self { reply: Reply::Silence, notice: Some(text.into()) }
    }

    pub(crate) fn refuses(&self) -> bool {
        matches!(self.reply, Reply::Refuse(_))
    }

    /// Both verdicts in one. It refuses if either does.
    pub fn and(self, other: Self) -> Self {
        let joined = |a: String, b: String| format!("{a}\n\n{b}");
        let reply = match (self.reply, other.reply) {
            (Reply::Silence, reply) | (reply, Reply::Silence) => reply,
            (Reply::Context(a), Reply::Context(b)) => Reply::Context(joined(a, b)),
            (Reply::Refuse(a), Reply::Context(b) | Reply::Refuse(b))
            | (Reply::Context(b), Reply::Refuse(a)) => Reply::Refuse(joined(a, b)),
        };
        Self { reply, notice: self.notice.into_iter().chain(other.notice).reduce(joined) }
    }
}

impl From<Reply> for Verdict {
    fn from(reply: Reply) -> Self {
        Self { reply, notice: None }
    }
}
