//! The files in a project.

use paqad_engine::project;
use paqad_engine::project::config::ProjectFile;
use paqad_engine::project::{Project, config, rules};
use paqad_engine::util::paths;
use strum::VariantArray;

use super::{Content, File, FileScope, Markers, PlanMode, TEAM_SETTINGS};
use crate::hosts::Provider;
use crate::hosts::hook_file::HookProgram;
use crate::machine::Machine;
use crate::migration;
use crate::stack::{Catalog, DetectedPackages, Stack};
use crate::sys::text_file::read_exactly;
use crate::templates::template;

/// A project's part of a plan.
#[derive(Debug, Default)]
pub(super) struct ProjectFiles {
    pub(super) providers: Vec<Provider>,
    pub(super) files: Vec<File>,
    pub(super) notes: Vec<String>,
}

/// The providers in `project.toml` that this version knows.
pub fn providers(file: &ProjectFile) -> Vec<Provider> {
    file.providers.iter().filter_map(|name| Provider::named(name).ok()).collect()
}

/// The providers that a project seems to use, before it is onboarded.
pub fn suggested_providers(project: &Project) -> Vec<Provider> {
    let all = Provider::VARIANTS.iter().copied();
    let in_use: Vec<_> = all.filter(|provider| provider.is_in_use(project)).collect();
    if in_use.is_empty() { vec![Provider::DEFAULT] } else { in_use }
}

fn shared(project: &Project, path: &str, content: Content) -> File {
    File { path: project.root.join(path), scope: FileScope::Shared, content }
}

pub(super) fn files(
    project: &Project,
    machine: &Machine,
    mode: PlanMode<'_>,
) -> anyhow::Result<ProjectFiles> {
    let added = match mode {
        PlanMode::Onboard(added) => Some(added),
        _ => None,
    };
    let is_first_run = added.is_some() && !project.root.join(config::PATH).exists();
    let is_migration = is_first_run && migration::is_due(project);

    let mut chosen = added.unwrap_or_default().to_vec();
    if is_migration {
        chosen.extend(migration::providers(project));
    } else if !is_first_run {
        chosen.extend(providers(&ProjectFile::load(project)?));
    }
    if chosen.is_empty() && added.is_some() {
        chosen.push(Provider::DEFAULT);
    }
    chosen.sort();
    chosen.dedup();

    // Stack detection reads many folders, and only committed files depend on it.
    let catalog = if mode.changes_shared_files() { Catalog::load()? } else { Catalog::default() };
    let detected = DetectedPackages::find(project, &catalog);
    let stacks = detected.stacks();
    let mut checks = if is_first_run { detected.checks() } else { Vec::new() };

    let mut files = for_providers(project, machine, &chosen, &stacks)?;
    files.extend(migration::clean_up(project)?.into_iter().map(File::from));
    let mut notes = Vec::new();
    if is_migration {
        let migration = migration::plan(project, machine, checks)?;
        for file in &mut files {
            keep_npm_ignore_lines(file)?;
        }
        files.extend(migration.rewrites.into_iter().map(File::from));
        checks = migration.checks;
        notes = migration.notes;
    }
    // These are the team's from then on, so one that they delete does not come back.
    if is_first_run {
        files.push(team_settings(project));
        if !is_migration || !project.root.join(rules::FOLDER).exists() {
            files.extend(starter_rules(project, &stacks));
        }
    }
    // These two come last, so that an interrupted run still counts as the first.
    let project_file = Content::ProjectFile { providers: chosen.clone(), checks };
    files.push(shared(project, config::PATH, project_file));
    let marker = Content::Seed(template!("project/framework-path.txt").to_owned());
    files.push(shared(project, project::MARKER, marker));
    Ok(ProjectFiles { providers: chosen, files, notes })
}

pub(super) fn for_providers(
    project: &Project,
    machine: &Machine,
    chosen: &[Provider],
    stacks: &[Stack],
) -> anyhow::Result<Vec<File>> {
    let mut files =
        vec![shared(project, ".paqad/.gitignore", Content::Ignore(template!("project/gitignore")))];
    for &provider in chosen {
        if writes_entry_file(project, provider, chosen) {
            let entry = provider.entry_file();
            files.push(shared(project, entry.path, Content::Entry(entry)));
        }
        let Some(host) = provider.host() else { continue };
        let spec = host.spec();
        let gitignore = format!("{}/.gitignore", spec.folder());
        files.push(shared(project, &gitignore, Content::Ignore(spec.gitignore())));
        let program = HookProgram::new(host, project, machine)?;
        files.push(File {
            path: host.hook_file(project),
            scope: program.scope,
            content: Content::Hooks { host, program },
        });
        files.extend(spec.project_files(project, stacks)?.into_iter().map(File::from));
    }
    Ok(files)
}

/// Where entry files are symlinks to one file, only the provider with the longest block writes it.
fn writes_entry_file(project: &Project, provider: Provider, chosen: &[Provider]) -> bool {
    let real_path =
        |provider: Provider| paths::real(&project.root.join(provider.entry_file().path));
    let own_path = real_path(provider);
    let sharing = chosen.iter().copied().filter(|&other| real_path(other) == own_path);
    sharing.max_by_key(|other| other.entry_file().block.len()) == Some(provider)
}

pub(super) fn team_settings(project: &Project) -> File {
    shared(project, TEAM_SETTINGS, Content::Seed(template!("project/config.policy").to_owned()))
}

pub(super) fn starter_rules(project: &Project, stacks: &[Stack]) -> Vec<File> {
    let rule = |name: &str, text| {
        shared(project, &format!("{}/{name}.md", rules::FOLDER), Content::Seed(text))
    };
    let mut files = vec![rule("general", template!("rules/general.md").to_owned())];
    for stack in stacks {
        files.push(rule(&stack.name, stack.starter_rule()));
    }
    files
}

/// The npm Paqad's block in an ignore file hides its caches and secrets, which stay on disk. So its
/// lines are moved out of the block, except those that hide a file which must now be committed.
fn keep_npm_ignore_lines(file: &mut File) -> anyhow::Result<()> {
    let text = read_exactly(&file.path)?;
    let (Content::Ignore(ours), Some(text)) = (&file.content, text) else { return Ok(()) };
    let mut kept = String::new();
    for line in Markers::IGNORE.inside(&text).unwrap_or_default().split_inclusive('\n') {
        let pattern = line.trim();
        let must_be_committed =
            matches!(pattern.trim_matches('/'), "project.toml" | "framework-path.txt" | "changes");
        if !must_be_committed && !ours.lines().any(|own| own == pattern) {
            kept.push_str(line);
        }
    }
    let mut outside = Markers::IGNORE.remove(&text);
    if !kept.is_empty() && !outside.is_empty() && !outside.ends_with('\n') {
        outside.push('\n');
    }
    outside.push_str(&kept);
    file.content = Content::Migrated(Markers::IGNORE.place(ours, &outside)?);
    Ok(())
}
