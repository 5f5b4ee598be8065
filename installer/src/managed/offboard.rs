//! Taking Paqad out of a project.

use std::path::Path;

use paqad_engine::project;
use paqad_engine::project::{Project, config, rules, settings};
use paqad_engine::util::files;
use strum::VariantArray;

use super::{Content, File, FileScope, Plan, project as project_files};
use crate::hosts::{Host, Provider};
use crate::machine::Machine;
use crate::stack;
use crate::stack::{Catalog, DetectedPackages};

/// What would take Paqad's part out of each file. It writes nothing.
pub fn plan(project: &Project, machine: &Machine) -> anyhow::Result<Plan> {
    let file = |path: &str, content| File {
        path: project.root.join(path),
        scope: FileScope::Shared,
        content,
    };
    let mut all = project_files::for_providers(
        project,
        machine,
        Provider::VARIANTS,
        &DetectedPackages::find(project, &Catalog::load()?).stacks(),
    )?;
    all.push(project_files::team_settings(project));
    all.extend(project_files::starter_rules(project, &stack::known()?));
    all.push(file(
        config::PATH,
        Content::ProjectFile { providers: Vec::new(), checks: Vec::new() },
    ));
    // The marker goes last, so that an interrupted run can be repeated.
    all.push(file(
        project::MARKER,
        Content::Seed(project.read_text(project::MARKER)?.unwrap_or_default()),
    ));

    // Personal settings stay, and so must what keeps them out of git.
    if project.root.join(settings::LOCAL_FILE).exists() {
        all.retain(|file| !file.path.ends_with(".paqad/.gitignore"));
    }
    let mut plan = Plan::for_project(project);
    // A linked work tree may share the main checkout's hook file, which is not its to remove.
    all.retain(|file| file.path.starts_with(&project.root));
    for file in &all {
        // Another tool's file may be in any state, if nothing of Paqad's is in it.
        if let Err(error) = plan.remove_file(file, project)
            && text_or_empty(&file.path).contains("paqad")
        {
            return Err(error);
        }
    }
    for host in Host::VARIANTS {
        let hook_file = host.hook_file(project);
        if hook_file.starts_with(&project.root) {
            plan.notes.extend(host.spec().offboarding_note(&text_or_empty(&hook_file)));
        }
    }
    Ok(plan)
}

fn text_or_empty(path: &Path) -> String {
    files::read_text(path).ok().flatten().unwrap_or_default()
}

/// What people wrote for Paqad, and is still there.
pub fn kept(project: &Project) -> Vec<&'static str> {
    [".paqad", rules::FOLDER].into_iter().filter(|path| project.root.join(path).exists()).collect()
}

/// Deletes `.paqad/`, with the team's changes and decisions, and this work tree's state and ledger.
pub fn purge(project: &Project) -> anyhow::Result<()> {
    files::optional(fs_err::remove_dir_all(project.root.join(".paqad")))?;
    let store = project.store();
    // `projects` holds the state of nested projects, which stays.
    for name in files::names(store.folder())? {
        if name == "projects" {
            continue;
        }
        let path = store.folder().join(name);
        if path.is_dir() {
            fs_err::remove_dir_all(path)?;
        } else {
            fs_err::remove_file(path)?;
        }
    }
    _ = std::fs::remove_dir(store.folder());
    Ok(())
}
