//! `.paqad/project.toml`: the providers, the exempt paths and the checks.

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

use crate::project::Project;
use crate::util::glob::Glob;
pub use crate::util::layout::PROJECT_FILE as PATH;
use crate::util::text;
use crate::{Problem, Result};

/// The format that this version reads and writes.
pub const FORMAT: u32 = 1;

/// The file's content.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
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
}

/// A command that proves something about the project.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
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
    /// Its limit in seconds.
    pub timeout: Option<NonZeroU32>,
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
        let file: Self = toml::from_str(source).map_err(located)?;
        match file.checks.iter().find(|check| check.run.trim().is_empty()) {
            Some(check) => Err(Problem::new(
                PATH,
                format_args!("the check `{}` has an empty `run`", check.name),
            )),
            None => Ok(file),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mistakes_are_named_with_their_line() {
        for (source, expected) in [
            ("format = 1\n\n[[checks]]\nname = 'a'\n", "project.toml:3: unknown field `checks`"),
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
