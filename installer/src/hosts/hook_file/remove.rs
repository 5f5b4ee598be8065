//! Taking handlers out of a host's hook file, and leaving every other byte.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstNode, CstRootNode};
use serde_json::Value;

use crate::hosts::{Host, hook_file};
use crate::migration::leftovers;

fn command(handler: &CstNode) -> Option<String> {
    handler.as_object()?.get("command")?.value()?.as_string_lit()?.decoded_value().ok()
}

/// What becomes of a group that loses its last handler.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Emptied {
    Goes,
    /// It stays while another group follows it.
    KeepsItsPlace,
}

fn without(
    host: Host,
    text: &str,
    goes: impl Fn(&str) -> bool,
    emptied: Emptied,
) -> anyhow::Result<String> {
    hook_file::parse(host, text)?;
    let (mark, body) = paqad_engine::util::text::split_mark(text);
    let root = CstRootNode::parse(body, &ParseOptions::default())?;
    let Some(top) = root.object_value() else { return Ok(text.to_owned()) };
    let events = || top.object_value("hooks").map(|hooks| hooks.properties()).unwrap_or_default();
    let had_events = !events().is_empty();
    for event in events() {
        let Some(groups) = event.array_value().filter(|groups| !groups.elements().is_empty())
        else {
            continue;
        };
        let mut is_last = true;
        for group in groups.elements().into_iter().rev() {
            let handlers = group
                .as_object()
                .and_then(|group| group.array_value("hooks"))
                .map(|list| list.elements());
            let (going, staying): (Vec<_>, Vec<_>) = handlers
                .into_iter()
                .flatten()
                .partition(|handler| command(handler).is_some_and(|line| goes(&line)));
            if !going.is_empty() && staying.is_empty() && (is_last || emptied == Emptied::Goes) {
                group.remove();
            } else {
                going.into_iter().for_each(CstNode::remove);
                is_last = false;
            }
        }
        if groups.elements().is_empty() {
            event.remove();
        }
    }
    if let Some(hooks) = top.get("hooks").filter(|_| had_events && events().is_empty()) {
        hooks.remove();
    }
    Ok(format!("{mark}{root}"))
}

/// Codex's approval of another hook goes with its place, so there the places are kept.
pub(crate) fn without_npms(host: Host, text: &str) -> anyhow::Result<String> {
    let emptied = if host == Host::CodexCli { Emptied::KeepsItsPlace } else { Emptied::Goes };
    without(host, text, leftovers::is_hook, emptied)
}

/// The file without any Paqad's handlers, or `None` if they were all of it.
pub(crate) fn without_paqads(host: Host, text: &str) -> anyhow::Result<Option<String>> {
    if !text.contains("paqad") && !leftovers::runs_script(text) {
        return Ok(Some(text.to_owned()));
    }
    let rest = without(
        host,
        text,
        |line| hook_file::calls_paqad(line) || leftovers::is_hook(line),
        Emptied::Goes,
    )?;
    Ok(Some(rest).filter(|rest| rest.split_whitespace().collect::<String>() != "{}"))
}

/// Whether, in Codex's file, another handler comes after one of Paqad's.
pub(crate) fn moves_others(text: &str) -> bool {
    let file = hook_file::parse(Host::CodexCli, text).unwrap_or_default();
    let is_ours =
        |handler: &Value| hook_file::calls_paqad(handler["command"].as_str().unwrap_or_default());
    hook_file::handlers(&file).any(|handlers| {
        handlers.map(is_ours).skip_while(|is_ours| !is_ours).any(|is_ours| !is_ours)
    })
}
