//! An edit: gather the facts, ask the gates, then refuse it or note it.

use super::Hook;
use super::places::{self, Located};
use super::subject::Subject;
use crate::Result;
use crate::change::ChangeId;
use crate::change::decision::Decision;
use crate::gates::edit::{Facts, Gate};
use crate::gates::{edit, messages};
use crate::hooks::conversation::{Conversation, Turn};
use crate::model::edit::{FileEdit, Operation};
use crate::model::event::{Reply, Verdict};
use crate::project::classify::Kind;
use crate::project::ignore::Ignores;
use crate::project::policy::{Policy, RuleQuery};
use crate::project::rules::{Finding, Haystack, Matcher};
use crate::project::settings::Mode;
use crate::project::{classify, protection};
use crate::state::ledger::Entry;
use crate::state::pointers::Pointers;
use crate::util::digest::ShortHash;
use crate::util::paths::RelPath;
use crate::work::chores;
use crate::work::chores::Chore;

/// What would make the edits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    /// An edit tool.
    Tool,
    /// A shell command, whose writes are often only its output.
    Command,
}

impl Source {
    /// How a refusal starts.
    pub(super) fn refused(self) -> &'static str {
        match self {
            Self::Tool => "Paqad refused this edit; nothing was written",
            Self::Command => "Paqad refused this command; none of it was run",
        }
    }
}

/// One file of the edit that lies in the project.
pub(super) struct Target<'a> {
    pub(super) path: RelPath,
    pub(super) edit: &'a FileEdit,
}

/// A call of an edit tool.
pub(super) fn tool(hook: &Hook<'_>, edits: &[FileEdit]) -> Result<Verdict> {
    let files = places::locate(hook.project, edits);
    let elsewhere = places::elsewhere(hook, &files, Source::Tool)?;
    if elsewhere.refuses() {
        return Ok(elsewhere);
    }
    Ok(in_project(hook, &files, Source::Tool)?.and(elsewhere))
}

pub(super) fn in_project(
    hook: &Hook<'_>,
    files: &[Located<'_>],
    source: Source,
) -> Result<Verdict> {
    let mut conversation = hook.conversation()?;
    hook.turn(&mut conversation)?;
    let pending = hook.pending(&mut conversation)?;
    let verdict = judge(hook, &mut conversation, files, pending, source)?;
    conversation.save()?;
    Ok(verdict)
}

/// Whether a command's write is one for the gates, rather than a folder, a leftover or its output.
/// What is let go here and turns out to be work is caught at the end of the turn.
fn is_visible_work(hook: &Hook<'_>, Target { path, edit }: &Target<'_>) -> bool {
    let found = hook.project.root.join(path).symlink_metadata().ok();
    match (found, edit.operation) {
        (Some(found), _) => !found.is_dir(),
        (None, _) if classify::is_source(path.as_str()) => true,
        (None, Operation::Delete) => false,
        (None, operation) => operation != Operation::Unseen || path.as_str().contains('/'),
    }
}

/// Whether the file is in the project, but in no hidden folder such as hosts keep their settings in.
fn is_ordinary(hook: &Hook<'_>, file: &Located<'_>) -> bool {
    [&file.edit.path, &file.real].into_iter().all(|path| {
        let below =
            path.strip_prefix(&hook.project.root).ok().and_then(|below| below.iter().next());
        below.is_some_and(|first| !first.as_encoded_bytes().starts_with(b"."))
    })
}

/// A file stays a conflict to resolve for the whole turn, though its markers go.
fn is_chore(hook: &Hook<'_>, turn: &mut Turn, Target { path, edit }: &Target<'_>) -> bool {
    let chore = chores::of_edit(hook.project, path, edit);
    turn.resolving.extend((chore == Some(Chore::Resolving)).then(|| path.clone()));
    chore.is_some() || turn.resolving.contains(path)
}

/// The caller saves the conversation.
pub(super) fn judge(
    hook: &Hook<'_>,
    conversation: &mut Conversation,
    files: &[Located<'_>],
    pending: Vec<Decision>,
    source: Source,
) -> Result<Verdict> {
    let turn = hook.turn(conversation)?.clone();
    let own = files.iter().filter(|file| file.root.as_ref() == Some(&hook.project.root));
    let mut targets: Vec<_> = own
        .filter_map(|file| {
            Some(Target { path: hook.project.relative(&file.real)?, edit: file.edit })
        })
        .collect();
    if let Some(turn) =
        conversation.turn.as_mut().filter(|_| source == Source::Tool || !targets.is_empty())
    {
        (turn.could_write, turn.ended) = (true, false);
    }
    let mut subject = Subject::find(hook, conversation, &targets)?;
    let Some(policy_tag) = turn.policy.filter(|_| !conversation.lost) else {
        subject.note(hook, conversation, &targets, &[])?;
        return Ok(Verdict::default());
    };

    let occasion = RuleQuery {
        paths: &targets.iter().map(|target| &target.path).collect::<Vec<_>>(),
        added: Haystack::of(targets.iter().map(|target| target.edit.added.as_str())),
        delivered: &conversation.delivered().rules,
    };
    let policy = Policy::stored_for(&hook.store, policy_tag, &occasion)?;
    let classifier = hook.classifier(&policy);
    let mut ignores = Ignores::new(hook.project, &turn.ignore_file);
    if source == Source::Command {
        let is_work = |target: &Target<'_>| {
            classifier.kind(&target.path) != Kind::Free && is_visible_work(hook, target)
        };
        targets.retain(|target| {
            ChangeId::of(&target.path).is_some() || is_work(target) && !ignores.covers(&target.path)
        });
    }
    let mut features: Vec<_> = targets
        .iter()
        .filter(|target| {
            classifier.kind(&target.path) == Kind::Feature && !ignores.covers(&target.path)
        })
        .collect();
    let missing = subject.texts.missing_before_edit(turn.directives.quick);
    if let Some(turn) = conversation.turn.as_mut().filter(|_| !missing.is_empty()) {
        features.retain(|target| !is_chore(hook, turn, target));
    }
    let applicable = policy
        .rules
        .iter()
        .filter(|rule| features.iter().any(|target| rule.applies_to(&target.path)));
    let guarded =
        if files.iter().all(|file| is_ordinary(hook, file)) { Vec::new() } else { hook.guarded() };
    let breach = |file: &Located<'_>| {
        let breach =
            protection::breach(file.edit, &file.real, hook.project, &policy.scripts, &guarded)?;
        Some((hook.name(&file.real), breach))
    };
    let facts = Facts {
        modes: turn.modes,
        breaches: files.iter().filter(|_| !turn.directives.configure).filter_map(breach).collect(),
        is_change: !targets.is_empty(),
        has_framework: conversation.delivered().framework,
        pending,
        features: features.iter().map(|target| &target.path).collect(),
        missing,
        unread: conversation.delivered().unread(applicable),
        findings: if turn.modes.rules == Mode::Off {
            Vec::new()
        } else {
            findings(hook, &policy, &features)?
        },
    };

    let ruling = edit::judge(&facts);
    let id = subject.change.as_ref().map(|change| change.id.clone());
    let mut explain = |gates: &[Gate]| -> Result<Vec<String>> {
        gates
            .iter()
            .map(|&gate| explanation(hook, conversation, gate, &facts, id.as_ref(), policy_tag))
            .collect()
    };
    if let Some(&gate) = ruling.refusals.first() {
        let reasons = explain(&ruling.refusals)?.join("\n\n");
        hook.record(id.as_ref(), Entry::Refusal { gate })?;
        let then = if gate == Gate::Protection { "" } else { " Send it again after this." };
        return Ok(Reply::Refuse(format!("{}.{then}\n\n{reasons}\n", source.refused())).into());
    }
    let warning = if ruling.warnings.is_empty() {
        Verdict::default()
    } else {
        messages::warning(&ruling.warnings, &explain(&ruling.warnings)?)
    };
    subject.note(hook, conversation, &targets, &facts.features)?;
    Ok(warning.and(
        Reply::context(hook.deliver_plan_rules(conversation, Some(&subject.texts))?.as_slice())
            .into(),
    ))
}

