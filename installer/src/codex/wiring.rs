//! Paqad's handlers in `.codex/hooks.json`.
//!
//! Codex files an approval under a handler's position and a hash of its definition. So a handler is
//! only ever appended or corrected where it stands, and its command holds no version.

use std::collections::BTreeMap;

use anyhow::{Context, anyhow, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde::Deserialize;
use serde_json::Value;

use crate::machine::{posix_word, powershell_program};
use crate::templates::template;
use crate::{HookEvent, Machine, Provider};

/// The events without which nothing is enforced.
pub(crate) const MAIN_EVENTS: [HookEvent; 4] =
    [HookEvent::SessionStart, HookEvent::UserPromptSubmit, HookEvent::PreToolUse, HookEvent::Stop];

/// How the handlers start Paqad.
#[derive(Debug)]
pub(crate) struct Wiring {
    posix: String,
    windows: String,
}

/// One handler of the template, which leaves out the commands.
#[derive(Debug)]
pub(crate) struct Wanted {
    pub(crate) event: HookEvent,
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

pub(crate) fn wanted() -> anyhow::Result<Vec<Wanted>> {
    #[derive(Deserialize)]
    struct Template {
        hooks: BTreeMap<HookEvent, Vec<Group>>,
    }
    #[derive(Deserialize)]
    struct Group {
        matcher: Option<String>,
        hooks: [serde_json::Map<String, Value>; 1],
    }
    let template: Template = serde_json::from_str(template!("codex/hooks.json"))?;
    let of_event = |(event, groups): (HookEvent, Vec<Group>)| {
        groups.into_iter().map(move |Group { matcher, hooks: [options] }| Wanted {
            event,
            matcher,
            options,
        })
    };
    Ok(template.hooks.into_iter().flat_map(of_event).collect())
}

/// Parses a hook file as strictly as Codex does, but for a byte-order mark.
pub(crate) fn parse(text: &str) -> anyhow::Result<Value> {
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| anyhow!("{error}. Codex reads only strict JSON, without comments or trailing commas; correct it and try again"))
}

impl Wanted {
    fn arguments(&self) -> String {
        format!("hook {} {}", self.event, Provider::CodexCli)
    }

    /// The event, with the matcher if there is one.
    pub(crate) fn label(&self) -> String {
        self.matcher.as_ref().map_or_else(
            || self.event.wire_name(),
            |matcher| format!("{} {matcher}", self.event.wire_name()),
        )
    }

    /// Finds this handler, from whichever path it starts Paqad.
    pub(crate) fn find_in<'a>(&self, file: &'a Value) -> Option<Placed<'a>> {
        let is_ours = |handler: &Value| {
            let program = handler["command"]
                .as_str()
                .and_then(|command| command.trim_end().strip_suffix(&self.arguments()));
            program.is_some_and(|program| {
                let name = program
                    .trim_end()
                    .trim_end_matches(['"', '\''])
                    .rsplit(['/', '\\', ' ', '"', '\''])
                    .next()
                    .unwrap_or_default();
                matches!(name.trim_end_matches(".exe"), "paqad" | "paqad-ai")
            })
        };
        let groups = file["hooks"][self.event.wire_name()].as_array()?.iter().enumerate();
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
    pub(crate) fn for_machine(machine: &Machine) -> Self {
        let path = machine.program().to_string_lossy().into_owned();
        Self { posix: posix_word(&path), windows: powershell_program(&path) }
    }

    /// For a hook file that the team has committed.
    pub(crate) fn for_any_machine() -> Self {
        Self {
            posix: r#""$HOME/.paqad-ai/bin/paqad""#.to_owned(),
            windows: r#"& "$HOME/.paqad-ai/bin/paqad""#.to_owned(),
        }
    }

    fn commands(&self, wanted: &Wanted) -> [(&'static str, String); 2] {
        [("command", &self.posix), ("commandWindows", &self.windows)]
            .map(|(key, program)| (key, format!("{program} {}", wanted.arguments())))
    }

    /// Whether the handler starts Paqad as this wiring would.
    pub(crate) fn agrees_with(&self, wanted: &Wanted, placed: &Placed<'_>) -> bool {
        self.commands(wanted).iter().all(|(key, command)| placed.handler[key] == *command)
    }

    /// `text` with every handler in it. A byte-order mark, for which Codex drops the file, goes.
    pub(crate) fn merge_into(&self, text: &str) -> anyhow::Result<String> {
        let text = Some(text.trim_start_matches('\u{feff}'))
            .filter(|text| !text.trim().is_empty())
            .unwrap_or("{}\n");
        let file = parse(text)?;
        let root = CstRootNode::parse(text, &ParseOptions::default())?;
        let hooks = root
            .object_value()
            .and_then(|top| top.object_value_or_create("hooks"))
            .context("it must be an object whose `hooks` is an object")?;
        let all = wanted()?;
        for wanted in &all {
            let event = wanted.event.wire_name();
            let groups = hooks
                .array_value_or_create(&event)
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
        let file = parse(&merged)?;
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

const TWICE: &str = "it has the same key twice in one object; merge the two";

/// Why Codex would drop this whole file, though it is JSON.
pub(crate) fn why_dropped(text: &str, file: &Value) -> Option<String> {
    if text.starts_with('\u{feff}') {
        return Some("it starts with a byte-order mark (BOM); `paqad join` removes it".to_owned());
    }
    if let Some(key) =
        file.as_object()?.keys().find(|key| !["description", "hooks"].contains(&key.as_str()))
    {
        return Some(format!("it has the top-level key `{key}`; remove that"));
    }
    let groups = file["hooks"].as_object()?.values().filter_map(Value::as_array).flatten();
    let mut timeouts = groups
        .filter_map(|group| group["hooks"].as_array())
        .flatten()
        .map(|handler| &handler["timeout"]);
    timeouts
        .find(|timeout| !timeout.is_null() && !timeout.is_u64())
        .map(|timeout| format!("the timeout {timeout} is not a whole number of seconds"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stop_may_take_longer_than_the_checks() {
        let stop =
            wanted().unwrap().into_iter().find(|wanted| wanted.event == HookEvent::Stop).unwrap();
        assert!(
            stop.options["timeout"].as_u64().unwrap()
                >= paqad_engine::verify::TIME_LIMIT.as_secs() + 60
        );
    }
}
