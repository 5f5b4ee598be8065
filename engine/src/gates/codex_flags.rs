//! The Codex invocation policy: the user sets Codex's model and effort centrally, and an agent that
//! calls Codex must not override them.

use std::path::{Path, PathBuf};

use crate::shell::{Invocation, Reading, Word};
pub use crate::util::layout::CODEX_COMPANION as COMPANION;
use crate::util::{files, text};

/// Set to 1 for one call, it lets that call override.
const OPT_OUT: &str = "CODEX_FLAG_OVERRIDE";

const MODEL_KEYS: [&str; 4] = ["model", "model_reasoning_effort", "model_provider", "review_model"];
const SELECTORS: [&str; 8] = [
    "-m",
    "-e",
    "--model",
    "--effort",
    "--reasoning-effort",
    "--oss",
    "--local-provider",
    "--ignore-user-config",
];
/// The other options that take a value, which must not be mistaken for a subcommand.
const VALUED: &[&str] = &[
    "-c",
    "-p",
    "-s",
    "-a",
    "-i",
    "-o",
    "-C",
    "-P",
    "--config",
    "--profile",
    "--sandbox",
    "--ask-for-approval",
    "--image",
    "--cd",
    "--add-dir",
    "--enable",
    "--disable",
    "--remote",
    "--remote-auth-token-env",
    "--env",
    "--url",
    "--permission-profile",
    "--sandbox-state-json",
    "--rules",
];

/// One call that overrides the user's settings.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Override {
    /// The option that does it, such as `--model` or `-c model`.
    pub selector: String,
    /// Whether the call has the opt-out.
    pub is_opted_out: bool,
}

/// The overrides among a command line's calls. Profiles are looked up in `codex_home`.
pub fn overrides(reading: &Reading, codex_home: &Path) -> Vec<Override> {
    let judge = |call: &Invocation| {
        let variable = |name| call.environment.get(name).and_then(Word::known);
        let home = variable("CODEX_HOME").map_or_else(|| codex_home.to_owned(), PathBuf::from);
        Some(Override {
            selector: selector(call.arguments(), &home)?,
            is_opted_out: variable(OPT_OUT) == Some("1"),
        })
    };
    reading
        .invocations
        .iter()
        .filter(|call| matches!(call.name(), "codex" | "codex.js" | COMPANION))
        .filter_map(judge)
        .collect()
}

/// Why these calls are refused, unless each has the opt-out.
pub fn refusal(overrides: &[Override]) -> Option<String> {
    let selectors: Vec<_> = overrides
        .iter()
        .filter(|found| !found.is_opted_out)
        .map(|found| format!("`{}`", found.selector))
        .collect();
    (!selectors.is_empty()).then(|| {
        format!(
            "This Codex call overrides the user's model settings with {}. They are set centrally, \
             in ~/.codex/config.toml, so run it without that. Only if the user has asked for this \
             very override, put {OPT_OUT}=1 in front of the call; that is logged.",
            text::some_of(selectors)
        )
    })
}

/// Follows Codex's own parser: an option may stand anywhere, and never takes as its value a
/// separate word that starts with `-`.
fn selector(arguments: &[Word], codex_home: &Path) -> Option<String> {
    let mut operands = Vec::new();
    let mut rest = arguments.iter().map(Word::text).take_while(|word| *word != "--").peekable();
    while let Some(word) = rest.next() {
        let (name, attached) = match word.char_indices().nth(2) {
            _ if !word.starts_with('-') || word == "-" => {
                operands.push(word);
                // What follows is another program's command line.
                if matches!(
                    operands[..],
                    ["sandbox", _] | ["mcp", "add", _, _] | ["execpolicy", _, _]
                ) {
                    return None;
                }
                continue;
            }
            _ if word.starts_with("--") => {
                word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)))
            }
            Some((at, _)) => (&word[..at], Some(word[at..].trim_start_matches('='))),
            None => (word, None),
        };
        let is_marketplace = name == "-m" && operands.first() == Some(&"plugin");
        let value = attached.or_else(|| {
            rest.next_if(|next| {
                (is_marketplace || VALUED.contains(&name)) && !next.starts_with('-')
            })
        });
        match (name, value) {
            _ if SELECTORS.contains(&name) && !is_marketplace => return Some(name.to_owned()),
            ("-c" | "--config", Some(setting)) => {
                if let Some((key, _)) =
                    setting.split_once('=').filter(|(key, value)| selects_model(key.trim(), value))
                {
                    return Some(format!("{name} {}", Word::new(key.trim())));
                }
            }
            ("-p" | "--profile", Some(profile)) if profile_selects_model(codex_home, profile) => {
                return Some(format!("{name} {profile}"));
            }
            _ => {}
        }
    }
    None
}

fn selects_model(key: &str, value: &str) -> bool {
    let is_provider = key.split('.').next() == Some("model_providers");
    MODEL_KEYS.contains(&key)
        || is_provider && (key.ends_with(".base_url") || value.contains("base_url"))
}

fn profile_selects_model(codex_home: &Path, profile: &str) -> bool {
    let text = files::read_text(&codex_home.join(format!("{profile}.config.toml"))).ok().flatten();
    let settings = text.and_then(|text| text.parse::<toml::Table>().ok()).unwrap_or_default();
    settings.iter().any(|(key, value)| selects_model(key, &value.to_string()))
}
