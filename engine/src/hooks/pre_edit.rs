//! The files that a call visibly writes in one project: gather the facts, ask the gates, then refuse
//! the call or note it.

use super::context::Hook;
use super::conversation::Conversation;
use super::edited_change::EditedChange;
use super::places::{self, Located, Target};
use super::turn::PlaceTurn;
use super::{decisions, delivery};
use crate::change::decision::Decision;
use crate::gates::edit::{self, Facts};
use crate::gates::messages;
use crate::model::change_id::ChangeId;
use crate::model::edit::Operation;
use crate::model::event::{Reply, Verdict};
use crate::model::tool::Gate;
use crate::project::classify::{self, Kind, Origin};
use crate::project::ignore::Ignores;
use crate::project::policy::{Policy, RuleQuery};
use crate::project::protection::{self, Breach};
use crate::project::rules::{Finding, Haystack, Matcher};
use crate::project::settings::Mode;
use crate::state::ledger::Entry;
use crate::state::pointers::Pointers;
use crate::util::content::Content;
use crate::util::paths::RelPath;
use crate::util::{language, lines};
use crate::{Result, report};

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

/// `pending_at_home` are the pending decisions of the conversation's own project.
pub(super) fn judge(
    hook: &Hook<'_>,
    conversation: &mut Conversation,
    files: &[Located<'_>],
    pending_at_home: &[Decision],
    source: Source,
) -> Result<Verdict> {
    let targets = places::targets(&hook.project, files);
    let mut change = EditedChange::find(hook, conversation, &targets)?;
    let policy = policy_for(hook, conversation, &targets);
    let mut facts = gather(hook, conversation, &policy, &targets, &change, source)?;
    if !conversation.may_configure() {
        facts.breaches = breaches(hook, files, &policy.scripts);
    }
    if hook.home.is_none() || hook.main_checkout().is_some() {
        facts.pending.extend_from_slice(pending_at_home);
    }

    let ruling = edit::judge(&facts);
    log::debug!(
        "{ruling:?} in {}, with {:?} as feature work",
        hook.project.root.display(),
        facts.features
    );
    let mut explain = |gates: &[Gate]| -> Vec<String> {
        gates.iter().map(|&gate| explanation(hook, conversation, gate, &facts, &change)).collect()
    };
    let mut verdict = if let Some(&gate) = ruling.refusals.first() {
        hook.record(change.folder().map(|(_, id)| id), Entry::Refusal { gate });
        if gate == Gate::Protection {
            refuse_breaches(source, &facts.breaches)
        } else {
            let reasons = explain(&ruling.refusals).join("\n\n");
            Reply::Refuse(format!("{}. Send it again after this.\n\n{reasons}\n", source.refused()))
                .into()
        }
    } else {
        let mut verdict = Verdict::default();
        if !ruling.warnings.is_empty() {
            verdict = messages::warning(&ruling.warnings, &explain(&ruling.warnings));
        }
        change.note(hook, conversation, &facts.features)?;
        let rules = delivery::plan_rules(hook, conversation, &change.texts);
        verdict.and(Reply::context(rules.as_slice()).into())
    };
    if let (Some(_), Reply::Context(text) | Reply::Refuse(text)) = (hook.home, &mut verdict.reply) {
        let kind = if hook.main_checkout().is_some() { "worktree" } else { "project" };
        text.insert_str(
            0,
            &format!("The paths below are in another {kind}, {}.\n", hook.project.root.display()),
        );
    }
    Ok(verdict)
}

/// The turn's policy, with only the rules that this edit could need or break.
fn policy_for(hook: &Hook<'_>, conversation: &mut Conversation, targets: &[Target<'_>]) -> Policy {
    let stored = hook.place(conversation).and_then(|place| place.policy);
    let query = RuleQuery {
        paths: &targets.iter().map(|target| &target.path).collect::<Vec<_>>(),
        added: Haystack::of(targets.iter().map(|target| target.edit.added.as_str())),
        delivered: &conversation.delivered().rules,
    };
    let read = stored.map(|hash| Policy::stored_for(&hook.store, hash, &query)).transpose();
    hook.or_log(read).unwrap_or_else(|| hook.policy(None))
}

fn gather<'a>(
    hook: &Hook<'_>,
    conversation: &mut Conversation,
    policy: &'a Policy,
    targets: &'a [Target<'_>],
    change: &EditedChange,
    source: Source,
) -> Result<Facts<'a>> {
    // After a lost record, the agent may well have the plan, the framework and the rules already.
    let is_lost = conversation.lost;
    let missing = if is_lost {
        Vec::new()
    } else {
        change.texts.missing_before_edit(conversation.is_quick())
    };
    let place = hook.open_place(conversation)?;
    let (modes, ignore_file) = (place.modes, place.ignore_file.clone());
    let (classifier, mut ignores) =
        (policy.classifier(hook.setup.host_folders), Ignores::new(&hook.project, &ignore_file));

    let (mut is_change, mut features) = (false, Vec::new());
    for target in targets {
        let origin = match source {
            Source::Tool => Some(Origin::Authored),
            Source::Command => origin_of_command_write(hook, target),
        };
        let kind = origin.map_or(Kind::Free, |origin| classifier.kind(&target.path, origin));
        let is_work = kind != Kind::Free && !ignores.covers(&target.path);
        is_change |= is_work || source == Source::Tool || ChangeId::of(&target.path).is_some();
        if is_work
            && kind == Kind::Feature
            && (missing.is_empty() || !is_chore(hook, place, target))
        {
            features.push(target);
        }
    }
    let applicable = policy
        .rules
        .iter()
        .filter(|rule| features.iter().any(|target| rule.applies_to(&target.path)));
    Ok(Facts {
        modes,
        breaches: Vec::new(),
        is_change,
        has_framework: is_lost || conversation.delivered().framework,
        pending: if hook.home.is_some() {
            decisions::pending_here(hook, conversation)
        } else {
            Vec::new()
        },
        features: features.iter().map(|target| &target.path).collect(),
        missing,
        unread: if is_lost { Vec::new() } else { conversation.delivered().unread(applicable) },
        findings: if modes.rules == Mode::Off {
            Vec::new()
        } else {
            findings(hook, policy, &features)
        },
    })
}

