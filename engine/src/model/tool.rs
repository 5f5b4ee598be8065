//! What is known of a tool call before it runs, and which gate can refuse one.

use serde::{Deserialize, Serialize};
use strum::Display;

/// The language of a command line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// Bash, or a shell like it.
    Bash,
    /// PowerShell.
    PowerShell,
}

impl Dialect {
    /// That of a host which uses the system's own shell.
    pub const NATIVE: Self = if cfg!(windows) { Self::PowerShell } else { Self::Bash };
}

/// Who writes whatever changes while a call runs, besides the files that the call names.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Effect {
    /// Nobody: the call only reads, or writes just the files that it names.
    #[default]
    Nothing,
    /// Git or jj, which only move content that somebody has written before.
    Git,
    /// A program that could write anything.
    Script,
    /// Both, so that a changed file may be the doing of either.
    GitAndScript,
}

impl Effect {
    pub(crate) fn includes_git(self) -> bool {
        matches!(self, Self::Git | Self::GitAndScript)
    }

    pub(crate) fn includes_script(self) -> bool {
        matches!(self, Self::Script | Self::GitAndScript)
    }
}

/// The gates, in the order in which they answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Gate {
    Protection,
    Entry,
    Decision,
    Stage,
    RuleDelivery,
    RuleCompliance,
    CodexPolicy,
}
