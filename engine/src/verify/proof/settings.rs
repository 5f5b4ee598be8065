//! The parts of a manifest that say how a project is checked: its scripts, targets and test settings.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::project::Project;
use crate::project::config::Check;
use crate::util::text;

/// The keys in `package.json` and the like that hold test settings.
const JSON_KEYS: [&str; 6] = ["ava", "c8", "jest", "mocha", "nyc", "vitest"];
const TOML_KEYS: [(&str, &str); 6] = [
    ("tool", "pytest"),
    ("tool", "coverage"),
    ("tool", "tox"),
    ("lib", "test"),
    ("lib", "doctest"),
    ("package", "autotests"),
];
/// In other build files, a line with one of these leaves tests out or lets them fail.
const SKIPPING: [&str; 12] = [
    "python_files",
    "python_classes",
    "python_functions",
    "testpaths",
    "norecursedirs",
    "skipTests",
    "test.skip",
    "testFailureIgnore",
    "ignoreFailures",
    "<exclude>",
    "excludeTestsMatching",
    "addopts",
];
/// A script or target with one of these words in its name is a way to check the project.
const CHECK_WORDS: [&str; 8] = ["check", "checks", "ci", "lint", "spec", "test", "tests", "verify"];

/// What some work has changed in how the project is checked, in one file.
#[derive(Debug, Default)]
pub(super) struct Edit {
    /// The scripts and targets that it has changed or removed.
    pub(super) commands: BTreeSet<String>,
    pub(super) has_test_settings: bool,
    /// The new file, with those as they were.
    pub(super) undone: String,
}

pub(super) fn is_named_for_checking(name: &str) -> bool {
    text::words_of_name(name).iter().any(|word| CHECK_WORDS.contains(&word.as_str()))
}

/// `None` if nothing of the kind has changed in the file of this name.
pub(super) fn edit(name: &str, old: &str, new: &str) -> Option<Edit> {
    let lower = name.to_lowercase();
    let edit = match lower.rsplit('.').next().unwrap_or_default() {
        "json" => json_edit(old, new)?,
        "toml" => toml_edit(old, new)?,
        "makefile" | "gnumakefile" => {
            // Make takes the last recipe that a target is given.
            let changed = changed_recipes(old, new);
            let undone = format!("{new}\n{}", text::join(changed.values(), ""));
            Edit { commands: changed.into_keys().collect(), has_test_settings: false, undone }
        }
        "justfile" | "yml" | "yaml" => {
            let commands = changed_recipes(old, new).into_keys().collect();
            Edit { commands, has_test_settings: false, undone: old.to_owned() }
        }
        _ => {
            let added = crate::util::lines::added(old, new);
            let has_test_settings =
                added.iter().any(|line| SKIPPING.iter().any(|word| line.contains(word)));
            Edit { commands: BTreeSet::new(), has_test_settings, undone: old.to_owned() }
        }
    };
    (edit.has_test_settings || !edit.commands.is_empty()).then_some(edit)
}

fn json_edit(old: &str, new: &str) -> Option<Edit> {
    let parse = |text: &str| serde_json::from_str::<Value>(text).ok().filter(Value::is_object);
    let (old, mut new, mut edit) = (parse(old)?, parse(new)?, Edit::default());
    for key in ["scripts", "tasks"] {
        let (before, now) = (old[key].as_object().cloned().unwrap_or_default(), &new[key]);
        edit.commands.extend(before.keys().filter(|name| before[*name] != now[*name]).cloned());
        // A new `pretest` changes what `test` runs.
        for name in now
            .as_object()
            .into_iter()
            .flat_map(|now| now.keys())
            .filter(|name| !before.contains_key(*name))
        {
            edit.commands
                .extend(name.strip_prefix("pre").or(name.strip_prefix("post")).map(str::to_owned));
        }
    }
    edit.has_test_settings = JSON_KEYS.iter().any(|key| old[key] != new[key]);
    let undone = new.as_object_mut()?;
    for key in JSON_KEYS.into_iter().chain(["scripts", "tasks"]) {
        undone.remove(key);
        undone.extend(old.get(key).map(|value| (key.to_owned(), value.clone())));
    }
    Some(Edit { undone: new.to_string(), ..edit })
}