fn findings(hook: &Hook<'_>, policy: &Policy, features: &[&Target<'_>]) -> Result<Vec<Finding>> {
    let (matcher, mut found) = (Matcher::new(&policy.rules), Vec::new());
    for Target { path, edit } in features {
        let replaced = || match edit.operation {
            Operation::Write => hook.project.read_text(path).ok().flatten().unwrap_or_default(),
            Operation::Update | Operation::Delete | Operation::Unseen => edit.removed.clone(),
        };
        // A line's place among the added lines is not its place in the file.
        let lines = matcher.findings(path, &edit.added, replaced)?;
        found.extend(lines.into_iter().map(|finding| Finding { line: None, ..finding }));
    }
    Ok(found)
}

fn explanation(
    hook: &Hook<'_>,
    conversation: &mut Conversation,
    gate: Gate,
    facts: &Facts<'_>,
    change: Option<&ChangeId>,
    policy: ShortHash,
) -> Result<String> {
    let voice = hook.messages();
    Ok(match gate {
        Gate::Entry => format!(
            "You have not been given this project's framework. Here it is:\n\n{}",
            hook.deliver_framework(conversation)
        ),
        // The Codex policy is about commands, and never objects to an edit.
        Gate::Protection | Gate::CodexPolicy => messages::breaches(&facts.breaches),
        Gate::Decision => {
            conversation.shown.extend(facts.pending.iter().map(|decision| decision.id.clone()));
            voice.pending(&facts.pending)
        }
        Gate::Stage => {
            let needs = voice.missing_stages(&facts.features, change, &facts.missing);
            let other = if change.is_none() { Pointers::read(&hook.store)?.change } else { None };
            crate::util::text::join(
                [needs].into_iter().chain(other.and_then(|other| voice.other_change(&other))),
                "\n",
            )
        }
        Gate::RuleDelivery => hook.deliver_rules(conversation, policy, &facts.unread)?,
        Gate::RuleCompliance => format!(
            "These added lines break a rule. Change them:\n{}",
            messages::findings(&facts.findings)
        ),
    })
}
