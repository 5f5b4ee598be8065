//! Removes handlers from a [`GroupedJson`] file, and leaves every other byte.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstNode, CstRootNode};
use paqad_engine::util::text::split_mark;

use super::{GroupedJson, calls_paqad, npm};

/// What becomes of a group that loses its last handler.
#[derive(Clone, Copy, PartialEq, Eq)]
enum EmptyGroup {
    Remove,
    /// It stays while another group follows it, so that the other keeps its position.
    KeepUnlessLast,
}

pub(super) fn without_handlers(format: &GroupedJson, text: &str) -> anyhow::Result<Option<String>> {
    if !text.contains("paqad") && !npm::names_script(text) {
        return Ok(Some(text.to_owned()));
    }
    let is_paqads = |command: &str| calls_paqad(command) || npm::is_hook(command);
    let rest = without(format, text, &is_paqads, EmptyGroup::Remove)?;
    if rest.split_whitespace().collect::<String>() == "{}" {
        return Ok(None);
    }
    Ok(Some(rest))
}

pub(super) fn without_npm_handlers(format: &GroupedJson, text: &str) -> anyhow::Result<String> {
    let empty_group =
        if format.approves_by_position { EmptyGroup::KeepUnlessLast } else { EmptyGroup::Remove };
    without(format, text, &npm::is_hook, empty_group)
}

/// Events, and `hooks` itself, are removed too, but only if this is what empties them.
fn without(
    format: &GroupedJson,
    text: &str,
    should_remove: &dyn Fn(&str) -> bool,
    empty_group: EmptyGroup,
) -> anyhow::Result<String> {
    // The syntax tree's parser is more lenient than the host's.
    format.parse(text)?;
    let (mark, body) = split_mark(text);
    let root = CstRootNode::parse(body, &ParseOptions::default())?;
    let Some(top) = root.object_value() else { return Ok(text.to_owned()) };
    let Some(hooks) = top.object_value("hooks") else { return Ok(text.to_owned()) };

    let had_events = !hooks.properties().is_empty();
    for event in hooks.properties() {
        let Some(groups) = event.array_value() else { continue };
        if groups.elements().is_empty() {
            continue;
        }
        remove_from_groups(&groups, should_remove, empty_group);
        if groups.elements().is_empty() {
            event.remove();
        }
    }
    if had_events
        && hooks.properties().is_empty()
        && let Some(property) = top.get("hooks")
    {
        property.remove();
    }
    Ok(format!("{mark}{root}"))
}

fn remove_from_groups(
    groups: &CstArray,
    should_remove: &dyn Fn(&str) -> bool,
    empty_group: EmptyGroup,
) {
    let mut is_last = true;
    for group in groups.elements().into_iter().rev() {
        let (removed, kept): (Vec<_>, Vec<_>) = handlers(&group)
            .into_iter()
            .partition(|handler| command(handler).is_some_and(|line| should_remove(&line)));
        let becomes_empty = !removed.is_empty() && kept.is_empty();
        if becomes_empty && (is_last || empty_group == EmptyGroup::Remove) {
            group.remove();
        } else {
            removed.into_iter().for_each(CstNode::remove);
            is_last = false;
        }
    }
}

fn handlers(group: &CstNode) -> Vec<CstNode> {
    match group.as_object().and_then(|group| group.array_value("hooks")) {
        Some(list) => list.elements(),
        None => Vec::new(),
    }
}

fn command(handler: &CstNode) -> Option<String> {
    let value = handler.as_object()?.get("command")?.value()?;
    value.as_string_lit()?.decoded_value().ok()
}
