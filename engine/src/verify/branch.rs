//! The input for a branch, which is judged from its commits alone and by the policy of its base.

use std::collections::{BTreeMap, BTreeSet};

use super::input::{Input, Scope};
use super::result::{Grade, Item};
use crate::change::{ChangeStatus, words_hash};
use crate::git::checkout::Checkout;
use crate::git::diff::{self, Entry};
use crate::git::log::{Index, Log};
use crate::git::{self, Fetch};
use crate::model::artifact::Artifact;
use crate::model::change_id::ChangeId;
use crate::model::commit::Commit;
use crate::model::file_change::{ChangeSet, FileChange};
use crate::project::Project;
use crate::project::classify::{Kind, Origin};
use crate::project::config::ProjectFile;
use crate::project::policy::Policy;
use crate::project::protection::is_policy;
use crate::project::settings::{Key, Settings};
use crate::util::content::Content;
use crate::util::paths::RelPath;
use crate::util::{language, layout, lines};
use crate::work::{PendingSnapshot, Snapshot, Versions};
use crate::{Problem, Result};

/// The commits that a verification is about.
#[derive(Debug)]
struct Span {
    /// The base as the user named it.
    reference: String,
    base: Commit,
    /// Where the branch left the base.
    fork: Commit,
    head: Commit,
}

impl Span {
    fn find(project: &Project, reference: &str) -> Result<Self> {
        let commit = |name: &str| git::resolve(&project.root, &format!("{name}^{{commit}}"));
        let fetch = "fetch it with its history (in GitHub Actions, `fetch-depth: 0`)";
        let problem = |what: &str| Problem::new(reference, format_args!("{what}; {fetch}"));
        let base = commit(reference).ok_or_else(|| problem("is not a commit here"))?;
        let head = commit("HEAD").ok_or_else(|| Problem::new("HEAD", "has no commit yet"))?;
        let fork = git::merge_base(&project.root, &base, &head);
        let fork = fork.ok_or_else(|| problem("shares no commit with HEAD"))?;
        Ok(Self { reference: reference.to_owned(), base, fork, head })
    }
}

/// The branch's files, in the work tree or in a temporary checkout, and the policy to judge them by.
#[derive(Debug)]
pub(crate) struct BranchWorkspace<'a> {
    original: &'a Project,
    host_folders: &'a [&'a str],
    span: Span,
    /// Where the checks run.
    pub(crate) project: Project,
    /// It is removed when this is dropped.
    checkout: Option<Checkout>,
    policy: Policy,
    settings: Settings,
    is_policy_from_base: bool,
    found: Vec<Item>,
}

