//! The settings that exist, and the values that each takes.

use std::fmt;

use semver::Version;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumMessage, EnumString, VariantArray};

/// A setting's name. These comments are the manual's reference.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumMessage, EnumString, VariantArray)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Key {
    /// When off, nothing is refused and the agent is told nothing. `paqad enable` and `paqad disable`
    /// set it, and `PAQAD_DISABLED=1` beats everything.
    PaqadEnable,
    /// What a missing plan, spec, review or docs line does: nothing, a warning, or a refusal.
    StagesMode,
    /// What a finding of a rule's `forbid` or `check` does: nothing, a warning, or a refusal.
    RuleCompliance,
    /// What a call that overrides your Codex model settings does: nothing, a warning, or a refusal.
    CodexPolicy,
    /// Whether a prompt may ask for the plan alone, with `paqad:quick`.
    QuickLane,
    /// `hard` refuses a prompt in a conversation whose start Paqad did not see. With `soft`, the
    /// framework comes with that prompt.
    AgentEntryMode,
    /// Whether checks and rule programs run in a sandbox at the end of a turn.
    ChecksSandbox,
    /// Whether Paqad updates itself when a session starts. Any value that is not a true one is off.
    /// All projects share the program, so an off in `~/.paqad-ai/config` beats a project's on.
    AutoUpdate,
    /// How long Paqad waits before it looks for an update again. `0` looks at every start.
    VersionCheckIntervalHours,
    /// An older Paqad tells you so at the session's start, and `paqad doctor` fails.
    MinimumVersion,
}

/// How hard a gate is.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display, EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Mode {
    /// It says nothing.
    Off,
    /// It says what it would have refused.
    Warn,
    /// It refuses.
    Strict,
}

/// What happens to a prompt when the conversation's start did not deliver the framework.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum EntryMode {
    /// The framework comes with the prompt.
    Soft,
    /// The prompt is refused.
    Hard,
}

/// A setting's value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Value {
    /// On or off.
    Switch(bool),
    /// A gate's mode.
    Mode(Mode),
    /// The entry mode.
    Entry(EntryMode),
    /// A whole number of hours.
    Hours(u32),
    /// A version, or none.
    Version(Option<Version>),
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Switch(on) => on.fmt(f),
            Self::Mode(mode) => mode.fmt(f),
            Self::Entry(mode) => mode.fmt(f),
            Self::Hours(hours) => hours.fmt(f),
            Self::Version(Some(version)) => version.fmt(f),
            Self::Version(None) => f.write_str("none"),
        }
    }
}

/// Where a value can be set, lowest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layer {
    /// The user's own file, for all projects.
    Home,
    /// The project's committed files.
    Team,
    /// This developer's file in the project.
    Local,
    /// `PAQAD_` variables.
    Environment,
}

impl Key {
    /// The value when nothing sets one.
    pub fn default_value(self) -> Value {
        match self {
            Self::PaqadEnable | Self::ChecksSandbox | Self::AutoUpdate => Value::Switch(true),
            Self::QuickLane => Value::Switch(false),
            Self::StagesMode | Self::CodexPolicy => Value::Mode(Mode::Strict),
            Self::RuleCompliance => Value::Mode(Mode::Warn),
            Self::AgentEntryMode => Value::Entry(EntryMode::Soft),
            Self::VersionCheckIntervalHours => Value::Hours(12),
            Self::MinimumVersion => Value::Version(None),
        }
    }

    /// The one layer that may set this key, if only one may.
    pub fn only_layer(self) -> Option<Layer> {
        match self {
            Self::QuickLane => Some(Layer::Team),
            Self::ChecksSandbox => Some(Layer::Home),
            _ => None,
        }
    }

    /// The environment variable that sets it.
    pub fn variable(self) -> String {
        format!("PAQAD_{}", self.to_string().trim_start_matches("paqad_").to_ascii_uppercase())
    }

    /// Its values, in words.
    pub fn takes(self) -> &'static str {
        match self.default_value() {
            Value::Switch(_) => "true or false",
            Value::Mode(_) => "off, warn or strict",
            Value::Entry(_) => "soft or hard",
            Value::Hours(_) => "a whole number of hours",
            Value::Version(_) => "a version such as 1.2.0, or none",
        }
    }

    /// Reads a value for this key, or says what the key takes.
    pub fn parse(self, text: &str) -> Result<Value, String> {
        let word = text.trim().to_ascii_lowercase();
        let value = match self.default_value() {
            Value::Switch(_) => crate::util::text::parse_bool(&word).map(Value::Switch),
            Value::Mode(_) => word.parse().ok().map(Value::Mode),
            Value::Entry(_) => word.parse().ok().map(Value::Entry),
            Value::Hours(_) => word.parse().ok().map(Value::Hours),
            Value::Version(_) => version(&word),
        };
        let typed = crate::util::text::clip(text, 60);
        value.ok_or_else(|| {
            format!("`{typed}` is not a value of {self}, which takes {}", self.takes())
        })
    }
}

fn version(word: &str) -> Option<Value> {
    if matches!(word, "none" | "") {
        return Some(Value::Version(None));
    }
    let word = word.trim_start_matches('v');
    let version =
        ["", ".0", ".0.0"].iter().find_map(|rest| format!("{word}{rest}").parse().ok())?;
    Some(Value::Version(Some(version)))
}
