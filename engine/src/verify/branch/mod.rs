//! A branch, judged from its commits alone and by the policy of its base.

mod scratch;

use std::collections::BTreeSet;

use scratch::Scratch;

use crate::change::artifact::Artifact;
use crate::change::{ChangeId, ChangeStatus};
use crate::gates::messages::MessageContext;
use crate::git::Commit;
use crate::hooks::Setup;
use crate::project::classify::Kind;
use crate::project::policy::Policy;
use crate::project::protection::is_policy;
use crate::project::settings::{Key, Settings};
use crate::project::{Project, classify, config};
use crate::report::Report;
use crate::util::paths::RelPath;
use crate::util::text;
use crate::verify::{Grade, Item, Receipt, Subject};
use crate::work::{Baseline, ChangeSet, FileChange, Tree, chores};
use crate::{Problem, Result, git, report, verify, work};

const TAINTED: &str = "installed packages may lead the checks to code that is not committed; \
    commit or stash it, and verify again";

/// The commits that a verification is about.
struct Span {
    base: Commit,
    /// Where the branch left the base.
    fork: Commit,
    head: Commit,
}

impl Span {
    fn find(project: &Project, reference: &str) -> Result<Self> {
        let ask =
            |arguments: &[&str]| Commit::parse(git::run(&project.root, arguments).ok()?.trim());
        let commit = |name: &str| {
            ask(&[
                "rev-parse",
                "--verify",
                "--quiet",
                "--end-of-options",
                &format!("{name}^{{commit}}"),
            ])
        };
        let fetch = "fetch it with its history (in GitHub Actions, `fetch-depth: 0`)";
        let base = commit(reference).ok_or_else(|| {
            Problem::new(reference, format_args!("is not a commit here; {fetch}"))
        })?;
        let head = commit("HEAD").ok_or_else(|| Problem::new("HEAD", "has no commit yet"))?;
        let fork = ask(&["merge-base", base.as_str(), head.as_str()]);
        let fork = fork.ok_or_else(|| {
            Problem::new(reference, format_args!("shares no commit with HEAD; {fetch}"))
        })?;
        Ok(Self { base, fork, head })
    }
}

/// The policy to judge by, and where to do it if not in the work tree.
struct BranchWorkspace {
    policy: Policy,
    settings: Settings,
    is_bases: bool,
    scratch: Option<Scratch>,
    /// The checks could reach code that is not committed.
    is_tainted: bool,
}

impl BranchWorkspace {
    /// The work tree serves only if it is just what would be checked out, with the base's policy.
    fn set_up(project: &Project, span: &Span, tree: &Tree, host_folders: &[&str]) -> Result<Self> {
        let is_bases =
            git::committed_text(&project.root, span.base.as_str(), &RelPath::new(config::PATH))
                .is_some();
        let unlike_base = if is_bases {
            work::between(project, Some(&span.base), &span.head)?
        } else {
            BTreeSet::new()
        };
        let serves = |policy: &Policy| {
            let is_policy = |path: &RelPath| is_policy(path, &policy.scripts);
            let matters = |path: &RelPath| {
                path.as_str().contains(".paqad/")
                    || is_policy(path)
                    || policy.classifier(host_folders).kind(path).needs_checks()
            };
            !tree.dirty().any(matters) && !unlike_base.iter().any(is_policy)
        };
        if let Some((policy, _)) = Policy::read(project).ok().filter(|(policy, _)| serves(policy)) {
            return Ok(Self {
                policy,
                settings: Settings::of_team(project),
                is_bases,
                scratch: None,
                is_tainted: false,
            });
        }
        let scratch = Scratch::of(project, if is_bases { &span.base } else { &span.head })?;
        let (policy, settings) =
            (Policy::read(&scratch.project)?.0, Settings::of_team(&scratch.project));
        scratch.switch(&span.head)?;
        for script in policy.scripts.iter().filter(|script| unlike_base.contains(script)) {
            scratch.take(&span.base, script)?;
        }
        let is_tainted = scratch.borrow_ignored(project)?
            && tree.dirty().any(|path| classify::is_source(path.as_str()));
        Ok(Self { policy, settings, is_bases, scratch: Some(scratch), is_tainted })
    }
}

