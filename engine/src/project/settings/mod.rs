//! Layered settings, with the team's floor.

mod file;
mod key;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

pub use file::assign;
pub use key::{EntryMode, Key, Layer, Mode, Value};
use semver::Version;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::project::Project;
use crate::state::Store;
pub use crate::util::layout::{LOCAL_SETTINGS as LOCAL_FILE, TEAM_SETTINGS as TEAM_FOLDER};
use crate::util::paths::RelPath;
use crate::util::{files, text};
use crate::{Problem, Result, git};

/// What bears on a project from outside it.
#[derive(Debug, Clone, Default)]
pub struct Environment {
    /// The `PAQAD_` variables.
    pub variables: BTreeMap<String, String>,
    /// The user's home folder.
    pub home: PathBuf,
    /// Codex's own folder.
    pub codex_home: PathBuf,
    /// The ignore file that git reads when `core.excludesFile` is not set.
    pub default_ignore_file: PathBuf,
}

impl Environment {
    /// Paqad's own folder in the home.
    pub fn paqad_home(&self) -> PathBuf {
        self.home.join(".paqad-ai")
    }

    /// The user's settings file.
    pub fn home_settings(&self) -> PathBuf {
        self.paqad_home().join("config")
    }

    /// The state that belongs to no project.
    pub fn home_store(&self) -> Store {
        Store::at(self.paqad_home().join("state"))
    }
}

/// A value that a file or variable gives to a key.
#[derive(Debug, Clone)]
struct Assignment {
    key: Key,
    value: Value,
    layer: Layer,
    /// The variable, or the file and line.
    origin: String,
}

/// A value in force, and where it came from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Resolved<'a> {
    /// The value.
    pub value: Value,
    /// The variable, or the file and line. `None` is the default.
    pub origin: Option<&'a str>,
}

/// The modes that a turn's gates work with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Modes {
    pub(crate) stages: Mode,
    pub(crate) rules: Mode,
    pub(crate) codex: Mode,
}

impl Default for Modes {
    /// The least, since a turn's modes are raised to the settings at each call.
    fn default() -> Self {
        Self::OFF
    }
}

impl Modes {
    pub(crate) const OFF: Self = Self { stages: Mode::Off, rules: Mode::Off, codex: Mode::Off };

    pub(crate) fn stricter(self, other: Self) -> Self {
        Self {
            stages: self.stages.max(other.stages),
            rules: self.rules.max(other.rules),
            codex: self.codex.max(other.codex),
        }
    }
}

/// Every layer, read. What cannot be read is left out and listed in `problems`.
#[derive(Debug, Default)]
pub struct Settings {
    /// Lowest first.
    assignments: Vec<Assignment>,
    /// Unknown keys, bad values and unreadable files.
    pub problems: Vec<Problem>,
}

impl Settings {
    /// Reads the home, the project if there is one, and the variables.
    pub fn load(project: Option<&Project>, environment: &Environment) -> Self {
        let mut settings = Self::default();
        let home = &environment.home_settings();
        settings.add_file(Layer::Home, &home.display(), files::read_text(home));
        if let Some(project) = project {
            settings.add_team(project);
            settings.add_file(Layer::Local, &LOCAL_FILE, project.read_text(LOCAL_FILE));
        }
        for (name, value) in environment.variables.iter().filter(|(_, value)| !value.is_empty()) {
            if let Some(&key) =
                Key::VARIANTS.iter().find(|key| key.variable().eq_ignore_ascii_case(name))
            {
                settings.add(Layer::Environment, name.clone(), key, value);
            }
        }
        if environment.variables.get("PAQAD_DISABLED").and_then(|value| text::parse_bool(value))
            == Some(true)
        {
            settings.add(
                Layer::Environment,
                "PAQAD_DISABLED".to_owned(),
                Key::PaqadEnable,
                "false",
            );
        }
        settings
    }

    /// Reads the team's files alone.
    pub(crate) fn of_team(project: &Project) -> Self {
        let mut settings = Self::default();
        settings.add_team(project);
        settings
    }

