//! What every event's handler needs: the conversation, its turn and its change.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::Setup;
use crate::change::{Change, ChangeId};
use crate::gates::messages::MessageContext;
use crate::hooks::conversation::{Conversation, Opening, Turn};
use crate::model::directive::Directives;
use crate::model::event::Caller;
use crate::project::classify::Classifier;
use crate::project::policy::Policy;
use crate::project::protection::{Extent, Guarded};
use crate::project::settings::{Key, Layer, Settings};
use crate::project::{Project, settings};
use crate::state::ledger::Entry;
use crate::state::{Store, faults, ledger, user_writes};
use crate::util::paths::RelPath;
use crate::{Error, Result, project};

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
            settings: Settings::load(Some(project), setup.environment),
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
            Some(Layer::Local) => user_writes::is_users(
                &self.setup.environment.home_store(),
                &self.project.root.join(settings::LOCAL_FILE),
            ),
            _ => false,
        };
        !by_user
            && Conversation::running_turn(&self.store, self.caller)
                .is_some_and(|turn| turn.ran_unseen && !turn.directives.configure)
    }

    /// The protected files besides those that [`crate::project::protection::is_policy_file`] knows by name.
    pub(super) fn guarded(&self) -> Vec<Guarded> {
        let environment = self.setup.environment;
        let own = [
            (self.project.root.join(settings::LOCAL_FILE), Extent::Whole),
            (environment.home_settings(), Extent::Whole),
            (environment.paqad_home(), Extent::Managed),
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

    pub(super) fn messages(&self) -> MessageContext<'_> {
        MessageContext {
            project: self.project,
            workdir: self.setup.workdir,
            program: self.setup.program,
        }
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

    pub(super) fn workdir(&self) -> RelPath {
        self.project.relative(self.setup.workdir).unwrap_or_default()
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
            ignore_file: self.setup.environment.default_ignore_file.clone(),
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
}
