//! Has each runner give its results. Variables are used where they will do, since they reach a runner
//! behind any script. Where asking could displace a report of the project's own, it is done without.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use paqad_engine::util::{files, text};
use paqad_engine::verify::TestRequest;

use super::Place;
use crate::run::environment::Environment;
use crate::run::line::{self, SimpleCommand};
use crate::run::script::quoted;

const PYTHON_HOOK: &str = include_str!("hooks/sitecustomize.py");
const NODE_HOOK: &str = include_str!("hooks/preload.cjs");
const PATH_SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };

pub(super) struct Asking<'a> {
    pub(super) place: Place<'a>,
    pub(super) request: TestRequest<'a>,
    pub(super) drop_box: &'a Path,
}

/// Text that goes in place of a part of the line.
type Edit = (std::ops::Range<usize>, String);

/// Adds to a variable's present value.
fn append(environment: &mut Environment, name: &str, value: &str, separator: &str) {
    let mut whole = environment.get(name).cloned().unwrap_or_default();
    whole.push(if whole.is_empty() { "" } else { separator });
    whole.push(value);
    environment.set(name, whole);
}

/// A path as one word for the system's shell.
fn as_word(path: &str) -> String {
    if cfg!(windows) { format!("\"{path}\"") } else { quoted(path) }
}