impl<'a> BranchWorkspace<'a> {
    /// The work tree serves only if it is just what would be checked out, with the base's policy.
    pub(crate) fn new(
        original: &'a Project,
        reference: &str,
        pending: PendingSnapshot,
        host_folders: &'a [&'a str],
    ) -> Result<Self> {
        let span = Span::find(original, reference)?;
        let at_base = format!("{}:./{}", span.base.as_str(), layout::PROJECT_FILE);
        let is_policy_from_base = git::resolve(&original.root, &at_base).is_some();
        let mut unlike_base = BTreeMap::new();
        if is_policy_from_base {
            unlike_base = diff::between(&original.root, Some(&span.base), &span.head)?;
        }
        let mut workspace = Self {
            original,
            host_folders,
            span,
            project: original.clone(),
            checkout: None,
            policy: Policy::read(original).0,
            settings: Settings::of_team(original),
            is_policy_from_base,
            found: Vec::new(),
        };
        let snapshot = pending.read(original)?;
        let scripts = &workspace.policy.scripts;
        let classifier = workspace.policy.classifier(host_folders);
        // A CI job may well have written a log or a report before this runs.
        let is_harmless = |path: &RelPath| {
            snapshot.is_untracked(path)
                && matches!(classifier.kind(path, Origin::ByProduct), Kind::Free | Kind::Docs)
                && layout::below(layout::PAQAD, path.as_str()).is_none()
                && !is_policy(path, scripts)
        };
        if !snapshot.dirty().all(is_harmless)
            || unlike_base.keys().any(|path| is_policy(path, scripts))
        {
            workspace.check_out(&snapshot, &unlike_base)?;
        }
        Ok(workspace)
    }

    fn check_out(
        &mut self,
        snapshot: &Snapshot,
        unlike_base: &BTreeMap<RelPath, Entry>,
    ) -> Result<()> {
        let (repository, prefix, span) =
            (&self.original.repository, self.original.prefix(), &self.span);
        let checkout = Checkout::new(
            repository,
            if self.is_policy_from_base { &span.base } else { &span.head },
        )?;
        self.project = Project::at(&checkout.top.join(&prefix))?;
        (self.policy, self.settings) =
            (Policy::read(&self.project).0, Settings::of_team(&self.project));
        checkout.switch(&span.head)?;
        for script in self.policy.scripts.iter().filter(|script| unlike_base.contains_key(script)) {
            checkout.take(&span.base, &prefix.join(script.as_str()))?;
        }
        if let Err(error) = checkout.add_submodules(repository, &span.head) {
            self.found.push(Item::fault("submodules", &error));
        }
        let leads_back = checkout.add_ignored(repository)?;
        if leads_back && snapshot.dirty().any(|path| language::is_source(path.as_str())) {
            self.found.push(Item::UncommittedCodeInReach);
        }
        self.checkout = Some(checkout);
        Ok(())
    }

    pub(crate) fn input(&self) -> Result<Input<'_>> {
        let (project, span) = (&self.project, &self.span);
        let mut work = ChangeSet::new();
        for (path, entry) in diff::between(&self.original.root, Some(&span.fork), &span.head)? {
            let content = Snapshot::content_on_disk(&project.root, &path);
            let change = FileChange::new(Some(span.fork.clone()), content);
            work.insert(path, FileChange { is_chore: entry == Entry::Submodule, ..change });
        }
        let mut versions =
            Versions::new(self.original, Fetch::IfMissing).with_files_in(&project.root);
        let log = Log::read(&self.original.root, &span.base, &span.head)?;
        let (changes, mut faults) = self.changes(&work, &log, &mut versions);
        let policy_items = self.policy_items(&work);

        let scope = Scope {
            project,
            policy: &self.policy,
            modes: self.settings.modes(),
            host_folders: self.host_folders,
        };
        let mut reviews = Reviews {
            log: &log,
            fork: &span.fork,
            written: BTreeMap::new(),
            ancestors: BTreeMap::new(),
        };
        let mut input = Input::new(scope, work, changes, versions, |versions, change, path, _| {
            !change.is_review_void && reviews.covers(versions, &change.id, path)
        });
        input.share_docs();
        if input.has_work() {
            input.found.append(&mut faults);
            input.found.extend_from_slice(&self.found);
        }
        input.found.extend(policy_items);
        Ok(input)
    }

    /// The changes that the branch writes in, the latest review first. A review counts only if the
    /// branch wrote its words, rather than touched or moved them.
    fn changes(
        &self,
        work: &ChangeSet,
        log: &Log,
        versions: &mut Versions,
    ) -> (Vec<ChangeStatus>, Vec<Item>) {
        let (mut ids, mut old_reviews, mut faults) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        for path in work.keys() {
            let Some((id, artifact)) = ChangeId::of(path) else { continue };
            ids.insert(id);
            if artifact == Some(Artifact::Review) {
                match versions.committed(&self.span.fork, path) {
                    Ok(Content::Text(text)) => {
                        old_reviews.insert(words_hash(&text));
                    }
                    Ok(Content::Absent | Content::Opaque) => {}
                    Err(error) => faults.push(Item::fault("review", &error)),
                }
            }
        }
        let mut changes = Vec::new();
        for id in ids {
            match ChangeStatus::of_files(&self.project, &id) {
                Ok(mut change) => {
                    let words = change.texts.get(Artifact::Review).map(words_hash);
                    let is_written_here = work.contains_key(&id.file(Artifact::Review));
                    change.is_review_void =
                        words.is_some_and(|words| !is_written_here || old_reviews.contains(&words));
                    change.files.is_quick = words.is_none() && self.settings.is_on(Key::QuickLane);
                    // Its criteria as the branch first had them.
                    let spec = id.file(Artifact::Spec);
                    if let [_, .., first] = log.touching(&spec)
                        && let Ok(Content::Text(text)) =
                            versions.committed(&log.entries[*first].commit, &spec)
                    {
                        change.files.history.note_criteria(&text);
                    }
                    changes.push(change);
                }
                Err(error) => faults.push(Item::fault("stages", &error)),
            }
        }
        changes.sort_by_cached_key(|change| {
            log.touching(&change.id.file(Artifact::Review)).first().copied().unwrap_or(Index::MAX)
        });
        (changes, faults)
    }

    fn policy_items(&self, work: &ChangeSet) -> Vec<Item> {
        let files: Vec<_> =
            work.keys().filter(|path| is_policy(path, &self.policy.scripts)).cloned().collect();
        let mut items = Vec::new();
        let is_kept = self.project.root.join(layout::MARKER).exists();
        if files.contains(&RelPath::new(layout::PROJECT_FILE))
            && is_kept
            && let Err(error) = ProjectFile::load(&self.project)
        {
            items.push(Item::BrokenProjectFile { error: error.to_string(), grade: Grade::Fail });
        }
        if !files.is_empty() {
            let (base, is_judged_by_base) = (self.span.reference.clone(), self.is_policy_from_base);
            items.push(Item::PolicyChanged { files, base, is_judged_by_base });
        }
        items
    }
}

