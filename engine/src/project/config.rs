//! `.paqad/project.toml`: the providers, the exempt paths and the checks.

use std::num::NonZeroU32;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use toml::de::DeTable;

use crate::project::Project;
use crate::util::glob::Glob;
pub use crate::util::layout::PROJECT_FILE as PATH;
use crate::util::text;
use crate::{Problem, Result};

/// The format that this version reads and writes.
pub const FORMAT: u32 = 1;

const FILE_KEYS: &str = "format providers exempt check";
const CHECK_KEYS: &str = "name run dir paths covers timeout parallel report";

/// The file's content.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct ProjectFile {
    /// The file's format number.
    pub format: Option<u32>,
    /// The providers' names. The installer knows what they mean.
    #[serde(default)]
    pub providers: Vec<String>,
    /// Paths that are not feature work.
    #[serde(default)]
    pub exempt: Vec<Glob>,
    /// What must pass at the end of a turn.
    #[serde(default, rename = "check")]
    pub checks: Vec<Check>,
    /// One for each key that this version does not know: a mistake, or a newer Paqad's.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// A command that proves something about the project.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    /// What receipts call it.
    pub name: String,
    /// A shell command line.
    pub run: String,
    /// Where it runs, from the root.
    pub dir: Option<String>,
    /// It runs only when one of these has changed. Empty means always.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<Glob>,
    /// The only source files that a pass says anything about. Empty means all that it runs for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub covers: Vec<Glob>,
    /// Its limit in seconds.
    pub timeout: Option<NonZeroU32>,
    /// Whether it may run at the same time as its neighbours that say so too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub parallel: bool,
    /// The JUnit files that it writes, from its folder, for a runner that Paqad cannot ask itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub report: Option<Glob>,
}

impl Check {
    /// The folder where it runs, or why it cannot.
    pub fn folder(&self, project: &Project) -> Result<PathBuf, String> {
        match project.locate(self.dir.as_deref().unwrap_or_default()) {
            Ok(folder) if folder.is_dir() => Ok(folder),
            Ok(folder) => Err(format!("its folder {} is not there", folder.display())),
            Err(error) => Err(error.to_string()),
        }
    }
}

impl ProjectFile {
    /// Reads the project's file, which must be there.
    pub fn load(project: &Project) -> Result<Self> {
        let missing =
            || Problem::new(PATH, "is missing; restore it from git, or run `paqad onboard`");
        Ok(Self::parse(&project.read_text(PATH)?.ok_or_else(missing)?)?)
    }

    fn parse(source: &str) -> Result<Self, Problem> {
        #[derive(Deserialize)]
        struct Header {
            format: Option<u32>,
        }
        let located = |error: toml::de::Error| {
            Problem::at(
                PATH,
                text::line_of(source, error.span().map_or(0, |span| span.start)),
                error.message(),
            )
        };
        // The format comes first: a newer one may have keys that this version does not know.
        if let Some(other) =
            toml::from_str::<Header>(source).map_err(located)?.format.filter(|&n| n != FORMAT)
        {
            return Err(Problem::new(
                PATH,
                format_args!("has format {other}, but this Paqad reads {FORMAT}; update Paqad"),
            ));
        }
        let mut file: Self = toml::from_str(source).map_err(located)?;
        file.warnings = unknown_keys(source, DeTable::parse(source).map_err(located)?.get_ref());
        match file.checks.iter().find(|check| check.run.trim().is_empty()) {
            Some(check) => Err(Problem::new(
                PATH,
                format_args!("the check `{}` has an empty `run`", check.name),
            )),
            None => Ok(file),
        }
    }
}

fn unknown_keys(source: &str, file: &DeTable<'_>) -> Vec<String> {
    let mut tables = vec![(file, FILE_KEYS)];
    if let Some(checks) = file.get("check").and_then(|checks| checks.get_ref().as_array()) {
        let checks = checks.iter().filter_map(|check| check.get_ref().as_table());
        tables.extend(checks.map(|check| (check, CHECK_KEYS)));
    }
    let mut warnings = Vec::new();
    for (table, known) in tables {
        for key in table.keys() {
            if !known.split(' ').any(|name| name == key.get_ref()) {
                let (line, name) = (text::line_of(source, key.span().start), key.get_ref());
                let what = format!("the unknown key `{}` is ignored", text::one_line(name, 80));
                warnings.push(Problem::at(PATH, line, what).to_string());
            }
        }
    }
    warnings
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_keys_that_a_check_does_not_have_are_unknown() {
        let glob = Glob::try_from("a".to_owned()).unwrap();
        let check = Check {
            name: "a".to_owned(),
            run: "a".to_owned(),
            dir: Some("a".to_owned()),
            paths: vec![glob.clone()],
            covers: vec![glob.clone()],
            report: Some(glob),
            timeout: NonZeroU32::new(1),
            parallel: true,
        };
        let source =
            format!("checks = 1\n[[check]]\n{}later = 2", toml::to_string(&check).unwrap());
        let file = ProjectFile::parse(&source).unwrap();
        assert_eq!(file.checks, [check]);
        assert_eq!(
            file.warnings,
            [
                ".paqad/project.toml:1: the unknown key `checks` is ignored",
                ".paqad/project.toml:11: the unknown key `later` is ignored"
            ]
        );
    }

    #[test]
    fn mistakes_are_named_with_their_line() {
        for (source, expected) in [
            ("format = 1\n\n[[check]]\nname = 'a'\n", "project.toml:3: missing field `run`"),
            ("[[check]]\nname = 'a'\nrun = 'x'\ntimeout = 0\n", "project.toml:4:"),
            ("exempt = ['{a']\n", "project.toml:1: `{a` is not a path pattern"),
            ("format = 2\nfuture = true\n", "has format 2"),
            ("[[check]]\nname = 'a'\nrun = ' '\n", "empty `run`"),
        ] {
            let problem = ProjectFile::parse(source).unwrap_err().to_string();
            assert!(problem.contains(expected), "{problem}");
        }
    }
}