impl Asking<'_> {
    /// Gives the line to run.
    pub(super) fn ask(&self, line: &str, environment: &mut Environment) -> io::Result<String> {
        // The run that Paqad itself may be a part of is not this one.
        for name in ["PAQAD_IN_SUITE", "PYTEST_CURRENT_TEST"] {
            if environment.get(name).is_some() {
                environment.set(name, "");
            }
        }
        self.ask_python(line, environment)?;
        if self.has("package.json") {
            fs_err::write(self.drop_box.join("preload.cjs"), NODE_HOOK)?;
            append(environment, "NODE_OPTIONS", &self.node_option(), " ");
        }
        if self.has("go.mod") || self.has("go.work") {
            self.ask_go(environment);
        }
        if self.has("Gemfile") || self.has("Rakefile") || self.has(".rspec") {
            self.ask_ruby(line, environment);
        }
        if line.contains("nextest") || self.has("Cargo.toml") {
            environment.set("NEXTEST_STATUS_LEVEL", "all");
        }
        if line.contains("dotnet") && !line.contains("--logger") && !line.contains("--collect") {
            environment.set("VSTestLogger", "trx");
            environment.set("VSTestResultsDirectory", self.drop_box);
        }
        let mut edits: Vec<_> =
            line::commands(line).iter().flat_map(|command| self.edits(command)).collect();
        edits.sort_by_key(|(place, _)| place.start);
        let mut line = line.to_owned();
        for (place, text) in edits.into_iter().rev() {
            line.replace_range(place, &text);
        }
        Ok(line)
    }

    fn folders(&self) -> impl Iterator<Item = &Path> {
        self.place.folder.ancestors().take_while(|above| above.starts_with(self.place.root))
    }

    /// Whether the check's folder, or one above it, has this file.
    fn has(&self, name: &str) -> bool {
        self.folders().any(|folder| folder.join(name).exists())
    }

    /// Whether any of these files there has this text.
    fn mention(&self, names: &[&str], wanted: &str) -> bool {
        let paths = self.folders().flat_map(|folder| names.iter().map(|name| folder.join(name)));
        paths.filter_map(|path| files::read_text(&path).ok()?).any(|text| text.contains(wanted))
    }

    fn file(&self, name: &str) -> String {
        self.drop_box.join(name).to_string_lossy().into_owned()
    }

    fn node_option(&self) -> String {
        format!("--require {}", serde_json::Value::from(self.file("preload.cjs")))
    }

    fn ask_python(&self, line: &str, environment: &mut Environment) -> io::Result<()> {
        fs_err::create_dir(self.drop_box.join("python"))?;
        fs_err::write(self.drop_box.join("python/sitecustomize.py"), PYTHON_HOOK)?;
        append(environment, "PYTHONPATH", &self.file("python"), PATH_SEPARATOR);
        let mut options = Vec::new();
        let given = format!(
            "{line} {}",
            environment.get("PYTEST_ADDOPTS").cloned().unwrap_or_default().display()
        );
        if !given.contains("--junit")
            && !self.mention(
                &["pytest.ini", "pytest.toml", "pyproject.toml", "setup.cfg", "tox.ini"],
                "--junit",
            )
        {
            // This form of the report names each test's file.
            options.push(quoted(&format!("--junitxml={}", self.file("pytest$PAQAD_PROCESS.xml"))));
            options.push("-o junit_family=xunit1".to_owned());
        }
        if self.request.scratch.is_some() {
            options.push("--continue-on-collection-errors --maxfail=0".to_owned());
        }
        append(environment, "PYTEST_ADDOPTS", &options.join(" "), " ");
        Ok(())
    }

    /// As `-test.v`, the flag means nothing to `go vet` or `go build`.
    fn ask_go(&self, environment: &mut Environment) {
        // The variable hides what `go env -w` has stored.
        if environment.get("GOFLAGS").is_none_or(|flags| flags.is_empty()) {
            let stored = go_settings(environment)
                .and_then(|path| files::read_text(path.as_ref()).ok()?)
                .unwrap_or_default();
            environment.set(
                "GOFLAGS",
                stored.lines().find_map(|line| line.strip_prefix("GOFLAGS=")).unwrap_or_default(),
            );
        }
        append(environment, "GOFLAGS", "-test.v=true", " ");
        if let Some(names) = self.plain_names() {
            append(environment, "GOFLAGS", &format!("-test.run=^({})$", names.join("|")), " ");
        }
    }

    fn ask_ruby(&self, line: &str, environment: &mut Environment) {
        if !line.contains("--out") && !self.mention(&[".rspec"], "--out") {
            // Without the first format, the console would stay empty.
            let options = format!(
                "--format progress --format json --out {}",
                quoted(&self.file("results.rspec.json"))
            );
            append(environment, "SPEC_OPTS", &options, " ");
        }
        append(environment, "TESTOPTS", "-v", " ");
    }

    /// The only tests that are needed, if each is a plain identifier.
    fn plain_names(&self) -> Option<&[String]> {
        let is_plain = |name: &String| name.chars().all(|c| c.is_alphanumeric() || c == '_');
        Some(self.request.names).filter(|names| !names.is_empty() && names.iter().all(is_plain))
    }

    /// For the runners that take no variable, and for variables that the line sets itself.
    fn edits(&self, command: &SimpleCommand<'_>) -> Vec<Edit> {
        let mut edits = Vec::new();
        for word in &command.assignments {
            let added = match word.text.split('=').next() {
                Some("PYTHONPATH") => quoted(&format!(":{}", self.file("python"))),
                Some("NODE_OPTIONS") if self.has("package.json") => {
                    quoted(&format!(" {}", self.node_option()))
                }
                _ => continue,
            };
            edits.push((word.place.end..word.place.end, added));
        }
        let words: Vec<_> = command.words.iter().map(|word| word.text).collect();
        let end = command.words.last().map_or(0, |word| word.place.end);
        let runs = |name: &str| {
            words.iter().take(2).any(|word| word.rsplit(['/', '\\']).next() == Some(name))
        };
        let has_option = |start: &str| words.iter().any(|word| word.starts_with(start));
        let runs_tests = words.iter().take(3).any(|word| *word == "test");
        if runs("cargo") {
            edits.extend(self.cargo_edits(command, &words));
        } else if (runs("phpunit") || runs("pest") || runs("artisan") && runs_tests)
            && !has_option("--log-junit")
        {
            if !self.mention(&["phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"], "junit") {
                edits.push((
                    end..end,
                    format!(" --log-junit {}", as_word(&self.file("phpunit.xml"))),
                ));
            }
        } else if (runs("dart") || runs("flutter")) && runs_tests && !has_option("--file-reporter")
        {
            edits.push((
                end..end,
                format!(
                    " --file-reporter {}",
                    as_word(&format!("json:{}", self.file("results.dart.jsonl")))
                ),
            ));
        } else if self.request.scratch.is_some()
            && words.iter().take(5).any(|word| word.rsplit('/').next() == Some("pytest"))
            && !words.contains(&"install")
        {
            // The line's own `-x` comes after the variable's options.
            edits.push((end..end, " --maxfail=0".to_owned()));
        } else if self.hides_jest(&words) {
            let separator = if words[0] == "npm" { " --" } else { "" };
            edits.push((
                end..end,
                format!(
                    "{separator} --json --outputFile={}",
                    as_word(&self.file("script.jest.json"))
                ),
            ));
        } else if runs("rails") && runs_tests {
            edits.push((end..end, " -v".to_owned()));
        }
        edits
    }

    /// Whether this runs a script that is just Jest, with a `NODE_OPTIONS` of its own in place of Paqad's.
    fn hides_jest(&self, words: &[&str]) -> bool {
        let (["npm" | "pnpm" | "yarn", script] | ["npm" | "pnpm" | "yarn", "run", script]) = words
        else {
            return false;
        };
        let manifest = files::read_text(&self.place.folder.join("package.json"))
            .ok()
            .flatten()
            .unwrap_or_default();
        let manifest: serde_json::Value = serde_json::from_str(&manifest).unwrap_or_default();
        let body = manifest["scripts"][script].as_str().unwrap_or_default();
        let runs_jest = body.split(' ').any(|word| word == "jest");
        runs_jest
            && body.contains("NODE_OPTIONS=")
            && !body.contains(['&', '|', ';'])
            && !body.contains("--json")
    }

    fn cargo_edits(&self, command: &SimpleCommand<'_>, words: &[&str]) -> Vec<Edit> {
        let is_subcommand =
            |at: &usize| words[*at] == "test" || words[*at - 1..=*at] == ["nextest", "run"];
        let Some(at) = (1..words.len().min(3)).find(is_subcommand) else { return Vec::new() };
        // Quiet output has no names.
        let quiet = command.words.iter().filter(|word| matches!(word.text, "-q" | "--quiet"));
        let mut edits: Vec<Edit> = quiet.map(|word| (word.place.clone(), String::new())).collect();
        let after = |index: usize| command.words[index].place.end..command.words[index].place.end;
        if self.request.scratch.is_some() && !words.contains(&"--no-fail-fast") {
            edits.push((after(at), " --no-fail-fast".to_owned()));
        }
        if let Some(names) = self.plain_names().filter(|_| !words.contains(&"--exact")) {
            let separator = if words.contains(&"--") { "" } else { " --" };
            edits.push((after(words.len() - 1), format!("{separator} {}", text::join(names, " "))));
        }
        edits
    }
}

/// The file where `go env -w` keeps its settings.
fn go_settings(environment: &Environment) -> Option<OsString> {
    let below = |variable: &str, path: &str| {
        Some(Path::new(environment.get(variable)?).join(path).into_os_string())
    };
    let usual = match std::env::consts::OS {
        "windows" => below("APPDATA", "go/env"),
        "macos" => below("HOME", "Library/Application Support/go/env"),
        _ => below("XDG_CONFIG_HOME", "go/env").or_else(|| below("HOME", ".config/go/env")),
    };
    environment.get("GOENV").cloned().or(usual)
}
