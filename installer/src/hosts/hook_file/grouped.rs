//! The hook file in which each event has a list of groups, and each group a list of handlers:
//!
//! ```json
//! { "hooks": { "EVENT": [{ "matcher": "…", "hooks": [{ "type": "command", "command": "…" }] }] } }
//! ```

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::anyhow;
use jsonc_parser::ParseOptions;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{HookFormat, HookProgram, MissingHandler, calls_paqad, merge, remove};
use crate::hosts::{HookEvent, Host};
use crate::sys::text_file::read_exactly;

pub(super) const BYTE_ORDER_MARK: char = '\u{feff}';

/// One host's dialect of this format.
pub(crate) struct GroupedJson {
    pub(crate) host: Host,
    /// A file of this shape with Paqad's handlers, in which each `command` is only the event.
    pub(crate) template: &'static str,
    /// Whether the host reads JSON with comments (JSONC).
    pub(crate) allows_comments: bool,
    /// What follows `paqad hook EVENT HOST` in a command.
    pub(crate) command_suffix: &'static str,
    /// Whether a handler has a `commandWindows` too.
    pub(crate) has_windows_command: bool,
    /// Whether a handler that moves in the file loses its approval.
    pub(crate) approves_by_position: bool,
    /// Why the host would reject this whole file, though it is JSON.
    pub(crate) schema_error: fn(&Value) -> Option<String>,
    /// What in a file, given as text and parsed, keeps the hooks from running as they should.
    pub(crate) switches: fn(&str, &Value) -> Vec<String>,
}

/// One handler of the host's template.
#[derive(Debug)]
pub(crate) struct ExpectedHandler {
    pub(crate) event: HookEvent,
    /// The host's name for the event.
    pub(super) event_key: String,
    pub(crate) matcher: Option<String>,
    /// Its command, after the program.
    arguments: String,
    /// Its other fields, such as `timeout`.
    pub(super) options: Map<String, Value>,
}

/// One of Paqad's handlers in a file.
#[derive(Debug)]
pub(crate) struct FoundHandler<'a> {
    /// The index of its group in the event.
    pub(crate) group: usize,
    /// Its index in the group.
    pub(crate) index: usize,
    pub(crate) handler: &'a Value,
}

impl HookFormat for GroupedJson {
    fn with_handlers(&self, text: &str, program: &HookProgram) -> anyhow::Result<String> {
        merge::with_handlers(self, text, program)
    }

    fn without_handlers(&self, text: &str) -> anyhow::Result<Option<String>> {
        remove::without_handlers(self, text)
    }

    fn without_npm_handlers(&self, text: &str) -> anyhow::Result<String> {
        remove::without_npm_handlers(self, text)
    }

    fn why_rejected(&self, text: &str) -> anyhow::Result<Option<String>> {
        Ok(self.rejection(text, &self.parse(text)?))
    }

    fn missing_handlers(
        &self,
        text: &str,
        program: &HookProgram,
    ) -> anyhow::Result<Vec<MissingHandler>> {
        let file = self.parse(text)?;
        let mut missing = Vec::new();
        for expected in self.expected_handlers()? {
            let commands = self.commands(&expected, program);
            if !expected.find_in(&file).is_some_and(|found| found.has(&commands)) {
                missing.push(MissingHandler { event: expected.event, label: expected.label() });
            }
        }
        Ok(missing)
    }

    fn fingerprint(&self, text: &str) -> String {
        let file = self.parse(text).unwrap_or_default();
        if file.is_null() {
            return String::new();
        }
        let mut lines = Vec::new();
        for expected in self.expected_handlers().unwrap_or_default() {
            let Some(found) = expected.find_in(&file) else { continue };
            let position = if self.approves_by_position {
                format!("Some(({}, {}))", found.group, found.index)
            } else {
                "None".to_owned()
            };
            lines.push(format!("{} {position} {}", expected.label(), found.handler));
        }
        lines.extend((self.switches)(text, &file));
        lines.join("\n")
    }
}

impl GroupedJson {
    /// Parses a settings file as strictly as the host does, except that it skips a byte-order mark.
    pub(crate) fn parse(&self, text: &str) -> anyhow::Result<Value> {
        let text = text.trim_start_matches(BYTE_ORDER_MARK);
        let remedy = "correct it and try again";
        match serde_json::from_str(text) {
            Ok(file) => Ok(file),
            Err(_) if self.allows_comments => {
                let options = ParseOptions {
                    allow_trailing_commas: false,
                    allow_missing_commas: false,
                    allow_loose_object_property_names: false,
                    allow_single_quoted_strings: false,
                    ..ParseOptions::default()
                };
                jsonc_parser::parse_to_serde_value(text, &options)
                    .map_err(|error| anyhow!("{error}; {remedy}"))
            }
            Err(error) => Err(anyhow!(
                "{error}. {} reads only strict JSON, without comments or trailing commas; {remedy}",
                self.host.spec().title()
            )),
        }
    }

