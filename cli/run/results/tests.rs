//! Each reader on a runner's real output. The Dart and TRX samples follow those formats' documentation.

use paqad_engine::model::test_result::TestResult;
use paqad_engine::util::text;
use proptest::prelude::*;

use super::{cargo, go, json, minitest, node, read_output, xml};

type Reader = fn(&str) -> Vec<TestResult>;

const SAMPLES: [(&str, Reader); 18] = [
    ("cargo-test.txt", cargo::read),
    ("dart.jsonl", json::read_dart),
    ("dotnet.trx", xml::read_trx),
    ("go-test-v.txt", go::read),
    ("go-test.jsonl", go::read),
    ("gradle.xml", xml::read_junit),
    ("jest.json", json::read_jest),
    ("maven-surefire.xml", xml::read_junit),
    ("minitest-v.txt", minitest::read),
    ("nextest-status-all.txt", cargo::read_nextest),
    ("node-spec.txt", node::read_spec),
    ("node-tap.txt", node::read_tap),
    ("node-test.xml", xml::read_junit),
    ("phpunit.xml", xml::read_junit),
    ("pytest-xunit1.xml", xml::read_junit),
    ("rspec.json", json::read_rspec),
    ("vitest.json", json::read_jest),
    ("vitest.xml", xml::read_junit),
];

fn sample(name: &str) -> String {
    fs_err::read_to_string(format!(
        "{}/tests/fixtures/test-results/{name}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

fn listing(tests: &[TestResult]) -> String {
    let line = |test: &TestResult| {
        let file = test.file.as_ref().map_or("", |file| file.as_str());
        format!(
            "{:?} | {file} | {} | {} | {} | {}",
            test.status,
            test.group,
            test.name,
            test.case,
            text::one_line(&test.message, 70)
        )
    };
    text::join(tests.iter().map(|test| line(test).trim_end_matches([' ', '|']).to_owned()), "\n")
}

#[test]
fn each_runners_results_are_read_with_either_line_end() {
    let mut all = String::new();
    for (name, read) in SAMPLES {
        let found = listing(&read(&sample(name)));
        assert_eq!(listing(&read(&sample(name).replace('\n', "\r\n"))), found, "{name}");
        all.extend(["== ", name, "\n", &found, "\n"]);
    }
    expect_test::expect_file!["../../../tests/snapshots/test-results.txt"].assert_eq(&all);
}

#[test]
fn no_reader_of_output_takes_another_runners_for_its_own() {
    for (name, own) in SAMPLES.into_iter().filter(|(name, _)| name.contains(".txt")) {
        let text = sample(name);
        assert_eq!(read_output(&text), own(&text), "{name}");
    }
}

proptest! {
    #![proptest_config(crate::fuzz::config(200))]

    #[test]
    fn lines_in_any_order_never_panic(index in 0..SAMPLES.len(), picks in prop::collection::vec((0..200_usize, 0..300_usize), 0..60)) {
        let (name, read) = SAMPLES[index];
        let text = sample(name);
        let lines: Vec<_> = text.lines().collect();
        let cut = picks.iter().map(|&(line, length)| text::clip(lines[line % lines.len()], length + 3));
        prop_assert!(read(&text::join(cut, "\n")).len() <= picks.len().max(10));
    }
}
