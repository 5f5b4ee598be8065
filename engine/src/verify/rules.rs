//! The team's rules, tried on the feature files: their patterns and their programs.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;

use super::input::Input;
use super::result::{Grade, Item};
use super::runner::{Ending, Job, TimeBudget};
use crate::project::rules::{Finding, Matcher, Rule};
use crate::util::content::{self, Content};
use crate::util::paths::RelPath;
use crate::util::text;
use crate::{Problem, Result};

/// The most deleted files that a new one is compared with.
const MAX_RENAME_SOURCES: usize = 20;
const PROGRAM_TIMEOUT: Duration = Duration::from_mins(1);

pub(super) fn apply(input: &mut Input<'_>, budget: &TimeBudget<'_>) -> Vec<Item> {
    let Some(grade) = Grade::under(input.modes.rules) else { return Vec::new() };
    let (project, policy) = (input.project, input.policy);
    let features: Vec<_> = input.features().map(|(path, _)| path.clone()).collect();
    let applies = |rule: &&Rule| features.iter().any(|path| rule.applies_to(path));
    let rules: Vec<_> = policy.rules.iter().filter(applies).collect();
    let mut problems = policy.unreadable.clone();
    problems.extend(rules.iter().flat_map(|rule| rule.problems.iter().cloned()));

    let matcher = Matcher::new(rules.iter().copied());
    let mut findings = Vec::new();
    if !matcher.is_empty() {
        let deleted = deleted_by_name(input);
        for path in &features {
            match forbidden_lines(input, &matcher, path, &deleted) {
                Ok(found) => findings.extend(found),
                Err(error) => problems.push(format!("{path} was not searched: {error}")),
            }
        }
        problems.extend(matcher.problems());
    }
    for rule in rules.iter().filter(|rule| !rule.programs.is_empty()) {
        let is_given = |path: &&RelPath| rule.applies_to(path) && project.root.join(path).exists();
        let files: Vec<_> = features.iter().filter(is_given).collect();
        if files.is_empty() {
            continue;
        }
        for program in &rule.programs {
            match run_program(input, program, &files, budget) {
                Ok(found) => findings.extend(found.into_iter().map(|finding| Finding {
                    message: format!("{} ({})", finding.message, rule.path),
                    ..finding
                })),
                Err(why) => problems.push(format!("`{program}` of {}: {why}", rule.path)),
            }
        }
    }
    let mut items: Vec<_> = problems.into_iter().map(Item::RuleProblem).collect();
    if !findings.is_empty() {
        items.push(Item::RuleFindings { findings, grade });
    }
    items
}

type ByName = BTreeMap<String, Vec<RelPath>>;

fn deleted_by_name(input: &Input<'_>) -> ByName {
    let (mut by_name, absent) = (ByName::new(), content::absent());
    for (path, _) in input.files.iter().filter(|(_, file)| file.change.content == absent) {
        by_name.entry(path.name().to_owned()).or_default().push(path.clone());
    }
    by_name
}

fn forbidden_lines(
    input: &mut Input<'_>,
    matcher: &Matcher<'_>,
    path: &RelPath,
    deleted: &ByName,
) -> Result<Vec<Finding>> {
    let Content::Text(text) = input.versions.current(path) else { return Ok(Vec::new()) };
    let mut failure = None;
    let findings = matcher.findings(path, &text, || {
        let old = old_lines(input, path, deleted).unwrap_or_else(|error| {
            failure = Some(error);
            None
        });
        // Where the work's lines cannot be told from the others, none is blamed, and none is passed.
        old.unwrap_or_else(|| {
            let problem =
                Problem::new(path, "has a forbidden line, and its earlier text is not known");
            failure.get_or_insert(problem.into());
            text.clone()
        })
    });
    failure.map_or(Ok(findings), Err)
}

/// The lines of the file that are not the work's. A new file may be an old one under another name, so
/// there they are those of the files that the work deleted, those of the same name first.
fn old_lines(input: &mut Input<'_>, path: &RelPath, deleted: &ByName) -> Result<Option<String>> {
    let mut lines_of =
        |path: &RelPath| input.versions.foreign_lines(path, &input.files[path].change);
    let own = lines_of(path)?;
    if own.as_deref() != Some("") {
        return Ok(own);
    }
    let others = deleted.iter().filter(|(name, _)| *name != path.name()).map(|(_, paths)| paths);
    let mut lines = String::new();
    for source in
        deleted.get(path.name()).into_iter().chain(others).flatten().take(MAX_RENAME_SOURCES)
    {
        lines.extend([lines_of(source)?.unwrap_or_default().as_str(), "\n"]);
    }
    Ok(Some(lines))
}

/// A rule program's findings, or why it gave none that can be trusted.
fn run_program(
    Input { project, policy, .. }: &Input<'_>,
    program: &str,
    files: &[&RelPath],
    budget: &TimeBudget<'_>,
) -> Result<Vec<Finding>, String> {
    #[derive(Deserialize)]
    struct Answer {
        findings: Vec<Finding>,
    }
    let root = &project.root;
    let request =
        serde_json::json!({ "projectRoot": root.to_string_lossy(), "files": files }).to_string();
    let input = Some(request.as_bytes());
    let ran = budget.run(Job {
        name: program,
        command: program,
        rule_scripts: &policy.scripts,
        project,
        folder: root,
        input,
        timeout: PROGRAM_TIMEOUT,
        tests: None,
    });
    match (serde_json::from_str::<Answer>(&text::decode(&ran.answer)), ran.ending) {
        (_, Ending::Inconclusive(why)) => Err(why),
        (_, Ending::MissingProgram(program)) => Err(super::checks::missing_tool(&program)),
        (Ok(answer), Ending::Passed) => Ok(answer.findings),
        // Linters exit with 1 when they have findings.
        (Ok(answer), Ending::Failed(_)) if !answer.findings.is_empty() => Ok(answer.findings),
        (_, Ending::Failed(how)) => {
            let (said, advice) = (text::one_line(&ran.output, 200), ran.advice.unwrap_or_default());
            Err(format!("crashed ({how}) {said}\n{advice}").trim_end().to_owned())
        }
        (Err(error), Ending::Passed) => Err(format!("did not print {{\"findings\":[…]}}: {error}")),
    }
}
