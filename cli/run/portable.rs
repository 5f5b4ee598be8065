//! Makes one committed command work under both `sh` and `cmd`, whichever system it was written on.
//!
//! Only the name of a program changes, and only where it would not start as it stands.

use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;

use super::line::SimpleCommand;
use super::lookup::{Lookup, System};

/// The line as this system's shell needs it.
pub fn adapt(line: &str, lookup: &Lookup) -> String {
    let mut edits: Vec<(Range<usize>, String)> = Vec::new();
    for (here, command) in lookup.walk(line) {
        if here.system == System::Windows {
            edits.extend(assignments_for_cmd(&command));
        }
        let word = &command.words[0];
        let Some(name) = word.literal() else { continue };
        let adapted = python(name, &here).or_else(|| match here.system {
            System::Unix => for_sh(name, &here),
            System::Windows => for_cmd(name, &here),
        });
        edits.extend(adapted.map(|adapted| (word.place.clone(), adapted)));
    }
    let mut line = line.to_owned();
    for (place, text) in edits.into_iter().rev() {
        line.replace_range(place, &text);
    }
    line
}

/// Python is `python3` on a Mac and `python` or `py` on Windows, and each teammate's virtual environment
/// has its own name and layout.
fn python(name: &str, lookup: &Lookup) -> Option<String> {
    let unix_name = name.replace('\\', "/");
    let unix_name = unix_name.trim_end_matches(".exe");
    let (folder, program) = unix_name.rsplit_once('/').unwrap_or(("", unix_name));
    let is_in_virtualenv = folder.ends_with("/bin") || folder.ends_with("/Scripts");
    if let Some(own) =
        lookup.virtualenv.as_deref().filter(|_| is_in_virtualenv && lookup.find(name).is_none())
    {
        let candidates = [program, if program == "python3" { "python" } else { program }];
        return candidates
            .into_iter()
            .find(|name| lookup.find_in(own, name).is_some())
            .map(str::to_owned);
    }
    if !folder.is_empty() || !matches!(program, "python" | "python3" | "py") {
        return None;
    }
    let candidates = [program, "python3", "python", "py"];
    let is_own = |name: &&str| {
        lookup.virtualenv.as_deref().is_some_and(|own| lookup.find_in(own, name).is_some())
    };
    // The alias in `WindowsApps` may only open the Store, so it is the last resort.
    let is_real = |name: &&str| {
        lookup.find(name).is_some_and(|path| !path.iter().any(|part| part == "WindowsApps"))
    };
    let best = candidates.into_iter().find(is_own).or_else(|| candidates.into_iter().find(is_real));
    best.map(str::to_owned)
}

/// `.\gradlew.bat` and `gradlew.bat` become `./gradlew`.
fn for_sh(name: &str, lookup: &Lookup) -> Option<String> {
    if lookup.find(name).is_some() && !name.contains('\\') {
        return None;
    }
    let path = name.replace('\\', "/");
    let stem = [".bat", ".cmd", ".exe"].iter().find_map(|extension| path.strip_suffix(extension));
    let mut candidates = vec![path.clone()];
    if let Some(stem) = stem {
        candidates = vec![stem.to_owned(), format!("./{stem}")];
    }
    candidates.into_iter().find(|name| lookup.find(name).is_some()).map(|name| quoted(&name))
}

/// `cmd` ends a program's name at `/`, and does not read `#!` lines.
fn for_cmd(name: &str, lookup: &Lookup) -> Option<String> {
    if !name.contains('/') {
        return None;
    }
    if lookup.find(name).is_none()
        && let Some(interpreter) = interpreter(&lookup.folder.join(name))
    {
        let interpreter = python(&interpreter, lookup).unwrap_or(interpreter);
        return Some(format!("{interpreter} {}", quoted(name)));
    }
    Some(quoted(&name.replace('/', "\\")))
}

/// The program that a script's first line names.
fn interpreter(script: &Path) -> Option<String> {
    let mut first = String::new();
    BufReader::new(std::fs::File::open(script).ok()?.take(200)).read_line(&mut first).ok()?;
    let mut names =
        first.strip_prefix("#!")?.split_whitespace().filter_map(|word| word.rsplit('/').next());
    let name = names.find(|name| *name != "env" && !name.starts_with('-'))?;
    name.chars().all(|c| c.is_ascii_alphanumeric() || c == '.').then(|| name.to_owned())
}

/// `NAME=value program` becomes `set "NAME=value" && program`.
fn assignments_for_cmd(command: &SimpleCommand<'_>) -> Vec<(Range<usize>, String)> {
    let set = |text: &str| format!("set \"{}\" &&", text.replace(['"', '\''], ""));
    command.assignments.iter().map(|word| (word.place.clone(), set(word.text))).collect()
}

/// Both shells take double quotes, and a literal word holds nothing that they expand.
fn quoted(name: &str) -> String {
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || "/\\._-:".contains(c));
    if is_plain { name.to_owned() } else { format!("\"{name}\"") }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    /// `files` are programs in the project. `path/` and `WindowsApps/` are on `PATH`.
    #[track_caller]
    fn assert_adapts(system: System, files: &[&str], line: &str, expected: &str) {
        let scratch = tempfile::tempdir().unwrap();
        for file in files {
            let path = scratch.path().join(file);
            paqad_engine::util::files::write(&path, b"#!/usr/bin/env ruby\r\n").unwrap();
            std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
        }
        let inside = |name| scratch.path().join(name);
        let virtualenv =
            [inside("env/bin"), inside("env/Scripts")].into_iter().find(|path| path.exists());
        let search_path =
            virtualenv.iter().cloned().chain([inside("WindowsApps"), inside("path")]).collect();
        let lookup = Lookup { system, folder: scratch.path().to_owned(), search_path, virtualenv };
        let adapted = adapt(line, &lookup);
        assert_eq!(adapted, expected);
        assert_eq!(lookup.missing(&adapted), [""; 0]);
    }

    #[test]
    fn a_line_from_unix_runs_under_cmd() {
        let case = |files, line, expected| assert_adapts(System::Windows, files, line, expected);
        case(&["gradlew", "gradlew.bat"], "./gradlew test a/b", r".\gradlew test a/b");
        case(
            &["a b/vendor/bin/x.bat"],
            "cd \"a b\" && vendor/bin/x",
            r#"cd "a b" && vendor\bin\x"#,
        );
        case(&["bin/rails", "path/ruby.exe"], "bin/rails test", "ruby bin/rails test");
        case(&["WindowsApps/python3.exe", "path/py.exe"], "python3 -m a", "py -m a");
        case(&["WindowsApps/python3.exe"], "python3 -m a", "python3 -m a");
        case(&["env/Scripts/python.exe", "path/python3.exe"], "python3 a", "python a");
        case(&["env/Scripts/python.exe"], ".venv/bin/python a", "python a");
        case(&["path/npm.cmd"], "A='b c' npm test", r#"set "A=b c" && npm test"#);
    }

    #[test]
    fn a_line_from_windows_runs_under_sh() {
        let case = |files, line, expected| assert_adapts(System::Unix, files, line, expected);
        case(&["gradlew", "gradlew.bat"], r".\gradlew.bat test", "./gradlew test");
        case(&["gradlew"], "gradlew.bat test", "./gradlew test");
        case(&["path/python3"], "python -m a && py b", "python3 -m a && python3 b");
        case(&["path/python3", "path/python"], "python a", "python a");
        case(&["env/bin/pytest"], r".venv\Scripts\pytest.exe -q", "pytest -q");
        case(&["env/bin/python", "tools/bin/python"], "tools/bin/python a", "tools/bin/python a");
    }
}
