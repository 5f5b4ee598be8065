//! What every event's handler needs: the conversation, its turn, its change, and deliveries.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use super::Setup;
use crate::artifact::Artifact;
use crate::change::{Change, ChangeId, Texts};
use crate::classify::Classifier;
use crate::decision::{Decision, Decisions, Status};
use crate::digest::Tag;
use crate::event::Caller;
use crate::messages::{self, Voice};
use crate::paths::RelPath;
use crate::policy::Policy;
use crate::project::Project;
use crate::rules::{self, Rule};
use crate::settings::{Key, Mode, Settings};
use crate::state::conversation::{Conversation, Opening, Turn};
use crate::state::latest::Pointers;
use crate::state::ledger::{self, Entry};
use crate::state::{Doc, Store, faults};
use crate::{Error, Result};

/// How long a policy is kept when no prompt comes to renew it.
const UNANNOUNCED_POLICY_LIFE: Duration = Duration::from_mins(1);

/// One hook call in one project.
///
/// Locks are taken in this order: conversation, baseline, change, anything else.
pub(super) struct Hook<'a> {
    pub(super) project: &'a Project,
    pub(super) store: Store,
    pub(super) caller: &'a Caller,
    pub(super) settings: Settings,
    pub(super) setup: Setup<'a>,
}

impl<'a> Hook<'a> {
    pub(super) fn new(project: &'a Project, caller: &'a Caller, setup: Setup<'a>) -> Self {
        Self {
            project,
            store: project.store(),
            caller,
            settings: Settings::load(Some(project), setup.surroundings),
            setup,
        }
    }

    pub(super) fn is_enabled(&self) -> bool {
        self.settings.is_on(Key::PaqadEnable)
    }

