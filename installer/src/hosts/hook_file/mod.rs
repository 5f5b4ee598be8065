//! Paqad's handlers in a host's hook file. All three hosts give that file the same shape.
//!
//! Codex files an approval under a handler's position and a hash of its definition. So a handler is
//! only ever appended or corrected where it stands, and its command holds no version.

pub(crate) mod remove;

use std::collections::BTreeMap;

use anyhow::{Context, anyhow, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use paqad_engine::git;
use paqad_engine::project::Project;
use serde::Deserialize;
use serde_json::Value;

use crate::hosts::{HookEvent, Host, Traits};
use crate::machine::Machine;
use crate::scope::FileScope;
use crate::sys::quote::{posix_word, powershell_program};

/// The events without which nothing is enforced.
pub(crate) const MAIN_EVENTS: [HookEvent; 4] =
    [HookEvent::SessionStart, HookEvent::UserPromptSubmit, HookEvent::PreToolUse, HookEvent::Stop];

/// How the handlers start Paqad.
#[derive(Debug)]
pub(crate) struct Wiring {
    pub(crate) host: Host,
    /// For the `command`, and for Codex's `commandWindows`.
    program: String,
    windows: Option<String>,
}

/// One handler of the host's template, whose `command` names only the event.
#[derive(Debug)]
pub(crate) struct Wanted {
    host: Host,
    pub(crate) event: HookEvent,
    /// The host's name for the event.
    key: String,
    pub(crate) matcher: Option<String>,
    options: serde_json::Map<String, Value>,
}

/// One of Paqad's handlers, as it stands in a file.
#[derive(Debug)]
pub(crate) struct Placed<'a> {
    pub(crate) group: usize,
    pub(crate) index: usize,
    pub(crate) handler: &'a Value,
}

pub(crate) fn wanted(host: Host) -> anyhow::Result<Vec<Wanted>> {
    #[derive(Deserialize)]
    struct Template {
        hooks: BTreeMap<String, Vec<Group>>,
    }
    #[derive(Deserialize)]
    struct Group {
        matcher: Option<String>,
        hooks: [serde_json::Map<String, Value>; 1],
    }
    let mut all = Vec::new();
    for (key, groups) in serde_json::from_str::<Template>(host.traits().wiring)?.hooks {
        for Group { matcher, hooks: [mut options] } in groups {
            let event = options
                .remove("command")
                .unwrap_or_default()
                .as_str()
                .unwrap_or_default()
                .parse()?;
            all.push(Wanted { host, event, key: key.clone(), matcher, options });
        }
    }
    all.sort_by_key(|wanted| wanted.event);
    Ok(all)
}

/// Parses a settings file as strictly as its host does, but for a byte-order mark.
pub(crate) fn parse(host: Host, text: &str) -> anyhow::Result<Value> {
    let text = text.trim_start_matches('\u{feff}');
    let strict = serde_json::from_str(text);
    let remedy = "correct it and try again";
    if host == Host::GeminiCli && strict.is_err() {
        let options = ParseOptions {
            allow_trailing_commas: false,
            allow_missing_commas: false,
            allow_loose_object_property_names: false,
            allow_single_quoted_strings: false,
            ..ParseOptions::default()
        };
        return jsonc_parser::parse_to_serde_value(text, &options)
            .map_err(|error| anyhow!("{error}; {remedy}"));
    }
    strict.map_err(|error| {
        anyhow!(
            "{error}. {} reads only strict JSON, without comments or trailing commas; {remedy}",
            host.traits().title
        )
    })
}

/// Why any host would drop this whole file, though it is JSON.
pub(crate) fn why_unread(text: &str) -> Option<String> {
    let reason = "it starts with a byte-order mark (BOM); `paqad join` removes it";
    text.starts_with('\u{feff}').then(|| reason.to_owned())
}

/// A file's handlers, event by event.
pub(crate) fn handlers(file: &Value) -> impl Iterator<Item = impl Iterator<Item = &Value>> {
    let events = file["hooks"].as_object().into_iter().flat_map(|events| events.values());
    events
        .filter_map(Value::as_array)
        .map(|groups| groups.iter().filter_map(|group| group["hooks"].as_array()).flatten())
}

/// Whether a handler's command is `paqad hook …`, from whichever path.
pub(crate) fn calls_paqad(command: &str) -> bool {
    command.rsplit_once(" hook ").is_some_and(|(program, _)| {
        let name = program
            .trim_end()
            .trim_end_matches(['"', '\''])
            .rsplit(['/', '\\', ' ', '"', '\''])
            .next();
        matches!(name.unwrap_or_default().trim_end_matches(".exe"), "paqad" | "paqad-ai")
    })
}

impl Wanted {
    fn arguments(&self) -> String {
        // Gemini, and other tools that read Claude's settings, take a missing program for a refusal.
        format!(
            "hook {} {}{}",
            self.event,
            self.host,
            if self.host == Host::CodexCli { "" } else { "; exit 0" }
        )
    }

    /// The event, with the matcher if there is one.
    pub(crate) fn label(&self) -> String {
        self.matcher
            .as_ref()
            .map_or_else(|| self.key.clone(), |matcher| format!("{} {matcher}", self.key))
    }

