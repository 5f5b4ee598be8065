//! What can be typed.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use paqad_engine::project::settings::Key;
use paqad_engine::util::text;
use paqad_installer::Provider;

/// Makes AI coding agents follow a team's process and prove their work.
#[derive(Debug, Parser)]
#[command(name = "paqad", version = paqad_installer::version())]
pub struct Arguments {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    pub folder: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Set this project up: detect its checks, and write its agent files
    Onboard(Onboard),
    /// Set up this clone or worktree of an onboarded project; changes no committed file
    Join,
    /// Check the setup, and say how to mend it
    Doctor {
        #[command(flatten)]
        format: Format,
        /// First restore Paqad's files and hooks, as `update` does
        #[arg(long)]
        fix: bool,
    },
    /// Take Paqad out of this project; what people wrote stays
    Offboard(Offboard),
    /// Show the open change, its stages, pending decisions and the last receipt
    Status(Status),
    /// Show the ledger
    Log(Format),
    /// Verify the work that is not committed, as the end of a turn does; or a branch
    Verify(Verify),
    /// Say how Paqad would judge a change to a path, or a command, and why
    Explain(Explain),
    /// Raise, list and answer decisions
    #[command(subcommand)]
    Decision(Decision),
    /// List and try the team's rules
    #[command(subcommand)]
    Rules(Rules),
    /// Show and set what this project's checks may do at the end of a turn
    #[command(subcommand)]
    Sandbox(Sandbox),
    /// Read tickets
    #[command(subcommand)]
    Intake(Intake),
    /// The rule that an agent does not override your Codex model settings
    #[command(subcommand)]
    Policy(Policy),
    /// Show and change settings
    #[command(subcommand)]
    Config(Config),
    /// Turn Paqad on for you in this project
    Enable,
    /// Turn Paqad off for you in this project
    Disable,
    /// Bring this project's and your home's managed files up to this version
    Update {
        /// Print nothing, and change no committed file or hook file
        #[arg(long)]
        silent: bool,
    },
    /// Install, update, roll back or remove Paqad itself
    #[command(subcommand, name = "self")]
    SelfCommand(SelfCommand),
    /// Play an agent's turn through the real hooks, in a scratch repository
    Demo,
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Answer an agent's hook; always exits 0
    Hook {
        /// session-start, user-prompt-submit, pre-tool-use, post-tool-use, subagent-start, subagent-stop or stop
        event: String,
        /// codex-cli, claude-code or gemini-cli
        host: String,
    },
}

#[derive(Debug, Clone, Copy, Args)]
pub struct Format {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Debug, Args)]
pub struct Onboard {
    /// The agents to set up, separated by commas: codex-cli, claude-code, gemini-cli, cursor, github-copilot,
    /// windsurf, continue, junie, aider, aiassistant, antigravity [default: ask, or codex-cli]
    #[arg(long, value_delimiter = ',', value_parser = Provider::named)]
    pub providers: Vec<Provider>,
    /// Take the defaults without asking
    #[arg(long, short)]
    pub yes: bool,
    /// Show what would change, and write nothing
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Debug, Args)]
pub struct Offboard {
    /// Also delete .paqad/, with its settings, changes and decisions, and the ledger
    #[arg(long)]
    pub purge: bool,
    /// Show what would change, and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// It never asks, so this changes nothing
    #[arg(long, short, hide = true)]
    pub yes: bool,
}

