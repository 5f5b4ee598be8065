//! The output of Minitest with `-v`: `CalcTest#test_adds = 0.00 s = .`

use std::collections::HashMap;

use paqad_engine::model::test_result::{Status, TestResult};

pub(super) fn read(output: &str) -> Vec<TestResult> {
    let (mut tests, mut failed) = (Vec::<TestResult>::new(), HashMap::new());
    let mut lines = output.find("Run options: ").map_or("", |start| &output[start..]).lines();
    while let Some(line) = lines.next() {
        if let Some((timed, mark)) = line.rsplit_once(" s = ")
            && let Some((full, _)) = timed.rsplit_once(" = ")
            && let Some((class, name)) = full.split_once("#test_")
        {
            let status = match mark.trim() {
                "." => Status::Passed,
                "S" => Status::Skipped,
                _ => Status::Failed,
            };
            // A spec's name starts with its position, as in `test_0001_adds`.
            let name = match name.split_once('_') {
                Some((position, title))
                    if position.len() == 4 && position.parse::<u16>().is_ok() =>
                {
                    title.to_owned()
                }
                _ => format!("test_{name}"),
            };
            if status == Status::Failed {
                failed.insert(full, tests.len());
            }
            tests.push(TestResult::new(class, name, status));
        } else if let Some(heading) = line.strip_suffix(':')
            && let Some(index) = failed.remove(heading.split(" [").next().unwrap_or_default())
        {
            tests[index].message = lines
                .clone()
                .take_while(|line| !line.is_empty())
                .take(4)
                .collect::<Vec<_>>()
                .join("\n");
        }
    }
    tests
}
