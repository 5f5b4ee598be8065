//! The changed files in their old and new versions, from which the other runs are put together.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::roles::{self, Role};
use super::{inline, settings};
use crate::project::classify::Kind;
use crate::project::config::Check;
use crate::util::content::Bytes;
use crate::util::digest::ShortHash;
use crate::util::paths::RelPath;
use crate::util::{glob, language, lexer, lines, text};
use crate::verify::input::{Input, is_for};

/// In one test file, these keep the tests of other files from running.
const FOCUSING: [&str; 7] =
    [".only", "fit(", "fdescribe(", "focus", "TestMain", "exit(", "pytest_"];

/// A mix of the old and the new.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Version {
    /// All new. It shows whether a copy works at all.
    Control,
    /// All old.
    Base,
    /// The new tests on the old code.
    Red,
    /// The old tests, with their old settings, on the new code.
    OldTests,
    /// All new, but checked as it was.
    OldSettings,
}

#[derive(Debug)]
pub(super) struct ChangedFile {
    pub(super) path: RelPath,
    kind: Kind,
    pub(super) role: Role,
    /// `None` where there is no such file.
    old: Option<Vec<u8>>,
    new: Option<Vec<u8>>,
    /// Its text before and after, with the tests apart.
    pub(super) before: inline::Parts,
    pub(super) after: inline::Parts,
    settings: Option<settings::Edit>,
}

#[derive(Debug)]
pub(super) struct Work {
    pub(super) files: Vec<ChangedFile>,
    /// Whether a copy can be given all that the old code had, its packages included.
    pub(super) has_true_base: bool,
    /// The words that each check's line leads to, by that line.
    reach: BTreeMap<String, BTreeSet<String>>,
}

/// Whether any changed file could be, or hold, a test or a test's settings. It reads no file.
pub(super) fn may_have_tests(input: &Input<'_>) -> bool {
    let may_matter = |path: &RelPath| {
        roles::of(path) != Role::Source
            || is_rust(path)
            || settings::is_named_for_checking(path.as_str())
    };
    input.files.iter().any(|(path, file)| file.kind != Kind::Free && may_matter(path))
}

pub(super) fn is_rust(path: &RelPath) -> bool {
    path.as_str().rsplit('.').next() == Some("rs")
}

fn holds_vitests_settings(path: &RelPath, content: Option<&[u8]>) -> bool {
    path.name().starts_with("vite.config.")
        && text::decode(content.unwrap_or_default()).contains("test:")
}

impl ChangedFile {
    fn new(
        path: &RelPath,
        kind: Kind,
        role: Role,
        old: Option<Vec<u8>>,
        new: Option<Vec<u8>>,
    ) -> Self {
        let parts = |bytes: &Option<Vec<u8>>| {
            let text = bytes.as_deref().and_then(text::decode_unless_binary).unwrap_or_default();
            match role {
                Role::Source if is_rust(path) => inline::split(&text),
                Role::Test | Role::Support => inline::Parts { source: String::new(), tests: text },
                Role::Source | Role::Settings | Role::Manifest => {
                    inline::Parts { source: text, tests: String::new() }
                }
            }
        };
        let (before, after) = (parts(&old), parts(&new));
        let settings = match role {
            Role::Manifest => settings::edit(path.name(), &before.source, &after.source),
            _ => None,
        };
        Self { path: path.clone(), kind, role, old, new, before, after, settings }
    }

    pub(super) fn is_new(&self) -> bool {
        self.old.is_none()
    }

    /// Whether tests or their helpers have changed in it.
    pub(super) fn has_test_changes(&self) -> bool {
        matches!(self.role, Role::Test | Role::Support) || self.before.tests != self.after.tests
    }

    pub(super) fn has_settings_changes(&self) -> bool {
        self.role == Role::Settings || self.settings.is_some()
    }

    /// `None` if the file is not there in that version.
    pub(super) fn content(&self, version: Version) -> Option<Cow<'_, [u8]>> {
        let (old, new) = (self.old.as_deref().map(Cow::from), self.new.as_deref().map(Cow::from));
        let mixed = |source: &inline::Parts, tests: &inline::Parts| {
            Cow::from(format!("{}\n{}", source.source, tests.tests).into_bytes())
        };
        match (version, self.role) {
            (Version::Red, Role::Source) if self.has_test_changes() => {
                old.map(|_| mixed(&self.before, &self.after))
            }
            (Version::OldTests, Role::Source) if self.has_test_changes() => {
                new.map(|_| mixed(&self.after, &self.before))
            }
            (Version::Red, Role::Source)
            | (Version::Base, _)
            | (Version::OldTests, Role::Test | Role::Support | Role::Settings)
            | (Version::OldSettings, Role::Settings) => old,
            (Version::OldTests | Version::OldSettings, Role::Manifest) => {
                self.settings.as_ref().map(|edit| edit.undone.as_bytes().into()).or(new)
            }
            _ => new,
        }
    }
}

