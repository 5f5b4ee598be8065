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
const FALLBACK_RULE: &str = "docs/instructions/rules/scripts.md";

type ScriptsByRule<'a> = BTreeMap<&'a str, BTreeSet<&'a str>>;

/// Groups each script under the rule that the nearest YAML mapping around it names.
fn collect<'a>(project: &Project, node: &'a Yaml, rule: &'a str, found: &mut ScriptsByRule<'a>) {
    match node {
        Yaml::String(text) if text.rsplit('.').next() == Some("mjs") => {
            found.entry(rule).or_default().insert(text);
        }
        Yaml::Array(items) => {
            for item in items {
                collect(project, item, rule, found);
            }
        }
        Yaml::Hash(fields) => {
            let rule = fields.values().find_map(|value| as_rule(project, value)).unwrap_or(rule);
            for (key, value) in fields {
                collect(project, value, as_rule(project, key).unwrap_or(rule), found);
            }
        }
        _ => {}
    }
}

/// The node's text, if it is the path of a rule that exists.
fn as_rule<'a>(project: &Project, node: &'a Yaml) -> Option<&'a str> {
    node.as_str().filter(|path| {
        path.starts_with(rules::FOLDER)
            && path.rsplit('.').next() == Some("md")
            && is_file(project, path)
    })
}

fn is_file(project: &Project, path: &str) -> bool {
    project.locate(path).is_ok_and(|path| path.is_file())
}

pub(super) fn carry_over(project: &Project, migration: &mut Migration) -> anyhow::Result<()> {
    let map = super::yaml(project, MAP)?;
    let mut found = ScriptsByRule::new();
    collect(project, &map, FALLBACK_RULE, &mut found);
    for (rule, scripts) in found {
        let path = project.root.join(rule);
        let before = read_exactly(&path)?.unwrap_or_else(|| "# Scripted rules\n".to_owned());
        let mut comments = String::new();
        for script in scripts {
            let comment = format!("<!-- check: node {} -->", posix_word(script));
            if !is_file(project, script) {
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
