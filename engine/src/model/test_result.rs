//! One test's result, whichever runner gave it.

use serde::{Deserialize, Serialize};

use crate::util::paths::RelPath;

/// How a test ended, from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It ran and passed.
    Passed,
    /// It did not run, or is expected to fail.
    Skipped,
    /// It stands for a file or package of tests that could not be imported or compiled.
    NotLoaded,
    /// It ran and failed.
    Failed,
}

/// One test, or one case of a parameterised test.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestResult {
    /// Its file, if the runner says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<RelPath>,
    /// Its class, module or `describe` blocks.
    pub group: String,
    /// Its function or title.
    pub name: String,
    /// Its parameters or subtest, as they follow the name: `[a-1]`, `/empty`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub case: String,
    /// How it ended.
    pub status: Status,
    /// Why it failed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
}

/// What tells a test from the others, and finds it again in another run.
pub(crate) type TestId<'a> = (Option<&'a RelPath>, &'a str, &'a str, &'a str);

impl TestResult {
    /// With no file, case or message.
    pub fn new(group: impl Into<String>, name: impl Into<String>, status: Status) -> Self {
        let (group, name) = (group.into(), name.into());
        Self { file: None, group, name, case: String::new(), status, message: String::new() }
    }

    /// Whether it failed or could not be loaded.
    pub fn has_failed(&self) -> bool {
        self.status >= Status::NotLoaded
    }

    pub(crate) fn id(&self) -> TestId<'_> {
        (self.file.as_ref(), &self.group, &self.name, &self.case)
    }

    /// The same for every case of one test.
    pub(crate) fn function(&self) -> TestId<'_> {
        (self.file.as_ref(), &self.group, &self.name, "")
    }
}