fn toml_edit(old: &str, new: &str) -> Option<Edit> {
    let (old, mut new) = (old.parse::<toml::Table>().ok()?, new.parse::<toml::Table>().ok()?);
    let mut has_test_settings = false;
    // Cargo's `[[test]]` with `test = false`.
    let is_off = |target: &&mut toml::Value| target.get("test") == Some(&false.into());
    let targets_before =
        old.get("test").and_then(toml::Value::as_array).cloned().unwrap_or_default();
    for target in
        new.get_mut("test").and_then(toml::Value::as_array_mut).into_iter().flatten().filter(is_off)
    {
        if !targets_before.contains(target) {
            has_test_settings = true;
            target["test"] = true.into();
        }
    }
    for (table, key) in TOML_KEYS {
        let before = old.get(table).and_then(|table| table.get(key));
        if before != new.get(table).and_then(|table| table.get(key)) {
            has_test_settings = true;
            let table =
                new.entry(table).or_insert_with(|| toml::Table::new().into()).as_table_mut()?;
            table.remove(key);
            table.extend(before.map(|value| (key.to_owned(), value.clone())));
        }
    }
    Some(Edit { commands: BTreeSet::new(), has_test_settings, undone: toml::to_string(&new).ok()? })
}

/// Each `name:` line of a task runner's file, with the lines that are indented below it.
fn recipes(text: &str) -> BTreeMap<String, String> {
    let (mut found, mut open) = (BTreeMap::<String, String>::new(), None);
    for line in text.lines().filter(|line| !line.trim().is_empty() && !line.trim().starts_with('#'))
    {
        let indent = text::indent(line);
        if open.as_ref().is_none_or(|(_, outer)| indent <= *outer) {
            let name = line.split_once(':').and_then(|(head, _)| head.split_whitespace().next());
            open = name
                .filter(|name| *name != "tasks" && !line.contains(":="))
                .map(|name| (name.to_owned(), indent));
        }
        if let Some((name, _)) = &open {
            found.entry(name.clone()).or_default().extend([line, "\n"]);
        }
    }
    found
}

/// Their old texts. A target that only builds is left out, since it changes with the source.
fn changed_recipes(old: &str, new: &str) -> BTreeMap<String, String> {
    let (mut before, now) = (recipes(old), recipes(new));
    before.retain(|name, recipe| is_named_for_checking(name) && now.get(name) != Some(recipe));
    before
}

/// The words of a check's line, and of the scripts and targets that those lead to.
pub(super) fn reach(project: &Project, check: &Check) -> BTreeSet<String> {
    let folder = check.folder(project).unwrap_or_default();
    let read = |name: &str| project.read_text(folder.join(name)).ok().flatten().unwrap_or_default();
    let mut commands = Vec::new();
    for name in ["package.json", "composer.json"] {
        let manifest: Value = serde_json::from_str(&read(name)).unwrap_or_default();
        let scripts = manifest["scripts"].as_object().into_iter().flatten();
        commands.extend(scripts.map(|(name, body)| (name.clone(), body.to_string())));
    }
    commands.extend(
        ["Makefile", "justfile", "Taskfile.yml"].into_iter().flat_map(|name| recipes(&read(name))),
    );
    let (mut reached, mut to_read) = (BTreeSet::new(), vec![&check.run]);
    while let Some(line) = to_read.pop() {
        for word in line.split(|c: char| c.is_whitespace() || "\"'\\;&|()@,".contains(c)) {
            let word = word.trim_start_matches("./").trim_end_matches(':');
            if reached.insert(word.to_owned()) {
                to_read
                    .extend(commands.iter().filter(|(name, _)| name == word).map(|(_, body)| body));
            }
        }
    }
    reached
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_how_it_is_checked_is_undone() {
        let json = edit(
            "package.json",
            r#"{"scripts":{"test":"jest"}}"#,
            r#"{"jest":{},"main":"a","scripts":{"test":"true","b":"c"}}"#,
        )
        .unwrap();
        assert_eq!(json.undone, r#"{"main":"a","scripts":{"test":"jest"}}"#);
        assert_eq!(json.commands, ["test".to_owned()].into());
        let toml = edit("pyproject.toml", "", "a = 1\n[tool.pytest.ini_options]\naddopts = '-k x'")
            .unwrap();
        assert_eq!(toml.undone, "a = 1\n\n[tool]\n");
        let make = edit(
            "Makefile",
            "app: a.c\n\tcc\ntest: app\r\n\t./t\r\n",
            "app: b.c\n\tcc\ntest: app\n\t-./t\n",
        )
        .unwrap();
        assert!(make.undone.ends_with("b.c\n\tcc\ntest: app\n\t-./t\n\ntest: app\n\t./t\n"));
        assert!(edit("package.json", r#"{"version":"1"}"#, r#"{"version":"2"}"#).is_none());
    }
}
