//! The project's skills that call Codex.

use std::path::Path;

use paqad_engine::gates::codex_flags;
use paqad_engine::gates::codex_flags::COMPANION;
use paqad_engine::shell;
use paqad_engine::util::{files, text};

use super::files_below;
use crate::machine::Machine;

/// What would go wrong when the project's skills call Codex, each with file and line.
pub(crate) fn skill_problems(root: &Path, machine: &Machine) -> Vec<String> {
    let mut problems = Vec::new();
    for file in files_below(root.join(".claude").join("skills")) {
        let content = files::read_text(&file).ok().flatten().unwrap_or_default();
        let mut lines = (1..).zip(content.lines());
        while let Some((number, line)) = lines.next() {
            let mut line = line.to_owned();
            while line.ends_with('\\') {
                line.extend(["\n", lines.next().map_or("", |(_, next)| next)]);
            }
            let problem = skill_problem(&line, root, machine);
            problems.extend(problem.map(|problem| {
                format!(
                    "{}:{number}: {problem}",
                    file.strip_prefix(root).unwrap_or(&file).display()
                )
            }));
        }
    }
    problems
}

fn skill_problem(line: &str, root: &Path, machine: &Machine) -> Option<String> {
    let remedy = "use \"$(paqad policy companion)\"";
    if line.contains("CLAUDE_PLUGIN_ROOT") {
        return Some(format!("CLAUDE_PLUGIN_ROOT is not set for skills; {remedy}"));
    }
    // A sentence that forbids an option may well show it.
    let is_warning = ["never", "do not", "don't", "avoid"]
        .iter()
        .any(|word| line.split('`').next().unwrap_or_default().to_lowercase().contains(word));
    if !line.contains("codex") && !line.contains("policy companion") || is_warning {
        return None;
    }
    // The commands are the line itself or its code spans, with any `<placeholder>` made a word.
    let commands = [line.trim_start().trim_start_matches("$ ")]
        .into_iter()
        .chain(line.split('`').skip(1).step_by(2));
    commands
        .filter_map(|command| {
            shell::read(&command.replace(['<', '>'], "_"), root, &machine.environment.home).ok()
        })
        .find_map(|reading| {
            let overrides = codex_flags::overrides(&reading, &machine.environment.codex_home);
            let forbidden = overrides.iter().find(|found| !found.is_opted_out).map(|found| {
                format!("`{}` overrides the user's Codex settings; remove it", found.selector)
            });
            let mut scripts = reading
                .invocations
                .iter()
                .filter(|call| call.name() == COMPANION)
                .filter_map(|call| call.words[0].known());
            let dead = scripts
                .find(|script| Path::new(script).is_absolute() && !Path::new(script).exists());
            forbidden
                .or(dead
                    .map(|script| format!("{} is not there; {remedy}", text::clip(script, 200))))
        })
}