    fn add_team(&mut self, project: &Project) {
        match team_files(project) {
            Ok(files) => files
                .iter()
                .for_each(|file| self.add_file(Layer::Team, file, project.read_text(file))),
            Err(error) => self.problems.push(Problem::new(TEAM_FOLDER, error)),
        }
    }

    fn add_file(&mut self, layer: Layer, name: &dyn fmt::Display, content: Result<Option<String>>) {
        let content = content.unwrap_or_else(|error| {
            self.problems.push(Problem::new(name, error));
            None
        });
        for (number, line) in (1..).zip(content.iter().flat_map(|content| content.lines())) {
            match file::parse_line(line) {
                file::Line::Blank => {}
                file::Line::Malformed => {
                    self.problems.push(Problem::at(name, number, "expected `key=value`"))
                }
                file::Line::Assignment { name: key, value, .. } => match key.parse() {
                    Ok(key) => self.add(layer, format!("{name}:{number}"), key, value),
                    Err(_) => self.problems.push(Problem::at(
                        name,
                        number,
                        format_args!("unknown key `{}`", text::clip(key, 60)),
                    )),
                },
            }
        }
    }

    fn add(&mut self, layer: Layer, origin: String, key: Key, text: &str) {
        if let Some(only) = key.only_layer().filter(|&only| only != layer) {
            let place = if only == Layer::Home { "~/.paqad-ai/config" } else { "the team's files" };
            return self
                .problems
                .push(Problem::new(origin, format_args!("{key} is read only from {place}")));
        }
        let value = match key.parse(text) {
            Ok(value) => value,
            Err(message) => {
                self.problems.push(Problem::new(&origin, message));
                // Whoever wrote anything but "true" here did not ask for updates.
                if key != Key::AutoUpdate {
                    return;
                }
                Value::Switch(false)
            }
        };
        self.assignments.push(Assignment { key, value, layer, origin });
    }

    /// The value in force for `key`.
    pub fn resolve(&self, key: Key) -> Resolved<'_> {
        let highest = |layers: &[Layer]| {
            let found = self
                .assignments
                .iter()
                .rfind(|set| set.key == key && layers.contains(&set.layer))?;
            Some(Resolved { value: found.value.clone(), origin: Some(&found.origin) })
        };
        let default = Resolved { value: key.default_value(), origin: None };
        let top = highest(&[Layer::Home, Layer::Team, Layer::Local, Layer::Environment]);
        match default.value {
            Value::Mode(_) => {
                let floor = highest(&[Layer::Team]).unwrap_or(default);
                // Every personal layer is tried, so a low one that is ignored hides no high one.
                [Layer::Environment, Layer::Local, Layer::Home]
                    .iter()
                    .filter_map(|&layer| highest(&[layer]))
                    .find(|personal| mode_of(&personal.value) >= mode_of(&floor.value))
                    .unwrap_or(floor)
            }
            // One binary serves all projects, so a project cannot overrule the user's "off".
            _ if key == Key::AutoUpdate => highest(&[Layer::Environment])
                .or(highest(&[Layer::Home]).filter(|home| home.value == Value::Switch(false)))
                .or(top)
                .unwrap_or(default),
            _ => top.unwrap_or(default),
        }
    }

    /// Whether a switch is on.
    pub fn is_on(&self, key: Key) -> bool {
        self.resolve(key).value == Value::Switch(true)
    }

    /// The layer that has the last word on `key`.
    pub(crate) fn top_layer(&self, key: Key) -> Option<Layer> {
        self.assignments.iter().rfind(|set| set.key == key).map(|set| set.layer)
    }

    pub(crate) fn modes(&self) -> Modes {
        let mode = |key| mode_of(&self.resolve(key).value).unwrap_or(Mode::Strict);
        Modes {
            stages: mode(Key::StagesMode),
            rules: mode(Key::RuleCompliance),
            codex: mode(Key::CodexPolicy),
        }
    }

    /// The project's `minimum_version`, if `running` is older.
    pub fn unmet_minimum(&self, running: &Version) -> Option<Version> {
        match self.resolve(Key::MinimumVersion).value {
            Value::Version(minimum) => minimum.filter(|minimum| minimum > running),
            _ => None,
        }
    }

    /// The keys whose floor is lower in the work tree than in the last commit.
    pub fn uncommitted_lowerings(&self, project: &Project) -> Vec<Key> {
        let listing = git::run(
            &project.root,
            &["ls-tree", "-z", "--name-only", "HEAD", &format!("{TEAM_FOLDER}/")],
        );
        let mut committed = Self::default();
        for file in listing
            .unwrap_or_default()
            .split('\0')
            .map(RelPath::new)
            .filter(|file| is_team_file(file.name()))
        {
            committed.add_file(
                Layer::Team,
                &file,
                git::committed_text(&project.root, "HEAD", &file),
            );
        }
        let team =
            self.assignments.iter().filter(|set| set.layer == Layer::Team).cloned().collect();
        let present = Self { assignments: team, problems: Vec::new() };
        let lowered = |&key: &Key| {
            mode_of(&present.resolve(key).value) < mode_of(&committed.resolve(key).value)
        };
        Key::VARIANTS.iter().copied().filter(lowered).collect()
    }
}

