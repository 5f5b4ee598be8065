//! The targets of a task runner: Make, just or Task.

use std::collections::BTreeMap;

use yaml_rust2::{Yaml, YamlLoader};

use super::folder::Folder;
use super::workflows::without_templates;

/// How deeply one of Make's variables may be defined by others.
const MAX_EXPANSIONS: usize = 4;
/// Stands in the recipe of a target for which the runner itself asks a question, or watches files.
const WAITS: &str = "watch";

type Parser = fn(&str) -> BTreeMap<String, Target>;

/// Each runner's program, the pattern for its file, and its reader.
const RUNNERS: [(&str, &str, Parser); 3] = [
    ("make", "{GNUmakefile,Makefile,makefile}", makefile),
    ("just", "{justfile,Justfile,JUSTFILE,.justfile}", justfile),
    ("task", "{T,t}askfile{,.dist}.{yml,yaml}", taskfile),
];

#[derive(Debug, Default)]
struct Target {
    prerequisites: Vec<String>,
    /// Shell command lines.
    recipe: Vec<String>,
}

/// One runner's targets in one folder.
#[derive(Debug)]
pub(super) struct Targets {
    pub(super) program: &'static str,
    by_name: BTreeMap<String, Target>,
}

impl Targets {
    pub(super) fn read(folder: &Folder<'_>) -> Vec<Self> {
        let mut found = Vec::new();
        for (program, pattern, parse) in RUNNERS {
            if let Some(name) = folder.matching(&[pattern]).next() {
                found.push(Self { program, by_name: parse(&with_included(folder, name)) });
            }
        }
        found
    }

    /// The target and all its prerequisites, each with its command lines. It is empty if there is no such target.
    pub(super) fn with_prerequisites(&self, name: &str) -> BTreeMap<&str, &[String]> {
        let (mut found, mut to_visit) = (BTreeMap::new(), vec![name]);
        while let Some(name) = to_visit.pop() {
            if let Some((name, target)) = self.by_name.get_key_value(name)
                && found.insert(name.as_str(), &target.recipe[..]).is_none()
            {
                to_visit.extend(target.prerequisites.iter().map(String::as_str));
            }
        }
        found
    }

    /// Whether the target runs any command at all.
    pub(super) fn does_something(&self, name: &str) -> bool {
        self.with_prerequisites(name).values().any(|recipe| !recipe.is_empty())
    }
}

/// A runner's file, followed by those that it names after Make's `include` or just's `import`.
fn with_included(folder: &Folder<'_>, name: &str) -> String {
    let own = folder.text(name);
    let mut whole = own.clone();
    for line in own.lines() {
        if let Some(("include" | "-include" | "sinclude" | "import" | "import?", names)) =
            line.split_once(' ')
        {
            for name in names.split_whitespace() {
                whole.extend(["\n", &folder.text(name.trim_matches(['"', '\'']))]);
            }
        }
    }
    whole
}

/// The lines, with each that ends in a backslash joined to the next.
fn joined_lines(text: &str) -> Vec<String> {
    text.replace("\r\n", "\n").replace("\\\n", " ").lines().map(str::to_owned).collect()
}

/// A recipe's line as a shell command. In both Make and just, a prefix says whether the line is echoed
/// and whether it may fail.
fn as_command(line: &str) -> String {
    let line = line.trim();
    let command = line.trim_start_matches(['@', '-', '+']);
    let may_fail = line[..line.len() - command.len()].contains('-');
    if may_fail { format!("{command} || true") } else { command.to_owned() }
}

/// Replaces each `{{name}}` of just and `{{.NAME}}` of Task that is defined, and marks the rest as unknown.
fn fill_in(line: &str, variables: &BTreeMap<&str, &str>) -> String {
    let mut pieces = line.split("{{");
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_once("}}").unwrap_or_default();
        match variables.get(name.trim().trim_start_matches('.')) {
            Some(value) => filled.extend([value, rest]),
            None => filled.extend(["{{", piece]),
        }
    }
    without_templates(&filled)
}

fn makefile(text: &str) -> BTreeMap<String, Target> {
    let lines = joined_lines(text);
    let mut variables = BTreeMap::from([("MAKE", "make")]);
    for line in lines.iter().filter(|line| !line.starts_with('\t')) {
        if let Some((name, value)) = line.split_once('=') {
            variables
                .entry(name.trim_end_matches([':', '?', ' ', '\t']).trim())
                .or_insert(value.trim());
        }
    }
    let (mut targets, mut current) = (BTreeMap::<String, Target>::new(), Vec::new());
    for line in &lines {
        let mut recipe = line.strip_prefix('\t');
        let code = line.split('#').next().unwrap_or_default();
        let (rule, inline) =
            code.split_once(';').map_or((code, None), |(rule, inline)| (rule, Some(inline)));
        if let Some((names, rest)) =
            rule.split_once(':').filter(|_| recipe.is_none() && !rule.contains('='))
        {
            (current, recipe) = (names.split_whitespace().map(str::to_owned).collect(), inline);
            for name in &current {
                let prerequisites = expand(rest.trim_start_matches(':'), &variables);
                targets
                    .entry(name.clone())
                    .or_default()
                    .prerequisites
                    .extend(prerequisites.split_whitespace().map(str::to_owned));
            }
        }
        for name in &current {
            let command =
                recipe.map(|line| as_command(&expand(line, &variables)).replace("$$", "$"));
            targets.entry(name.clone()).or_default().recipe.extend(command);
        }
    }
    targets
}

