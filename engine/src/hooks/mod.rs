//! Answers one event: gather the facts, ask the gates, keep the record.

mod attribution;
mod edit;
mod prompt;
mod session;
mod start;
mod stop;
mod tool;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use semver::Version;
use session::Hook;

use crate::event::{Call, Event, EventKind, FileEdit, Operation, Reply, Verdict};
use crate::project::Project;
use crate::settings::Surroundings;
use crate::verify::Runner;
use crate::{Result, paths};

/// What the engine is handed by the program around it.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    /// The folder where the agent started, with links resolved. It can write there.
    pub workdir: &'a Path,
    /// Variables and files outside the project.
    pub surroundings: &'a Surroundings,
    /// The running Paqad's version.
    pub version: &'a Version,
    /// Paqad's absolute path, quoted for the agent's shell.
    pub program: &'a str,
    /// The framework text, given the folder for new changes.
    pub framework: &'a dyn Fn(&str) -> String,
    /// The names of the hosts' own folders, which hold no feature work.
    pub host_folders: &'a [&'a str],
    /// Runs checks and rule programs.
    pub runner: &'a dyn Runner,
}

/// The verdict on an event in `project`. On an error the caller must let the work go on.
pub fn answer(project: &Project, event: Event, setup: Setup<'_>) -> Result<Verdict> {
    let Event { caller, kind } = event;
    let hook = Hook::new(project, &caller, setup);
    if !hook.is_enabled() {
        return if matches!(kind, EventKind::Stop { .. }) {
            stop::disabled(&hook)
        } else {
            Ok(Verdict::default())
        };
    }
    match kind {
        EventKind::Start(history) => start::start(&hook, history),
        EventKind::Prompt(_) if caller.subagent.is_some() => prompt::subagent_task(&hook),
        EventKind::Prompt(text) => prompt::prompt(&hook, &text),
        EventKind::BeforeTool(Call::Edit(edits)) => edit_anywhere(&hook, edits).map(Verdict::from),
        EventKind::BeforeTool(Call::Shell { command, folder }) => {
            tool::shell(&hook, &command, &folder)
        }
        EventKind::BeforeTool(Call::Opaque) => tool::opaque(&hook),
        EventKind::AfterWait => tool::after_wait(&hook),
        EventKind::Stop { continued, message } => stop::stop(&hook, continued, &message),
        EventKind::SubagentStop(message) => stop::subagent_stop(&hook, &message),
    }
}

/// Each file meets the gates of the project that it really lies in. Other files meet none.
fn edit_anywhere(hook: &Hook<'_>, edits: Vec<FileEdit>) -> Result<Reply> {
    let mut by_root: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for mut edit in edits {
        edit.path = target(&edit);
        if let Some(root) = edit.path.parent().and_then(Project::root_above) {
            by_root.entry(root.to_owned()).or_default().push(edit);
        }
    }
    let own = by_root.remove(&hook.project.root).unwrap_or_default();
    let mut context = Vec::new();
    for (root, edits) in by_root {
        let project = Project::at(&root)?;
        let other = Hook::new(&project, hook.caller, Setup { workdir: &root, ..hook.setup });
        if !other.is_enabled() {
            continue;
        }
        let from_there =
            |text| format!("The paths below are in another project, {}.\n{text}", root.display());
        match edit::edit(&other, &edits)? {
            Reply::Silence => {}
            Reply::Context(text) => context.push(from_there(text)),
            Reply::Refuse(reason) => return Ok(Reply::Refuse(from_there(reason))),
        }
    }
    Ok(match edit::edit(hook, &own)? {
        Reply::Silence => Reply::context(&context),
        Reply::Context(text) => Reply::context(&[vec![text], context].concat()),
        Reply::Refuse(reason) => Reply::Refuse([vec![reason], context].concat().join("\n\n")),
    })
}

/// The file that really changes. Deleting a link removes the link, not its target.
fn target(edit: &FileEdit) -> PathBuf {
    match (edit.operation, edit.path.parent(), edit.path.file_name()) {
        (Operation::Delete, Some(folder), Some(name)) => paths::real(folder).join(name),
        _ => paths::real(&edit.path),
    }
}
