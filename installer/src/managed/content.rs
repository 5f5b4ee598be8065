//! The ways in which Paqad has a say in a file.

use std::fmt::Write;

use anyhow::Context;
use paqad_engine::project::config::Check;

use super::Markers;
use crate::hosts::Provider;
use crate::hosts::hook_file::{Wiring, remove};
use crate::hosts::provider::Entry;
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
    Entry(Entry),
    /// These lines, as a marked block in an ignore file.
    Ignore(&'static str),
    /// The user's file, changed once in the move from the npm Paqad.
    Migrated(String),
    /// Paqad's handlers, among any others.
    Hooks(Wiring),
    /// The team's, apart from adding providers. The checks are for a new file.
    ProjectFile { providers: Vec<Provider>, checks: Vec<Check> },
}

/// What should become of a file.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Next {
    Same,
    Text(String),
    /// It would change, but someone has edited it.
    Edited,
}

impl Content {
    pub(super) fn next(&self, current: Option<&str>) -> anyhow::Result<Next> {
        let text = match (self, current) {
            (Self::Seed(_), Some(_)) => return Ok(Next::Same),
            (Self::Seed(text), None) | (Self::Migrated(text), _) => text.clone(),
            (Self::Generated(_), Some(current))
                if !stamp::is_intact(current) && !leftovers::is_bookkeeping(current) =>
            {
                return Ok(Next::Edited);
            }
            (Self::Generated(text), current) => {
                with_line_ends_of(current.unwrap_or_default(), &stamp::apply(text))
            }
            (Self::Entry(entry), current) => {
                let own = current.map(leftovers::entry_without).filter(|own| !own.is_empty());
                Markers::ENTRY.place(entry.block, own.as_deref().unwrap_or(entry.header))?
            }
            (Self::Ignore(lines), current) => {
                Markers::IGNORE.place(lines, current.unwrap_or_default())?
            }
            (Self::Hooks(wiring), current) => wiring.merge_into(current.unwrap_or_default())?,
            (Self::ProjectFile { providers, checks }, None) => new_project_file(providers, checks)?,
            (Self::ProjectFile { providers, .. }, Some(current)) => {
                with_providers(current, providers)?
            }
        };
        Ok(if Some(text.as_str()) == current { Next::Same } else { Next::Text(text) })
    }

    /// The file without Paqad's part, or `None` if that is all of it.
    pub(super) fn without(&self, current: &str) -> anyhow::Result<Option<String>> {
        let is_just =
            |text: &str, ours: &str| text.replace("\r\n", "\n") == ours.replace("\r\n", "\n");
        let unless = |is_all_ours: bool| (!is_all_ours).then(|| current.to_owned());
        let unless_only = |header, rest: String| {
            Some(rest).filter(|rest| rest == current || !rest.is_empty() && !is_just(rest, header))
        };
        Ok(match self {
            Self::Seed(text) => unless(is_just(current, text)),
            Self::Generated(_) => {
                unless(stamp::is_intact(current) || leftovers::is_bookkeeping(current))
            }
            Self::Entry(entry) => {
                // Markers that are not one pair are an error here too.
                Markers::ENTRY.place("", current)?;
                unless_only(entry.header, leftovers::entry_without(&Markers::ENTRY.remove(current)))
            }
            Self::Ignore(_) => unless_only("", Markers::IGNORE.remove(current)),
            Self::Hooks(wiring) => remove::without_paqads(wiring.host, current)?,
            Self::Migrated(_) | Self::ProjectFile { .. } => unless(false),
        })
    }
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
    let (mark, body) = paqad_engine::util::text::split_mark(current);
    let document = toml_edit::Document::parse(body)?;
    let listed = document.get("providers").and_then(toml_edit::Item::as_array);
    let is_listed = |provider: &&Provider| {
        listed.into_iter().flatten().any(|name| {
            name.as_str().and_then(|name| Provider::named(name).ok()) == Some(**provider)
        })
    };
    let added = paqad_engine::util::text::join(
        providers
            .iter()
            .filter(|provider| !is_listed(provider))
            .map(|provider| format!("\"{provider}\"")),
        ", ",
    );
    Ok(match listed {
        _ if added.is_empty() => current.to_owned(),
        Some(list) => {
            let (before, after) = body
                .split_at(list.span().context("`providers` has no place in the file")?.start + 1);
            format!("{mark}{before}{added}{}{after}", if list.is_empty() { "" } else { ", " })
        }
        None => {
            format!("{mark}{}{body}", with_line_ends_of(body, &format!("providers = [{added}]\n")))
        }
    })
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
