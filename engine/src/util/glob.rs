//! Path patterns, as written in rules and `project.toml`.

use std::fmt;

use fast_glob::glob_match;
use serde::{Deserialize, Serialize};

use crate::util::paths::RelPath;

/// A pattern that reads as in `.gitignore`, with `{a,b}` as well: without a `/` it matches at any
/// depth, and a folder stands for all that is in it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Glob(String);

impl TryFrom<String> for Glob {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        if pattern.trim().is_empty() || pattern.starts_with('!') {
            return Err(format!(
                "`{pattern}` is not a path pattern: it is empty or starts with `!`"
            ));
        } else if pattern.contains(char::is_control) {
            return Err(format!("{pattern:?} is not a path pattern: it holds a tab or a line end"));
        }
        match fast_glob::validate(&pattern) {
            Ok(()) => Ok(Self(pattern)),
            Err(error) => Err(format!("`{pattern}` is not a path pattern: {error}")),
        }
    }
}

impl Glob {
    /// The pattern for just this file or folder.
    pub fn exactly(path: &RelPath) -> Self {
        let escaped = path
            .as_str()
            .chars()
            .flat_map(|c| "*?[]{}!\\".contains(c).then_some('\\').into_iter().chain([c]));
        Self(['/'].into_iter().chain(escaped).collect())
    }

    /// Whether the pattern covers `path`.
    pub fn matches(&self, path: &RelPath) -> bool {
        covers(&self.0, path)
    }

    /// Whether the pattern could cover a file of this name in some folder that it names.
    pub(crate) fn could_name(&self, name: &str) -> bool {
        self.0.rsplit('/').next().is_some_and(|last| last.contains('.') && glob_match(last, name))
    }
}

impl fmt::Display for Glob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Whether `pattern`, which is the text of a [`Glob`], covers `path`.
pub(crate) fn covers(pattern: &str, path: &RelPath) -> bool {
    let (mut pattern, path) = (pattern.trim_ascii().as_bytes(), path.as_str().as_bytes());
    while let [rest @ .., b'/'] = pattern {
        pattern = rest;
    }
    if pattern.iter().all(|&byte| byte != b'/') {
        return path.split(|&byte| byte == b'/').any(|part| glob_match(pattern, part));
    }
    while let [b'.', b'/', rest @ ..] | [b'/', rest @ ..] = pattern {
        pattern = rest;
    }
    // Most patterns start with a folder, which rules most paths out at once.
    let is_plain = |byte: &&u8| !matches!(byte, b'*' | b'?' | b'[' | b'{' | b'\\' | b'!');
    let mut ends = (0..=path.len()).filter(|&end| path.get(end).is_none_or(|&byte| byte == b'/'));
    pattern.iter().take_while(is_plain).zip(path).all(|(wanted, found)| wanted == found)
        && ends.any(|end| glob_match(pattern, &path[..end]))
}

/// Whether any of the patterns covers `path`.
pub fn any(globs: &[Glob], path: &RelPath) -> bool {
    globs.iter().any(|glob| glob.matches(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_read_as_people_expect() {
        for (pattern, path, expected) in [
            ("src/**/*.rs", "src/lib.rs", true),
            ("src/**/*.rs", "src/a/b/c.rs", true),
            ("src/**/*.rs", "tests/src/lib.rs", false),
            ("src/*", "src/a/b.rs", true),
            ("apps/web*/", "apps/web2/x.ts", true),
            ("src/*.rs", "src/a/b.rs", false),
            ("*.{js,ts}", "web/app.ts", true),
            ("vendor/", "a/vendor/x.go", true),
            ("./apps/web", "apps/web/x.ts", true),
            ("/apps/web", "apps/website/x.ts", false),
            ("**", "a/b", true),
        ] {
            let glob = Glob::try_from(pattern.to_owned()).unwrap();
            assert_eq!(glob.matches(&RelPath::new(path)), expected, "{pattern} on {path}");
        }
        assert!(Glob::try_from("src/{a".to_owned()).is_err());
    }
}
