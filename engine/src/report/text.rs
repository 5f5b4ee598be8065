//! The words for each item of a verification, and for work that was not verified.

use std::collections::{BTreeMap, BTreeSet};

use super::context::MessageContext;
use super::proof_text;
use crate::change::review::Conclusion;
use crate::model::artifact::Artifact;
use crate::model::stage::Stage;
use crate::project::rules::Finding;
use crate::util::layout::PROJECT_FILE;
use crate::util::paths::RelPath;
use crate::util::text::{join, one_line, some_of};
use crate::verify::{ChangeFolder, CheckOutcome, CheckResult, Item, Missing, ReviewResult};
use crate::work::Remark;

/// The most findings that one message spells out.
const SHOWN: usize = 5;

/// What the item is about, and how that stands.
pub(super) fn describe(item: &Item, context: MessageContext<'_>) -> (String, String) {
    let (name, detail) = match item {
        Item::Check(check) => return (format!("check {}", check.name), check_detail(check)),
        Item::Criterion(criterion) => return (criterion.id.clone(), proof_text::criterion(criterion)),
        Item::Proof(tests) => ("proof", proof_text::evidence(tests)),
        Item::OldTestsUntried(reason) => ("proof", format!("the old tests have changed, and could not be tried on the new code ({reason})")),
        Item::RewrittenTests(names) => {
            ("rewritten test", format!("{} as it was fails on the new code, and no run can show that it is still as strict", proof_text::quoted(names)))
        }
        Item::Concern { kind, subjects, waiver } => proof_text::concern(*kind, subjects, waiver.as_deref()),
        Item::Note(note, subjects) => proof_text::note(*note, subjects),
        Item::MissingStage { change, missing, .. } => return missing_stage(change.as_ref(), *missing, context),
        Item::Stages { is_quick: true, .. } => ("stages", "planned, in the quick lane".to_owned()),
        Item::Stages { .. } => ("stages", "planned, specified, reviewed, docs considered".to_owned()),
        Item::Review(review) => ("review", review_detail(review, context)),
        Item::UnfinishedChange(id) => ("other change", format!("{id} is not complete")),
        Item::UnclearAuthor(files) => {
            let plan = format!("{}/<name>/", context.changes());
            let files = some_of(files);
            ("authorship", format!("it is unclear who changed {files}. As the agent's work, that needs plan.md, spec.md and review.md in {plan}"))
        }
        Item::ConflictMarkers(places) => {
            let places = places.iter().map(|(path, line)| format!("{path}:{line}"));
            ("conflict markers", format!("resolve them in {}", some_of(places)))
        }
        Item::NoChecks => ("checks", format!("no check covers this work; add one to {PROJECT_FILE}")),
        Item::Uncovered(files) => ("checks", format!("no check covers {}", some_of(files))),
        Item::ChangedDuringChecks(files) => {
            ("checks", format!("{} changed while they ran; `paqad verify` runs them again", some_of(files)))
        }
        Item::RuleFindings { findings: found, .. } => ("rules", format!("these lines break a rule:\n{}", findings(found))),
        Item::RuleProblem(problem) => ("rules", problem.clone()),
        // The agent did not name these files, so it is not told to put them back.
        Item::ProtectedFiles(names) => (
            "protected files",
            format!("{} changed during this turn; tell the user what changed, and why", some_of(names)),
        ),
        Item::PolicyChanged { files, base, is_judged_by_base } => {
            let judged = if *is_judged_by_base { format!("it was judged by that of {base}") } else { format!("{base} has none") };
            ("policy", format!("this branch changes the policy ({}); {judged}", some_of(files)))
        }
        Item::BrokenProjectFile { error, .. } => ("policy", format!("no check can run, because of {error}")),
        Item::IgnoredKey(warning) => ("policy", warning.clone()),
        Item::UncommittedCodeInReach => (
            "work tree",
            "installed packages may lead the checks to code that is not committed; commit or stash it, and verify again".to_owned(),
        ),
        Item::StateLost => ("state", "Paqad has no sound record of this turn; run `paqad doctor`".to_owned()),
        Item::Fault { step, error } => (*step, format!("not judged, because {error}")),
    };
    (name.to_owned(), detail)
}

