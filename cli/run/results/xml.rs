//! JUnit XML, from pytest, Maven, Gradle, PHPUnit or any other runner; and .NET's TRX.

use std::collections::HashMap;

use paqad_engine::model::test_result::{Status, TestResult};
use paqad_engine::util::paths::RelPath;
use roxmltree::{Document, Node};

/// Where the parameters start in a name: `a[1]`, `a(int)[1]`, `a with data set #0`.
fn with_case(group: &str, name: &str, status: Status) -> TestResult {
    let start = name.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(name.len());
    let has_case = start > 0
        && ["[", "(", " with data set "].iter().any(|mark| name[start..].starts_with(mark));
    let (name, case) = name.split_at(if has_case { start } else { name.len() });
    TestResult {
        case: case.trim_start_matches("()").to_owned(),
        ..TestResult::new(group, name, status)
    }
}

fn child<'a, 'input>(node: Node<'a, 'input>, names: &[&str]) -> Option<Node<'a, 'input>> {
    node.children().find(|child| names.contains(&child.tag_name().name()))
}

pub(super) fn read_junit(report: &str) -> Vec<TestResult> {
    let Ok(document) = Document::parse(report.trim_start()) else { return Vec::new() };
    let mut tests = Vec::new();
    for node in document.descendants().filter(|node| node.has_tag_name("testcase")) {
        let Some(name) = node.attribute("name") else { continue };
        let failure = child(node, &["failure", "error"]);
        let summary = failure.and_then(|failure| failure.attribute("message"));
        let status = match failure {
            Some(_) if summary == Some("collection failure") => Status::NotLoaded,
            Some(_) => Status::Failed,
            None if child(node, &["skipped"]).is_some() => Status::Skipped,
            None => Status::Passed,
        };
        let mut test = with_case(node.attribute("classname").unwrap_or_default(), name, status);
        test.file = node.attribute("file").map(RelPath::new);
        let details = failure.and_then(|failure| failure.text()).unwrap_or_default();
        test.message = match summary {
            // pytest marks the error's own lines.
            _ if status == Status::NotLoaded => {
                details.lines().filter_map(|line| line.strip_prefix("E ")).collect()
            }
            Some(summary) if !summary.is_empty() => summary.to_owned(),
            _ => details.to_owned(),
        };
        tests.push(test);
    }
    tests
}

pub(super) fn read_trx(report: &str) -> Vec<TestResult> {
    let Ok(document) = Document::parse(report.trim_start()) else { return Vec::new() };
    let named = |name: &'static str| {
        document.descendants().filter(move |node| node.tag_name().name() == name)
    };
    let mut classes = HashMap::new();
    for test in named("UnitTest") {
        classes.insert(
            test.attribute("id"),
            child(test, &["TestMethod"]).and_then(|method| method.attribute("className")),
        );
    }
    let mut tests = Vec::new();
    for node in named("UnitTestResult") {
        let status = match node.attribute("outcome") {
            Some("Passed") => Status::Passed,
            Some("Failed" | "Error" | "Timeout" | "Aborted") => Status::Failed,
            _ => Status::Skipped,
        };
        let class = classes.get(&node.attribute("testId")).copied().flatten().unwrap_or_default();
        // xUnit puts the class before the name, and MSTest does not.
        let name = node.attribute("testName").unwrap_or_default();
        let mut test =
            with_case(class, name.strip_prefix(&format!("{class}.")).unwrap_or(name), status);
        let message = node.descendants().find(|inner| inner.tag_name().name() == "Message");
        test.message = message.and_then(|message| message.text()).unwrap_or_default().into();
        tests.push(test);
    }
    tests
}
