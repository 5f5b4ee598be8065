//! What an agent is given to read: the framework, and the rules.

use super::context::Hook;
use super::conversation::Conversation;
use super::{decisions, edited_change};
use crate::change::Texts;
use crate::gates::messages;
use crate::model::artifact::Artifact;
use crate::project::policy::Policy;
use crate::project::rules::{self, Rule};
use crate::project::settings::Mode;
use crate::util::digest::ShortHash;

/// What an agent must know to go on: the pending decisions, its open change, and that one's rules.
pub(super) fn bring_up_to_date(hook: &Hook<'_>, conversation: &mut Conversation) -> Vec<String> {
    let (pending, mut context) = (decisions::show_pending(hook, conversation), Vec::new());
    if !pending.is_empty() {
        context.push(messages::pending(hook.messages(), &pending));
    }
    if let Some(change) = edited_change::open_change(hook, conversation) {
        context.push(messages::open_change(hook.messages(), &change.id));
        context.extend(plan_rules(hook, conversation, &change.texts));
    }
    context
}

/// Records what has been written since the last call, and gives the rules that are now due.
pub(super) fn catch_up(hook: &Hook<'_>, conversation: &mut Conversation) -> Option<String> {
    let change = edited_change::open_change(hook, conversation)?;
    plan_rules(hook, conversation, &change.texts)
}

/// The framework text, which counts as delivered from here on.
pub(super) fn framework(hook: &Hook<'_>, conversation: &mut Conversation) -> String {
    conversation.delivered().framework = true;
    let framework = (hook.setup.framework)(&hook.messages().changes());
    match hook.settings.modes().stages {
        Mode::Off => format!("{framework}\nThis team has made the plan, spec and review optional."),
        Mode::Warn | Mode::Strict => framework.trim_end().to_owned(),
    }
}

/// The rules' texts, which count as delivered from here on.
pub(super) fn rules(hook: &Hook<'_>, conversation: &mut Conversation, rules: &[&Rule]) -> String {
    let policy = hook.place(conversation).and_then(|place| place.policy);
    let stored = policy.map(|hash| Policy::stored_texts(&hook.store, hash, rules)).transpose();
    let texts = hook.or_log(stored).unwrap_or_else(|| Policy::read(&hook.project).1);
    conversation.delivered().rules.extend(rules.iter().map(|rule| rule.tag));
    messages::rules(
        rules.iter().filter_map(|rule| Some((&rule.path, texts.get(&rule.tag)?.as_str()))),
    )
}

/// The general rules and those for the files that the plan names, unless the agent has them.
pub(super) fn plan_rules(
    hook: &Hook<'_>,
    conversation: &mut Conversation,
    texts: &Texts,
) -> Option<String> {
    let (policy, plan) = (hook.place(conversation)?.policy?, texts.get(Artifact::Plan)?);
    let subject = Some(ShortHash::of(format!("{policy}{plan}")));
    if conversation.delivered().rules_for_plan == subject || texts.met(Artifact::Plan).is_none() {
        return None;
    }
    let named = rules::paths_named(plan, &hook.project, &hook.workdir());
    let all = hook.policy(Some(policy)).rules;
    let due =
        conversation.delivered().unread(all.iter().filter(|rule| rule.applies_to_plan(&named)));

    // What the host would cut short waits for the next call. What never fits comes in a refusal.
    let (mut room, mut fitting) = (hook.setup.context_limit, Vec::new());
    for &rule in &due {
        if let Some(left) = room.checked_sub(rule.size) {
            room = left;
            fitting.push(rule);
        }
    }
    if fitting.len() == due.len() || fitting.is_empty() {
        conversation.delivered().rules_for_plan = subject;
    }
    (!fitting.is_empty()).then(|| rules(hook, conversation, &fitting))
}
