//! How much of a managed file is Paqad's, and how that part is written and removed.

use std::fmt::Write;

use anyhow::Context;
use paqad_engine::project::config::Check;
use paqad_engine::util::text;

use super::Markers;
use crate::hosts::hook_file::HookProgram;
use crate::hosts::provider::EntryFile;
use crate::hosts::{Host, Provider};
use crate::migration::leftovers;
use crate::sys::text_file::with_line_ends_of;
use crate::templates::{fill, stamp, template};

#[derive(Debug)]
pub(crate) enum Content {
    /// Written if the file is missing, and never again.
    Seed(String),
    /// All Paqad's, until someone edits it. The text has a `{{stamp}}`.
    Generated(String),
    /// A marked block in an instructions file that is otherwise the user's.
    Entry(EntryFile),
    /// These lines, as a marked block in an ignore file.
    Ignore(&'static str),
    /// The user's file, changed once in the move from the npm Paqad.
    Migrated(String),
    /// Paqad's handlers, among any others.
    Hooks { host: Host, program: HookProgram },
    /// The team's, apart from adding providers. The checks are for a new file.
    ProjectFile { providers: Vec<Provider>, checks: Vec<Check> },
}

/// What should become of a file.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum FileOutcome {
    Unchanged,
    Write(String),
    /// It is left alone, though it may be out of date.
    EditedByUser,
}

impl Content {
    pub(super) fn outcome(&self, current: Option<&str>) -> anyhow::Result<FileOutcome> {
        let existing = current.unwrap_or_default();
        let text = match self {
            Self::Seed(_) if current.is_some() => return Ok(FileOutcome::Unchanged),
            Self::Seed(text) | Self::Migrated(text) => text.clone(),
            Self::Generated(text) => {
                if current.is_some() && !is_unedited(existing) {
                    return Ok(FileOutcome::EditedByUser);
                }
                with_line_ends_of(existing, &stamp::apply(text))
            }
            Self::Entry(entry) => {
                let users_text = leftovers::entry_without_npm_text(existing);
                let base = if users_text.is_empty() { entry.header } else { &users_text };
                Markers::ENTRY.place(entry.block, base)?
            }
            Self::Ignore(lines) => Markers::IGNORE.place(lines, existing)?,
            Self::Hooks { host, program } => {
                host.spec().hook_format().with_handlers(existing, program)?
            }
            Self::ProjectFile { providers, checks } => match current {
                Some(current) => with_providers(current, providers)?,
                None => new_project_file(providers, checks)?,
            },
        };
        if current == Some(text.as_str()) {
            return Ok(FileOutcome::Unchanged);
        }
        Ok(FileOutcome::Write(text))
    }

    /// The file without Paqad's part, or `None` if that is all of it.
    pub(super) fn without_paqads_part(&self, current: &str) -> anyhow::Result<Option<String>> {
        Ok(match self {
            Self::Seed(text) if equal_but_for_line_ends(current, text) => None,
            Self::Generated(_) if is_unedited(current) => None,
            Self::Seed(_) | Self::Generated(_) | Self::Migrated(_) | Self::ProjectFile { .. } => {
                Some(current.to_owned())
            }
            Self::Entry(entry) => {
                // Markers that are not one pair are an error here too.
                Markers::ENTRY.place("", current)?;
                let rest = leftovers::entry_without_npm_text(&Markers::ENTRY.remove(current));
                users_remainder(current, rest, entry.header)
            }
            Self::Ignore(_) => users_remainder(current, Markers::IGNORE.remove(current), ""),
            Self::Hooks { host, .. } => host.spec().hook_format().without_handlers(current)?,
        })
    }
}

/// Whether a generated file is as either Paqad wrote it.
fn is_unedited(text: &str) -> bool {
    stamp::is_intact(text) || leftovers::is_npm_default(text)
}

fn equal_but_for_line_ends(a: &str, b: &str) -> bool {
    a.replace("\r\n", "\n") == b.replace("\r\n", "\n")
}

/// `rest`, unless removing a block from `current` has left nothing, or only Paqad's `header`.
fn users_remainder(current: &str, rest: String, header: &str) -> Option<String> {
    let had_block = rest != current;
    if had_block && (rest.is_empty() || equal_but_for_line_ends(&rest, header)) {
        return None;
    }
    Some(rest)
}

fn new_project_file(providers: &[Provider], checks: &[Check]) -> anyhow::Result<String> {
    let names: toml_edit::Array = providers.iter().map(Provider::to_string).collect();
    let mut tables = String::new();
    for check in checks {
        write!(tables, "\n[[check]]\n{}", toml::to_string(check)?)?;
    }
    Ok(fill(
        template!("project/project.toml"),
        &[("providers", &names.to_string()), ("checks", &tables)],
    ))
}

/// Splices the new names in, so that no other byte moves.
fn with_providers(current: &str, providers: &[Provider]) -> anyhow::Result<String> {
    let (mark, body) = text::split_mark(current);
    let document = toml_edit::Document::parse(body)?;
    let list = document.get("providers").and_then(toml_edit::Item::as_array);
    let names = list.into_iter().flatten().filter_map(toml_edit::Value::as_str);
    let listed: Vec<_> = names.filter_map(|name| Provider::named(name).ok()).collect();
    let unlisted = providers.iter().filter(|provider| !listed.contains(provider));
    let added = text::join(unlisted.map(|provider| format!("\"{provider}\"")), ", ");
    if added.is_empty() {
        return Ok(current.to_owned());
    }
    let Some(list) = list else {
        let line = with_line_ends_of(body, &format!("providers = [{added}]\n"));
        return Ok(format!("{mark}{line}{body}"));
    };
    let bracket = list.span().context("`providers` has no place in the file")?.start;
    let (before, after) = body.split_at(bracket + 1);
    let separator = if list.is_empty() { "" } else { ", " };
    Ok(format!("{mark}{before}{added}{separator}{after}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_provider_is_added_without_moving_anything_else() {
        for (before, after) in [
            (
                "\u{feff}# é\r\nproviders = [ 'other' ] # why\r\n",
                "\u{feff}# é\r\nproviders = [\"codex-cli\",  'other' ] # why\r\n",
            ),
            ("providers = []\n", "providers = [\"codex-cli\"]\n"),
            ("format = 1\r\n", "providers = [\"codex-cli\"]\r\nformat = 1\r\n"),
            ("providers = ['Codex-CLI']", "providers = ['Codex-CLI']"),
        ] {
            assert_eq!(with_providers(before, &[Provider::CodexCli]).unwrap(), after);
        }
    }
}
