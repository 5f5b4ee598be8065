//! The JSON reports of Jest, Vitest, RSpec and Dart, and the rows that Paqad's own hooks write.

use std::collections::HashMap;

use paqad_engine::model::test_result::{Status, TestResult};
use paqad_engine::util::paths::RelPath;
use serde::Deserialize;
use serde_json::Value;

fn status(word: &str) -> Status {
    match word {
        "passed" | "success" => Status::Passed,
        "failed" | "failure" | "error" => Status::Failed,
        _ => Status::Skipped,
    }
}

/// From unittest and Mocha.
pub(super) fn read_own(report: &str) -> Vec<TestResult> {
    report.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct JestReport {
    test_results: Vec<JestFile>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct JestFile {
    name: String,
    status: String,
    message: String,
    assertion_results: Vec<JestTest>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct JestTest {
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
    failure_messages: Option<Vec<String>>,
}

fn without_stack(message: &str) -> String {
    message.split("\n    at ").next().unwrap_or_default().to_owned()
}

/// Vitest writes the same format.
pub(super) fn read_jest(report: &str) -> Vec<TestResult> {
    let mut tests = Vec::new();
    for file in serde_json::from_str::<JestReport>(report).unwrap_or_default().test_results {
        let path = Some(RelPath::new(&file.name));
        if file.status == "failed"
            && file.assertion_results.iter().all(|test| test.status != "failed")
        {
            let test = TestResult::new("", &file.name, Status::NotLoaded);
            tests.push(TestResult {
                file: path.clone(),
                message: without_stack(&file.message),
                ..test
            });
        }
        for test in file.assertion_results {
            let message = test
                .failure_messages
                .iter()
                .flatten()
                .next()
                .map_or_default(|message| without_stack(message));
            let test =
                TestResult::new(test.ancestor_titles.join(" "), test.title, status(&test.status));
            tests.push(TestResult { file: path.clone(), message, ..test });
        }
    }
    tests
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct RspecReport {
    examples: Vec<RspecExample>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct RspecExample {
    description: String,
    full_description: String,
    status: String,
    file_path: String,
    exception: HashMap<String, Value>,
}

pub(super) fn read_rspec(report: &str) -> Vec<TestResult> {
    let mut tests = Vec::new();
    for example in serde_json::from_str::<RspecReport>(report).unwrap_or_default().examples {
        let group = example
            .full_description
            .strip_suffix(&example.description)
            .unwrap_or(&example.full_description);
        let mut test = TestResult::new(group.trim(), &example.description, status(&example.status));
        test.file = Some(RelPath::new(example.file_path));
        let parts = ["class", "message"]
            .map(|key| example.exception.get(key).and_then(Value::as_str).unwrap_or_default());
        test.message = parts.join(" ").trim().into();
        tests.push(test);
    }
    tests
}

/// One line of Dart's reporter. A test's start, errors and end are joined by its id.
#[derive(Deserialize, Default)]
#[serde(default)]
struct DartEvent {
    suite: Option<DartEntity>,
    group: Option<DartEntity>,
    test: Option<DartEntity>,
    #[serde(rename = "testID")]
    test_id: u64,
    error: Option<String>,
    result: Option<String>,
    skipped: bool,
    hidden: bool,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct DartEntity {
    id: u64,
    name: Option<String>,
    path: Option<String>,
    #[serde(rename = "suiteID")]
    suite_id: u64,
    #[serde(rename = "groupIDs")]
    group_ids: Vec<u64>,
}

pub(super) fn read_dart(report: &str) -> Vec<TestResult> {
    let (mut labels, mut started, mut tests) = (HashMap::new(), HashMap::new(), Vec::new());
    for event in report.lines().filter_map(|line| serde_json::from_str::<DartEvent>(line).ok()) {
        if let Some(entity) = event.suite.or(event.group) {
            labels.insert(entity.id, entity.path.or(entity.name).unwrap_or_default());
        } else if let Some(entity) = event.test {
            // A test's name starts with its group's. Loading a file is a test with no group.
            let group = entity.group_ids.last().and_then(|id| labels.get(id));
            let (name, prefix) =
                (entity.name.unwrap_or_default(), group.map_or("", String::as_str));
            let if_failed = if group.is_some() { Status::Failed } else { Status::NotLoaded };
            let mut test = TestResult::new(
                prefix,
                name.strip_prefix(prefix).unwrap_or(&name).trim(),
                if_failed,
            );
            test.file = labels.get(&entity.suite_id).map(RelPath::new);
            started.insert(entity.id, test);
        } else if let (Some(error), Some(test)) = (event.error, started.get_mut(&event.test_id)) {
            test.message.push_str(&error);
        } else if let Some(result) = event.result.filter(|_| !event.hidden)
            && let Some(mut test) = started.remove(&event.test_id)
        {
            test.status =
                if event.skipped { Status::Skipped } else { status(&result).min(test.status) };
            tests.push(test);
        }
    }
    tests
}
