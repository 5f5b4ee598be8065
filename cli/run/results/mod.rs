//! Each test's result, from the check that runs anyway.
//!
//! `asking` has the runners write their results, without changing what they do. The other modules each
//! read one format: from the check's output, from the folder that it was given, or from the project.

mod asking;
mod cargo;
mod fingerprint;
mod go;
mod json;
mod minitest;
mod node;
mod reports;
mod xml;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use paqad_engine::model::test_result::TestResult;
use paqad_engine::util::paths::{self, RelPath};
use paqad_engine::util::secrets::Secrets;
use paqad_engine::util::temporary::TemporaryFolder;
use paqad_engine::util::{files, text};
use paqad_engine::verify::{Findings, TestRequest};
use reports::Reports;

use super::environment::Environment;

/// A larger file of results is not read.
const FILE_LIMIT: u64 = 256 << 20;
/// How much of a failed test's message is kept, before and after it is masked.
const UNMASKED_LIMIT: usize = 16 << 10;
const MESSAGE_LIMIT: usize = 500;

const PYTEST_STOPPED: [&str; 2] = ["! stopping after ", "! Interrupted: "];

/// Where a check runs: in the user's tree or in a copy.
#[derive(Debug, Clone, Copy)]
pub struct Place<'a> {
    pub root: &'a Path,
    pub folder: &'a Path,
}

/// A check that has been asked for its results.
pub struct Asked<'a> {
    place: Place<'a>,
    /// Where runners write them.
    drop_box: TemporaryFolder,
    reports: Reports<'a>,
    pub line: String,
    pub environment: Environment,
}

impl<'a> Asked<'a> {
    pub fn new(
        place: Place<'a>,
        request: TestRequest<'a>,
        line: &str,
        environment: &Environment,
    ) -> io::Result<Self> {
        let (drop_box, mut environment) = (TemporaryFolder::new()?, environment.clone());
        let line = asking::Asking { place, request, drop_box: drop_box.path() }
            .ask(line, &mut environment)?;
        Ok(Self {
            reports: Reports::before(place, request.report, &line),
            place,
            drop_box,
            line,
            environment,
        })
    }

    pub fn drop_box(&self) -> &Path {
        self.drop_box.path()
    }

    /// Whether a line of the output is about the asking.
    fn is_mentioned(&self, line: &str) -> bool {
        self.drop_box().file_name().is_some_and(|name| line.contains(&*name.to_string_lossy()))
    }

    /// Whether the line only says that results were written for Paqad.
    pub fn is_announcement(&self, line: &str) -> bool {
        self.is_mentioned(line)
            && (line.contains("generated xml file") || line.contains(" written to"))
    }

    /// Whether a check that failed with no results may have done so only because it was asked.
    pub fn may_have_disturbed(&self, output: &str) -> bool {
        output.lines().any(|line| self.is_mentioned(line) && !self.is_announcement(line))
    }

    /// `output` is `None` if it was too long to keep.
    pub fn read(&self, output: Option<&str>, has_passed: bool, secrets: &Secrets) -> Findings {
        let printed = output.unwrap_or_default();
        let mut tests = read_output(printed);
        for name in files::names(self.drop_box()).unwrap_or_default() {
            let read = match name.split_once('.').map_or("", |(_, ending)| ending) {
                "jsonl" => json::read_own,
                "jest.json" => json::read_jest,
                "rspec.json" => json::read_rspec,
                "dart.jsonl" => json::read_dart,
                "xml" => xml::read_junit,
                _ if name.rsplit('.').next() == Some("trx") => xml::read_trx,
                _ => continue,
            };
            tests.extend(read(&read_file(&self.drop_box().join(name))));
        }
        tests.extend(self.reports.read(printed, tests.is_empty()));
        self.tidy(&mut tests, secrets);
        let words = if has_passed {
            Vec::new()
        } else {
            fingerprint::of(output, self.place.root, |line| self.is_mentioned(line))
        };
        Findings {
            tests,
            has_stopped_early: cargo::has_stopped_early(printed)
                || PYTEST_STOPPED.iter().any(|words| printed.contains(words)),
            words,
        }
    }

    /// Gives each file from the root, so that a test is the same in every copy, and masks what may be shown.
    fn tidy(&self, tests: &mut [TestResult], secrets: &Secrets) {
        let Place { root, folder } = self.place;
        let locate = |file: &RelPath| {
            let candidates: [PathBuf; 2] =
                [folder, root].map(|base| paths::normalize(&base.join(file)));
            RelPath::within(root, candidates.iter().find(|path| path.is_file())?)
        };
        let (mut located, prefix) =
            (BTreeMap::new(), format!("{}{}", root.display(), std::path::MAIN_SEPARATOR));
        for test in tests {
            if let Some(file) = test.file.take() {
                test.file.clone_from(located.entry(file).or_insert_with_key(locate));
            }
            for part in [&mut test.name, &mut test.case, &mut test.message] {
                if part.len() > prefix.len() && part.contains(&prefix) {
                    *part = part.replace(&prefix, "");
                }
            }
            if test.has_failed() {
                let plain =
                    anstream::adapter::strip_str(&text::clip(&test.message, UNMASKED_LIMIT))
                        .to_string();
                // What follows the start of a private key is its body.
                let plain = plain.split("-----BEGIN ").next().unwrap_or_default();
                test.message = text::clip(secrets.mask(plain).trim(), MESSAGE_LIMIT).into_owned();
                (test.name, test.case) = (secrets.mask(&test.name), secrets.mask(&test.case));
            }
        }
    }
}

/// The results of the runners that only print them.
fn read_output(output: &str) -> Vec<TestResult> {
    let readers = [
        cargo::read,
        cargo::read_nextest,
        go::read,
        minitest::read,
        node::read_spec,
        node::read_tap,
    ];
    readers.map(|read| read(output)).concat()
}

/// A check has written it, so a link is not followed.
fn read_file(path: &Path) -> String {
    let bytes = if path.is_symlink() { None } else { files::read(path, FILE_LIMIT).ok().flatten() };
    text::decode(&bytes.unwrap_or_default()).into_owned()
}

#[cfg(test)]
mod tests;
