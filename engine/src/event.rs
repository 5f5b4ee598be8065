//! What a host reports, and what it is told, in no host's own terms.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::digest::Tag;

/// One hook call.
#[derive(Debug)]
pub struct Event {
    /// Who it is about.
    pub caller: Caller,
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
    pub(crate) fn conversation(&self) -> Tag {
        Tag::of(format!("{}\0{}", self.host, self.session))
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
#[derive(Debug)]
pub enum EventKind {
    /// An agent starts or resumes, or its history has been compacted.
    Start(History),
    /// A prompt has arrived, from the user or for a subagent.
    Prompt(String),
    /// A tool is about to run.
    BeforeTool(Call),
    /// An agent has finished waiting for its subagents.
    AfterWait,
    /// The agent wants to end its turn.
    Stop {
        /// Whether the host says that a hook has already kept this turn going.
        continued: bool,
        /// The agent's last message.
        message: String,
    },
    /// A subagent has ended, with this last message.
    SubagentStop(String),
}

/// Whether an agent still has what it was told before.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum History {
    /// It has.
    Kept,
    /// It is new, or only a summary is left.
    Empty,
}

/// A tool call that could write.
#[derive(Debug)]
pub enum Call {
    /// It edits exactly these files.
    Edit(Vec<FileEdit>),
    /// It runs a command line.
    Shell {
        /// The line.
        command: String,
        /// Where it runs.
        folder: PathBuf,
    },
    /// What it does cannot be seen.
    Opaque,
}

/// What a call would do to one file. A move is two of these.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileEdit {
    /// Absolute, with `..` removed.
    pub path: PathBuf,
    /// What happens to the file.
    pub operation: Operation,
    /// The lines that are written.
    pub added: String,
    /// The lines that are taken out.
    pub removed: String,
}

/// What happens to a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    /// The added lines become its whole content.
    Write,
    /// Some of its lines change.
    Update,
    /// It goes away.
    Delete,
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
    /// The paragraphs as context, or silence if there are none.
    pub(crate) fn context(paragraphs: &[String]) -> Self {
        if paragraphs.is_empty() { Self::Silence } else { Self::Context(paragraphs.join("\n\n")) }
    }
}

impl From<Reply> for Verdict {
    fn from(reply: Reply) -> Self {
        Self { reply, notice: None }
    }
}