/// Verifies the commits that `HEAD` has and `reference` has not.
pub fn verify(project: &Project, reference: &str, setup: Setup<'_>) -> Result<Report> {
    let (span, tree) = (Span::find(project, reference)?, Baseline::tree_now(project)?);
    let files = work::between(project, Some(&span.fork), &span.head)?;
    let BranchWorkspace { policy, settings, is_bases, scratch, is_tainted } =
        BranchWorkspace::set_up(project, &span, &tree, setup.host_folders)?;
    let (project, tree) =
        (scratch.as_ref().map_or(project, |scratch| &scratch.project), tree.without_changes());

    let classifier = policy.classifier(setup.host_folders);
    let trace =
        |path| FileChange::new(Some(span.fork.clone()), None, tree.content_now(project, path));
    let mut work: ChangeSet = files
        .iter()
        .filter(|path| classifier.kind(path).needs_checks())
        .map(|path| (path.clone(), trace(path)))
        .collect();
    chores::mark_formatting(project, &mut work, &Tree::default())?;
    let may_be_quick = settings.is_on(Key::QuickLane);
    let mut changes = changes(project, &span, &files, &work)?;
    let has_docs = files.iter().any(|path| classifier.kind(path) == Kind::Docs);
    for change in &mut changes {
        change.footprint.docs = has_docs;
    }
    let is_quick =
        |change: &ChangeStatus| may_be_quick && change.texts.digest(Artifact::Review).is_none();
    let lacking = |change: &ChangeStatus| {
        Artifact::required(is_quick(change))
            .iter()
            .filter(|&&artifact| change.counted(artifact).is_none())
            .count()
    };
    // Of the complete changes, the one with the worst review speaks for the branch.
    let change = changes.iter().min_by_key(|change| {
        (
            lacking(change),
            !change.docs_are_synced(),
            std::cmp::Reverse(change.verdict()),
            !change.is_reviewed(project, &change.sight(project, work.iter())),
        )
    });

    let mut items = Vec::new();
    if !work.is_empty() {
        let subject = Subject {
            project,
            voice: MessageContext { project, workdir: &project.root, program: setup.program },
            policy: &policy,
            classifier,
            modes: settings.modes(),
            work: &work,
            tree: &tree,
            change,
            is_quick: change.is_some_and(is_quick),
            tampered: &[],
            earlier: None,
            lost: false,
        };
        items = verify::verify(&subject, setup.runner)?.receipt.items;
        items.extend(is_tainted.then(|| Item::new("work tree", Grade::Inconclusive, TAINTED)));
    }
    let unfinished = changes.iter().filter(|other| {
        lacking(other) > 0
            && other.counted(Artifact::Plan).is_some()
            && change.is_some_and(|change| change.id != other.id)
    });
    items.extend(unfinished.map(|other| {
        Item::new("other change", Grade::Warn, format!("{} is not complete", other.id))
    }));
    let policy_files: Vec<_> =
        files.iter().filter(|path| is_policy(path, &policy.scripts)).collect();
    if !policy_files.is_empty() {
        let judged = if is_bases {
            format!("it was judged by that of {reference}")
        } else {
            format!("{reference} has none")
        };
        items.push(Item::new(
            "policy",
            Grade::Warn,
            format!("this branch changes the policy ({}); {judged}", text::some_of(policy_files)),
        ));
    }
    let receipt = (!items.is_empty())
        .then(|| Receipt::new(change.map(|change| change.id.name().to_owned()), items));
    Ok(report::describe(project, receipt, &changes, files.iter()))
}

/// The changes that the branch writes in. A review counts only if the branch wrote it, and covers only
/// what no later commit changed.
fn changes(
    project: &Project,
    span: &Span,
    files: &BTreeSet<RelPath>,
    work: &ChangeSet,
) -> Result<Vec<ChangeStatus>> {
    let ids: BTreeSet<_> = files.iter().filter_map(|path| Some(ChangeId::of(path)?.0)).collect();
    let read = |id: ChangeId| {
        let review = id.file(Artifact::Review);
        let mut covered = None;
        let at = |commit: &Commit, path: &RelPath| {
            git::committed_text(&project.root, commit.as_str(), path)
        };
        let is_moved = |text: String| {
            let others =
                files.iter().filter(|&other| *other != review && other.name() == review.name());
            others.filter_map(|other| at(&span.fork, other)).any(|earlier| earlier == text)
        };
        if files.contains(&review) && !at(&span.head, &review).is_some_and(is_moved) {
            let written = git::run(
                &project.root,
                &["rev-list", "--max-count=1", span.head.as_str(), "--", review.as_str()],
            )?;
            let range = [span.head.as_str(), "--not", written.trim(), span.base.as_str()];
            let later = git::paths(
                &project.root,
                &[
                    &[
                        "log",
                        "-z",
                        "--no-merges",
                        "--no-renames",
                        "--no-show-signature",
                        "--name-only",
                        "--relative",
                        "--format=",
                    ],
                    &range[..],
                ]
                .concat(),
            )?;
            covered = Some(
                work.iter()
                    .filter(|(path, _)| !later.contains(path))
                    .map(|(path, trace)| (path.clone(), trace.content))
                    .collect(),
            );
        }
        ChangeStatus::of_files(project, id, covered)
    };
    ids.into_iter().map(read).collect()
}