#[derive(Debug, Args)]
pub struct Verify {
    /// Judge the commits since REF, by the policy at REF
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    #[command(flatten)]
    pub format: Format,
    /// Print a receipt for a pull request
    #[arg(long, conflicts_with = "json")]
    pub markdown: bool,
    /// The best headline that fails: with status 3 for Inconclusive, and otherwise 1
    #[arg(long, value_name = "HEADLINE", default_value = "inconclusive")]
    pub fail_on: FailOn,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum FailOn {
    Attention,
    Inconclusive,
    NotProven,
}

#[derive(Debug, Args)]
pub struct Status {
    #[command(flatten)]
    pub format: Format,
    /// Exit as `verify --fail-on` would for the last receipt; work with none is Inconclusive
    #[arg(long, value_name = "HEADLINE")]
    pub fail_on: Option<FailOn>,
}

#[derive(Debug, Args)]
pub struct Explain {
    #[command(flatten)]
    pub format: Format,
    /// Take it for a command, even if it looks like a path
    #[arg(long)]
    pub command: bool,
    /// A path, or a command line as one argument or as its words
    #[arg(value_name = "PATH|COMMAND", required = true, num_args = 1.., trailing_var_arg = true)]
    pub subject: Vec<String>,
}

#[derive(Debug, Subcommand)]
pub enum SelfCommand {
    /// Install this program in your home, with the framework text and the six helpers
    Install {
        /// Leave PATH as it is
        #[arg(long, env = "PAQAD_NO_MODIFY_PATH", value_parser = clap::builder::FalseyValueParser::new())]
        no_modify_path: bool,
        /// Windows Installer has put the program in place, and owns it and its PATH entry
        #[arg(long, hide = true)]
        msi: bool,
    },
    /// Update to the newest release
    Update {
        /// Only say whether there is one
        #[arg(long)]
        check: bool,
        /// As started by a hook: only if it is due, and in silence
        #[arg(long, hide = true, conflicts_with = "check")]
        background: bool,
    },
    /// Go back to the version before the last update, and skip this one from now on
    Rollback,
    /// Remove all that Paqad put in your home; your settings and your projects stay
    Uninstall,
}

#[derive(Debug, Subcommand)]
pub enum Decision {
    /// Raise a decision, which pauses edits, and print its id
    Create {
        /// The question
        #[arg(long, allow_hyphen_values = true)]
        title: String,
        /// A possible answer; give at least two
        #[arg(long = "option", value_name = "KEY=LABEL", required = true, value_parser = option)]
        options: Vec<(String, String)>,
        /// What a person needs to know to answer
        #[arg(long, allow_hyphen_values = true)]
        context: Option<String>,
        /// What kind of question it is
        #[arg(long)]
        category: Option<String>,
        /// The option that you would choose
        #[arg(long, value_name = "KEY")]
        recommendation: Option<String>,
    },
    /// List the decisions, pending ones first
    List(Format),
    /// Answer a pending decision
    Resolve {
        /// The decision's id
        id: String,
        /// The chosen option
        #[arg(required_unless_present = "other")]
        key: Option<String>,
        /// Why
        rationale: Option<String>,
        /// An answer that is none of the options
        #[arg(long, value_name = "TEXT", conflicts_with = "key", allow_hyphen_values = true)]
        other: Option<String>,
    },
}

#[derive(Debug, Subcommand)]
pub enum Rules {
    /// List each rule, with when it applies and how it is checked
    List(Format),
    /// Try the scripted rules on the work that is not committed; exits 1 on a finding
    Check,
}

#[derive(Debug, Subcommand)]
pub enum Sandbox {
    /// Try the sandbox, and show your grants
    Status(Format),
    /// Let this project's checks do more
    #[command(subcommand)]
    Allow(Grant),
    /// Take back all your grants for this project
    Revoke,
}

#[derive(Debug, Subcommand)]
pub enum Grant {
    /// Let checks connect to a service on this machine, such as a database
    Port {
        /// The TCP port on localhost
        #[arg(value_name = "N", required = true, value_parser = clap::value_parser!(u16).range(1..))]
        ports: Vec<u16>,
    },
    /// Let checks use the network, and every port of this machine
    Network,
    /// Let checks run with your own rights, in no sandbox
    All,
}

#[derive(Debug, Subcommand)]
pub enum Policy {
    /// Judge a command, or a hook's payload on standard input; exits 2 on a refusal
    Check {
        /// The command line, as one argument or as its words
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        command: Vec<String>,
    },
    /// Compare the team's pinned model with your Codex settings; exits 1 on drift
    Audit,
    /// Print the path of codex-companion.mjs
    Companion,
}

#[derive(Debug, Subcommand)]
pub enum Intake {
    /// Print a GitHub issue, through `gh`
    Fetch {
        /// 123, #123, owner/repo#123, an address, or a key such as PROJ-123
        #[arg(value_name = "REF")]
        reference: String,
    },
}

#[derive(Debug, Subcommand)]
pub enum Config {
    /// Print the value in force
    Get {
        /// The setting
        #[arg(value_parser = key)]
        key: Key,
    },
    /// Set a value; by default for you, in this project
    Set {
        /// The setting
        #[arg(value_parser = key)]
        key: Key,
        /// Its new value
        value: String,
        /// For the whole team, in a file to commit
        #[arg(long, conflicts_with = "global")]
        team: bool,
        /// For you, in all projects
        #[arg(long)]
        global: bool,
    },
    /// List every value in force, and where it came from
    List(Format),
}

fn key(name: &str) -> Result<Key, String> {
    text::choice(name, "setting")
}

fn option(text: &str) -> Result<(String, String), &'static str> {
    let parts =
        text.split_once('=').map(|(key, label)| (key.trim().to_owned(), label.trim().to_owned()));
    parts.filter(|(key, label)| !key.is_empty() && !label.is_empty()).ok_or("write it as key=label")
}
