//! How the npm Paqad's part of a file is recognised.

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
    let is_heading = |line: &&str| line.starts_with("# ") && line.contains("Entry");
    let end = lines
        .iter()
        .position(|line| line.trim() == "Adapter:")
        .map(|at| at + 2)
        .filter(|&end| end <= lines.len());
    let span = end.and_then(|end| Some(lines[..end].iter().rposition(is_heading)?..end));
    let Some(span) = span.filter(|span| lines[span.clone()].concat().contains(project::MARKER))
    else {
        return file.to_owned();
    };
    // Each of its sentences goes once, with the lines that it was wrapped onto.
    let mut openings =
        vec![project::MARKER, "**Fallback:**", "Use this file as the repository entrypoint"];
    let (mut between, mut is_wrapped) = (String::new(), false);
    for line in &lines[span.start + 1..span.end - 2] {
        let is_blank = line.trim().is_empty();
        let opening = openings
            .iter()
            .position(|opening| line.contains(opening))
            .map(|at| openings.remove(at));
        let is_its = opening.is_some() || is_wrapped && !is_blank;
        is_wrapped = is_its && !line.trim_end().ends_with('.');
        let is_spare =
            is_blank && between.lines().next_back().is_none_or(|last| last.trim().is_empty());
        between.push_str(if is_its || is_spare { "" } else { line });
    }
    let after: String =
        lines[span.end..].iter().copied().skip_while(|line| line.trim().is_empty()).collect();
    format!("{mark}{}{between}{after}", lines[..span.start].concat())
}

/// A git hook without the calls of commands that this Paqad lacks, if it has any. Some would refuse
/// every commit.
pub(super) fn git_hook_without_npm_calls(script: &str) -> Option<String> {
    let mut command = None;
    let rest: String = script
        .split_inclusive('\n')
        .filter(|line| {
            let marked = ["delivery-link", "git-workflow"]
                .into_iter()
                .find(|name| line.starts_with(&format!("# paqad-ai {name}")));
            // A line that opens or continues an `if` cannot go alone.
            let is_whole = !line.starts_with("el")
                && line.matches("if ").count() - line.matches("elif ").count()
                    == line.matches("; fi").count();
            command = marked.or(command.filter(|name| line.contains(name) && is_whole));
            command.is_none()
        })
        .collect();
    (rest != script).then_some(rest)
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
