//! A folder that may be a package, and the signs that are sought in it.

use paqad_engine::project::Project;
use paqad_engine::util::paths::RelPath;

/// A file that cannot be read says nothing about the stack.
#[derive(Debug, Clone)]
pub(super) struct Folder<'a> {
    project: &'a Project,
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

    /// Whether any of the signs is there.
    pub(super) fn shows(&self, signs: &[String]) -> bool {
        signs.iter().any(|sign| match sign.strip_prefix('^') {
            Some(sign) => {
                self.path.descent().any(|above| Self::at(self.project, above).shows_one(sign))
            }
            None => self.shows_one(sign),
        })
    }

    fn shows_one(&self, sign: &str) -> bool {
        let squeezed = |text: &str| text.split_whitespace().collect::<String>().to_lowercase();
        match sign.split_once(": ") {
            Some((file, wanted)) => self
                .matching(&[file])
                .any(|name| squeezed(&self.text(name)).contains(&squeezed(wanted))),
            None if sign.contains('/') => self.has(sign),
            None => self.matching(&[sign]).next().is_some(),
        }
    }
}