/// `None` for a folder, a file that is not there to delete, or loose output at the top. What is let go
/// here and turns out to be work is caught at the end of the turn.
fn origin_of_command_write(hook: &Hook<'_>, Target { path, edit }: &Target<'_>) -> Option<Origin> {
    let is_source = language::is_source(path.as_str());
    match (hook.project.root.join(path).symlink_metadata(), edit.operation) {
        (Ok(found), _) if found.is_dir() => None,
        // Output that is written again is still output, so long as it is in a folder for such.
        (Ok(_), Operation::Unseen) if !is_source && classify::is_in_output_folder(path) => {
            Some(Origin::ByProduct)
        }
        (Ok(_), _) => Some(Origin::Authored),
        (Err(_), Operation::Delete) if !is_source => None,
        (Err(_), Operation::Unseen) if !is_source && !path.as_str().contains('/') => None,
        (Err(_), operation) => Some(Origin::of_command_write(operation)),
    }
}

/// Whether the edit only formats the file or resolves a merge in it, which needs no plan. A file stays
/// a conflict to resolve for the whole turn, though its markers go.
fn is_chore(hook: &Hook<'_>, place: &mut PlaceTurn, Target { path, edit }: &Target<'_>) -> bool {
    let project = &hook.project;
    let before = Content::read(&project.root.join(path));
    if place.resolving.contains(path)
        || before.lines().is_some_and(|text| !lines::conflict_starts(text).is_empty())
        || project.repository.lists_conflict(&project.prefix().join(path.as_str()))
    {
        place.resolving.insert(path.clone());
        return true;
    }
    let Content::Text(text) = &before else { return false };
    let Some(after) = edit.applied_to(text) else { return false };
    edit.operation != Operation::Delete
        && after != *text
        && before.means_the_same(&Content::Text(after), path.as_str())
}

/// The protected files that the call would change. This needs no state.
pub(super) fn breaches(
    hook: &Hook<'_>,
    files: &[Located<'_>],
    scripts: &[RelPath],
) -> Vec<(String, Breach)> {
    // Hosts keep their settings in hidden folders, or outside the project.
    let is_ordinary = |path: &std::path::Path| {
        let first =
            path.strip_prefix(&hook.project.root).ok().and_then(|below| below.iter().next());
        first.is_some_and(|first| !first.as_encoded_bytes().starts_with(b"."))
    };
    let all_are_ordinary =
        files.iter().all(|file| is_ordinary(&file.edit.path) && is_ordinary(&file.real));
    let guarded = if all_are_ordinary { Vec::new() } else { hook.guarded() };
    let breach = |file: &Located<'_>| {
        let breach = protection::breach(file.edit, &file.real, &hook.project, scripts, &guarded)?;
        Some((hook.name(&file.real), breach))
    };
    files.iter().filter_map(breach).collect()
}

pub(super) fn refuse_breaches(source: Source, breaches: &[(String, Breach)]) -> Verdict {
    Reply::Refuse(format!("{}.\n\n{}\n", source.refused(), messages::breaches(breaches))).into()
}

/// A pattern that cannot be compiled finds nothing here, and the receipt says so.
fn findings(hook: &Hook<'_>, policy: &Policy, features: &[&Target<'_>]) -> Vec<Finding> {
    let (matcher, mut found) = (Matcher::new(&policy.rules), Vec::new());
    for Target { path, edit } in features {
        let replaced = || match edit.operation {
            Operation::Write => hook.project.read_text(path).ok().flatten().unwrap_or_default(),
            Operation::Update | Operation::Delete | Operation::Unseen => edit.removed.clone(),
        };
        // A line's place among the added lines is not its place in the file.
        let lines = matcher.findings(path, &edit.added, replaced);
        found.extend(lines.into_iter().map(|finding| Finding { line: None, ..finding }));
    }
    found
}

/// What a gate tells the agent. Whatever that carries counts as delivered or shown from here on.
fn explanation(
    hook: &Hook<'_>,
    conversation: &mut Conversation,
    gate: Gate,
    facts: &Facts<'_>,
    change: &EditedChange,
) -> String {
    let context = hook.messages();
    match gate {
        Gate::Entry => format!(
            "You have not been given this project's framework. Here it is:\n\n{}",
            delivery::framework(hook, conversation)
        ),
        Gate::Decision => {
            conversation.shown.extend(facts.pending.iter().map(|decision| decision.id.clone()));
            messages::pending(context, &facts.pending)
        }
        Gate::Stage => {
            let needs =
                messages::missing_stages(context, &facts.features, change.folder(), &facts.missing);
            let latest = || hook.or_log(Pointers::read(&hook.store)).change;
            let other = if change.folder().is_none() { latest() } else { None };
            match other.and_then(|other| messages::other_change(context, &other)) {
                Some(hint) => format!("{needs}\n{hint}"),
                None => needs,
            }
        }
        Gate::RuleDelivery => delivery::rules(hook, conversation, &facts.unread),
        Gate::RuleCompliance => {
            format!(
                "These added lines break a rule. Change them:\n{}",
                report::findings(&facts.findings)
            )
        }
        Gate::Protection | Gate::CodexPolicy => messages::breaches(&facts.breaches),
    }
}