impl Work {
    pub(super) fn read(input: &mut Input<'_>) -> Self {
        let checks = input.policy.checks.iter().filter(|check| input.needs(check));
        let reach =
            checks.map(|check| (key(check), settings::reach(input.project, check))).collect();
        let mut work = Self { files: Vec::new(), has_true_base: true, reach };
        for (path, file) in input.files.iter().filter(|(_, file)| file.kind != Kind::Free) {
            let old = input.versions.base_bytes(path, &file.change).unwrap_or(Bytes::Unknown);
            let known = |bytes| match bytes {
                Bytes::Absent => Some(None),
                Bytes::Known(bytes) => Some(Some(bytes)),
                Bytes::Unknown => None,
            };
            let (Some(old), Some(new)) =
                (known(old), known(Bytes::read(&input.project.root.join(path))))
            else {
                work.has_true_base &= file.kind == Kind::Docs;
                continue;
            };
            if old == new {
                continue;
            }
            // A lockfile that is new only records what was installed.
            work.has_true_base &= old.is_none() || !roles::names_installed_packages(path);
            let role = match roles::of(path) {
                Role::Source
                    if work.is_run_by_a_check(path)
                        || holds_vitests_settings(path, new.as_deref()) =>
                {
                    Role::Settings
                }
                role => role,
            };
            work.files.push(ChangedFile::new(path, file.kind, role, old, new));
        }
        work
    }

    /// Whether it is a script such as `scripts/ci.sh`.
    fn is_run_by_a_check(&self, path: &RelPath) -> bool {
        settings::is_named_for_checking(path.name())
            && self.reach.values().any(|words| words.contains(path.as_str()))
    }

    fn reaches(&self, check: &Check, word: &str) -> bool {
        self.reach.get(&key(check)).is_some_and(|words| words.contains(word))
    }

    pub(super) fn runs_program(&self, check: &Check, program: &str) -> bool {
        self.reach
            .get(&key(check))
            .into_iter()
            .flatten()
            .any(|word| word.rsplit('/').next() == Some(program))
    }

    /// The files that could matter to a check. Another stack's source code does not.
    pub(super) fn files_for<'a>(
        &'a self,
        check: &'a Check,
    ) -> impl Iterator<Item = &'a ChangedFile> {
        self.files.iter().filter(move |file| {
            let is_covered = check.covers.is_empty()
                || !language::is_source(file.path.as_str())
                || glob::any(&check.covers, &file.path);
            is_for(check, &file.path, file.kind) && is_covered
                || self.reaches(check, file.path.as_str())
        })
    }

    /// The files that have changed what this check runs. `is_suite` says whether it runs tests.
    pub(super) fn changed_settings(&self, check: &Check, is_suite: bool) -> Vec<RelPath> {
        let matters = |file: &&ChangedFile| match &file.settings {
            Some(edit) => {
                is_suite && edit.has_test_settings
                    || edit.commands.iter().any(|name| self.reaches(check, name))
            }
            None => {
                file.role == Role::Settings && (is_suite || self.reaches(check, file.path.as_str()))
            }
        };
        self.files_for(check).filter(matters).map(|file| file.path.clone()).collect()
    }

    /// Whether tests in files that have not changed may now run differently, or not at all.
    pub(super) fn affects_every_test(&self, check: &Check) -> bool {
        let affects = |file: &ChangedFile| {
            let added = lines::added(&file.before.tests, &file.after.tests);
            file.role == Role::Support && (!file.is_new() || file.path.name() == "conftest.py")
                || added.iter().any(|line| FOCUSING.iter().any(|word| line.contains(word)))
        };
        !self.changed_settings(check, true).is_empty() || self.files_for(check).any(affects)
    }

    pub(super) fn changes_old_tests(&self, check: &Check) -> bool {
        self.affects_every_test(check)
            || self
                .files_for(check)
                .any(|file| file.has_test_changes() && !file.before.tests.is_empty())
    }

    pub(super) fn changes_tests(&self, check: &Check) -> bool {
        self.files_for(check).any(|file| file.has_test_changes() && file.new.is_some())
    }

    pub(super) fn changes_source(&self) -> bool {
        self.source_files().next().is_some()
    }

    pub(super) fn removes_source(&self) -> bool {
        self.source_files().any(|file| file.new.is_none())
    }

    /// The files whose code has changed, apart from their tests.
    pub(super) fn source_files(&self) -> impl Iterator<Item = &ChangedFile> {
        self.files.iter().filter(|file| {
            let is_changed =
                !file.has_test_changes() || file.before.source.trim() != file.after.source.trim();
            file.role == Role::Source && file.kind != Kind::Docs && is_changed
        })
    }

    /// It stays the same for as long as only tests, their settings and formatting change.
    pub(super) fn source_hash(&self) -> ShortHash {
        let meaning = |file: &ChangedFile| {
            format!("{} {}", file.path, lexer::fingerprint(file.path.as_str(), &file.after.source))
        };
        ShortHash::of(text::join(self.source_files().map(meaning), "\n"))
    }

    /// Equal for two versions with the same content.
    pub(super) fn hash(&self, version: Version) -> ShortHash {
        let entry = |file: &ChangedFile| {
            format!("{} {:?}", file.path, file.content(version).map(ShortHash::of))
        };
        ShortHash::of(text::join(self.files.iter().map(entry), "\n"))
    }
}

fn key(check: &Check) -> String {
    format!("{:?} {}", check.dir, check.run)
}
