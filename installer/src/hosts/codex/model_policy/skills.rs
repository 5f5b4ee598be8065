//! The project's skills that call Codex.

use std::path::Path;

use paqad_engine::gates::codex_flags;
use paqad_engine::gates::codex_flags::COMPANION;
use paqad_engine::shell;
use paqad_engine::util::{files, text};

use super::files_below;
use crate::machine::Machine;

const REMEDY: &str = "use \"$(paqad policy companion)\"";

/// What would go wrong when the project's skills call Codex, each with file and line.
pub(crate) fn skill_problems(root: &Path, machine: &Machine) -> Vec<String> {
    let mut problems = Vec::new();
    for file in files_below(root.join(".claude").join("skills")) {
        let content = files::read_text(&file).ok().flatten().unwrap_or_default();
        let mut lines = (1..).zip(content.lines());
        while let Some((number, line)) = lines.next() {
            let mut line = line.to_owned();
            while line.ends_with('\\') {
                line.push('\n');
                if let Some((_, continuation)) = lines.next() {
                    line.push_str(continuation);
                }
            }
            if let Some(problem) = line_problem(&line, root, machine) {
                let name = file.strip_prefix(root).unwrap_or(&file).display();
                problems.push(format!("{name}:{number}: {problem}"));
            }
        }
    }
    problems
}

fn line_problem(line: &str, root: &Path, machine: &Machine) -> Option<String> {
    if line.contains("CLAUDE_PLUGIN_ROOT") {
        return Some(format!("CLAUDE_PLUGIN_ROOT is not set for skills; {REMEDY}"));
    }
    if !line.contains("codex") && !line.contains("policy companion") {
        return None;
    }
    // A sentence that forbids an option may well show it.
    let prose = line.split('`').next().unwrap_or_default().to_lowercase();
    if ["never", "do not", "don't", "avoid"].iter().any(|word| prose.contains(word)) {
        return None;
    }
    // The command is the line itself, or one of its Markdown code spans.
    let mut commands = vec![line.trim_start().trim_start_matches("$ ")];
    commands.extend(line.split('`').skip(1).step_by(2));
    commands.into_iter().find_map(|command| command_problem(command, root, machine))
}

fn command_problem(command: &str, root: &Path, machine: &Machine) -> Option<String> {
    // A `<placeholder>` would be read as a redirection.
    let command = command.replace(['<', '>'], "_");
    let parsed = shell::read(&command, root, machine.home()).ok()?;
    for found in codex_flags::overrides(&parsed, &machine.environment.codex_home) {
        if !found.is_opted_out {
            let option = found.selector;
            return Some(format!("`{option}` overrides the user's Codex settings; remove it"));
        }
    }
    for call in &parsed.invocations {
        if call.name() == COMPANION
            && let Some(script) = call.words[0].known()
            && Path::new(script).is_absolute()
            && !Path::new(script).exists()
        {
            return Some(format!("{} is not there; {REMEDY}", text::clip(script, 200)));
        }
    }
    None
}