fn mode_of(value: &Value) -> Option<Mode> {
    if let Value::Mode(mode) = value { Some(*mode) } else { None }
}

fn is_team_file(name: &str) -> bool {
    let left_by_a_tool = ["example", "bak", "orig", "rej", "swp"];
    name.strip_prefix(".config.").is_some_and(|rest| {
        !rest.ends_with('~') && !left_by_a_tool.contains(&rest.rsplit('.').next().unwrap_or(rest))
    })
}

/// The team's settings files. A later one overrules an earlier one.
pub fn team_files(project: &Project) -> Result<Vec<RelPath>> {
    let names = project.names(TEAM_FOLDER)?;
    Ok(names
        .iter()
        .filter(|name| is_team_file(name))
        .map(|name| RelPath::new(TEAM_FOLDER).join(name))
        .collect())
}

#[cfg(test)]
mod tests {
    use super::Layer::{Environment, Home, Local, Team};
    use super::*;

    #[test]
    fn layers_and_floors() {
        type Assignments = &'static [(Layer, &'static str)];
        let cases: [(Key, Assignments, &str); 12] = [
            (Key::PaqadEnable, &[(Home, "off"), (Team, "YES")], "true"),
            (Key::PaqadEnable, &[(Local, "0"), (Environment, "nonsense")], "false"),
            (Key::StagesMode, &[(Local, "off"), (Environment, "off")], "strict"),
            (Key::StagesMode, &[(Team, "off"), (Team, "Warn"), (Local, "off")], "warn"),
            (Key::StagesMode, &[(Team, "off"), (Local, "strict"), (Environment, "warn")], "warn"),
            (Key::RuleCompliance, &[(Home, "strict"), (Team, "off")], "strict"),
            (Key::RuleCompliance, &[(Local, "strict"), (Environment, "off")], "strict"),
            (Key::QuickLane, &[(Local, "true")], "false"),
            (
                Key::ChecksSandbox,
                &[(Team, "false"), (Local, "false"), (Environment, "false")],
                "true",
            ),
            (Key::AutoUpdate, &[(Home, "false"), (Local, "true")], "false"),
            (Key::AutoUpdate, &[(Environment, "never")], "false"),
            (Key::MinimumVersion, &[(Team, "v1.2")], "1.2.0"),
        ];
        for (key, assignments, expected) in cases {
            let mut settings = Settings::default();
            for (layer, text) in assignments {
                settings.add(*layer, String::new(), key, text);
            }
            assert_eq!(settings.resolve(key).value.to_string(), expected, "{key} {assignments:?}");
        }
    }
}
