//! What an agent is given to read: the framework, and the rules.

use super::Hook;
use crate::Result;
use crate::change::Texts;
use crate::change::artifact::Artifact;
use crate::gates::messages;
use crate::hooks::conversation::Conversation;
use crate::project::policy::Policy;
use crate::project::rules;
use crate::project::rules::Rule;
use crate::project::settings::Mode;
use crate::util::digest::ShortHash;

impl Hook<'_> {
    /// What an agent must know to go on: the pending decisions, its open change, and that one's rules.
    pub(super) fn bring_up_to_date(&self, conversation: &mut Conversation) -> Result<Vec<String>> {
        let (pending, mut context) = (self.show_pending(conversation)?, Vec::new());
        context.extend((!pending.is_empty()).then(|| self.messages().pending(&pending)));
        if let Some(change) = self.change(conversation)? {
            context.push(self.messages().open_change(&change.id));
            context.extend(self.deliver_plan_rules(conversation, Some(&change.texts))?);
        }
        Ok(context)
    }

    /// The framework text, which counts as delivered from here on.
    pub(super) fn deliver_framework(&self, conversation: &mut Conversation) -> String {
        conversation.delivered().framework = true;
        let framework = (self.setup.framework)(&self.messages().changes());
        match self.settings.modes().stages {
            Mode::Off => {
                format!("{framework}\nThis team has made the plan, spec and review optional.")
            }
            Mode::Warn | Mode::Strict => framework.trim_end().to_owned(),
        }
    }

    /// The rules' texts, which count as delivered from here on.
    pub(super) fn deliver_rules(
        &self,
        conversation: &mut Conversation,
        policy: ShortHash,
        rules: &[&Rule],
    ) -> Result<String> {
        let texts = Policy::stored_texts(&self.store, policy, rules)?;
        conversation.delivered().rules.extend(rules.iter().map(|rule| rule.tag));
        Ok(messages::rules(
            rules.iter().filter_map(|rule| Some((&rule.path, texts.get(&rule.tag)?.as_str()))),
        ))
    }

    /// The general rules and those for the files that the plan names, unless the agent has them.
    pub(super) fn deliver_plan_rules(
        &self,
        conversation: &mut Conversation,
        texts: Option<&Texts>,
    ) -> Result<Option<String>> {
        let policy = conversation.turn.as_ref().and_then(|turn| turn.policy);
        let (Some(policy), Some(plan)) =
            (policy, texts.and_then(|texts| texts.met(Artifact::Plan)))
        else {
            return Ok(None);
        };
        let subject = Some(ShortHash::of(format!("{policy}{plan}")));
        if conversation.delivered().briefed_on == subject {
            return Ok(None);
        }
        let named = rules::paths_named(plan, self.project, &self.workdir());
        let all = Policy::stored(&self.store, policy)?.rules;
        let mut unread =
            conversation.delivered().unread(all.iter().filter(|rule| rule.applies_to_plan(&named)));

        // What the host would cut short waits for the next call. What never fits comes in a refusal.
        let (mut room, wanted) = (self.setup.context_limit, unread.len());
        unread.retain(|rule| room.checked_sub(rule.size).map(|left| room = left).is_some());
        if unread.len() == wanted || unread.is_empty() {
            conversation.delivered().briefed_on = subject;
        }
        (!unread.is_empty()).then(|| self.deliver_rules(conversation, policy, &unread)).transpose()
    }
}
