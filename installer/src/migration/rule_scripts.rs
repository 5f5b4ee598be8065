//! Scripted rules: each script in `rule-script-map.yml` becomes a `check` comment in its rule.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use paqad_engine::project::{Project, rules};
use yaml_rust2::Yaml;

use super::{Migration, Rewrite};
use crate::scope::FileScope;
use crate::sys::quote::posix_word;
use crate::sys::text_file::{read_exactly, with_line_ends_of};

const MAP: &str = "docs/instructions/rules/rule-script-map.yml";
/// For scripts whose rule is gone or not named.
const UNPLACED: &str = "docs/instructions/rules/scripts.md";

type Scripts<'a> = BTreeMap<&'a str, BTreeSet<&'a str>>;

/// Files each script under the rule that the nearest mapping around it names.
fn collect<'a>(
    node: &'a Yaml,
    rule: &'a str,
    is_rule: &dyn Fn(&&str) -> bool,
    found: &mut Scripts<'a>,
) {
    match node {
        Yaml::String(text) if text.rsplit('.').next() == Some("mjs") => {
            _ = found.entry(rule).or_default().insert(text)
        }
        Yaml::Array(items) => items.iter().for_each(|item| collect(item, rule, is_rule, found)),
        Yaml::Hash(fields) => {
            let rule = fields.values().filter_map(Yaml::as_str).find(is_rule).unwrap_or(rule);
            for (key, value) in fields {
                collect(value, key.as_str().filter(is_rule).unwrap_or(rule), is_rule, found);
            }
        }
        _ => {}
    }
}

pub(super) fn carry_over(project: &Project, migration: &mut Migration) -> anyhow::Result<()> {
    let is_file = |path: &&str| project.locate(path).is_ok_and(|path| path.is_file());
    let is_rule = |path: &&str| {
        path.starts_with(rules::FOLDER) && path.rsplit('.').next() == Some("md") && is_file(path)
    };
    let (map, mut found) = (super::yaml(project, MAP)?, Scripts::new());
    collect(&map, UNPLACED, &is_rule, &mut found);
    for (rule, scripts) in found {
        let path = project.root.join(rule);
        let before = read_exactly(&path)?.unwrap_or_else(|| "# Scripted rules\n".to_owned());
        let mut comments = String::new();
        for script in scripts {
            let comment = format!("<!-- check: node {} -->", posix_word(script));
            if !is_file(&script) {
                migration.notes.push(format!(
                    "{MAP} names {script}, which is not there. Restore it, or drop the entry."
                ));
            } else if script.contains("-->") {
                migration.notes.push(format!(
                    "{MAP} names {script}, which cannot stand in a comment. Rename it."
                ));
            } else if !before.contains(&comment) {
                write!(comments, "\n{comment}")?;
            }
        }
        if !comments.is_empty() {
            let added = with_line_ends_of(&before, &format!("{comments}\n"));
            migration.rewrites.push(Rewrite {
                path,
                scope: FileScope::Shared,
                text: before + &added,
            });
        }
    }
    Ok(())
}
