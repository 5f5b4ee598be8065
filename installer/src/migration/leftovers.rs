//! How the npm Paqad's part of a file is recognised.

use std::ops::Range;

use paqad_engine::project;
use paqad_engine::util::text;
use serde_json::{Value, json};

/// Whether this is the npm Paqad's `.codex/cache.json` or `.codex/memory.json`, unchanged.
pub(crate) fn is_npm_default(text: &str) -> bool {
    let known = [
        json!({ "enabled": true, "differential_refresh": true }),
        json!({ "context_hit_rate_target": 0.7, "mcp_first": true }),
    ];
    serde_json::from_str::<Value>(text).is_ok_and(|value| known.contains(&value))
}

/// An entry file without the unmarked text that the npm Paqad put in a new one. Any other line stays.
pub(crate) fn entry_without_npm_text(file: &str) -> String {
    let (mark, body) = text::split_mark(file);
    let lines: Vec<_> = body.split_inclusive('\n').collect();
    let Some(section) = npm_section(&lines) else { return file.to_owned() };
    let before = lines[..section.start].concat();
    let inside = users_lines(&lines[section.start + 1..section.end - 2]);
    let after: String =
        lines[section.end..].iter().copied().skip_while(|line| is_blank(line)).collect();
    format!("{mark}{before}{inside}{after}")
}

/// The npm Paqad's text runs from a heading with `Entry` in it to the line after `Adapter:`.
fn npm_section(lines: &[&str]) -> Option<Range<usize>> {
    let end = lines.iter().position(|line| line.trim() == "Adapter:")? + 2;
    let is_heading = |line: &&str| line.starts_with("# ") && line.contains("Entry");
    let start = lines.get(..end)?.iter().rposition(is_heading)?;
    if !lines[start..end].concat().contains(project::MARKER) {
        return None;
    }
    Some(start..end)
}

/// What the user added inside that text. Each of the npm Paqad's sentences is dropped once, with the
/// lines that it was wrapped onto.
fn users_lines(lines: &[&str]) -> String {
    let mut sentences =
        vec![project::MARKER, "**Fallback:**", "Use this file as the repository entrypoint"];
    let mut kept = String::new();
    let mut is_in_sentence = false;
    for line in lines {
        if let Some(index) = sentences.iter().position(|sentence| line.contains(sentence)) {
            sentences.remove(index);
            is_in_sentence = true;
        }
        if is_blank(line) {
            is_in_sentence = false;
            // One blank line is kept after each of the user's paragraphs.
            if kept.lines().next_back().is_some_and(|last| !is_blank(last)) {
                kept.push_str(line);
            }
        } else if is_in_sentence {
            is_in_sentence = !line.trim_end().ends_with('.');
        } else {
            kept.push_str(line);
        }
    }
    kept
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty()
}

/// A git hook without the calls of commands that this Paqad lacks, if it has any. Some would refuse
/// every commit. A call is a `# paqad-ai COMMAND` comment and the next lines that name the command.
pub(super) fn git_hook_without_npm_calls(script: &str) -> Option<String> {
    let mut kept = String::new();
    let mut current_call = None;
    for line in script.split_inclusive('\n') {
        let marked = ["delivery-link", "git-workflow"]
            .into_iter()
            .find(|command| line.starts_with(&format!("# paqad-ai {command}")));
        if marked.is_some() {
            current_call = marked;
            continue;
        }
        if current_call.is_some_and(|command| line.contains(command)) && is_whole_statement(line) {
            continue;
        }
        current_call = None;
        kept.push_str(line);
    }
    if kept == script { None } else { Some(kept) }
}

/// A line that opens or continues an `if` cannot be removed alone.
fn is_whole_statement(line: &str) -> bool {
    let is_else_or_elif = line.starts_with("el");
    let opened = line.matches("if ").count() - line.matches("elif ").count();
    !is_else_or_elif && opened == line.matches("; fi").count()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::fuzz::config(2000))]

        #[test]
        fn noise_only_ever_loses_whole_lines(
            file in r"(# Entry\n|Adapter:\n|\.paqad/framework-path\.txt|# paqad-ai git-workflow\n|git-workflow|if |elif |; fi|[é.\n\n]){0,14}",
        ) {
            for rest in [Some(entry_without_npm_text(&file)), git_hook_without_npm_calls(&file)].into_iter().flatten() {
                let mut lines = file.split_inclusive('\n');
                prop_assert!(rest.split_inclusive('\n').all(|kept| lines.any(|line| line == kept)));
            }
        }
    }
}
