//! The JUnit files that a check writes in the project by itself: Maven's, Gradle's, and those that its
//! `report` names. One that is left from an earlier run says nothing of this one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use paqad_engine::model::test_result::TestResult;
use paqad_engine::util::files;
use paqad_engine::util::glob::Glob;
use paqad_engine::util::paths::{self, RelPath};

use super::{Place, read_file, xml};

const BUILD_FILES: [&str; 5] =
    ["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
const JVM_REPORTS: &str = "**/{target/{surefire,failsafe}-reports,build/test-results/*}/TEST-*.xml";
/// These may name a report that the runner writes.
const SETTINGS: &str = "Makefile package.json phpunit.xml phpunit.xml.dist pyproject.toml pytest.ini setup.cfg tox.ini \
    vite.config.js vite.config.ts vitest.config.js vitest.config.mjs vitest.config.mts vitest.config.ts";
/// Folders that are large, and hold no report.
const NOT_SEARCHED: &str =
    ".git .gradle .venv classes deps incremental node_modules site-packages src vendor";
const MAX_FOLDERS: usize = 20_000;

pub(super) struct Reports<'a> {
    place: Place<'a>,
    pattern: Option<&'a Glob>,
    /// The XML files that its line or its settings name.
    named: Vec<PathBuf>,
    /// When each was written, before the check ran.
    before: BTreeMap<PathBuf, Option<SystemTime>>,
}

fn named_reports(place: Place<'_>, line: &str) -> Vec<PathBuf> {
    let mut text = line.to_owned();
    for name in SETTINGS.split(' ') {
        text.extend([
            " ",
            &files::read_text(&place.folder.join(name)).ok().flatten().unwrap_or_default(),
        ]);
    }
    let words = text.split(|c: char| c.is_whitespace() || "=\"',;".contains(c));
    words
        .filter(|word| word.rsplit('.').next() == Some("xml"))
        .map(|word| paths::real(&place.folder.join(word)))
        .collect()
}

impl<'a> Reports<'a> {
    pub(super) fn before(place: Place<'a>, pattern: Option<&'a Glob>, line: &str) -> Self {
        let mut reports =
            Self { place, pattern, named: named_reports(place, line), before: BTreeMap::new() };
        reports.before = reports
            .find()
            .into_iter()
            .chain(reports.named.clone())
            .map(|path| (path.clone(), files::modified(&path)))
            .collect();
        reports
    }

    fn find(&self) -> Vec<PathBuf> {
        let Place { root, folder } = self.place;
        if self.pattern.is_none() && !BUILD_FILES.iter().any(|name| folder.join(name).exists()) {
            return Vec::new();
        }
        let is_report = |path: &Path| {
            let mut spellings =
                [folder, root].into_iter().filter_map(|base| RelPath::within(base, path));
            spellings.any(|path| {
                self.pattern.map_or_else(
                    || fast_glob::glob_match(JVM_REPORTS, path.as_str()),
                    |pattern| pattern.matches(&path),
                )
            })
        };
        let named = self.pattern.map_or_default(Glob::to_string);
        let (mut found, mut to_visit) = (Vec::new(), vec![folder.to_owned()]);
        for _ in 0..MAX_FOLDERS {
            let Some(next) = to_visit.pop() else { break };
            for entry in next.read_dir().into_iter().flatten().flatten() {
                let is_skipped = |name: &str| entry.file_name() == name && !named.contains(name);
                if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    found.extend(Some(entry.path()).filter(|path| is_report(path)));
                } else if !NOT_SEARCHED.split(' ').any(is_skipped) {
                    to_visit.push(entry.path());
                }
            }
        }
        found.sort();
        found
    }

    /// `is_last_hope` says that the check has given no results in any other way.
    pub(super) fn read(&self, output: &str, is_last_hope: bool) -> Vec<TestResult> {
        let mut found = self.find();
        if is_last_hope {
            let real = self.named.iter().map(|path| paths::real(path));
            found.extend(real.filter(|path| path.starts_with(self.place.root)));
        }
        found.sort();
        found.dedup();
        // Gradle does not run the tests again if nothing has changed since they passed.
        let may_be_old = output.lines().any(|line| line.to_lowercase().contains("test up-to-date"));
        let mut tests = Vec::new();
        for path in found {
            let is_new = self.before.get(&path) != Some(&files::modified(&path));
            if is_new || may_be_old {
                tests.extend(
                    xml::read_junit(&read_file(&path))
                        .into_iter()
                        .filter(|test| is_new || !test.has_failed()),
                );
            }
        }
        tests
    }
}
