//! The check commands of `project-profile.yaml`.

use paqad_engine::project::Project;
use paqad_engine::project::config::Check;

use super::Migration;
use crate::stack;

pub(super) const PATH: &str = ".paqad/project-profile.yaml";

/// The team's own commands take the place of the detected ones. The `format` command rewrites files.
pub(super) fn carry_over(project: &Project, migration: &mut Migration) -> anyhow::Result<()> {
    let profile = super::yaml(project, PATH)?;
    let mut skipped = Vec::new();
    for (name, command) in profile["commands"].as_hash().into_iter().flatten() {
        let (Some(name), Some(command)) = (name.as_str(), command.as_str().map(str::trim)) else {
            continue;
        };
        let is_check =
            matches!(name, "test" | "lint" | "typecheck") && !command.starts_with("echo ");
        let run = match stack::as_check_command(project, command)? {
            Some(run) if is_check => run,
            _ if command.is_empty() => continue,
            _ => {
                skipped.push(format!("{name} (`{command}`)"));
                continue;
            }
        };
        let name = if name == "typecheck" { "types" } else { name };
        let is_detected =
            migration.checks.iter().any(|check| check.run == run && check.dir.is_none());
        if !is_detected {
            migration.checks.retain(|check| check.name != name);
            migration.checks.push(Check { name: name.to_owned(), run, ..Check::default() });
        }
    }
    if !skipped.is_empty() {
        migration.notes.push(format!(
            "These commands in {PATH} are not checks, or are missing, or rewrite files: {}",
            skipped.join(", ")
        ));
    }
    Ok(())
}