/// Tells from a branch's history what each review has seen.
struct Reviews<'a> {
    log: &'a Log,
    fork: &'a Commit,
    /// The commit of each review that has been asked about, and that commit's ancestors.
    written: BTreeMap<ChangeId, Option<Index>>,
    ancestors: BTreeMap<Index, Vec<bool>>,
}

impl Reviews<'_> {
    /// The last commit that changed the review's words. A blank line added later renews nothing.
    fn written_in(&self, versions: &mut Versions, review: &RelPath) -> Option<Index> {
        let commits = self.log.touching(review);
        let mut words = |index: Index| {
            let content = versions.committed(&self.log.entries[index].commit, review).ok()?;
            content.lines().map(words_hash)
        };
        let renewed = commits.windows(2).find(|pair| words(pair[0]) != words(pair[1]));
        renewed.map(|pair| pair[0]).or(commits.last().copied())
    }

    fn covers(&mut self, versions: &mut Versions, change: &ChangeId, path: &RelPath) -> bool {
        if !self.written.contains_key(change) {
            let written = self.written_in(versions, &change.file(Artifact::Review));
            self.written.insert(change.clone(), written);
        }
        let Some(written) = self.written[change] else { return false };
        let log = self.log;
        let is_ancestor = self.ancestors.entry(written).or_insert_with(|| log.ancestors(written));
        let later: Vec<_> =
            log.touching(path).iter().filter(|&&index| !is_ancestor[index]).collect();
        if later.is_empty() {
            return true;
        }
        let Ok(reviewed) = versions.committed(&log.entries[written].commit, path) else {
            return false;
        };
        let now = versions.current(path);
        if reviewed.means_the_same(&now, path.as_str()) {
            return true;
        }
        // A merge may bring the base's changes into a reviewed file, but no line of its own.
        let base = versions.committed(self.fork, path).unwrap_or(Content::Opaque);
        let (Some(reviewed), Some(now), Some(base)) = (reviewed.lines(), now.lines(), base.lines())
        else {
            return false;
        };
        later.iter().all(|&&index| log.entries[index].is_merge)
            && lines::added(&format!("{reviewed}\n{base}"), now).is_empty()
    }
}
