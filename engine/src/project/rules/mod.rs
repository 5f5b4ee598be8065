//! Rules: Markdown files whose comments say when they apply and how to check them.

mod forbid;
mod hints;
mod parse;

use std::collections::BTreeMap;
use std::fmt;

pub use forbid::Forbid;
pub(crate) use forbid::Matcher;
pub(crate) use hints::Haystack;
use serde::{Deserialize, Serialize};

use crate::project::Project;
use crate::util::digest::ShortHash;
use crate::util::glob::Glob;
pub use crate::util::layout::RULES as FOLDER;
use crate::util::paths::RelPath;
use crate::util::{glob, paths};
use crate::{Problem, Result, shell};

/// The most files and folders that are looked at there. It also ends a loop of links.
const MAX_ENTRIES: usize = 5000;

/// A rule, without its text.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Rule {
    /// Changes whenever the file does.
    pub(crate) tag: ShortHash,
    /// The bytes that it takes to deliver.
    pub(crate) size: usize,
    /// Its file.
    pub path: RelPath,
    /// The paths that it is for. Empty means all feature work.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub triggers: Vec<Glob>,
    /// What added lines must not hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub forbids: Vec<Forbid>,
    /// Command lines that check it at the end of a turn.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub programs: Vec<String>,
    /// What is wrong with its comments, each with file and line.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<String>,
}

impl Rule {
    pub(crate) fn applies_to(&self, path: &RelPath) -> bool {
        self.triggers.is_empty() || glob::any(&self.triggers, path)
    }

    /// The project's files that its programs run, directly or through an interpreter.
    pub(crate) fn scripts(&self, project: &Project) -> Vec<RelPath> {
        let readings = self
            .programs
            .iter()
            .filter_map(|line| shell::read(line, &project.root, &project.root).ok());
        let script = |call: shell::Invocation| {
            let is_interpreter = ["sh", "bash", "python", "ruby", "perl", "php", "pwsh"]
                .contains(&call.name().trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'));
            let word = call
                .words
                .iter()
                .skip(usize::from(is_interpreter))
                .find_map(|word| word.known().filter(|word| !word.starts_with('-')))?;
            Some(paths::normalize(&call.folder?.join(word)))
                .filter(|path| path.is_file())
                .and_then(|path| project.relative(&path))
        };
        readings.flat_map(|reading| reading.invocations).filter_map(script).collect()
    }

    /// Whether the rule is general, or for a file that a plan names.
    pub(crate) fn applies_to_plan(&self, named: &[RelPath]) -> bool {
        self.triggers.is_empty()
            || named.iter().any(|path| {
                let bare = !path.as_str().contains('/');
                self.triggers
                    .iter()
                    .any(|glob| glob.matches(path) || bare && glob.could_name(path.as_str()))
            })
    }
}

/// What in a plan could be a path: from the root, and from the folder where the agent works.
pub(crate) fn paths_named(plan: &str, project: &Project, workdir: &RelPath) -> Vec<RelPath> {
    let plan = plan.replace(&format!("{}/", project.root.display()), "");
    let mut named: Vec<_> = plan
        .split(|c: char| !c.is_alphanumeric() && !"/._-@+".contains(c))
        .map(|word| word.trim_start_matches("./").trim_end_matches(['.', '/']))
        .filter(|word| word.contains(['/', '.']) || word.ends_with("file"))
        .flat_map(|word| [RelPath::new(word), workdir.join(word)])
        .collect();
    named.sort();
    named.dedup();
    named
}

/// A line that breaks a rule.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Finding {
    pub(crate) file: String,
    pub(crate) line: Option<usize>,
    pub(crate) message: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map_or_default(|line| format!(":{line}"));
        write!(f, "{}{line}: {}", self.file, crate::util::text::one_line(&self.message, 300))
    }
}

/// A project's rules.
#[derive(Debug, Default)]
pub struct Rulebook {
    /// In order of path.
    pub rules: Vec<Rule>,
    pub(crate) texts: BTreeMap<ShortHash, String>,
    /// Files and folders that could not be read.
    pub unreadable: Vec<Problem>,
}

impl Rulebook {
    /// Reads every rule.
    pub fn load(project: &Project) -> Self {
        let mut book = Self::default();
        let mut to_visit = vec![RelPath::new(FOLDER)];
        for _ in 0..MAX_ENTRIES {
            let Some(path) = to_visit.pop() else { return book };
            match book.visit(project, &path) {
                Ok(names) => to_visit.extend(names.iter().rev().map(|name| path.join(name))),
                Err(error) => book.unreadable.push(Problem::new(&path, error)),
            }
        }
        book.unreadable.push(Problem::new(
            FOLDER,
            format_args!("has over {MAX_ENTRIES} entries; the rest were not read"),
        ));
        book
    }

    /// Adds a rule, or gives the names in a folder.
    fn visit(&mut self, project: &Project, path: &RelPath) -> Result<Vec<String>> {
        if !path.as_str().to_ascii_lowercase().ends_with(".md") {
            return project.names(path);
        }
        if let Some(text) = project.read_text(path)?.filter(|text| !text.trim().is_empty()) {
            let text = text.trim_end().replace("\r\n", "\n");
            let rule = parse::rule(path, &text);
            self.texts.insert(rule.tag, text);
            self.rules.push(rule);
        }
        Ok(Vec::new())
    }

    /// Everything that is wrong, each with its file. It compiles every pattern, so hooks do not ask.
    pub fn problems(&self) -> Vec<String> {
        let mut problems: Vec<_> = self.unreadable.iter().map(Problem::to_string).collect();
        for rule in &self.rules {
            problems.extend_from_slice(&rule.problems);
            problems.extend(
                rule.forbids.iter().filter_map(|forbid| forbid.compile_problem(&rule.path)),
            );
        }
        problems
    }
}
