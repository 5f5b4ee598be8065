//! What is looked for in the changed files themselves: conflict markers and rule findings.

use std::time::Duration;

use serde::Deserialize;

use super::runner::Clock;
use super::{Ending, Grade, Item, Job, Runner, Subject};
use crate::paths::RelPath;
use crate::rules::{Finding, Matcher, Rule};
use crate::work::chores::conflict_starts;
use crate::{Result, files, git, messages, text};

/// Larger files are data, and are not scanned.
const SCAN_LIMIT: u64 = 8 << 20;
const PROGRAM_TIMEOUT: Duration = Duration::from_mins(1);

/// A changed file's text. Links, binary files and deleted files have none.
fn read(subject: &Subject<'_>, path: &RelPath) -> Option<String> {
    let file = Some(subject.project.root.join(path)).filter(|file| !file.is_symlink())?;
    let bytes = files::read(&file, SCAN_LIMIT).ok()??;
    memchr::memchr(0, &bytes).is_none().then(|| text::decode(&bytes).into_owned())
}

fn at_base(subject: &Subject<'_>, path: &RelPath) -> String {
    let file = subject.project.root.join(path);
    let submodule = git::Repository::find(&file)
        .ok()
        .filter(|inner| inner.top != subject.project.repository.top);
    if let Some(git::Repository { top, .. }) = submodule {
        return RelPath::within(&top, &file)
            .and_then(|path| git::committed_text(&top, "HEAD", &path))
            .unwrap_or_default();
    }
    subject
        .work
        .get(path)
        .and_then(|trace| trace.base.as_ref())
        .and_then(|base| git::committed_text(&subject.project.root, base.as_str(), path))
        .unwrap_or_default()
}

pub(super) fn conflicts(subject: &Subject<'_>) -> Option<Item> {
    let conflicted = |path: &RelPath| {
        let starts = conflict_starts(&read(subject, path)?);
        let first = starts.first()?;
        (starts.len() > conflict_starts(&at_base(subject, path)).len())
            .then(|| format!("{path}:{first}"))
    };
    let places: Vec<_> = subject.work.keys().filter_map(conflicted).collect();
    (!places.is_empty()).then(|| {
        Item::new(
            "conflict markers",
            Grade::Fail,
            format!("resolve them in {}", text::some_of(places)),
        )
    })
}

/// The rules alone.
pub(crate) fn rules(subject: &Subject<'_>, runner: &dyn Runner) -> Result<Vec<Item>> {
    rules_within(subject, &Clock::start(runner))
}

pub(super) fn rules_within(subject: &Subject<'_>, clock: &Clock<'_>) -> Result<Vec<Item>> {
    let Some(grade) = Grade::under(subject.modes.rules) else { return Ok(Vec::new()) };
    let features: Vec<_> = subject.features().map(|(path, _)| path).collect();
    let rules: Vec<_> = subject
        .policy
        .rules
        .iter()
        .filter(|rule| features.iter().any(|path| rule.applies_to(path)))
        .collect();
    let unchecked = |problem: &str| Item::new("rules", Grade::Inconclusive, problem);
    let problems =
        subject.policy.unreadable.iter().chain(rules.iter().flat_map(|rule| &rule.problems));
    let mut items: Vec<_> = problems.map(|problem| unchecked(problem)).collect();

    let mut findings = forbidden(subject, &rules, &features)?;
    for rule in &rules {
        let files: Vec<_> = features
            .iter()
            .copied()
            .filter(|path| rule.applies_to(path) && subject.project.root.join(path).exists())
            .collect();
        for program in rule.programs.iter().filter(|_| !files.is_empty()) {
            match ask(subject, program, &files, clock)? {
                Ok(found) => findings.extend(found.into_iter().map(|finding| Finding {
                    message: format!("{} ({})", finding.message, rule.path),
                    ..finding
                })),
                Err(why) => items.push(unchecked(&format!("`{program}` of {}: {why}", rule.path))),
            }
        }
    }
    if !findings.is_empty() {
        items.push(Item::new(
            "rules",
            grade,
            format!("these lines break a rule:\n{}", messages::findings(&findings)),
        ));
    }
    Ok(items)
}

fn forbidden(
    subject: &Subject<'_>,
    rules: &[&Rule],
    features: &[&RelPath],
) -> Result<Vec<Finding>> {
    let matchers: Vec<_> = rules
        .iter()
        .filter(|rule| !rule.forbids.is_empty())
        .map(|rule| Matcher::new(rule))
        .collect();
    let mut findings = Vec::new();
    // In a file that was dirty before, the agent's lines cannot be told from the user's.
    for path in features
        .iter()
        .filter(|&path| !matchers.is_empty() && subject.work[*path].dirty_before.is_none())
    {
        let Some(text) = read(subject, path) else { continue };
        for matcher in &matchers {
            findings.extend(matcher.findings(path, &text, || earlier_lines(subject, path))?);
        }
    }
    Ok(findings)
}

/// The file at the base. A new file may be an old one under another name, so there it is all the
/// files that the work deleted.
fn earlier_lines(subject: &Subject<'_>, path: &RelPath) -> String {
    let own = at_base(subject, path);
    if !own.is_empty() {
        return own;
    }
    let deleted = subject.work.keys().filter(|other| !subject.project.root.join(other).exists());
    let (same_name, others): (Vec<_>, Vec<_>) =
        deleted.partition(|other| other.name() == path.name());
    text::join(
        same_name
            .into_iter()
            .chain(others)
            .take(MAX_RENAME_SOURCES)
            .map(|other| at_base(subject, other)),
        "\n",
    )
}

/// Each costs a git process.
const MAX_RENAME_SOURCES: usize = 20;

/// A rule program's findings, or why it gave none that can be trusted.
fn ask(
    subject: &Subject<'_>,
    program: &str,
    files: &[&RelPath],
    clock: &Clock<'_>,
) -> Result<Result<Vec<Finding>, String>> {
    #[derive(Deserialize)]
    struct Answer {
        findings: Vec<Finding>,
    }
    let root = &subject.project.root;
    let input = serde_json::to_vec(
        &serde_json::json!({ "projectRoot": root.to_string_lossy(), "files": files }),
    )?;
    let ran = clock.run(Job {
        command: program,
        folder: root,
        input: Some(&input),
        timeout: PROGRAM_TIMEOUT,
    });
    Ok(match (serde_json::from_str::<Answer>(&text::decode(&ran.answer)), ran.ending) {
        (_, Ending::Inconclusive(why)) => Err(why),
        (Ok(answer), Ending::Passed) => Ok(answer.findings),
        // Linters exit with 1 when they have findings.
        (Ok(answer), Ending::Failed(_)) if !answer.findings.is_empty() => Ok(answer.findings),
        (_, Ending::Failed(how)) => {
            Err(format!("crashed ({how}) {}", text::one_line(&ran.output, 200)))
        }
        (Err(error), Ending::Passed) => Err(format!("did not print {{\"findings\":[…]}}: {error}")),
    })
}
