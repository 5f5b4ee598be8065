//! What every event's handler needs: the conversation, its turn, its change, and deliveries.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::Setup;
use crate::artifact::Artifact;
use crate::change::{Change, ChangeId, Texts};
use crate::classify::Classifier;
use crate::decision::{Decision, Decisions};
use crate::digest::Tag;
use crate::directive::Directives;
use crate::event::Caller;
use crate::messages::{self, Voice};
use crate::paths::RelPath;
use crate::policy::Policy;
use crate::project::{self, Project};
use crate::protection::{Extent, Guarded};
use crate::rules::{self, Rule};
use crate::settings::{self, Key, Layer, Mode, Settings};
use crate::state::conversation::{Conversation, Opening, Record, Turn};
use crate::state::latest::Pointers;
use crate::state::ledger::{self, Entry};
use crate::state::{Store, faults, vouched};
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

    /// Whether the project is onboarded and switched on, as its files now stand.
    pub(super) fn is_enabled(&self) -> bool {
        self.settings.is_on(Key::PaqadEnable) && self.project.root.join(project::MARKER).exists()
    }

    /// Whether Paqad is off only by a file that the agent could have changed in this turn.
    pub(super) fn was_switched_off_unseen(&self) -> bool {
        let by_user = match self
            .settings
            .top_layer(Key::PaqadEnable)
            .filter(|_| !self.settings.is_on(Key::PaqadEnable))
        {
            Some(Layer::Environment) => true,
            Some(Layer::Local) => vouched::is_users(
                &self.setup.surroundings.home_store(),
                &self.project.root.join(settings::LOCAL_FILE),
            ),
            _ => false,
        };
        !by_user
            && Conversation::running_turn(&self.store, self.caller)
                .is_some_and(|turn| turn.ran_unseen && !turn.directives.configure)
    }

    /// The protected files besides those that [`crate::protection::is_policy_file`] knows by name.
    pub(super) fn guarded(&self) -> Vec<Guarded> {
        let surroundings = self.setup.surroundings;
        let own = [
            (self.project.root.join(settings::LOCAL_FILE), Extent::Whole),
            (surroundings.home_settings(), Extent::Whole),
            (surroundings.paqad_home(), Extent::Managed),
            (self.project.repository.git_dir.join("paqad"), Extent::Managed),
        ];
        own.into_iter()
            .map(|(path, extent)| Guarded { path, extent })
            .chain((self.setup.guarded)(self.project))
            .collect()
    }

    /// A path as the agent and the user know it.
    pub(super) fn name(&self, path: &Path) -> String {
        self.project
            .relative(path)
            .filter(|path| !path.is_root())
            .map_or_else(|| path.display().to_string(), |path| path.to_string())
    }

    pub(super) fn voice(&self) -> Voice<'_> {
        Voice { project: self.project, workdir: self.setup.workdir, program: self.setup.program }
    }

    pub(super) fn classifier<'p>(&'p self, policy: &'p Policy) -> Classifier<'p> {
        policy.classifier(self.setup.host_folders)
    }

    pub(super) fn conversation(&self) -> Result<Conversation> {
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

    fn decisions(&self, conversation: &Conversation) -> Result<Decisions<'_>> {
        let folders = conversation
            .turn
            .as_ref()
            .map_or_else(|| self.share_folders(), |turn| Ok(turn.folders.clone()))?;
        Ok(Decisions::among(self.project, self.setup.workdir, folders))
    }

    /// The pending decisions. It must be asked before a call is noted, which has not run yet.
    pub(super) fn pending(&self, conversation: &mut Conversation) -> Result<Vec<Decision>> {
        let pending = self.decisions(conversation)?.review(
            conversation.turn.as_ref().is_some_and(|turn| turn.ran_unseen && !turn.ended),
        )?;
        let Record { shown, answerable, .. } = &mut **conversation;
        for ids in [shown, answerable] {
            ids.retain(|id| pending.iter().any(|decision| decision.id == *id));
        }
        Ok(pending)
    }

    /// The same, for the user or the agent to see.
    pub(super) fn show_pending(&self, conversation: &mut Conversation) -> Result<Vec<Decision>> {
        let pending = self.pending(conversation)?;
        conversation.shown.extend(pending.iter().map(|decision| decision.id.clone()));
        Ok(pending)
    }

    /// The user has spoken, so the agent may pass on their answer to what was shown here, or what they name.
    pub(super) fn hear_user(&self, conversation: &mut Conversation, words: &str) -> Result<()> {
        let named = self
            .pending(conversation)?
            .into_iter()
            .map(|decision| decision.id)
            .filter(|id| words.contains(id));
        let shown = conversation.shown.clone();
        conversation.answerable.extend(named.chain(shown));
        if conversation.answerable.is_empty() {
            Ok(())
        } else {
            self.decisions(conversation)?.allow_resolving(&conversation.answerable)
        }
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
            directives: Directives::default(),
            could_write: false,
            ran_unseen: false,
            resolving: BTreeSet::new(),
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
                let new = self.open_turn(Opening::Unannounced(SystemTime::now()))?.0;
                match earlier.filter(|turn| !turn.ended) {
                    Some(Turn { could_write, ran_unseen, blocked, .. }) => {
                        Turn { could_write, ran_unseen, blocked, ..new }
                    }
                    None => new,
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
        conversation.reader().framework = true;
        let framework = (self.setup.framework)(&self.voice().changes());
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
        policy: Tag,
        rules: &[&Rule],
    ) -> Result<String> {
        let texts = Policy::stored_texts(&self.store, policy, rules)?;
        conversation.reader().rules.extend(rules.iter().map(|rule| rule.tag));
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
        if conversation.reader().briefed_on == subject {
            return Ok(None);
        }
        let named = rules::paths_named(plan, self.project, &self.workdir());
        let all = Policy::stored(&self.store, policy)?.rules;
        let mut unread =
            conversation.reader().unread(all.iter().filter(|rule| rule.applies_to_plan(&named)));

        // What the host would cut short waits for the next call. What never fits comes in a refusal.
        let (mut room, wanted) = (self.setup.context_limit, unread.len());
        unread.retain(|rule| room.checked_sub(rule.size).map(|left| room = left).is_some());
        if unread.len() == wanted || unread.is_empty() {
            conversation.reader().briefed_on = subject;
        }
        (!unread.is_empty()).then(|| self.deliver_rules(conversation, policy, &unread)).transpose()
    }
}
