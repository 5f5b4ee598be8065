//! The output of `go test -v`, which `-json` wraps line by line.

use std::collections::HashMap;

use paqad_engine::model::test_result::{Status, TestResult};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    package: Option<String>,
    output: String,
}

pub(super) fn read(output: &str) -> Vec<TestResult> {
    // In JSON, the lines of several packages are mixed.
    let mut by_package: std::collections::BTreeMap<_, String> = std::collections::BTreeMap::new();
    for line in output.lines().filter(|line| line.starts_with("{\"Time\":")) {
        if let Ok(event) = serde_json::from_str::<Event>(line) {
            by_package.entry(event.package).or_default().push_str(&event.output);
        }
    }
    by_package.values().map(String::as_str).chain([output]).flat_map(read_text).collect()
}

fn read_text(output: &str) -> Vec<TestResult> {
    // A package is named only after its tests.
    let (mut tests, mut first_of_package) = (Vec::<TestResult>::new(), 0);
    let (mut printed, mut current) = (HashMap::<&str, String>::new(), "");
    let mut compiler_said = String::new();
    for line in output.lines() {
        if let Some(rest) = line.strip_prefix("=== ") {
            current = rest.split_whitespace().nth(1).unwrap_or_default();
            printed.entry(current).or_default();
        } else if let Some((verdict, rest)) =
            line.trim_start().strip_prefix("--- ").and_then(|rest| rest.split_once(": "))
        {
            let status = match verdict {
                "PASS" => Status::Passed,
                "FAIL" => Status::Failed,
                _ => Status::Skipped,
            };
            let full = rest.split(' ').next().unwrap_or_default();
            let Some(message) = printed.remove(full) else { continue };
            let (name, case) = full.split_at(full.find('/').unwrap_or(full.len()));
            let message = if status == Status::Failed { message } else { String::new() };
            tests.push(TestResult {
                case: case.to_owned(),
                message,
                ..TestResult::new("", name, status)
            });
        } else if let Some(rest) = line.strip_prefix("ok  \t").or(line.strip_prefix("FAIL\t")) {
            let package = rest.split_whitespace().next().unwrap_or_default();
            if rest.ends_with("failed]") {
                tests.push(TestResult {
                    message: compiler_said.clone(),
                    ..TestResult::new("", package, Status::NotLoaded)
                });
            }
            tests[first_of_package..]
                .iter_mut()
                .for_each(|test| package.clone_into(&mut test.group));
            first_of_package = tests.len();
        } else if line.starts_with("panic: ")
            && let Some(test) = tests[first_of_package..].last_mut()
        {
            test.message.push_str(line);
        } else if let Some(message) = printed.get_mut(current) {
            message.extend([line.trim(), "\n"]);
        } else if line.contains(".go:") && compiler_said.len() < 500 {
            compiler_said.extend([line, "\n"]);
        }
    }
    tests
}
