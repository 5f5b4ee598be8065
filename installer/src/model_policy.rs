//! What stands around the Codex invocation policy: the pinned model, the companion script, and the
//! skills that call Codex.

use std::path::{Path, PathBuf};

use anyhow::Context;
use paqad_engine::codex_policy::{self, COMPANION};
use paqad_engine::{files, shell, text};
use semver::Version;

use crate::Machine;
use crate::codex::config::Config;

/// Where a team pins the model.
pub const PIN_FILE: &str = "docs/infrastructure/codex-config-policy.toml";
/// The most folders that are searched for a script or for skills.
const MAX_FOLDERS: usize = 5000;

/// How the user's Codex model stands to the team's. Effort is the user's dial, and is not audited.
#[derive(Debug, PartialEq, Eq)]
pub enum Audit {
    /// The team has chosen none.
    NothingPinned,
    /// Both are this.
    Agrees(String),
    /// They differ.
    Drift {
        /// The team's.
        pinned: String,
        /// The user's, if they have set one.
        actual: Option<String>,
    },
}

impl std::fmt::Display for Audit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::NothingPinned => write!(f, "nothing is pinned: no `model` in {PIN_FILE}"),
            Self::Agrees(model) => write!(f, "Codex uses the pinned model, {model}"),
            Self::Drift { pinned, actual } => {
                write!(
                    f,
                    "{PIN_FILE} pins {pinned}, but Codex's config.toml has {}; set `model` there",
                    actual.as_deref().unwrap_or("no model")
                )
            }
        }
    }
}

/// Compares the model pinned under `root` with the one in Codex's settings.
pub fn audit(root: &Path, machine: &Machine) -> anyhow::Result<Audit> {
    let policy: toml::Table = files::read_text(&root.join(PIN_FILE))?
        .unwrap_or_default()
        .parse()
        .with_context(|| format!("{PIN_FILE} is not valid TOML"))?;
    let Some(pinned) =
        policy.get("model").or_else(|| policy.values().find_map(|table| table.get("model")))
    else {
        return Ok(Audit::NothingPinned);
    };
    let pinned = pinned
        .as_str()
        .with_context(|| format!("`model` in {PIN_FILE} must be a string"))?
        .to_owned();
    let actual = Config::load(machine)?.model();
    Ok(if actual.as_ref() == Some(&pinned) {
        Audit::Agrees(pinned)
    } else {
        Audit::Drift { pinned, actual }
    })
}

/// The files below a folder, but not those of installed packages.
fn files_below(folder: PathBuf) -> Vec<PathBuf> {
    let (mut found, mut to_visit) = (Vec::new(), vec![folder]);
    for _ in 0..MAX_FOLDERS {
        let Some(folder) = to_visit.pop() else { break };
        for name in files::names(&folder)
            .unwrap_or_default()
            .iter()
            .filter(|name| !matches!(name.as_str(), "node_modules" | ".git"))
        {
            if folder.join(name).is_dir() { &mut to_visit } else { &mut found }
                .push(folder.join(name));
        }
    }
    found.sort();
    found
}

/// The companion script of the plugin that Claude Code has installed, or else of its newest version.
pub fn companion(machine: &Machine) -> anyhow::Result<PathBuf> {
    let plugins = machine.claude_home.join("plugins");
    let listing: serde_json::Value = serde_json::from_str(
        &files::read_text(&plugins.join("installed_plugins.json"))?.unwrap_or_default(),
    )
    .unwrap_or_default();
    let installs = listing["plugins"]
        .as_object()
        .into_iter()
        .flat_map(|plugins| plugins.values())
        .filter_map(|installs| installs.as_array())
        .flatten();
    let installed: Vec<_> =
        installs.filter_map(|install| install["installPath"].as_str()).collect();
    let rank = |script: &PathBuf| {
        let version = script
            .strip_prefix(&plugins)
            .ok()
            .and_then(|below| below.iter().find_map(|part| part.to_str()?.parse::<Version>().ok()));
        (
            installed.iter().any(|folder| script.starts_with(folder)),
            version,
            files::modified(script),
        )
    };
    let found = files_below(plugins.clone())
        .into_iter()
        .filter(|file| file.ends_with(COMPANION))
        .max_by_key(rank);
    found.with_context(|| {
        format!(
            "there is no {COMPANION} under {}; install the Codex plugin in Claude Code",
            plugins.display()
        )
    })
}

/// What would go wrong when the project's skills call Codex, each with file and line.
pub(crate) fn skill_problems(root: &Path, machine: &Machine) -> Vec<String> {
    let mut problems = Vec::new();
    for file in files_below(root.join(".claude").join("skills")) {
        let content = files::read_text(&file).ok().flatten().unwrap_or_default();
        let mut lines = (1..).zip(content.lines());
        while let Some((number, line)) = lines.next() {
            let mut line = line.to_owned();
            while line.ends_with('\\') {
                line = format!("{line}\n{}", lines.next().map_or("", |(_, next)| next));
            }
            let problem = skill_problem(&line, root, machine);
            problems.extend(problem.map(|problem| {
                format!(
                    "{}:{number}: {problem}",
                    file.strip_prefix(root).unwrap_or(&file).display()
                )
            }));
        }
    }
    problems
}

fn skill_problem(line: &str, root: &Path, machine: &Machine) -> Option<String> {
    let remedy = "use \"$(paqad policy companion)\"";
    if line.contains("CLAUDE_PLUGIN_ROOT") {
        return Some(format!("CLAUDE_PLUGIN_ROOT is not set for skills; {remedy}"));
    }
    // A sentence that forbids an option may well show it.
    let is_warning = ["never", "do not", "don't", "avoid"]
        .iter()
        .any(|word| line.split('`').next().unwrap_or_default().to_lowercase().contains(word));
    if !line.contains("codex") && !line.contains("policy companion") || is_warning {
        return None;
    }
    // The commands are the line itself or its code spans, with any `<placeholder>` made a word.
    let commands = [line.trim_start().trim_start_matches("$ ")]
        .into_iter()
        .chain(line.split('`').skip(1).step_by(2));
    commands
        .filter_map(|command| {
            shell::read(&command.replace(['<', '>'], "_"), root, &machine.surroundings.home).ok()
        })
        .find_map(|reading| {
            let overrides = codex_policy::overrides(&reading, &machine.surroundings.codex_home);
            let forbidden = overrides.iter().find(|found| !found.is_opted_out).map(|found| {
                format!("`{}` overrides the user's Codex settings; remove it", found.selector)
            });
            let mut scripts = reading
                .invocations
                .iter()
                .filter(|call| call.name() == COMPANION)
                .filter_map(|call| call.words[0].known());
            let dead = scripts
                .find(|script| Path::new(script).is_absolute() && !Path::new(script).exists());
            forbidden
                .or(dead
                    .map(|script| format!("{} is not there; {remedy}", text::clip(script, 200))))
        })
}
