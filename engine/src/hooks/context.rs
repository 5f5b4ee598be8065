//! What every event's handler needs: the project, its settings, and the conversation's state there.

use std::path::Path;
use std::time::SystemTime;

use semver::Version;

use super::conversation::{ChangeLink, Conversation, Visit};
use super::turn::{Opening, PlaceTurn, Turn};
use crate::Result;
use crate::model::change_id::ChangeId;
use crate::model::event::Caller;
use crate::project::Project;
use crate::project::policy::{Policy, RuleTexts};
use crate::project::protection::{self, Guarded};
use crate::project::settings::{Environment, Key, Layer, Settings};
use crate::report::MessageContext;
use crate::state::activity::Journal;
use crate::state::ledger::{self, Entry};
use crate::state::pointers::Pointers;
use crate::state::{Store, faults, user_writes};
use crate::util::digest::ShortHash;
use crate::util::layout;
use crate::util::paths::RelPath;
use crate::verify::Runner;

/// What the engine is handed by the program around it.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    /// The folder where the agent started, with links resolved. It can write there.
    pub workdir: &'a Path,
    /// Variables and files outside the project.
    pub environment: &'a Environment,
    /// The running Paqad's version.
    pub version: &'a Version,
    /// Paqad's absolute path, quoted for the agent's shell.
    pub program: &'a str,
    /// The framework text, given the folder for new changes.
    pub framework: &'a dyn Fn(&str) -> String,
    /// The names of the hosts' own folders, which hold no feature work.
    pub host_folders: &'a [&'a str],
    /// The hosts' files that hold a project's hooks, approvals and helpers.
    pub guarded: &'a dyn Fn(&Project) -> Vec<Guarded>,
    /// The most bytes of rules that the host passes on whole as context.
    pub context_limit: usize,
    /// Whether the host takes context before a call. If not, it comes after.
    pub takes_context_before_call: bool,
    /// Runs checks and rule programs.
    pub runner: &'a dyn Runner,
}

/// One hook call, as it bears on one project: the conversation's home, or a place that it visits.
///
/// Locks are taken in this order: the conversation, its trackers, one change, anything else.
pub(super) struct Hook<'a> {
    pub(super) project: Project,
    pub(super) store: Store,
    pub(super) caller: &'a Caller,
    pub(super) settings: Settings,
    pub(super) setup: Setup<'a>,
    /// The same call in the conversation's home, if this is another place.
    pub(super) home: Option<&'a Hook<'a>>,
}

impl<'a> Hook<'a> {
    pub(super) fn new(project: &Project, caller: &'a Caller, setup: Setup<'a>) -> Self {
        let settings = Settings::load(Some(project), setup.environment);
        Self {
            project: project.clone(),
            store: project.store(),
            caller,
            settings,
            setup,
            home: None,
        }
    }

    /// The same call in another worktree or project, unless Paqad is not on there.
    pub(super) fn visit(&'a self, root: &Path) -> Option<Self> {
        let project = Project::at(root).ok()?;
        Some(Self { home: Some(self), ..Self::new(&project, self.caller, self.setup) })
            .filter(Self::is_enabled)
    }

    /// Whether the project is onboarded and switched on, as its files now stand.
    pub(super) fn is_enabled(&self) -> bool {
        self.settings.is_on(Key::PaqadEnable) && self.project.root.join(layout::MARKER).exists()
    }

    /// Whether Paqad is off only by a file that the agent could have changed in this turn.
    pub(super) fn was_switched_off_unseen(&self) -> bool {
        let local_file = self.project.root.join(layout::LOCAL_SETTINGS);
        let by_user = match self.settings.top_layer(Key::PaqadEnable) {
            _ if self.settings.is_on(Key::PaqadEnable) => false,
            Some(Layer::Environment) => true,
            Some(Layer::Local) => {
                user_writes::is_users(&self.setup.environment.home_store(), &local_file)
            }
            _ => false,
        };
        !by_user
            && Conversation::running_turn(&self.store, self.caller)
                .is_some_and(|turn| turn.has_run_commands() && !turn.directives.configure)
    }

    /// The home, if this is another worktree of it.
    pub(super) fn main_checkout(&self) -> Option<&'a Hook<'a>> {
        self.home.filter(|home| self.project.is_worktree_of(&home.project))
    }

    pub(super) fn guarded(&self) -> Vec<Guarded> {
        protection::guarded(
            &self.project,
            self.setup.environment,
            (self.setup.guarded)(&self.project),
        )
    }

    /// A path as the agent and the user know it.
    pub(super) fn name(&self, path: &Path) -> String {
        let relative = self.project.relative(path).filter(|path| !path.is_root());
        relative.map_or_else(|| path.display().to_string(), |path| path.to_string())
    }

