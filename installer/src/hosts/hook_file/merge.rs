//! Adds Paqad's handlers to a [`GroupedJson`] file, through a syntax tree that keeps its formatting.

use anyhow::{Context, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use super::grouped::{BYTE_ORDER_MARK, ExpectedHandler, FoundHandler};
use super::{GroupedJson, HookProgram, remove};

/// Of a duplicate key the syntax tree edits the first, and hosts read the last.
const DUPLICATE_KEY: &str = "`hooks`, or an event in it, is the same key twice; merge the two";

/// A missing handler is appended, and one with another command is corrected in place. A byte-order
/// mark is removed, since hosts reject the file for it.
pub(super) fn with_handlers(
    format: &GroupedJson,
    text: &str,
    program: &HookProgram,
) -> anyhow::Result<String> {
    let text = text.trim_start_matches(BYTE_ORDER_MARK);
    let text = if text.trim().is_empty() { "{}\n" } else { text };
    let text = remove::without_npm_handlers(format, text)?;
    let file = format.parse(&text)?;
    let root = CstRootNode::parse(&text, &ParseOptions::default())?;
    let hooks = root
        .object_value()
        .and_then(|top| top.object_value_or_create("hooks"))
        .context("it must be an object whose `hooks` is an object")?;

    let expected_handlers = format.expected_handlers()?;
    for expected in &expected_handlers {
        let event = &expected.event_key;
        let groups = hooks
            .array_value_or_create(event)
            .with_context(|| format!("`hooks.{event}` must be a list"))?;
        let commands = format.commands(expected, program);
        match expected.find_in(&file) {
            Some(found) if found.has(&commands) => {}
            Some(found) => {
                set_commands(&handler_node(&groups, &found).context(DUPLICATE_KEY)?, commands);
            }
            None => {
                groups.append(new_group(expected, commands));
            }
        }
    }

    let merged = root.to_string();
    let file = format.parse(&merged)?;
    let has_all = expected_handlers.iter().all(|expected| expected.find_in(&file).is_some());
    ensure!(has_all, DUPLICATE_KEY);
    Ok(merged)
}

fn handler_node(groups: &CstArray, found: &FoundHandler<'_>) -> Option<CstObject> {
    let group = groups.elements().get(found.group)?.as_object()?;
    group.array_value("hooks")?.elements().get(found.index)?.as_object()
}

fn set_commands(handler: &CstObject, commands: Vec<(&str, String)>) {
    for (key, command) in commands {
        if let Some(property) = handler.get(key) {
            property.set_value(command.into());
        } else {
            handler.append(key, command.into());
        }
    }
}

/// A group with this one handler.
fn new_group(expected: &ExpectedHandler, commands: Vec<(&str, String)>) -> CstInputValue {
    let mut handler = vec![("type".to_owned(), "command".into())];
    for (key, command) in commands {
        handler.push((key.to_owned(), command.into()));
    }
    for (key, value) in &expected.options {
        let value = match value {
            Value::String(text) => text.into(),
            number => CstInputValue::Number(number.to_string()),
        };
        handler.push((key.clone(), value));
    }

    let mut group = Vec::new();
    if let Some(matcher) = &expected.matcher {
        group.push(("matcher".to_owned(), matcher.into()));
    }
    group.push(("hooks".to_owned(), CstInputValue::Array(vec![CstInputValue::Object(handler)])));
    CstInputValue::Object(group)
}
