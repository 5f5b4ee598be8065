//! An edit: gather the facts, ask the gates, then refuse it or note it.

use super::Hook;
use crate::artifact::Artifact;
use crate::change::{Change, ChangeId, Texts};
use crate::classify::Kind;
use crate::digest::Tag;
use crate::event::{FileEdit, Operation, Reply};
use crate::gates::{self, Facts, Gate};
use crate::ignore::Ignores;
use crate::paths::RelPath;
use crate::policy::Policy;
use crate::rules::{Finding, Matcher};
use crate::settings::Mode;
use crate::state::conversation::Conversation;
use crate::state::journal;
use crate::state::latest::Pointers;
use crate::state::ledger::Entry;
use crate::{Result, messages};

/// One file of the edit.
struct Target<'a> {
    path: RelPath,
    edit: &'a FileEdit,
}

/// `edits` are those that lie in the hook's project, by their real paths.
pub(super) fn edit(hook: &Hook<'_>, edits: &[FileEdit]) -> Result<Reply> {
    let targets: Vec<_> = edits
        .iter()
        .filter_map(|edit| Some(Target { path: hook.project.relative(&edit.path)?, edit }))
        .collect();
    let mut conversation = hook.conversation()?;
    let reply = decide(hook, &mut conversation, &targets)?;
    conversation.save()?;
    Ok(reply)
}

fn decide(
    hook: &Hook<'_>,
    conversation: &mut Conversation,
    targets: &[Target<'_>],
) -> Result<Reply> {
    let turn = hook.writing_turn(conversation)?;
    let mut subject = Subject::find(hook, conversation, targets)?;
    let Some(policy_tag) = turn.policy.filter(|_| !conversation.lost && !targets.is_empty()) else {
        subject.note(hook, conversation, targets, &[])?;
        return Ok(Reply::Silence);
    };

    let paths: Vec<_> = targets.iter().map(|target| &target.path).collect();
    let policy = Policy::stored_for(&hook.store, policy_tag, &paths)?;
    let classifier = hook.classifier(&policy);
    let mut ignores = None;
    let mut is_ignored = |path| {
        ignores.get_or_insert_with(|| Ignores::new(hook.project, &turn.ignore_file)).covers(path)
    };
    let features: Vec<_> = targets
        .iter()
        .filter(|target| {
            classifier.kind(&target.path) == Kind::Feature && !is_ignored(&target.path)
        })
        .collect();
    let applicable = policy
        .rules
        .iter()
        .filter(|rule| features.iter().any(|target| rule.applies_to(&target.path)));
    let facts = Facts {
        modes: turn.modes,
        has_framework: conversation.reader(hook.caller).framework,
        pending: hook.pending(&turn.folders)?,
        features: features.iter().map(|target| &target.path).collect(),
        missing: subject.texts.missing_before_edit(),
        unread: hook.unread(conversation, applicable),
        findings: if turn.modes.rules == Mode::Off {
            Vec::new()
        } else {
            findings(hook, &policy, &features)?
        },
    };

    let ruling = gates::judge(&facts);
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
        return Ok(Reply::Refuse(format!(
            "Paqad refused this edit; nothing was written. Send it again after this.\n\n{reasons}\n"
        )));
    }
    let mut context = explain(&ruling.warnings)?;
    if !context.is_empty() {
        context.insert(
            0,
            "Paqad warning: this edit goes ahead, but strict mode would have refused it."
                .to_owned(),
        );
    }
    subject.note(hook, conversation, targets, &facts.features)?;
    context.extend(hook.brief(conversation, Some(&subject.texts))?);
    Ok(Reply::context(&context))
}

/// The change that the edit belongs to: the last one that it writes in, or else the conversation's.
struct Subject<'a> {
    change: Option<Change<'a>>,
    /// Its artifacts as the edit would leave them.
    texts: Texts,
    /// The artifacts that the edit writes, if it writes in the change's folder at all.
    written: Option<Vec<Artifact>>,
}

impl<'a> Subject<'a> {
    fn find(
        hook: &'a Hook<'_>,
        conversation: &mut Conversation,
        targets: &[Target<'_>],
    ) -> Result<Self> {
        let in_changes: Vec<_> = targets
            .iter()
            .filter_map(|target| Some((ChangeId::of(&target.path)?, target.edit)))
            .collect();
        let written_to = in_changes
            .iter()
            .rfind(|(_, edit)| edit.operation != Operation::Delete)
            .map(|((id, _), _)| id);
        let mut change = hook.change(conversation)?;
        if let Some(id) = written_to.filter(|&id| Some(id) != conversation.change.as_ref()) {
            // Two locks of this kind at once could deadlock with another conversation.
            drop(change);
            change = Some(hook.open_change(id.clone())?);
        }
        let mut texts = change.as_ref().map(|change| change.texts.clone()).unwrap_or_default();
        let mut written = Vec::new();
        for ((id, artifact), edit) in &in_changes {
            if let Some(artifact) =
                artifact.filter(|_| change.as_ref().is_some_and(|change| change.id == *id))
            {
                texts.anticipate(artifact, edit);
                written.push(artifact);
            }
        }
        Ok(Self { change, texts, written: written_to.map(|_| written) })
    }

    /// Remembers an edit that goes ahead.
    fn note(
        &mut self,
        hook: &Hook<'_>,
        conversation: &mut Conversation,
        targets: &[Target<'_>],
        features: &[&RelPath],
    ) -> Result<()> {
        journal::record(
            &hook.store,
            hook.caller.conversation(),
            targets.iter().map(|target| &target.path),
        )?;
        let Some(change) = &mut self.change else { return Ok(()) };
        if let Some(written) = &self.written {
            change.claim(hook.caller, written.iter().copied())?;
            conversation.change = Some(change.id.clone());
        }
        if !features.is_empty() {
            change.note_edit(
                features,
                self.written.iter().flatten().any(|&artifact| artifact == Artifact::Review),
            );
        }
        change.progress.save()
    }
}

fn findings(hook: &Hook<'_>, policy: &Policy, features: &[&Target<'_>]) -> Result<Vec<Finding>> {
    let mut found = Vec::new();
    for matcher in policy.rules.iter().filter(|rule| !rule.forbids.is_empty()).map(Matcher::new) {
        for Target { path, edit } in features {
            let replaced = || match edit.operation {
                Operation::Write => hook.project.read_text(path).ok().flatten().unwrap_or_default(),
                Operation::Update | Operation::Delete => edit.removed.clone(),
            };
            // A line's place among the added lines is not its place in the file.
            found.extend(
                matcher
                    .findings(path, &edit.added, replaced)?
                    .into_iter()
                    .map(|finding| Finding { line: None, ..finding }),
            );
        }
    }
    Ok(found)
}

fn explanation(
    hook: &Hook<'_>,
    conversation: &mut Conversation,
    gate: Gate,
    facts: &Facts<'_>,
    change: Option<&ChangeId>,
    policy: Tag,
) -> Result<String> {
    let voice = hook.voice();
    Ok(match gate {
        Gate::Entry => format!(
            "You have not been given this project's framework. Here it is:\n\n{}",
            hook.deliver_framework(conversation)
        ),
        Gate::Decision => voice.pending(&facts.pending),
        Gate::Stage => {
            let needs = voice.missing_stages(&facts.features, change, &facts.missing);
            let other = if change.is_none() { Pointers::read(&hook.store)?.change } else { None };
            crate::text::join(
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
