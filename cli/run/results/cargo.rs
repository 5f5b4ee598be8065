//! The output of `cargo test` and of nextest.

use std::collections::HashMap;

use paqad_engine::model::test_result::{Status, TestResult};

/// The lines of a failed test's output that make its message.
const MESSAGE_LINES: usize = 4;

/// `path` is such as `tests::adds`, or `src/lib.rs - add (line 1)` for a doctest.
fn test_at(binary: &str, path: &str, status: Status) -> TestResult {
    let path = path.trim_end_matches(" - should panic");
    let path = path.split(" (line ").next().unwrap_or(path).replace(" - ", "::");
    let (modules, name) = path.rsplit_once("::").unwrap_or(("", &path));
    TestResult::new(format!("{binary} {modules}").trim(), name, status)
}

/// What a test has printed from its panic on.
fn message<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let own = lines.take_while(|line| !line.starts_with("---- ") && *line != "failures:");
    let after_panic =
        own.skip_while(|line| !line.contains(" panicked at ") && !line.starts_with("Error: "));
    let told = after_panic.filter(|line| !line.contains(" panicked at ")).map(str::trim);
    let told = told.take_while(|line| {
        !line.is_empty() && !line.starts_with("stack backtrace") && !line.starts_with("note: run")
    });
    told.take(MESSAGE_LINES).collect::<Vec<_>>().join("\n")
}

pub(super) fn read(output: &str) -> Vec<TestResult> {
    let (mut tests, mut binary, mut is_listing) = (Vec::<TestResult>::new(), String::new(), false);
    let mut failed: HashMap<&str, usize> = HashMap::new();
    let mut lines = output.lines();
    while let Some(line) = lines.next() {
        if let Some((source, program)) =
            line.strip_prefix("     Running ").and_then(|rest| rest.rsplit_once(" ("))
        {
            let file = program.rsplit(['/', '\\']).next().unwrap_or_default();
            binary = format!("{} {source}", file.rsplit_once('-').unwrap_or_default().0);
        } else if let Some(package) = line.strip_prefix("   Doc-tests ") {
            binary = format!("{package} doc");
        } else if line.starts_with("running ")
            && (line.ends_with(" tests") || line.ends_with(" test"))
        {
            is_listing = true;
        } else if line == "failures:" || line.starts_with("test result: ") {
            is_listing = false;
        } else if let Some((path, ending)) = line
            .strip_prefix("test ")
            .and_then(|rest| rest.split_once(" ... "))
            .filter(|_| is_listing)
        {
            // With `--nocapture`, what the test prints comes before its verdict.
            let is_verdict =
                |text: &&str| matches!(*text, "ok" | "FAILED") || text.starts_with("ignored");
            let later = lines.clone().take_while(|line| !line.starts_with("test "));
            let ending = [ending].into_iter().chain(later).find(is_verdict).unwrap_or(ending);
            let status = match ending.split([',', ' ']).next() {
                Some("ok") => Status::Passed,
                Some("FAILED") => Status::Failed,
                Some("ignored") => Status::Skipped,
                _ => continue,
            };
            if status == Status::Failed {
                failed.insert(path.trim_end_matches(" - should panic"), tests.len());
            }
            tests.push(test_at(&binary, path, status));
        } else if let Some(path) =
            line.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----"))
            && let Some(index) = failed.remove(path)
        {
            tests[index].message = message(lines.clone());
        }
    }
    tests
}

/// Without `--no-fail-fast`, Cargo runs no test binary after one that fails.
pub(super) fn has_stopped_early(output: &str) -> bool {
    output.contains("error: test failed, to rerun pass")
        && !output.contains(" target failed:")
        && !output.contains(" targets failed:")
}

/// Each line is such as `PASS [ 0.05s] (1/4) app tests::adds`. Of several tries, the last counts.
pub(super) fn read_nextest(output: &str) -> Vec<TestResult> {
    let (mut tests, mut places) = (Vec::<TestResult>::new(), HashMap::new());
    let mut lines = output.split_once("Nextest run ID ").unwrap_or_default().1.lines();
    while let Some(line) = lines.next().filter(|line| !line.trim_start().starts_with("Summary [")) {
        let Some((verdict, rest)) = line.split_once(" [") else { continue };
        let status = match verdict.rsplit(' ').next() {
            Some("PASS" | "LEAK") => Status::Passed,
            Some("FAIL" | "TIMEOUT" | "ABORT" | "SIGABRT" | "SIGSEGV") => Status::Failed,
            Some("SKIP") => Status::Skipped,
            _ => continue,
        };
        let mut words = rest.split_whitespace().rev();
        let (Some(path), Some(binary)) = (words.next(), words.next()) else { continue };
        let mut test = test_at(binary, path, status);
        if status == Status::Failed {
            test.message = message(lines.clone().take(200));
        }
        match places.insert((binary, path), tests.len()) {
            Some(earlier) => {
                tests[earlier] = test;
                places.insert((binary, path), earlier);
            }
            None => tests.push(test),
        }
    }
    tests
}
