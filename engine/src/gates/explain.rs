//! `paqad explain`: how Paqad would judge a path or a command line, and why. It changes nothing.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::codex_flags;
use super::command::{self, PaqadCommand};
use crate::model::edit::{FileEdit, Operation};
use crate::model::tool::Effect;
use crate::project::Project;
use crate::project::classify::{Kind, Origin};
use crate::project::ignore::Ignores;
use crate::project::policy::Policy;
use crate::project::protection::{self, Breach, Guarded};
use crate::project::settings::Environment;
use crate::report::{MessageContext, Request};
use crate::util::paths::{self, RelPath};
use crate::{Problem, Result, git, shell, verify};

/// What an agent's change to a file needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Needs {
    /// The user's word, since the file is protected.
    Permission,
    /// A plan and a spec first, and then a review and the checks.
    Stages,
    /// The checks alone.
    Checks,
    /// Nothing.
    Nothing,
}

/// How a change to one file is judged.
#[derive(Debug, Serialize)]
pub struct FileExplanation {
    /// From the project's root, or in full if it lies outside.
    pub path: String,
    /// What the change needs.
    pub needs: Needs,
    /// What the file is taken for.
    pub because: String,
    /// The names of the checks that the change would run.
    pub checks: Vec<String>,
    /// The rules that apply to it.
    pub rules: Vec<RelPath>,
}

/// How a command line is judged.
#[derive(Debug, Serialize)]
pub struct CommandExplanation {
    /// The programs that it runs, with their wrappers taken off.
    pub programs: Vec<String>,
    /// Whose work is whatever changes while it runs.
    pub effect: &'static str,
    /// Why it is refused, whatever the plan.
    pub refusal: Option<String>,
    /// The files that it visibly writes.
    pub writes: Vec<FileExplanation>,
}

/// Explains by the files as they are now, as for a turn that began at this moment.
pub struct Explainer<'a> {
    request: Request<'a>,
    environment: &'a Environment,
    guarded: &'a dyn Fn(&Project) -> Vec<Guarded>,
    ignore_file: PathBuf,
}

impl<'a> Explainer<'a> {
    /// `guarded` gives the hosts' protected files for a project.
    pub fn new(
        request: Request<'a>,
        environment: &'a Environment,
        guarded: &'a dyn Fn(&Project) -> Vec<Guarded>,
    ) -> Result<Self> {
        let config = git::Config::start(&request.project.root)?.finish();
        let ignore_file =
            config.ignore_file(&request.project.repository, &environment.default_ignore_file);
        Ok(Self { request, environment, guarded, ignore_file })
    }

    /// An edit of the file at `path`, from the folder where the command runs.
    pub fn path(&self, path: &Path) -> Result<FileExplanation> {
        let path = paths::normalize(&self.request.workdir.join(path));
        self.edit(&FileEdit::new(path, Operation::Unseen), Origin::Authored)
    }

    /// A Bash command line.
    pub fn command(&self, line: &str) -> Result<CommandExplanation> {
        let Request { project, workdir, settings, .. } = self.request;
        let reading = shell::read(line, workdir, &self.environment.home)
            .map_err(|gave_up| Problem::new("the command", gave_up))?;
        let commands: Vec<_> =
            reading.invocations.iter().filter_map(PaqadCommand::recognise).collect();
        let facts = command::Facts {
            commands: &commands,
            overrides: &codex_flags::overrides(&reading, &self.environment.codex_home),
            codex_mode: settings.modes().codex,
            may_configure: false,
            pending: &[],
            answerable: &BTreeSet::new(),
        };
        let context = MessageContext { root: &project.root, workdir, program: "paqad" };
        let guarded = protection::guarded(project, self.environment, (self.guarded)(project));
        let swept = protection::swept(&reading.sweeps(), project, &guarded);
        let refusal = match command::judge(&facts, context) {
            Some((_, reason)) => Some(reason),
            None if swept.is_empty() => None,
            None => Some(super::messages::breaches(&swept)),
        };
        let effect = match reading.effects(&project.root).effect {
            Effect::Nothing => "It only reads, so whatever changes meanwhile is yours.",
            Effect::Git => {
                "It is git's: what it changes keeps its owner, and what it brings is nobody's."
            }
            Effect::Script => {
                "It could write anything, so whatever changes while it runs is the agent's work."
            }
            Effect::GitAndScript => {
                "It both writes and has git bring content, so the agent may be asked what is its own."
            }
        };
        let explain = |edit: &FileEdit| self.edit(edit, Origin::of_command_write(edit.operation));
        let edits = reading.writes();
        Ok(CommandExplanation {
            programs: reading.invocations.iter().map(|call| call.name().to_owned()).collect(),
            effect,
            refusal,
            writes: edits.iter().map(explain).collect::<Result<_>>()?,
        })
    }

    fn edit(&self, edit: &FileEdit, origin: Origin) -> Result<FileExplanation> {
        let real = paths::real(&edit.path);
        let holder = real.parent().map(Project::find).transpose()?.flatten();
        let project = holder.as_ref().unwrap_or(self.request.project);
        let policy = Policy::read(project).0;
        let shown = self.request.project.relative(&real);
        let plain = |needs, because: &str| FileExplanation {
            path: shown.as_ref().map_or_else(|| real.display().to_string(), RelPath::to_string),
            needs,
            because: because.to_owned(),
            checks: Vec::new(),
            rules: Vec::new(),
        };
        let guarded = protection::guarded(project, self.environment, (self.guarded)(project));
        match protection::breach(edit, &real, project, &policy.scripts, &guarded) {
            Some(Breach::Unclear) => {
                return Ok(plain(
                    Needs::Permission,
                    "protected in part: Paqad's hooks, and what would switch them off",
                ));
            }
            Some(_) => {
                return Ok(plain(
                    Needs::Permission,
                    "protected, since it holds the agent to the process",
                ));
            }
            None => {}
        }
        let Some(path) = project.relative(&real) else {
            return Ok(plain(Needs::Nothing, "outside any Paqad project"));
        };
        let is_tracked = !path.is_root() && git::is_tracked(&project.root, path.as_str())?;
        if !is_tracked && Ignores::new(project, &self.ignore_file).covers(&path) {
            return Ok(plain(Needs::Nothing, "ignored by git"));
        }
        let origin = if is_tracked { Origin::Tracked } else { origin };
        let category = policy.classifier(self.request.host_folders).category(&path, origin);
        let kind = category.kind();
        let checks = policy.checks.iter().filter(|check| verify::is_for(check, &path, kind));
        let checks: Vec<_> = checks.map(|check| check.name.clone()).collect();
        let rules =
            policy.rules.iter().filter(|rule| kind == Kind::Feature && rule.applies_to(&path));
        let needs = match kind {
            Kind::Feature => Needs::Stages,
            _ if kind.needs_checks() || !checks.is_empty() => Needs::Checks,
            _ => Needs::Nothing,
        };
        Ok(FileExplanation {
            checks,
            rules: rules.map(|rule| rule.path.clone()).collect(),
            ..plain(needs, &category.to_string())
        })
    }
}