    pub(super) fn messages(&self) -> MessageContext<'_> {
        MessageContext {
            root: &self.project.root,
            workdir: self.setup.workdir,
            program: self.setup.program,
        }
    }

    /// Where the agent started, if that is in this project.
    pub(super) fn workdir(&self) -> RelPath {
        self.project.relative(self.setup.workdir).unwrap_or_default()
    }

    pub(super) fn journal(&self) -> Journal {
        Journal(self.project.shared_store())
    }

    /// Logs a fault in the project or, where that cannot be written, in the user's home folder.
    pub(super) fn log_fault(&self, message: &str) {
        if faults::record(&self.store, message).is_err() {
            _ = faults::record(&self.setup.environment.home_store(), message);
        }
    }

    /// The value of a step that the hook can do without. If it failed, that is logged.
    pub(super) fn or_log<T: Default>(&self, result: Result<T>) -> T {
        result.unwrap_or_else(|error| {
            self.log_fault(&error.to_string());
            T::default()
        })
    }

    /// Adds a row to the ledger. No verdict depends on that.
    pub(super) fn record(&self, change: Option<&ChangeId>, entry: Entry) {
        self.or_log(ledger::record(&self.store, self.caller, change, entry));
    }

    /// Reads the project's policy, and stores it for the rest of the turn.
    pub(super) fn fix_policy(&self) -> PlaceTurn {
        self.store_policy(Policy::read(&self.project))
    }

    pub(super) fn store_policy(&self, (policy, texts): (Policy, RuleTexts)) -> PlaceTurn {
        if let Some(error) = &policy.project_file_error {
            self.log_fault(error);
        }
        // Other conversations learn where this one started, since it may keep decisions there.
        let folders = Pointers::update(&self.store, |pointers| {
            pointers.folders.extend(self.workdir().descent());
            pointers.folders.clone()
        });
        PlaceTurn {
            modes: self.settings.modes(),
            policy: self.or_log(policy.save(texts, &self.store).map(Some)),
            ignore_file: self.setup.environment.default_ignore_file.clone(),
            folders: self.or_log(folders),
            activity_start: self.journal().end(),
            ..PlaceTurn::default()
        }
    }

    /// The turn under way. If no prompt has opened one, this does.
    pub(super) fn open_turn<'c>(&self, conversation: &'c mut Conversation) -> Result<&'c mut Turn> {
        let home = self.home.unwrap_or(self);
        let opening = Opening::Unannounced(SystemTime::now());
        let turn = match conversation.turn.take() {
            Some(turn) if !turn.has_expired() => turn,
            Some(mut turn) if !turn.has_ended() => {
                let PlaceTurn { modes, policy, folders, .. } = home.fix_policy();
                turn.opening = opening;
                turn.home = PlaceTurn { modes, policy, folders, ..turn.home };
                turn
            }
            earlier => {
                // With no prompt to come, this is where a lost record stops counting.
                if earlier.is_some() {
                    conversation.lost = false;
                }
                Turn::new(opening, home.journal().now()?, home.fix_policy())
            }
        };
        Ok(conversation.turn.insert(turn))
    }

    /// The turn's state in this project, which is fixed at the turn's first call there. Settings that
    /// have been raised since count at once.
    pub(super) fn open_place<'c>(
        &self,
        conversation: &'c mut Conversation,
    ) -> Result<&'c mut PlaceTurn> {
        let at_home = &self.open_turn(conversation)?.home;
        let (ignore_file, activity_start) = (at_home.ignore_file.clone(), at_home.activity_start);
        let place = if self.home.is_none() {
            &mut self.open_turn(conversation)?.home
        } else {
            let visit = self.visit_in(conversation);
            let is_worktree = visit.is_worktree;
            visit.turn.get_or_insert_with(|| {
                let place = PlaceTurn { ignore_file, ..self.fix_policy() };
                // Worktrees share the journal, and earlier commands may have written here.
                if is_worktree { PlaceTurn { activity_start, ..place } } else { place }
            })
        };
        place.modes = place.modes.stricter(self.settings.modes());
        Ok(place)
    }

    /// The same, if the turn has been here.
    pub(super) fn place<'c>(&self, conversation: &'c Conversation) -> Option<&'c PlaceTurn> {
        if self.home.is_none() {
            return conversation.turn.as_ref().map(|turn| &turn.home);
        }
        conversation.visits.iter().find(|visit| visit.root == self.project.root)?.turn.as_ref()
    }

    fn visit_in<'c>(&self, conversation: &'c mut Conversation) -> &'c mut Visit {
        let (visits, root) = (&mut conversation.visits, &self.project.root);
        let index = visits.iter().position(|visit| visit.root == *root).unwrap_or_else(|| {
            let is_worktree = self.main_checkout().is_some();
            visits.push(Visit { root: root.clone(), is_worktree, ..Visit::default() });
            visits.len() - 1
        });
        &mut visits[index]
    }

    pub(super) fn link<'c>(&self, conversation: &'c mut Conversation) -> &'c mut ChangeLink {
        if self.home.is_none() {
            &mut conversation.link
        } else {
            &mut self.visit_in(conversation).link
        }
    }

    /// The turn's policy. If its stored copy is damaged, the project's files stand in.
    pub(super) fn policy(&self, stored: Option<ShortHash>) -> Policy {
        let read = stored.map(|hash| Policy::stored(&self.store, hash)).transpose();
        self.or_log(read).unwrap_or_else(|| Policy::read(&self.project).0)
    }
}