    pub(super) fn voice(&self) -> Voice<'_> {
        Voice { project: self.project, workdir: self.setup.workdir, program: self.setup.program }
    }

    pub(super) fn classifier<'p>(&'p self, policy: &'p Policy) -> Classifier<'p> {
        Classifier { exempt: &policy.exempt, host_folders: self.setup.host_folders }
    }

    pub(super) fn conversation(&self) -> Result<Doc<Conversation>> {
        Conversation::open(&self.store, self.caller)
    }

    pub(super) fn record(&self, change: Option<&ChangeId>, entry: Entry) -> Result<()> {
        ledger::record(&self.store, self.caller, change, entry)
    }

    fn workdir(&self) -> RelPath {
        self.project.relative(self.setup.workdir).unwrap_or_default()
    }

    /// Makes this conversation's folder known to the others, and gives all such folders.
    pub(super) fn share_folders(&self) -> Result<BTreeSet<RelPath>> {
        Pointers::update(&self.store, |pointers| {
            pointers.folders.extend(self.workdir().descent());
            pointers.folders.clone()
        })
    }

    pub(super) fn pending(&self, folders: &BTreeSet<RelPath>) -> Result<Vec<Decision>> {
        Decisions::among(self.project, self.setup.workdir, folders.clone()).list(Status::Pending)
    }

    /// Fixes a new turn's policy. If the project's cannot be read, the turn has none, and the
    /// error comes with it.
    pub(super) fn open_turn(&self, opening: Opening) -> Result<(Turn, Option<Error>)> {
        let (policy, error) = match Policy::read(self.project) {
            Ok((policy, texts)) => (Some(policy.save(texts, &self.store)?), None),
            Err(error) => {
                faults::record(&self.store, &error.to_string())?;
                (None, Some(error))
            }
        };
        let turn = Turn {
            opening,
            modes: self.settings.modes(),
            policy,
            ignore_file: self.setup.surroundings.default_ignore_file.clone(),
            folders: self.share_folders()?,
            could_write: false,
            blocked: false,
            ended: false,
        };
        Ok((turn, error))
    }

    /// The turn under way. Settings that have been raised since its prompt count at once.
    pub(super) fn turn<'c>(&self, conversation: &'c mut Conversation) -> Result<&'c mut Turn> {
        let expired = |turn: &Turn| match turn.opening {
            Opening::Prompt => false,
            Opening::Unannounced(since) => {
                turn.ended || since.elapsed().map_or(true, |age| age > UNANNOUNCED_POLICY_LIFE)
            }
        };
        let mut turn = match conversation.turn.take() {
            Some(turn) if !expired(&turn) => turn,
            earlier => {
                conversation.lost &= earlier.is_none();
                let (could_write, blocked) = earlier
                    .filter(|turn| !turn.ended)
                    .map_or((false, false), |turn| (turn.could_write, turn.blocked));
                Turn {
                    could_write,
                    blocked,
                    ..self.open_turn(Opening::Unannounced(SystemTime::now()))?.0
                }
            }
        };
        turn.modes = turn.modes.stricter(self.settings.modes());
        Ok(conversation.turn.insert(turn))
    }

    /// The turn's policy. One that could not be read at the prompt is empty.
    pub(super) fn policy(&self, turn: &Turn) -> Result<Policy> {
        turn.policy.map_or_else(|| Ok(Policy::default()), |tag| Policy::stored(&self.store, tag))
    }

    /// The turn, for a call that could write.
    pub(super) fn writing_turn(&self, conversation: &mut Conversation) -> Result<Turn> {
        let turn = self.turn(conversation)?;
        (turn.could_write, turn.ended) = (true, false);
        Ok(turn.clone())
    }

    pub(super) fn open_change(&self, id: ChangeId) -> Result<Change<'_>> {
        Change::open(self.project, &self.store, id)
    }

    /// The conversation's open change, with whatever was written since the last call recorded.
    pub(super) fn change(&self, conversation: &mut Conversation) -> Result<Option<Change<'_>>> {
        for watch in std::mem::take(&mut conversation.watched) {
            let mut change = self.open_change(watch.id.clone())?;
            if change.was_claimed_since(&watch) {
                continue;
            }
            if change.was_written_since(&watch) {
                change.claim(&watch.by, [])?;
                change.observe(&watch.by)?;
                conversation.change = Some(watch.id);
            } else {
                conversation.watched.push(watch);
            }
        }
        let Some(id) = conversation.change.clone() else { return Ok(None) };
        let mut change = self.open_change(id)?;
        conversation.lost |= change.progress.was_lost();
        if change.progress.closed {
            conversation.change = None;
            return Ok(None);
        }
        change.observe(self.caller)?;
        Ok(Some(change))
    }

    /// The framework text, which counts as delivered from here on.
    pub(super) fn deliver_framework(&self, conversation: &mut Conversation) -> String {
        conversation.reader(self.caller).framework = true;
        let framework = (self.setup.framework)(&self.voice().changes());
        match self.settings.modes().stages {
            Mode::Off => {
                format!("{framework}\nThis team has made the plan, spec and review optional.")
            }
            Mode::Warn | Mode::Strict => framework.trim_end().to_owned(),
        }
    }

    /// Those of `rules` that the agent has not been given.
    pub(super) fn unread<'r>(
        &self,
        conversation: &mut Conversation,
        rules: impl Iterator<Item = &'r Rule>,
    ) -> Vec<&'r Rule> {
        let reader = conversation.reader(self.caller);
        rules.filter(|rule| !reader.rules.contains(&rule.tag)).collect()
    }

    /// The rules' texts, which count as delivered from here on.
    pub(super) fn deliver_rules(
        &self,
        conversation: &mut Conversation,
        policy: Tag,
        rules: &[&Rule],
    ) -> Result<String> {
        let texts = Policy::stored_texts(&self.store, policy, rules)?;
        conversation.reader(self.caller).rules.extend(rules.iter().map(|rule| rule.tag));
        Ok(messages::rules(
            rules.iter().filter_map(|rule| Some((&rule.path, texts.get(&rule.tag)?.as_str()))),
        ))
    }

    /// The general rules and those for the files that the plan names, unless the agent has them.
    pub(super) fn brief(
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
        let subject = Some(Tag::of(format!("{policy}{plan}")));
        if std::mem::replace(&mut conversation.reader(self.caller).briefed_on, subject) == subject {
            return Ok(None);
        }
        let named = rules::paths_named(plan, self.project, &self.workdir());
        let all = Policy::stored(&self.store, policy)?.rules;
        let unread =
            self.unread(conversation, all.iter().filter(|rule| rule.applies_to_plan(&named)));
        (!unread.is_empty()).then(|| self.deliver_rules(conversation, policy, &unread)).transpose()
    }
}
