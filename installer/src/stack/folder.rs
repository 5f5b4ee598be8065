//! A folder that may be a package, and the conditions on its files that identify a stack.

use paqad_engine::project::Project;
use paqad_engine::util::paths::RelPath;

/// A file that cannot be read says nothing about the stack.
#[derive(Debug, Clone)]
pub(super) struct Folder<'a> {
    pub(super) project: &'a Project,
    pub(super) path: RelPath,
    pub(super) names: Vec<String>,
}

impl<'a> Folder<'a> {
    pub(super) fn at(project: &'a Project, path: RelPath) -> Self {
        Self { project, names: project.names(&path).unwrap_or_default(), path }
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.project.root.join(self.path.join(name)).exists()
    }

    pub(super) fn text(&self, name: &str) -> String {
        self.project.read_text(self.path.join(name)).ok().flatten().unwrap_or_default()
    }

    pub(super) fn names_in(&self, folder: &str) -> Vec<String> {
        self.project.names(self.path.join(folder)).unwrap_or_default()
    }

    /// The names here that any of the patterns match.
    pub(super) fn matching(&self, patterns: &[impl AsRef<str>]) -> impl Iterator<Item = &String> {
        self.names.iter().filter(|name| {
            patterns.iter().any(|pattern| fast_glob::glob_match(pattern.as_ref(), name))
        })
    }

    /// Whether any of the conditions holds. `templates/stacks.toml` gives their syntax.
    pub(super) fn meets_any(&self, conditions: &[String]) -> bool {
        conditions.iter().any(|condition| condition.split(" && ").all(|sign| self.shows(sign)))
    }

    fn shows(&self, sign: &str) -> bool {
        if let Some(sign) = sign.strip_prefix('!') {
            return !self.shows(sign);
        }
        match sign.strip_prefix('^') {
            Some(sign) => {
                self.path.descent().any(|above| Self::at(self.project, above).meets(sign))
            }
            None => self.meets(sign),
        }
    }

    fn meets(&self, condition: &str) -> bool {
        let normalised = |text: &str| text.split_whitespace().collect::<String>().to_lowercase();
        let without_comments = |text: String| -> String {
            text.lines().filter(|line| !line.trim_start().starts_with('#')).collect()
        };
        match condition.split_once(": ") {
            Some((file, wanted)) => self.matching(&[file]).any(|name| {
                normalised(&without_comments(self.text(name))).contains(&normalised(wanted))
            }),
            None if condition.contains('/') => self.has(condition),
            None => self.matching(&[condition]).next().is_some(),
        }
    }
}
