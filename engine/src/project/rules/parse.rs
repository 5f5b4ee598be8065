//! The `trigger`, `forbid` and `check` comments of a rule.

use super::{Forbid, Rule};
use crate::Problem;
use crate::util::digest::ShortHash;
use crate::util::glob::Glob;
use crate::util::paths::RelPath;
use crate::util::{markdown, text};

/// The most mistakes that are reported for one rule.
const MAX_PROBLEMS: usize = 20;

pub(super) fn rule(path: &RelPath, source: &str) -> Rule {
    let mut rule = Rule {
        tag: ShortHash::of(format!("{path}\0{source}")),
        size: source.len() + path.as_str().len() + 8,
        path: path.clone(),
        triggers: Vec::new(),
        forbids: Vec::new(),
        programs: Vec::new(),
        problems: Vec::new(),
    };
    // Fenced examples are blanked rather than dropped, so that line numbers stay true.
    let mut lines = vec![""; source.lines().count()];
    for (number, line) in markdown::outside_fences(source) {
        lines[number - 1] = line;
    }
    let visible = lines.join("\n");
    let mut read_to = 0;
    for (at, opening) in visible.match_indices("<!--") {
        if at < read_to || visible[..at].ends_with('`') {
            continue;
        }
        let comment = visible[at + opening.len()..].split_once("-->");
        read_to = comment.map_or(visible.len(), |(_, rest)| visible.len() - rest.len());
        let outcome = comment
            .ok_or_else(|| "this comment has no `-->`".to_owned())
            .and_then(|(body, _)| apply(&mut rule, body));
        if let Err(message) = outcome
            && rule.problems.len() < MAX_PROBLEMS
        {
            rule.problems.push(Problem::at(path, text::line_of(&visible, at), message).to_string());
        }
    }
    rule
}

fn apply(rule: &mut Rule, comment: &str) -> Result<(), String> {
    let Some((name, value)) = comment.split_once(':') else { return Ok(()) };
    let (name, value) = (name.trim().to_ascii_lowercase(), value.trim());
    match name.as_str() {
        "forbid" | "check" if value.is_empty() => {
            return Err(format!("`{name}:` has nothing after it"));
        }
        "forbid" => rule.forbids.push(Forbid::new(value)?),
        "check" => rule.programs.push(value.to_owned()),
        "trigger" | "triggers" => rule.triggers.extend(globs(value)?),
        _ => {}
    }
    Ok(())
}

/// Splits at commas and line ends, but not within `{a,b}`.
fn globs(list: &str) -> Result<Vec<Glob>, String> {
    let mut depth = 0;
    list.split(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth == 0 && (c == ',' || c == '\n')
    })
    .map(|pattern| pattern.trim().trim_matches(['"', '\'', '`']))
    .filter(|pattern| !pattern.is_empty())
    .map(|pattern| Glob::try_from(pattern.to_owned()))
    .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::fuzz::config(2000))]

        #[test]
        fn noise_never_panics(source in r"(<!--|<!-- trigger: |<!-- forbid: |check:|-->| -->|```|\*\*|[-/*.,{}\[\]!\\`(|a\t\r\né]){0,20}") {
            let rule = rule(&RelPath::new("a.md"), &source);
            rule.applies_to_plan(&[RelPath::new("a/é.a"), RelPath::new("a")]);
            let hints = rule.forbids.iter().flat_map(|forbid| &forbid.hints);
            prop_assert!(!(text::join(&rule.triggers, "") + &text::join(hints, "")).contains(char::is_control));
        }
    }

    #[test]
    fn comments_are_read_and_examples_are_not() {
        let source = "# A\n<!--TRIGGER : src/**/*.{rs,toml} ,\n tests/** -->\n<!-- forbid: \\bdbg!\\( --> <!-- note: x -->\n\
                      ```\n<!-- forbid: fenced -->\n```\nWrite `<!-- check: quoted -->`.\n<!-- check: node a.mjs -->\n<!-- forbid: ( -->";
        let rule = rule(&RelPath::new("a.md"), source);
        assert_eq!(text::join(&rule.triggers, " "), "src/**/*.{rs,toml} tests/**");
        assert_eq!(text::join(&rule.forbids, " "), r"\bdbg!\(");
        assert_eq!(rule.programs, ["node a.mjs"]);
        assert_eq!(rule.problems, ["a.md:10: `(` is not a regular expression: unclosed group"]);
    }
}
