//! A scratch home and repository, with nothing of the real user's in reach.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use paqad_engine::project::Project;
use paqad_engine::project::config::ProjectFile;
use serde_json::Value;

use super::scratch::Scratch;

pub const PAQAD: &str = env!("CARGO_BIN_EXE_paqad");

#[derive(Clone)]
pub struct World {
    scratch: Arc<Scratch>,
    pub base: PathBuf,
    pub home: PathBuf,
    /// Where commands run, and relative paths start.
    pub root: PathBuf,
    pub variables: BTreeMap<String, OsString>,
}

#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // A program need not read its input.
        _ = child.stdin.take().unwrap().write_all(input);
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// Standard output, after a success.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{}\n{}", self.stdout, self.stderr);
        self.stdout
    }

    /// Standard output, after exit status 3.
    #[track_caller]
    pub fn inconclusive(self) -> String {
        assert_eq!(self.code, Some(3), "{}\n{}", self.stdout, self.stderr);
        self.stdout
    }

    /// Both outputs, after exit status 1.
    #[track_caller]
    pub fn failed(self) -> String {
        assert_eq!(self.code, Some(1), "{}\n{}", self.stdout, self.stderr);
        self.stdout + &self.stderr
    }
}

impl World {
    /// An empty repository. The paths hold a space, a quote and an accent, as real ones do.
    pub fn new() -> Self {
        let scratch = Scratch::new();
        let base = scratch.path().canonicalize().unwrap();
        let (home, root) = (base.join("dev's hôme"), base.join("my project"));
        let search_path = [base.join("bin")]
            .into_iter()
            .chain(std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect::<Vec<_>>());
        let variables = [
            ("HOME", home.clone().into()),
            ("TMPDIR", base.join("tmp").into()),
            ("PATH", std::env::join_paths(search_path).unwrap()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
        ];
        for folder in [&home, &root, &base.join("tmp")] {
            fs::create_dir(folder).unwrap();
        }
        let world = Self {
            scratch: Arc::new(scratch),
            base,
            home,
            root,
            variables: variables.map(|(name, value)| (name.to_owned(), value)).into(),
        };
        world.write(world.home.join(".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[maintenance]\nauto = false\n[gc]\nauto = 0\n");
        world.git(&["init", "--quiet"]);
        world
    }

    /// Onboarded and committed, with one check that fails while `src/app.txt` says "broken".
    pub fn onboarded() -> Self {
        let world = Self::sandboxed();
        world.write(world.home.join(".paqad-ai/config"), "checks_sandbox=false\n");
        world
    }

    /// The same, with default settings, so that checks need a sandbox.
    pub fn sandboxed() -> Self {
        let world = Self::new();
        world.write("src/app.txt", "one\n");
        world.paqad(&["onboard", "--providers", "codex-cli"]).ok();
        world.set_check(
            "if grep broken src/app.txt; then echo 'error: the app is broken'; exit 1; fi",
        );
        world
    }

    /// Lets hooks log faults that hold this text. Any other fault fails the test.
    pub fn expect_fault(&self, text: &str) {
        self.scratch.expect_fault(text);
    }

    pub fn is_expected_fault(&self, fault: &str) -> bool {
        self.scratch.is_expected(fault)
    }

    /// `text` with what differs from run to run replaced by placeholders, for a snapshot.
    pub fn redact(&self, text: &str) -> String {
        let patterns = [
            (r"\d{4}-\d\d-\d\dT[\d:.]+Z", "[TIME]"),
            (r"D-[0-9A-Z]{26}", "[DECISION]"),
            (r#""seconds": [\d.e-]+"#, r#""seconds": [SECONDS]"#),
        ];
        let mut text = text.replace(self.base.to_str().unwrap(), "[SCRATCH]");
        for (pattern, placeholder) in patterns {
            text = regex::Regex::new(pattern).unwrap().replace_all(&text, placeholder).into_owned();
        }
        text.trim_end().to_owned() + "\n"
    }

    /// Makes this the only check, and commits everything.
    pub fn set_check(&self, run: &str) {
        self.set_project(&format!("[[check]]\nname = 'test'\nrun = {}\n", Value::from(run)));
    }

    pub fn set_project(&self, rest: &str) {
        self.write(".paqad/project.toml", format!("format = 1\nproviders = ['codex-cli']\n{rest}"));
        self.commit();
    }

    pub fn set_team(&self, settings: &str) {
        self.write(".paqad/configs/.config.policy", settings);
        self.commit();
    }

    /// The same machine, seen from another folder.
    pub fn at(&self, folder: impl AsRef<Path>) -> Self {
        let root = self.root.join(folder);
        fs::create_dir_all(&root).unwrap();
        Self { root: root.canonicalize().unwrap(), ..self.clone() }
    }

    pub fn with(&self, variable: &str, value: impl Into<OsString>) -> Self {
        let mut world = self.clone();
        world.variables.insert(variable.to_owned(), value.into());
        world
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().envs(&self.variables);
        command
    }

    pub fn paqad(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(self.command(PAQAD).args(arguments), b"")
    }

    pub fn json(&self, command: &str) -> Value {
        serde_json::from_str(&self.paqad(&[command, "--json"]).stdout).unwrap()
    }

    /// One of `doctor`'s checks, as "status: detail".
    pub fn doctor(&self, name: &str) -> String {
        let report = self.json("doctor");
        let check = report["checks"]
            .as_array()
            .unwrap()
            .iter()
            .find(|check| check["name"] == name)
            .unwrap();
        format!("{}: {}", check["status"].as_str().unwrap(), check["detail"].as_str().unwrap())
    }

    /// The commands of the checks in `project.toml`.
    pub fn check_commands(&self) -> String {
        let project = Project::at(&self.root).unwrap();
        let checks = ProjectFile::load(&project).unwrap().checks;
        checks.into_iter().map(|check| check.run).collect::<Vec<_>>().join("; ")
    }

    /// The ledger's rows of one kind.
    pub fn rows(&self, kind: &str) -> Vec<Value> {
        self.json("log")
            .as_array()
            .unwrap()
            .iter()
            .filter(|row| row["kind"] == kind)
            .cloned()
            .collect()
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        Outcome::of(self.command("git").args(arguments), b"").ok()
    }

    /// Runs a command line as the user would.
    #[track_caller]
    pub fn sh(&self, line: &str) -> String {
        Outcome::of(self.command("sh").args(["-c", line]), b"").ok()
    }

    /// Waits until a file that is written next gets a later time than any so far. A test, unlike a
    /// person, can act within one tick of an older kernel's clock.
    pub fn let_file_times_advance(&self) {
        let file = fs::File::open(&self.base).unwrap();
        let touch = || {
            file.set_modified(std::time::SystemTime::now()).unwrap();
            let metadata = file.metadata().unwrap();
            (metadata.ctime(), metadata.ctime_nsec())
        };
        let first = touch();
        while touch() == first {
            std::thread::sleep(std::time::Duration::from_micros(200));
        }
    }

    pub fn commit(&self) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message=Work"]);
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.root.join(path).symlink_metadata().is_ok()
    }

    /// Puts a shell script first on `PATH`.
    pub fn stub(&self, name: &str, script: &str) {
        let path = self.base.join("bin").join(name);
        fs::create_dir_all(self.base.join("bin")).unwrap();
        // Another process writes it: a file that this one had open could leak into a child of a
        // parallel test, and then be too busy to run.
        Outcome::of(self.command("tee").arg(&path), format!("#!/bin/sh\n{script}\n").as_bytes())
            .ok();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Every file below `folder`, outside `.git`, with its bytes or its link.
    pub fn snapshot(&self, folder: impl AsRef<Path>) -> BTreeMap<PathBuf, Vec<u8>> {
        let (mut files, mut folders) = (BTreeMap::new(), vec![self.root.join(folder)]);
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                if let Ok(target) = fs::read_link(&path) {
                    files.insert(path, target.into_os_string().into_encoded_bytes());
                } else if path.is_file() {
                    files.insert(path.clone(), fs::read(path).unwrap());
                } else if !path.ends_with(".git") {
                    folders.push(path);
                }
            }
        }
        files
    }
}