/// Replaces each `$(NAME)` and `${NAME}` that is defined.
fn expand(text: &str, variables: &BTreeMap<&str, &str>) -> String {
    let mut text = text.to_owned();
    for _ in 0..MAX_EXPANSIONS {
        let mut pieces = text.split('$');
        let mut expanded = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let named = piece.strip_prefix(['(', '{']).and_then(|rest| rest.split_once([')', '}']));
            match named.and_then(|(name, rest)| Some((*variables.get(name)?, rest))) {
                Some((value, rest)) => expanded.extend([value, rest]),
                None => expanded.extend(["$", piece]),
            }
        }
        if expanded == text || expanded.len() > 64 << 10 {
            break;
        }
        text = expanded;
    }
    text
}

fn justfile(text: &str) -> BTreeMap<String, Target> {
    let (mut targets, mut current) = (BTreeMap::<String, Target>::new(), None);
    let lines = joined_lines(text);
    let mut variables = BTreeMap::new();
    for (name, value) in lines.iter().filter_map(|line| line.split_once(":=")) {
        variables.insert(
            name.trim_start_matches("export ").trim(),
            value.trim().trim_matches(['"', '\'']),
        );
    }
    let mut asks = false;
    for line in lines.iter().filter(|line| !line.trim().is_empty()) {
        if line.starts_with([' ', '\t']) {
            if let Some(target) = current.as_ref().and_then(|name| targets.get_mut(name)) {
                target.recipe.push(fill_in(&as_command(line), &variables));
            }
            continue;
        }
        current = None;
        // An attribute belongs to the recipe below it.
        if line.starts_with('[') {
            asks |= line.contains("confirm");
            continue;
        }
        let code = line.split('#').next().unwrap_or_default();
        let Some((head, rest)) = code.rsplit_once(':').filter(|(_, rest)| !rest.starts_with('='))
        else {
            continue;
        };
        let mut words = head.trim_start_matches('@').split_whitespace();
        let Some(name) = words.next() else { continue };
        let recipe = if std::mem::take(&mut asks) { vec![WAITS.to_owned()] } else { Vec::new() };
        // A recipe that needs an argument cannot be run by its name alone.
        if words.next().is_none_or(|first| first.starts_with('*') || first.contains('=')) {
            let prerequisites = rest.split([' ', '(', ')']).map(str::to_owned).collect();
            targets.insert(name.to_owned(), Target { prerequisites, recipe });
            current = Some(name.to_owned());
        }
    }
    targets
}

fn taskfile(text: &str) -> BTreeMap<String, Target> {
    let documents = YamlLoader::load_from_str(text).unwrap_or_default();
    let mut targets = BTreeMap::new();
    let Some(document) = documents.first() else { return targets };
    for (name, task) in document["tasks"].as_hash().into_iter().flatten() {
        let defined =
            [&document["vars"], &task["vars"]].into_iter().filter_map(Yaml::as_hash).flatten();
        let variables =
            defined.filter_map(|(name, value)| Some((name.as_str()?, value.as_str()?))).collect();
        let mut target = Target::default();
        let is_on = |key: &str| task[key].as_bool() == Some(true);
        if is_on("watch") || is_on("interactive") || !task["prompt"].is_badvalue() {
            target.recipe.push(WAITS.to_owned());
        }
        // A task may be just a command, or just a list of them.
        for step in [task, &task["cmds"]]
            .into_iter()
            .flat_map(|steps| steps.as_vec().map_or(std::slice::from_ref(steps), Vec::as_slice))
        {
            target.recipe.extend(
                step.as_str().or(step["cmd"].as_str()).map(|line| fill_in(line, &variables)),
            );
            target.prerequisites.extend(step["task"].as_str().map(str::to_owned));
        }
        let task_name = |step: &Yaml| step.as_str().or(step["task"].as_str()).map(str::to_owned);
        target
            .prerequisites
            .extend(task["deps"].as_vec().into_iter().flatten().filter_map(task_name));
        targets.extend(name.as_str().map(|name| (name.to_owned(), target)));
    }
    targets
}
