//! The files in a project.

use paqad_engine::project;
use paqad_engine::project::config::ProjectFile;
use paqad_engine::project::{Project, config, rules};
use paqad_engine::util::paths;

use super::{Content, File, FileScope, Markers, PlanMode, TEAM_SETTINGS};
use crate::hosts::hook_file::Wiring;
use crate::hosts::{Host, Provider, codex};
use crate::machine::Machine;
use crate::migration::{self, Migration};
use crate::stack::{Stack, Survey};
use crate::sys::text_file::read_exactly;
use crate::templates::template;

/// A project's part of a plan.
#[derive(Debug, Default)]
pub(super) struct Wanted {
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
    let all = <Provider as strum::VariantArray>::VARIANTS.iter().copied();
    let in_use: Vec<_> = all.filter(|provider| provider.is_in_use(project)).collect();
    if in_use.is_empty() { vec![Provider::CodexCli] } else { in_use }
}

fn shared(project: &Project, path: &str, content: Content) -> File {
    File { path: project.root.join(path), scope: FileScope::Shared, content }
}

pub(super) fn wanted(
    project: &Project,
    machine: &Machine,
    mode: PlanMode<'_>,
) -> anyhow::Result<Wanted> {
    let (first_time, mut chosen) = match mode {
        PlanMode::Onboard(added) => (!project.root.join(config::PATH).exists(), added.to_vec()),
        _ => (false, Vec::new()),
    };
    let migrates = first_time && migration::is_due(project);
    if migrates {
        chosen.extend(migration::providers(project));
    } else if !first_time {
        chosen.extend(providers(&ProjectFile::load(project)?));
    }
    if chosen.is_empty() && matches!(mode, PlanMode::Onboard(_)) {
        chosen.push(Provider::CodexCli);
    }
    chosen.sort();
    chosen.dedup();

    // The search reads many folders, and only committed files depend on it.
    let catalog = if mode.changes_shared_files() { Stack::all()? } else { Vec::new() };
    let survey = Survey::of(project, &catalog);
    let (stacks, checks) = (survey.stacks(), if first_time { survey.checks() } else { Vec::new() });
    let mut files = for_providers(project, machine, &chosen, &stacks)?;
    files.append(&mut migration::cleaned(project)?);
    let mut brought = Migration { checks, ..Migration::default() };
    if migrates {
        brought = migration::plan(project, machine, brought.checks)?;
        files.iter_mut().try_for_each(keep_ignoring)?;
        files.append(&mut brought.files);
    }
    // These are the team's from then on, so one that they delete does not come back.
    if first_time {
        files.push(team_settings(project));
        if !migrates || !project.root.join(rules::FOLDER).exists() {
            files.extend(starter_rules(project, &stacks));
        }
    }
    // These two come last, so that a run that is cut short still counts as the first.
    files.push(shared(
        project,
        config::PATH,
        Content::ProjectFile { providers: chosen.clone(), checks: brought.checks },
    ));
    files.push(shared(
        project,
        project::MARKER,
        Content::Seed(template!("project/framework-path.txt").to_owned()),
    ));
    Ok(Wanted { providers: chosen, files, notes: brought.notes })
}

pub(super) fn for_providers(
    project: &Project,
    machine: &Machine,
    chosen: &[Provider],
    stacks: &[Stack],
) -> anyhow::Result<Vec<File>> {
    let mut files =
        vec![shared(project, ".paqad/.gitignore", Content::Ignore(template!("project/gitignore")))];
    let entry_of = |provider: Provider| paths::real(&project.root.join(provider.entry().path));
    for &provider in chosen {
        // Where entry files are links to one, that gets the fullest block, once.
        let sharing = chosen.iter().filter(|&&other| entry_of(other) == entry_of(provider));
        if sharing.max_by_key(|other| other.entry().block.len()) == Some(&provider) {
            files.push(shared(project, provider.entry().path, Content::Entry(provider.entry())));
        }
        let Some(host) = provider.host() else { continue };
        // It also gives every work tree a `.codex/`, without which Codex loads no hooks there.
        files.push(shared(
            project,
            &format!("{}/.gitignore", host.traits().folder),
            Content::Ignore(host.traits().ignored),
        ));
        let (wiring, scope) = Wiring::new(host, project, machine)?;
        files.push(File { path: host.hook_file(project), scope, content: Content::Hooks(wiring) });
        if host == Host::CodexCli {
            files.extend(codex::project_files(project, stacks)?);
        }
    }
    Ok(files)
}

pub(super) fn team_settings(project: &Project) -> File {
    shared(project, TEAM_SETTINGS, Content::Seed(template!("project/config.policy").to_owned()))
}

pub(super) fn starter_rules(project: &Project, stacks: &[Stack]) -> impl Iterator<Item = File> {
    let starters = stacks.iter().map(|stack| (stack.name.as_str(), stack.starter_rule()));
    let rules = [("general", template!("rules/general.md").to_owned())].into_iter().chain(starters);
    rules.map(|(name, text)| {
        shared(project, &format!("{}/{name}.md", rules::FOLDER), Content::Seed(text))
    })
}

/// The npm Paqad's block hides its caches and secrets, which stay. So its lines do, outside the block.
fn keep_ignoring(file: &mut File) -> anyhow::Result<()> {
    let (Content::Ignore(ours), Some(text)) = (&file.content, read_exactly(&file.path)?) else {
        return Ok(());
    };
    let is_needed = |line: &str| {
        matches!(line.trim_matches('/'), "project.toml" | "framework-path.txt" | "changes")
    };
    let inside = Markers::IGNORE.inside(&text).unwrap_or_default();
    let kept: String = inside
        .split_inclusive('\n')
        .filter(|line| !is_needed(line.trim()) && !ours.lines().any(|own| own == line.trim()))
        .collect();
    let rest = Markers::IGNORE.remove(&text);
    let gap = if kept.is_empty() || rest.is_empty() || rest.ends_with('\n') { "" } else { "\n" };
    file.content = Content::Migrated(Markers::IGNORE.place(ours, &format!("{rest}{gap}{kept}"))?);
    Ok(())
}