fn check_detail(check: &CheckResult) -> String {
    let command = one_line(&check.command, 200);
    let advice = check.advice.as_ref().map_or_default(|advice| format!("\n{advice}"));
    match &check.outcome {
        CheckOutcome::Passed if check.hidden_sources.is_empty() => {
            format!("passed{}", proof_text::tally(check))
        }
        CheckOutcome::Passed => format!(
            "passed without {}, which the agent's settings do not let it read; `paqad verify` runs it with everything",
            some_of(&check.hidden_sources)
        ),
        CheckOutcome::Reused => "passed earlier on the same content".to_owned(),
        CheckOutcome::Failed(how) => {
            format!("`{command}` failed ({how}){}{advice}", proof_text::failures(check))
        }
        CheckOutcome::FailedBefore if check.old_failures.is_empty() => {
            format!(
                "`{command}` fails, just as it did before this change: {}{advice}",
                one_line(telling_line(&check.output), 200)
            )
        }
        CheckOutcome::FailedBefore => format!(
            "{} failed, as before this change; no other test that ran did{advice}",
            proof_text::old_failures(check)
        ),
        CheckOutcome::Inconclusive(why) => format!("`{command}`: {why}"),
    }
}

/// The first line that names an error, or else the last.
fn telling_line(output: &str) -> &str {
    let names_an_error = |line: &&str| line.to_lowercase().contains("error");
    output.lines().find(names_an_error).or(output.lines().last()).unwrap_or("it prints nothing")
}

fn missing_stage(
    change: Option<&ChangeFolder>,
    missing: Missing,
    context: MessageContext<'_>,
) -> (String, String) {
    let needs = |artifact| {
        context.artifact(change.map(|change| (change.root.as_path(), &change.id)), artifact)
    };
    let (stage, remedy) = match missing {
        Missing::Artifact(artifact) => (artifact.stage(), needs(artifact)),
        Missing::NewReview => (Stage::Review, format!("{}; the one there is of earlier work, so write it anew", needs(Artifact::Review))),
        Missing::Docs => (
            Stage::DocumentationSync,
            "update the docs that this work affects, or add a line `Docs:` to review.md that says why none need it".to_owned(),
        ),
    };
    (stage.to_string(), format!("missing: {remedy}"))
}

fn review_detail(review: &ReviewResult, context: MessageContext<'_>) -> String {
    let file = context.path_in(&review.change.root, &review.change.id.file(Artifact::Review));
    let says = match &review.conclusion {
        Conclusion::Bare(verdict) if review.stale.is_empty() => return verdict.to_string(),
        Conclusion::Bare(verdict) => format!("it says {verdict}"),
        Conclusion::Unreadable { text, .. } => format!(
            "`{}` is not a bare verdict. {file} needs one line `Verdict:` with just safe-to-merge, \
             needs-attention or inconclusive. Remarks go on other lines; a condition means needs-attention",
            one_line(text, 120)
        ),
    };
    if review.stale.is_empty() {
        return says;
    }
    format!(
        "{} changed after the review, so {file} must be updated ({says})",
        some_of(&review.stale)
    )
}

pub(crate) fn findings(findings: &[Finding]) -> String {
    let mut lines: Vec<_> =
        findings.iter().take(SHOWN).map(|finding| format!("- {finding}")).collect();
    if findings.len() > SHOWN {
        lines.push(format!("- and {} more", findings.len() - SHOWN));
    }
    join(lines, "\n")
}

/// For the user, whose machine runs these commands unasked.
pub(crate) fn changed_checks(before: &BTreeSet<String>, now: &BTreeSet<String>) -> Option<String> {
    let mut changes = Vec::new();
    for (label, one, other) in [("New", now, before), ("Gone", before, now)] {
        let commands = one.difference(other).map(|command| format!("`{}`", one_line(command, 200)));
        let commands: Vec<_> = commands.collect();
        if !commands.is_empty() {
            changes.push(format!("{label}: {}.", some_of(commands)));
        }
    }
    let start = "Paqad: the commands that run at the end of a turn have changed.";
    (!changes.is_empty()).then(|| format!("{start} {}", changes.join(" ")))
}

/// A line for each reason why changed files went unverified.
pub(crate) fn remarks(
    remarks: &BTreeMap<RelPath, Remark>,
    context: MessageContext<'_>,
) -> Vec<String> {
    let mut by_reason: BTreeMap<Remark, Vec<String>> = BTreeMap::new();
    for (path, &remark) in remarks {
        by_reason.entry(remark).or_default().push(context.path(path));
    }
    let line = |(remark, paths): (Remark, Vec<String>)| {
        let reason = match remark {
            Remark::TakenAway => {
                "went into a stash or a commit on another branch, and is not verified. `paqad verify` checks it there."
            }
            Remark::WorktreeRemoved => {
                "is not verified, because its worktree has been removed. `paqad verify --base REF` checks its branch."
            }
            Remark::OtherRepository => {
                "is not verified, because it lies in a repository or worktree that has no Paqad project."
            }
            Remark::Interrupted => {
                "changed during or after a turn that was interrupted, and is not verified. `paqad verify` checks it."
            }
            Remark::NotByAgent => {
                "changed during this turn, but not by the agent. `paqad verify` checks it."
            }
        };
        format!("Paqad: {} {reason}", some_of(paths))
    };
    by_reason.into_iter().map(line).collect()
}
