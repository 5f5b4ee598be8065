//! What is looked for in the changed files themselves: conflict markers and rule findings.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;

use super::runner::TimeBudget;
use super::{Ending, Grade, Item, Job, Runner, Subject};
use crate::gates::messages;
use crate::git::{Blobs, Repository};
use crate::project::rules::{Finding, Matcher, Rule};
use crate::util::paths::RelPath;
use crate::util::{files, text};
use crate::work::chores::conflict_starts;
use crate::{Result, git};

/// Larger files are data, and are not scanned.
const SCAN_LIMIT: u64 = 8 << 20;
/// The most deleted files that a new one is compared with.
const MAX_RENAME_SOURCES: usize = 20;
const PROGRAM_TIMEOUT: Duration = Duration::from_mins(1);

/// A changed file's text. Links, binary files and deleted files have none.
fn read(subject: &Subject<'_>, path: &RelPath) -> Option<String> {
    let file = Some(subject.project.root.join(path)).filter(|file| !file.is_symlink())?;
    let bytes = files::read(&file, SCAN_LIMIT).ok()??;
    memchr::memchr(0, &bytes).is_none().then(|| text::decode(&bytes).into_owned())
}

/// The files as they were when the work began.
struct Bases<'a> {
    subject: &'a Subject<'a>,
    blobs: Blobs<'a>,
    /// The files that the work deleted, by name.
    deleted: OnceCell<BTreeMap<&'a str, Vec<&'a RelPath>>>,
}

impl<'a> Bases<'a> {
    fn of(subject: &'a Subject<'a>) -> Self {
        Self { subject, blobs: Blobs::new(&subject.project.root), deleted: OnceCell::new() }
    }

    /// A file that was not there is empty.
    fn text(&mut self, path: &RelPath) -> String {
        let Subject { project, work, .. } = self.subject;
        let file = project.root.join(path);
        let submodule =
            Repository::find(&file).ok().filter(|inner| inner.top != project.repository.top);
        let text = match (submodule, work.get(path).and_then(|trace| trace.base.as_ref())) {
            (Some(Repository { top, .. }), _) => RelPath::within(&top, &file)
                .and_then(|path| git::committed_text(&top, "HEAD", &path)),
            (None, base) => base
                .and_then(|base| self.blobs.read(base, path, SCAN_LIMIT).ok()?)
                .map(|bytes| text::decode(&bytes).into_owned()),
        };
        text.unwrap_or_default()
    }

    /// The same, but a new file may be an old one under another name. There it is the files that the
    /// work deleted, those of the same name first.
    fn lines(&mut self, path: &RelPath) -> String {
        let own = self.text(path);
        if !own.is_empty() {
            return own;
        }
        let Subject { project, work, .. } = self.subject;
        let deleted = self.deleted.get_or_init(|| {
            let mut by_name: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for path in work.keys().filter(|path| !project.root.join(path).exists()) {
                by_name.entry(path.name()).or_default().push(path);
            }
            by_name
        });
        let others =
            deleted.iter().filter(|(name, _)| **name != path.name()).map(|(_, paths)| paths);
        let sources = deleted.get(path.name()).into_iter().chain(others).flatten();
        let sources: Vec<_> = sources.copied().take(MAX_RENAME_SOURCES).collect();
        text::join(sources.into_iter().map(|source| self.text(source)), "\n")
    }
}

pub(super) fn conflicts(subject: &Subject<'_>) -> Option<Item> {
    let mut bases = Bases::of(subject);
    let conflicted = |path: &RelPath| {
        let starts = conflict_starts(&read(subject, path)?);
        let first = starts.first()?;
        (starts.len() > conflict_starts(&bases.text(path)).len()).then(|| format!("{path}:{first}"))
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
    rules_within(subject, &TimeBudget::start(runner))
}

pub(super) fn rules_within(subject: &Subject<'_>, clock: &TimeBudget<'_>) -> Result<Vec<Item>> {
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
    for rule in rules.iter().filter(|rule| !rule.programs.is_empty()) {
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
    let matcher = Matcher::new(rules.iter().copied());
    let (mut bases, mut findings) = (Bases::of(subject), Vec::new());
    // In a file that was dirty before, the agent's lines cannot be told from the user's.
    for path in features
        .iter()
        .filter(|&path| !matcher.is_empty() && subject.work[*path].dirty_before.is_none())
    {
        let Some(text) = read(subject, path) else { continue };
        findings.extend(matcher.findings(path, &text, || bases.lines(path))?);
    }
    Ok(findings)
}

/// A rule program's findings, or why it gave none that can be trusted.
fn ask(
    subject: &Subject<'_>,
    program: &str,
    files: &[&RelPath],
    clock: &TimeBudget<'_>,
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
