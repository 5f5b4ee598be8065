//! The output of `node --test`: its spec reporter, and the TAP that Node 20 and 22 print to a pipe.

use std::collections::HashMap;

use paqad_engine::model::test_result::{Status, TestResult};
use paqad_engine::util::paths::RelPath;
use paqad_engine::util::text::indent;

/// The tests so far, and the suites that are open around the next.
#[derive(Default)]
struct Tree<'a> {
    tests: Vec<TestResult>,
    /// Each with its indentation, and the number of tests that came before it.
    open: Vec<(usize, &'a str, usize)>,
}

impl<'a> Tree<'a> {
    fn start(&mut self, line: &str, name: &'a str) {
        self.open.retain(|&(outer, ..)| outer < indent(line));
        self.open.push((indent(line), name, self.tests.len()));
    }

    /// A suite is a test only if it has failed by itself, as in a hook. Says whether it was one.
    fn end(&mut self, line: &str, name: &str, status: Status) -> bool {
        let own = self.open.pop_if(|(own, ..)| *own == indent(line));
        let inside = own.map_or(&[][..], |(.., first)| &self.tests[first..]);
        if !inside.is_empty()
            && (status != Status::Failed || inside.iter().any(TestResult::has_failed))
        {
            return false;
        }
        let group = self.open.iter().map(|(_, name, _)| *name).collect::<Vec<_>>().join(" ");
        let mut test = TestResult::new(group, name, status);
        // A file that cannot be loaded, or has no tests, stands for itself.
        test.file =
            fast_glob::glob_match("**/*.{js,cjs,mjs,ts,cts,mts}", name).then(|| RelPath::new(name));
        self.tests.push(test);
        true
    }
}

/// Of a line such as `✔ adds (0.5ms) # SKIP`.
fn spec_result(line: &str) -> Option<(&str, Status)> {
    let (mark, rest) = line.trim_start().split_once(' ')?;
    let (timed, remark) = rest.rsplit_once("ms)")?;
    let status = match mark {
        "✔" | "✖" | "﹣" | "⚠" if !remark.is_empty() => Status::Skipped,
        "✔" => Status::Passed,
        "✖" => Status::Failed,
        _ => return None,
    };
    Some((timed.rsplit_once(" (")?.0, status))
}

pub(super) fn read_spec(output: &str) -> Vec<TestResult> {
    if !output.contains("\nℹ tests ") {
        return Vec::new();
    }
    let (mut tree, mut failed, mut is_recap) =
        (Tree::default(), HashMap::<&str, Vec<usize>>::new(), false);
    let mut lines = output.lines();
    let mut previous = "";
    while let Some(line) = lines.next() {
        if let Some(name) = line.trim_start().strip_prefix("▶ ") {
            tree.start(line, name);
        } else if line == "✖ failing tests:" {
            is_recap = true;
        } else if let Some((name, status)) = spec_result(line) {
            // Each failure is told again at the end, after its place. Anything else starts another run.
            is_recap &= previous.starts_with("test at ");
            if !is_recap && tree.end(line, name, status) && status == Status::Failed {
                failed.entry(name).or_default().insert(0, tree.tests.len() - 1);
            } else if is_recap && let Some(index) = failed.get_mut(name).and_then(Vec::pop) {
                let told =
                    lines.clone().map(str::trim).take(8).take_while(|line| {
                        !line.starts_with("at ") && !line.starts_with("test at ")
                    });
                tree.tests[index].message = told.collect::<Vec<_>>().join("\n");
            }
        }
        previous = line;
    }
    tree.tests
}

pub(super) fn read_tap(output: &str) -> Vec<TestResult> {
    if !output.contains("# Subtest: ") {
        return Vec::new();
    }
    let (mut tree, mut is_about_last) = (Tree::default(), false);
    let mut lines = output.lines();
    while let Some(line) = lines.next() {
        let text = line.trim_start();
        if let Some(name) = text.strip_prefix("# Subtest: ") {
            tree.start(line, name);
        } else if let Some((verdict, title)) = text
            .split_once(" - ")
            .filter(|_| text.starts_with("ok ") || text.starts_with("not ok "))
        {
            let (name, remark) = title.split_once(" # ").unwrap_or((title, ""));
            let status = if remark.starts_with("SKIP") || remark.starts_with("TODO") {
                Status::Skipped
            } else if verdict.starts_with("ok") {
                Status::Passed
            } else {
                Status::Failed
            };
            is_about_last = tree.end(line, &name.replace("\\#", "#"), status);
        } else if let Some(error) = text.strip_prefix("error: ").filter(|_| is_about_last)
            && let Some(test) = tree.tests.last_mut()
        {
            // A longer message is a YAML block.
            let first =
                if error.starts_with('|') { lines.next().unwrap_or_default() } else { error };
            test.message = first.trim().trim_matches('\'').into();
        }
    }
    tree.tests
}