    /// Why the host would ignore this whole file, though it is JSON.
    pub(crate) fn rejection(&self, text: &str, file: &Value) -> Option<String> {
        if text.starts_with(BYTE_ORDER_MARK) {
            let reason = "it starts with a byte-order mark (BOM); `paqad join` removes it";
            return Some(reason.to_owned());
        }
        (self.schema_error)(file)
    }

    /// A settings file as the host sees it: null if it is missing, unreadable or rejected.
    pub(crate) fn load(&self, path: &Path) -> Value {
        let Ok(Some(text)) = read_exactly(path) else { return Value::Null };
        match self.parse(&text) {
            Ok(file) if self.rejection(&text, &file).is_none() => file,
            _ => Value::Null,
        }
    }

    /// The template's handlers, in the order of their events.
    pub(crate) fn expected_handlers(&self) -> anyhow::Result<Vec<ExpectedHandler>> {
        #[derive(Deserialize)]
        struct Template {
            hooks: BTreeMap<String, Vec<Group>>,
        }
        #[derive(Deserialize)]
        struct Group {
            matcher: Option<String>,
            hooks: [Map<String, Value>; 1],
        }
        let mut handlers = Vec::new();
        for (event_key, groups) in serde_json::from_str::<Template>(self.template)?.hooks {
            for Group { matcher, hooks: [mut options] } in groups {
                let command = options.remove("command").unwrap_or_default();
                let event: HookEvent = command.as_str().unwrap_or_default().parse()?;
                handlers.push(ExpectedHandler {
                    event,
                    event_key: event_key.clone(),
                    matcher,
                    arguments: format!("hook {event} {}{}", self.host, self.command_suffix),
                    options,
                });
            }
        }
        handlers.sort_by_key(|handler| handler.event);
        Ok(handlers)
    }

    /// A handler's command lines, each with its key.
    pub(super) fn commands(
        &self,
        expected: &ExpectedHandler,
        program: &HookProgram,
    ) -> Vec<(&'static str, String)> {
        let arguments = &expected.arguments;
        let mut commands = vec![("command", format!("{} {arguments}", program.shell))];
        if self.has_windows_command {
            commands.push(("commandWindows", format!("{} {arguments}", program.powershell)));
        }
        commands
    }
}

impl ExpectedHandler {
    /// The event, with the matcher if there is one.
    pub(crate) fn label(&self) -> String {
        match &self.matcher {
            Some(matcher) => format!("{} {matcher}", self.event_key),
            None => self.event_key.clone(),
        }
    }

    /// Finds this handler, from whichever path it starts Paqad.
    pub(crate) fn find_in<'a>(&self, file: &'a Value) -> Option<FoundHandler<'a>> {
        for (group, entry) in items(&file["hooks"][&self.event_key]).iter().enumerate() {
            if entry["matcher"].as_str() != self.matcher.as_deref() {
                continue;
            }
            for (index, handler) in items(&entry["hooks"]).iter().enumerate() {
                let command = handler["command"].as_str().unwrap_or_default();
                if command.trim_end().ends_with(&self.arguments) && calls_paqad(command) {
                    return Some(FoundHandler { group, index, handler });
                }
            }
        }
        None
    }
}

impl FoundHandler<'_> {
    /// Whether it has exactly these command lines.
    pub(super) fn has(&self, commands: &[(&str, String)]) -> bool {
        commands.iter().all(|(key, command)| self.handler[key] == *command)
    }
}

/// All of a file's handlers, Paqad's or not, in one list for each event.
pub(crate) fn handlers_by_event(file: &Value) -> Vec<Vec<&Value>> {
    let Some(events) = file["hooks"].as_object() else { return Vec::new() };
    events
        .values()
        .map(|groups| items(groups).iter().flat_map(|group| items(&group["hooks"])).collect())
        .collect()
}

/// The items of a JSON array. Any other value has none.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stop_may_take_longer_than_the_checks() {
        let program = HookProgram {
            shell: "paqad".to_owned(),
            powershell: "paqad".to_owned(),
            scope: crate::scope::FileScope::Local,
        };
        for (host, event_key, units_in_a_second) in [
            (Host::CodexCli, "Stop", 1),
            (Host::ClaudeCode, "Stop", 1),
            (Host::GeminiCli, "AfterAgent", 1000),
        ] {
            let text = host.spec().hook_format().with_handlers("", &program).unwrap();
            let file: Value = serde_json::from_str(&text).unwrap();
            let timeout = file["hooks"][event_key][0]["hooks"][0]["timeout"].as_u64().unwrap();
            assert!(timeout / units_in_a_second >= paqad_engine::verify::TIME_LIMIT.as_secs() + 60);
        }
    }
}