    /// Finds this handler, from whichever path it starts Paqad.
    pub(crate) fn find_in<'a>(&self, file: &'a Value) -> Option<Placed<'a>> {
        let is_ours = |handler: &Value| {
            handler["command"].as_str().is_some_and(|line| {
                line.trim_end().ends_with(&self.arguments()) && calls_paqad(line)
            })
        };
        let groups = file["hooks"][&self.key].as_array()?.iter().enumerate();
        groups.filter(|(_, entry)| entry["matcher"].as_str() == self.matcher.as_deref()).find_map(
            |(group, entry)| {
                let (index, handler) = entry["hooks"]
                    .as_array()?
                    .iter()
                    .enumerate()
                    .find(|(_, handler)| is_ours(handler))?;
                Some(Placed { group, index, handler })
            },
        )
    }
}

impl Wiring {
    /// The wiring for this project, and whom its file is for. One that the team has committed gets no
    /// path of this machine.
    pub(crate) fn new(
        host: Host,
        project: &Project,
        machine: &Machine,
    ) -> anyhow::Result<(Self, FileScope)> {
        let Traits { folder, hook_file: name, .. } = host.traits();
        let is_tracked = git::is_tracked(&project.root, &format!("{folder}/{name}"))?;
        let path = machine.program().to_string_lossy().into_owned();
        // Bash and PowerShell both read this, and on Windows either may be the one.
        let from_home = "~/.paqad-ai/bin/paqad";
        let has_own_windows_command = host == Host::CodexCli;
        let program =
            if is_tracked || cfg!(windows) { from_home.to_owned() } else { posix_word(&path) };
        let windows = has_own_windows_command
            .then(|| if is_tracked { from_home.to_owned() } else { powershell_program(&path) });
        Ok((Self { host, program, windows }, FileScope::in_project(is_tracked)))
    }

    fn commands(&self, wanted: &Wanted) -> Vec<(&'static str, String)> {
        let programs =
            [("command", Some(&self.program)), ("commandWindows", self.windows.as_ref())];
        programs
            .into_iter()
            .filter_map(|(key, program)| {
                Some((key, format!("{} {}", program?, wanted.arguments())))
            })
            .collect()
    }

    /// Whether the handler starts Paqad as this wiring would.
    pub(crate) fn agrees_with(&self, wanted: &Wanted, placed: &Placed<'_>) -> bool {
        self.commands(wanted).iter().all(|(key, command)| placed.handler[key] == *command)
    }

    /// `text` with every handler in it, and none of the npm Paqad's. A byte-order mark, for which hosts
    /// drop the file, goes.
    pub(crate) fn merge_into(&self, text: &str) -> anyhow::Result<String> {
        let text = Some(text.trim_start_matches('\u{feff}'))
            .filter(|text| !text.trim().is_empty())
            .unwrap_or("{}\n");
        let text = &remove::without_npms(self.host, text)?;
        let file = parse(self.host, text)?;
        let root = CstRootNode::parse(text, &ParseOptions::default())?;
        let hooks = root
            .object_value()
            .and_then(|top| top.object_value_or_create("hooks"))
            .context("it must be an object whose `hooks` is an object")?;
        let all = wanted(self.host)?;
        for wanted in &all {
            let event = &wanted.key;
            let groups = hooks
                .array_value_or_create(event)
                .with_context(|| format!("`hooks.{event}` must be a list"))?;
            match wanted.find_in(&file) {
                Some(placed) if self.agrees_with(wanted, &placed) => {}
                Some(placed) => {
                    let group = groups
                        .elements()
                        .get(placed.group)
                        .and_then(|group| group.as_object()?.array_value("hooks"));
                    let handler =
                        group.and_then(|group| group.elements().get(placed.index)?.as_object());
                    self.correct(wanted, &handler.context(TWICE)?);
                }
                None => drop(groups.append(self.group(wanted))),
            }
        }
        let merged = root.to_string();
        let file = parse(self.host, &merged)?;
        ensure!(all.iter().all(|wanted| wanted.find_in(&file).is_some()), TWICE);
        Ok(merged)
    }

    fn correct(&self, wanted: &Wanted, handler: &CstObject) {
        for (key, command) in self.commands(wanted) {
            match handler.get(key) {
                Some(property) => property.set_value(command.into()),
                None => drop(handler.append(key, command.into())),
            }
        }
    }

    fn group(&self, wanted: &Wanted) -> CstInputValue {
        let option = |(key, value): (&String, &Value)| {
            (
                key.clone(),
                value
                    .as_str()
                    .map_or_else(|| CstInputValue::Number(value.to_string()), CstInputValue::from),
            )
        };
        let fields = [("type", "command".to_owned())].into_iter().chain(self.commands(wanted));
        let handler = fields
            .map(|(key, text)| (key.to_owned(), text.into()))
            .chain(wanted.options.iter().map(option));
        let handlers = CstInputValue::Array(vec![CstInputValue::Object(handler.collect())]);
        let matcher = wanted.matcher.iter().map(|matcher| ("matcher".to_owned(), matcher.into()));
        CstInputValue::Object(matcher.chain([("hooks".to_owned(), handlers)]).collect())
    }
}

const TWICE: &str = "`hooks`, or an event in it, is the same key twice; merge the two";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stop_may_take_longer_than_the_checks() {
        for (host, units_in_a_second) in
            [(Host::CodexCli, 1), (Host::ClaudeCode, 1), (Host::GeminiCli, 1000)]
        {
            let stop = wanted(host)
                .unwrap()
                .into_iter()
                .find(|wanted| wanted.event == HookEvent::Stop)
                .unwrap();
            assert!(
                stop.options["timeout"].as_u64().unwrap() / units_in_a_second
                    >= paqad_engine::verify::TIME_LIMIT.as_secs() + 60
            );
        }
    }
}
